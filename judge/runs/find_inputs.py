"""From a stored verdict back to the trial and the task that it was about, wherever they are now."""

from collections.abc import Sequence
from pathlib import Path

from judge.records.case import Case, load_trials
from judge.records.find_task import TaskFinder
from judge.records.task import Task
from judge.records.trial import Trial
from judge.runs.stored import AuditResult, CaseResult, TaskResult


class InputFinder:
    def __init__(self, tasks: Sequence[Path] = (), trials: Sequence[Path] = ()) -> None:
        """`tasks` and `trials` are folders to look under, before the places that the run recorded."""
        self._finder = TaskFinder(tasks, trials)
        self._moved = {trial.id: trial.path for trial in load_trials(trials)} if trials else {}

    def case(self, result: CaseResult) -> Case | None:
        """None if the trial is gone. The case is scored as it was when judged; its task is None if that is gone."""
        folder = self._moved.get(result.trial_id, Path(result.trial))
        if not folder.is_dir():
            return None
        trial = Trial.load(folder)
        reward = result.pass_rule.reward_if_clear(trial.rewards)
        return Case(trial, self._task(result, trial), result.task_match, result.pass_rule, reward, trial.problem)

    def audited(self, audit: AuditResult) -> tuple[Task | None, dict[str | None, Trial]]:
        """The task, and those of its trials that are still there, by their labels."""
        folders = {row.label: self._moved.get(row.trial_id, Path(row.trial)) for row in audit.trials}
        trials: dict[str | None, Trial] = {label: Trial.load(path) for label, path in folders.items() if path.is_dir()}
        return self.task_of(audit), trials

    def task_of(self, result: TaskResult) -> Task | None:
        return self._likeliest(self._finder.called(result.task), result.task_path, result.task_digest)

    def _task(self, result: CaseResult, trial: Trial) -> Task | None:
        found = self._likeliest(self._finder.named(trial), result.task_path, result.task_digest)
        return found or self._finder.find(trial).task

    def _likeliest(self, named: Sequence[Path], recorded: str | None, digest: str | None) -> Task | None:
        for folders in (named, [Path(recorded)] if recorded else []):
            if tasks := [task for task in map(self._finder.load, folders) if isinstance(task, Task)]:
                return next((task for task in tasks if task.digest == digest), tasks[0])
        return None
