"""Host files on their way into a sandbox."""

import os
import posixpath
import stat
from collections.abc import Iterable
from pathlib import Path

from judge.common.files import is_file_inside, read_bytes
from judge.records.task import Task
from sandbox.base import Entry


def entries_of(files: Iterable[Path], root: Path, target: str, *, within: Path | None = None) -> list[Entry]:
    """`files`, which are under `root`, as entries under `target`.

    A link to a file inside `within` (by default `root`) is copied as that file. Any other link stays a link, unread.
    """
    entries = []
    for path in files:
        place = posixpath.normpath(posixpath.join(target, path.relative_to(root).as_posix()))
        if is_file_inside(path, within or root):
            entries.append(Entry(place, "file", read_bytes(path), stat.S_IMODE(path.stat().st_mode) & 0o777))
        elif path.is_symlink():
            entries.append(Entry(place, "link", os.fsencode(path.readlink()), 0o777))
    return entries


def task_entries(task: Task, folder: str, target: str, *, runnable: str | None = None) -> list[Entry]:
    """A folder of the task as Harbor uploads it, with the run bit set on the script named `runnable`."""
    entries = entries_of(task.files(folder), task.path / folder, target, within=task.path)
    script = posixpath.join(target, runnable) if runnable else None
    return [Entry(script, it.kind, it.data, it.mode | 0o111) if it.path == script else it for it in entries]


def open_folder(path: str) -> Entry:
    return Entry(path, "dir", mode=0o777)
