"""Copying a task's own files, and no job or repository that is kept inside it."""

import shutil
from pathlib import Path

from judge.records.task import Task


def copy_task(task: Task, target: Path) -> None:
    own = {part for path in task.files() for part in (path, *path.parents)}

    def left_out(parent: str, names: list[str]) -> list[str]:
        # Empty folders stay: a Dockerfile may copy one, and Harbor wants environment/ even for a prebuilt image.
        paths = [Path(parent, name) for name in names]
        is_empty = [path.is_dir() and not path.is_symlink() and not any(path.iterdir()) for path in paths]
        return [p.name for p, empty in zip(paths, is_empty, strict=True) if p.name == ".git" or not (p in own or empty)]

    shutil.copytree(task.path, target, ignore=left_out)
