"""What all roles that hear a whole task have in common."""

from typing import Any

from judge.audit.task_trials import TaskTrials
from judge.common.files import BadRecord
from judge.common.settings import Settings
from judge.common.storage import key_of
from judge.records.task import Task
from judge.replay.sandbox_policy import SandboxPolicy
from judge.runs.folder import Result, RunFolder, Slot
from judge.runs.role import Subject


class TaskSubject(Subject[Result]):
    def __init__(self, kind: str, item: TaskTrials, settings: Settings, policy: SandboxPolicy) -> None:
        self.name, self.item, self.rule = item.name, item, settings.pass_rule(item.source)
        self._kind, self._policy = kind, policy

    def slot(self, folder: RunFolder, *judged_by: object) -> Slot:
        # A task is heard once by each judge, and the first release's keys have no attempt in them.
        judged_by = judged_by[:1] if judged_by[1:] == (1,) else judged_by
        key = key_of(self.item.source, self._digests(), self.rule.model_dump(), self._policy.key, *judged_by)
        return folder.slot(self._kind, self.name, key)

    @property
    def locations(self) -> dict[str, str | None]:
        return {"task_path": str(self.item.path)}

    @property
    def task(self) -> Task:
        if self.item.task is None:
            raise BadRecord(self.item.problem)
        return self.item.task

    def read(self) -> None:
        if self.item.task is None:
            raise BadRecord(self.item.problem)

    @property
    def task_fields(self) -> dict[str, Any]:
        """Those of TaskResult."""
        named = {"task": self.name, "source": self.item.source, "task_path": str(self.item.path)}
        return named | {"task_digest": self._digests()[0], "pass_rule": self.rule}

    def _digests(self) -> tuple[str | None, list[str]]:
        task = self.item.task
        try:
            return task.digest if task else None, sorted(case.trial.fingerprint for case in self.item.cases)
        except BadRecord:
            return None, []  # Reading the evidence meets the same fault, and reports it.
