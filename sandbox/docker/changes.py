"""Adds up what changed before a snapshot and what changed after it."""

from collections.abc import Iterable
from pathlib import PurePosixPath

from sandbox.base import Change


def combine(earlier: Iterable[Change], later: Iterable[Change]) -> list[Change]:
    """As in the engine's own lists, a deleted folder stands for all that was in it."""
    before = {change.path: change.kind for change in earlier}
    after = {change.path: change.kind for change in later}
    deleted = {path for path, kind in after.items() if kind == "deleted"}
    total = {
        path: kind
        for path, kind in before.items()
        if not deleted or deleted.isdisjoint(map(str, PurePosixPath(path).parents))
    }
    for path, kind in after.items():
        match before.get(path), kind:
            case "added", "deleted":
                total.pop(path, None)
            case "added", _:
                total[path] = "added"
            case "deleted", "added":
                total[path] = "modified"
            case _:
                total[path] = kind
    return [Change(path, kind) for path, kind in sorted(total.items())]
