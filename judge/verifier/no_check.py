"""Telling a verifier that stopped before it checked anything from one that checked the work and failed it."""

import posixpath
import re
from collections.abc import Collection

from judge.verifier.offline import NO_NETWORK
from judge.verifier.results import Verification

_MISSING = re.compile(
    r"(?P<tool>[\w./+-]+): (?:command )?not found$|No module named '?(?P<module>[\w.]+)"
    r"|No matching distribution found for (?P<package>\S+)|Unable to locate package (?P<deb>\S+)",
    re.MULTILINE,
)
_RUNNERS = re.compile(r"(?:uvx?|pytest\w*|pip3?|python[\d.]*|curl|wget|npx|npm|node|go|cargo|mvn|gradle|bats|jest)")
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
    download_failed = any(NO_NETWORK.search(line) for line in lines)
    for line in reversed(lines):
        if found := _MISSING.search(line):
            name = posixpath.basename(found[found.lastgroup or 0])
            is_set_up = download_failed or found["package"] or found["deb"] or _RUNNERS.fullmatch(name)
            return line.strip() if is_set_up and name not in own else None
    return next((line.strip() for line in lines[-5:] if NO_NETWORK.search(line)), None)
