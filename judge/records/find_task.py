"""Finding the task that a trial ran, wherever it has moved to, and saying whether it is still the same."""

import itertools
import operator
import os
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import Literal

from judge.common.files import BadRecord
from judge.records.folders import find_task_folders
from judge.records.git_tasks import checkout_task
from judge.records.task import Task
from judge.records.trial import Trial

TaskMatch = Literal["same", "changed", "unknown"]
_NAME_LIMIT = 32  # Harbor cuts the task's name to this in a trial's name


@dataclass(frozen=True)
class Found:
    task: Task | None
    match: TaskMatch = "unknown"
    problem: str | None = None
    original: Task | None = None  # an unchanged copy from elsewhere, where --tasks has named a changed one


def compare(trial: Trial, task: Task) -> TaskMatch:
    checksum = trial.result.task_checksum
    if trial.task_digest == task.digest or (checksum and checksum == task.checksum):
        return "same"
    # The checksum covered any job that was being written inside the task, so there a difference shows nothing.
    return "changed" if trial.task_digest or (checksum and not task.job_folders) else "unknown"


class _Shelf:
    """The tasks under some folders, by every name that a trial might use."""

    def __init__(self, finder: "TaskFinder", roots: Sequence[Path]) -> None:
        self._finder, self._roots = finder, roots

    @cached_property
    def by_name(self) -> dict[str, list[Path]]:
        index: dict[str, list[Path]] = {}
        for folder in (folder for root in self._roots for folder in find_task_folders(root)):
            task = self._finder.load(folder)
            names = {folder.name, folder.name[:_NAME_LIMIT].rstrip("_-")}
            for name in names | ({task.name} if isinstance(task, Task) else set()):
                index.setdefault(name, []).append(folder)
        return index

    def named(self, trial: Trial) -> list[Path]:
        names = [trial.task_name, trial.task_name.rpartition("/")[2], *_recorded_parts(trial)[-1:]]
        return [folder for name in names for folder in self.by_name.get(name, [])]


class TaskFinder:
    def __init__(self, named: Sequence[Path], nearby: Sequence[Path] = (), *, fetch: bool = False) -> None:
        """`named` is --tasks, `nearby` is where the trials were found, and `fetch` allows git to download."""
        self._loaded: dict[Path, Task | BadRecord] = {}
        self._fetched: dict[tuple[str | None, ...], list[Path] | BadRecord] = {}
        self._named, self._nearby = _Shelf(self, named), _Shelf(self, nearby)
        self._fetch = fetch
        _ = self._named.by_name  # A mistyped --tasks is an error even if no trial needs it.

    def load(self, folder: Path) -> Task | BadRecord:
        if folder not in self._loaded:
            try:
                self._loaded[folder] = Task.load(folder)
            except BadRecord as error:
                self._loaded[folder] = error
        return self._loaded[folder]

    def named(self, trial: Trial) -> list[Path]:
        """The folders under --tasks that go by the name of this trial's task."""
        return self._named.named(trial)

    def called(self, name: str) -> list[Path]:
        return self._named.by_name.get(name, [])

    def find(self, trial: Trial) -> Found:
        """A task under --tasks wins over any other, even if it has changed and another has not."""
        if not (named := self.named(trial)):
            return self._best(trial, self._places(trial, fetch=self._fetch))
        found = self._best(trial, [named])
        if found.match == "changed" and (other := self._best(trial, self._places(trial, fetch=False))).match == "same":
            return replace(found, original=other.task)
        return found

    def _best(self, trial: Trial, places: Iterable[list[Path]]) -> Found:
        """An unchanged copy from any place, else the likeliest folder of the first place that has one."""
        fallback: Found | None = None
        try:
            for folders in places:
                loaded = [self.load(folder) for folder in dict.fromkeys(folders)]
                tasks = [task for task in loaded if isinstance(task, Task)]
                if same := next((task for task in tasks if compare(trial, task) == "same"), None):
                    return Found(same, "same")
                if loaded and fallback is None:
                    fallback = _likeliest(trial, tasks) if tasks else Found(None, problem=str(loaded[0]))
        except BadRecord as error:
            return fallback or Found(None, problem=str(error))
        return fallback or Found(None, problem=_missing(trial))

    def _places(self, trial: Trial, *, fetch: bool) -> Iterator[list[Path]]:
        yield list(_along_recorded_path(trial))
        yield self._nearby.named(trial)
        yield _in_harbor_cache(trial)
        ref = trial.pinned_task_ref
        if fetch and ref.git_url:
            key = (ref.git_url, ref.git_commit_id, ref.path)
            if key not in self._fetched:
                try:
                    self._fetched[key] = [checkout_task(ref)]
                except BadRecord as error:
                    self._fetched[key] = error
            if isinstance(fetched := self._fetched[key], BadRecord):
                raise fetched
            yield fetched


def _recorded_parts(trial: Trial) -> list[str]:
    return [part for part in (trial.task_ref.path or "").replace("\\", "/").split("/") if part not in ("", ".")]


def _is_task(folder: Path) -> bool:
    return os.path.isfile(folder / "task.toml")  # noqa: PTH113 (Path.is_file raises on an unreadable home folder)


def _along_recorded_path(trial: Trial) -> Iterator[Path]:
    """The recorded path; then its tails under the folders above the trial, as when a whole project was copied."""
    parts = _recorded_parts(trial)
    if not parts:
        yield from (folder for folder in trial.path.parents if _is_task(folder))
        return
    recorded = Path(trial.task_ref.path or "")
    if not trial.task_ref.git_url and _is_task(recorded):
        yield recorded.resolve()
    for above in trial.path.parents[:5]:
        tails = (above.joinpath(*parts[start:]) for start in range(max(0, len(parts) - 4), len(parts)))
        yield from (folder.resolve() for folder in tails if _is_task(folder))


def _in_harbor_cache(trial: Trial) -> list[Path]:
    cache, ref = Path.home() / ".cache/harbor/tasks", trial.task_ref
    if ref.name and (package := cache / "packages" / ref.name).is_dir():
        return sorted(filter(_is_task, package.iterdir()))
    if ref.git_url and cache.is_dir():
        return sorted(filter(_is_task, (entry.joinpath(*_recorded_parts(trial)[-1:]) for entry in cache.iterdir())))
    return []


def _likeliest(trial: Trial, tasks: list[Task]) -> Found:
    def likeness(task: Task) -> tuple[bool, int]:
        alike = map(operator.eq, reversed(task.path.parts), reversed(_recorded_parts(trial)))
        return task.name == trial.task_name, sum(itertools.takewhile(bool, alike))

    best = [task for task in tasks if likeness(task) == max(map(likeness, tasks))]
    if len({task.digest for task in best}) > 1:
        folders = ", ".join(str(task.path) for task in best[:3])
        return Found(None, problem=f"Several tasks could be '{trial.task_name}' ({folders}). Name one with --tasks.")
    return Found(best[0], compare(trial, best[0]))


def _missing(trial: Trial) -> str:
    ref = trial.task_ref
    remedy = "Say where it is with --tasks DIR"
    if ref.git_url:
        remedy += f", or let `replay` or `judge` fetch it from {ref.git_url} by leaving out --offline"
    elif ref.name:
        remedy += f", or fetch it with `harbor download {ref.name}`"
    return f"The task '{trial.task_name}' was not found. {remedy}."
