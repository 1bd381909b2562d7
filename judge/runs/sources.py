"""From a stored verdict back to the trial and the task that it was about, wherever they are now."""

from collections.abc import Sequence
from pathlib import Path

from judge.records.case import Case, load_trials
from judge.records.matching import TaskFinder
from judge.records.task import Task
from judge.records.trial import Trial
from judge.runs.results import CaseResult


class Sources:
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

    def _task(self, result: CaseResult, trial: Trial) -> Task | None:
        named = [self._finder.load(folder) for folder in self._finder.named(trial)]
        recorded = [self._finder.load(Path(result.task_path))] if result.task_path else []
        for candidates in (named, recorded):
            if tasks := [task for task in candidates if isinstance(task, Task)]:
                return next((task for task in tasks if task.digest == result.task_digest), tasks[0])
        return self._finder.find(trial).task
