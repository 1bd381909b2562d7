"""Host files on their way into a sandbox."""

import os
import posixpath
import stat
from collections.abc import Iterable
from dataclasses import replace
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
    """A folder of the task as Harbor uploads it: with its links, its empty folders, and the modes and times of all.

    The script named `runnable` gets the run bit.
    """
    root, entries = task.path / folder, []
    for path in task.tree(folder):
        name, status = path.relative_to(root).as_posix(), path.lstat()
        place, mode = posixpath.join(target, name), stat.S_IMODE(status.st_mode)
        if name == runnable and is_file_inside(path, task.path):
            entry = Entry(place, "file", read_bytes(path), stat.S_IMODE(path.stat().st_mode) | 0o111)
        elif stat.S_ISLNK(status.st_mode):
            entry = Entry(place, "link", os.fsencode(path.readlink()), 0o777)
        elif stat.S_ISDIR(status.st_mode):
            entry = Entry(place, "dir", mode=mode)
        elif stat.S_ISREG(status.st_mode):
            entry = Entry(place, "file", read_bytes(path), mode)
        else:
            continue
        entries.append(replace(entry, mtime=int(status.st_mtime)))
    return entries


def open_folder(path: str) -> Entry:
    return Entry(path, "dir", mode=0o777)
