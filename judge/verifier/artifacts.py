"""Collecting artifacts from an agent's sandbox and handing them to a separate verifier."""

import os
import posixpath
import shlex
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import PurePosixPath

from judge.records.config import Artifact, CollectHook
from judge.verifier.uploads import open_folder
from sandbox.base import MAIN, Entry, Sandbox, SandboxError


@dataclass(frozen=True)
class Collected:
    """One artifact: a file, or a folder and what is in it. With no entries, there was nothing at `source`."""

    source: str
    service: str
    entries: tuple[Entry, ...]

    @property
    def is_folder(self) -> bool:
        return any(entry.kind == "dir" or entry.path != self.source for entry in self.entries)


def absolute(source: str) -> str:
    return posixpath.normpath("/" + source.lstrip("/"))


def host_place(artifact: Artifact) -> PurePosixPath:
    """Where Harbor keeps it under a trial's artifacts/."""
    parts = PurePosixPath(artifact.destination or artifact.source).parts
    return PurePosixPath(*(part for part in parts if part not in ("/", "//", "..")))


def run_hooks(sandbox: Sandbox, hooks: Iterable[CollectHook]) -> None:
    for hook in hooks:
        command = hook.command if hook.service == MAIN else ["sh", "-c", hook.command]
        with suppress(SandboxError):  # As in Harbor, a hook that fails costs only what it would have written.
            sandbox.exec(command, user=hook.user, timeout_sec=hook.timeout_sec, service=hook.service)


def unclaimed(artifacts: Sequence[Artifact]) -> list[Artifact]:
    """Harbor keeps all artifacts in one folder, main's first, and skips one that would overlap an earlier one."""
    kept: list[Artifact] = []
    for artifact in sorted(artifacts, key=lambda it: (it.service or MAIN) != MAIN):
        place = host_place(artifact)
        if not any(place.is_relative_to(other) or other.is_relative_to(place) for other in map(host_place, kept)):
            kept.append(artifact)
    return kept


def collect(sandbox: Sandbox, artifact: Artifact) -> Collected:
    source, service = absolute(artifact.source), artifact.service or MAIN
    entries = sandbox.get(source, service=service)
    if [entry.kind for entry in entries] == ["link"]:
        entries = _behind_link(sandbox, source, service)
    wanted = (entry for entry in entries if not _is_excluded(entry.path, source, artifact.exclude))
    return Collected(source, service, tuple(entry for entry in wanted if stays_inside(entry, source)))


def _behind_link(sandbox: Sandbox, source: str, service: str) -> list[Entry]:
    """Harbor follows a link that stands for a whole folder, and no other."""
    found = sandbox.exec(["sh", "-c", 'cd "$0" && pwd -P', source], user="root", cwd="/", service=service)
    if found.exit_code != 0:
        return []
    folder = found.output.rstrip("\n")
    return [replace(it, path=source + it.path.removeprefix(folder)) for it in sandbox.get(folder, service=service)]


def _is_excluded(path: str, source: str, patterns: Sequence[str]) -> bool:
    """By tar's --exclude: a pattern may match any run of whole names."""
    if path == source or not patterns:
        return False
    names = [".", *posixpath.relpath(path, source).split("/")]
    runs = {"/".join(names[start:end]) for end in range(2, len(names) + 1) for start in range(end)}
    return any(fnmatchcase(run, pattern) for run in runs for pattern in patterns)


def stays_inside(entry: Entry, source: str) -> bool:
    """Harbor drops links that lead out of their artifact, such as one to the verifier's own answers."""
    if entry.kind != "link":
        return True
    target = os.fsdecode(entry.data)
    reached = posixpath.relpath(posixpath.join(posixpath.dirname(entry.path), target), source)
    return not posixpath.isabs(target) and entry.path != source and reached.split("/")[0] != ".."


def empty_folders(sandbox: Sandbox, folders: Sequence[str], *, service: str = MAIN) -> None:
    commands = [
        f"if [ -L {it} ] || [ ! -d {it} ]; then rm -rf {it}; else rm -rf {it}/* {it}/.[!.]* {it}/..?*; fi; "
        f"mkdir -p {it}"
        for it in map(shlex.quote, folders)
    ]
    if commands:
        sandbox.exec("\n".join(commands), user="root", cwd="/", service=service)


def hand_over(sandbox: Sandbox, artifacts: Sequence[Collected]) -> None:
    """Put each artifact where it came from. A folder replaces what the verifier's image has there."""
    empty_folders(sandbox, [artifact.source for artifact in artifacts if artifact.is_folder])
    entries = []
    for artifact in (artifact for artifact in artifacts if artifact.entries):
        entries.append(open_folder(artifact.source if artifact.is_folder else posixpath.dirname(artifact.source)))
        entries += [_sanitised(it) for it in artifact.entries if it.kind != "dir" or it.path != artifact.source]
    sandbox.put(entries)


def _sanitised(entry: Entry) -> Entry:
    """As tarfile's `data` filter leaves it on Harbor's host."""
    mode = entry.mode & (0o755 if entry.mode & 0o100 else 0o644) | 0o600
    return replace(entry, mode=0o755 if entry.kind == "dir" else mode, uid=0, gid=0)
