"""The containers of a run: one engine, a bound on how much it does at once, and a workbench for each task in use."""

import os
import threading
from collections import Counter
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from judge.records.config import TrialConfig
from judge.records.settings import Settings
from judge.records.task import Task
from judge.replay.policy import SandboxPolicy
from judge.replay.workbench import Workbench
from sandbox.base import Engine, EngineUnavailable
from sandbox.engines import open_engine

_IDLE_BENCHES = 2


class Workshop:
    def __init__(
        self, policy: SandboxPolicy, settings: Settings, environment: str = "docker", containers: int | None = None
    ) -> None:
        self.policy, self.settings, self.environment = policy, settings, environment
        self.container_slot = threading.BoundedSemaphore(containers or 2 * (os.cpu_count() or 1))
        self.closed = False
        self._engine: Engine | EngineUnavailable | None = None
        self._benches: dict[tuple[Path, str], Workbench] = {}
        self._users: Counter[tuple[Path, str]] = Counter()
        self._lock = threading.RLock()

    def engine(self) -> Engine:
        """Opened on first use, so that a run with nothing to do needs none."""
        with self._lock:
            if self.closed:
                raise EngineUnavailable("The run was stopped.")
            if self._engine is None:
                try:
                    self._engine = open_engine(self.environment)
                except EngineUnavailable as error:
                    self._engine = error
            if isinstance(self._engine, EngineUnavailable):
                raise EngineUnavailable(str(self._engine))
            return self._engine

    @contextmanager
    def bench(self, task: Task, config: TrialConfig | None = None) -> Iterator[Workbench]:
        """Trials of one task and config share a bench, and so its oracle and nop results."""
        config = config or TrialConfig()
        key = (task.path, config.model_dump_json())
        with self._lock:
            bench = self._benches.pop(key, None) or Workbench(self.engine(), task, self.policy, self.settings, config)
            self._benches[key] = bench
            self._users[key] += 1
        try:
            yield bench
        finally:
            with self._lock:
                self._users[key] -= 1
                idle = [each for each in self._benches if not self._users[each]]
                retired = [self._benches.pop(each) for each in idle[:-_IDLE_BENCHES]]
            for each_bench in retired:
                each_bench.close()

    def close(self) -> None:
        with self._lock:
            self.closed = True
            engine = self._engine
        if engine is not None and not isinstance(engine, EngineUnavailable):
            engine.close()
