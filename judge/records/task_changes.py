"""What has changed in a task since a trial ran it. A trial records only hashes, so this is not always known."""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path

from judge.common.files import BadRecord, read_bytes, sha256_of
from judge.records.task import Task
from judge.records.trial import Trial

_MOST_NAMED = 5


def what_changed(trial: Trial, task: Task, original: Task | None) -> str | None:
    """A clause, such as "tests/test.sh was modified". `original` is a copy of the task as the trial ran it."""
    with suppress(BadRecord):
        if original:
            return _differing_files(original, task)
        if _matches_with(trial, task, lambda data: data.replace(b"\r\n", b"\n")):
            return "only its line ends differ, and are now those of Windows (CRLF)"
        if _matches_with(trial, task, lambda data: data.replace(b"\r\n", b"\n").replace(b"\n", b"\r\n")):
            return "only its line ends differ, and were those of Windows (CRLF)"
        return _one_added_file(trial, task)
    return None


def _differing_files(original: Task, task: Task) -> str | None:
    old, new = _hashes(original, sha256_of), _hashes(task, sha256_of)
    clauses = []
    for name in sorted(old.keys() | new.keys()):
        if old.get(name) != new.get(name):
            clauses.append(f"{name} was {'added' if name not in old else 'deleted' if name not in new else 'modified'}")
    if clauses[_MOST_NAMED:]:
        clauses[_MOST_NAMED:] = [f"{len(clauses) - _MOST_NAMED} more files differ"]
    return ", ".join(clauses) or None


def _hashes(task: Task, hash_file: Callable[[Path], str]) -> dict[str, str]:
    return {path.relative_to(task.path).as_posix(): hash_file(path) for path in task.files()}


def _matches_with(trial: Trial, task: Task, convert: Callable[[bytes], bytes]) -> bool:
    def converted(path: Path) -> str:
        data = read_bytes(path)
        return hashlib.sha256(data if b"\0" in data else convert(data)).hexdigest()

    return _is_recorded(trial, task, _hashes(task, converted))


def _one_added_file(trial: Trial, task: Task) -> str | None:
    hashes = _hashes(task, sha256_of)
    for name in hashes if len(hashes) <= 200 else ():
        if _is_recorded(trial, task, {other: it for other, it in hashes.items() if other != name}):
            return f"{name} was added, and nothing else differs"
    return None


def _is_recorded(trial: Trial, task: Task, hashes: dict[str, str]) -> bool:
    return trial.task_digest == task.digest_of(hashes) or trial.result.task_checksum == task.checksum_of(hashes)
