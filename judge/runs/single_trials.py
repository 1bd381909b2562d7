"""Hears single trials for callers on any thread, in one run that stays open."""

import threading
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from harness_runners.base import HarnessError
from judge.errors import RehearError
from judge.records.arrivals import CaseMaker
from judge.records.case import Case
from judge.records.folders import find_trial_folders
from judge.records.trial import Trial
from judge.runs.containers import IDLE_TASKS_WHEN_LIVE
from judge.runs.pipeline import Panel, hear_one
from judge.runs.run import Run
from judge.runs.stored import CaseResult

_CLOSED = "this judge was closed"


class SingleTrials:
    def __init__(self, maker: CaseMaker, panel: Panel[Case, CaseResult], run: Run) -> None:
        try:
            for judge in panel.judges:
                judge.check_ready()
        except HarnessError as error:
            raise RehearError(str(error)) from error
        run.containers.idle_tasks = IDLE_TASKS_WHEN_LIVE
        self._maker, self._panel, self._stack = maker, panel, ExitStack()
        self._run = self._stack.enter_context(run)
        self._pool = ThreadPoolExecutor(run.concurrency, "rehear")
        self._lock = threading.Lock()

    def submit(self, path: Path) -> Future[CaseResult]:
        try:
            return self._pool.submit(self._hear, path)
        except RuntimeError as error:  # the pool is shut down
            raise RehearError(f"{path} was not judged: {_CLOSED}. Open another.") from error

    def close(self) -> None:
        self._run.budget.stop(_CLOSED)
        self._stack.close()
        self._pool.shutdown()

    def _hear(self, path: Path) -> CaseResult:
        try:
            result = hear_one(self._case_at(path), self._panel, self._run).final
        except HarnessError as error:
            raise RehearError(str(error)) from error
        if result is None:
            raise RehearError(f"{path} was not judged: {self._run.budget.reason}.")
        return result

    def _case_at(self, path: Path) -> Case:
        folders = list(islice(find_trial_folders(path), 2))
        if len(folders) != 1:
            raise RehearError(f"{path} is not the folder of one trial. For a whole job, call judge_trials.")
        trial = Trial.load(folders[0])
        if not trial.finished:
            raise RehearError(str(trial.problem))
        with self._lock:
            case = self._maker.case_of(trial)
        if case.needs_reward_key:
            raise RehearError(f"{case.problem} From Python, set reward_key under [scoring] in the settings file.")
        return case
