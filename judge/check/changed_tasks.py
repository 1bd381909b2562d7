"""Which tasks a branch has changed."""

import os
from collections.abc import Sequence
from pathlib import Path

from judge.common.git import GitFailed, git
from judge.errors import RehearError


def changed_since(ref: str, tasks: Sequence[Path], shared: Sequence[Path]) -> list[Path]:
    """Since the branch left `ref`, with uncommitted and new files. A change under `shared` concerns every task."""
    changed: dict[Path, list[Path]] = {}
    chosen = []
    for task in tasks:
        try:
            top = Path(os.fsdecode(git(task, "rev-parse", "--show-toplevel").rstrip(b"\n")))
            if top not in changed:
                changed[top] = _changed_files(top, ref)
        except GitFailed as error:
            remedy = "Name a branch or a commit that has been fetched with its history (in CI, fetch-depth: 0)."
            raise RehearError(f"--since {ref} cannot be compared with {task}: {error} {remedy}") from error
        places = [place.resolve() for place in (task, *shared)]
        if any(path.is_relative_to(place) for path in changed[top] for place in places):
            chosen.append(task)
    return chosen


def _changed_files(top: Path, ref: str) -> list[Path]:
    base = git(top, "merge-base", "--end-of-options", ref, "HEAD").decode().strip()
    listed = git(top, "diff", "--name-only", "--no-renames", "-z", base, "--")
    listed += git(top, "ls-files", "--others", "--exclude-standard", "-z")
    return [top / os.fsdecode(name) for name in listed.split(b"\0") if name]
