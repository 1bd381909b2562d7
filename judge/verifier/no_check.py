"""Telling a verifier that stopped before it checked anything from one that checked the work and failed it."""

import posixpath
import re
from collections.abc import Collection

from judge.verifier.offline import NO_NETWORK
from judge.verifier.results import Verification

_MISSING = re.compile(
    r"(?P<tool>[\w./+-]+): (?:command )?not found$|No module named '?(?P<module>[\w.]+)"
    r"|No matching distribution found for (?P<package>\S+)|Unable to locate package (?P<deb>\S+)"
    r"|Cannot find module '(?P<script>[^']+)'",
    re.MULTILINE,
)
_RUNNERS = re.compile(
    r"uvx?|pytest\w*|pip3?|python[\d.]*|tox|poetry|conda|curl|wget|npx|npm|yarn|pnpm|node|jest|mocha|vitest|go|cargo"
    r"|mvn|gradle|ctest|dotnet|bundle|rspec|phpunit|bats"
)
# An installer that reached the network, and still got nothing.
_INSTALL_FAILED = re.compile(
    r"^(?:curl: \((?:7|35|60)\) .*\w\.\w|E: (?:Failed to fetch|Could not get lock|Unable to fetch)"
    r"|npm (?:ERR!|error) network |ERROR: Could not install packages|\W*(?:error: )?Failed to (?:download|fetch) )"
)
_CHECKED = re.compile(
    r"AssertionError|\bassert\b|\bexpected\b|\b\d+ (?:passed|failed)\b|^Ran [1-9]", re.IGNORECASE | re.MULTILINE
)


def why_no_check_ran(result: Verification, work_paths: Collection[str] = ()) -> str | None:
    """The line of its output that shows the verifier's own set-up failing, if no check ran after it.

    A missing program or module may be one that the agent was to write, so by itself only a test runner counts.
    """
    if result.tests or any((result.rewards or {}).values()) or _CHECKED.search(result.output):
        return None
    own = {posixpath.splitext(posixpath.basename(path))[0] for path in work_paths}
    lines = result.output.splitlines()
    download_failed = any(map(_failed_to_download, lines))
    for line in reversed(lines):
        if found := _MISSING.search(line):
            name = posixpath.basename(found[found.lastgroup or 0])
            is_set_up = download_failed or found["package"] or found["deb"] or _RUNNERS.fullmatch(name)
            return line.strip() if is_set_up and name not in own else None
    return next((line.strip() for line in lines[-5:] if _failed_to_download(line)), None)


def _failed_to_download(line: str) -> bool:
    """A service of the agent's own that does not answer is no download."""
    is_local = re.search(r"localhost|127\.0\.0\.1", line)
    return bool(NO_NETWORK.search(line) or (_INSTALL_FAILED.match(line) and not is_local))
