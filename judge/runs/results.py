"""What some runs hold, gathered by trial and by task."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from judge.common.storage import key_of
from judge.errors import RehearError
from judge.hearing.verdict import ANSWERED
from judge.measure.labels.sources import merged_audits
from judge.runs.folder import RunFolder, of_judge_and_auditor
from judge.runs.panel import majority, of_newest_inputs
from judge.runs.reviews import Label, LabelLog, task_key
from judge.runs.stored import AuditResult, CaseResult, Stored


@dataclass(frozen=True)
class HeardTrial:
    result: CaseResult  # the one that counts
    hearings: Sequence[CaseResult]

    @property
    def item(self) -> str:
        return self.result.trial_id

    @property
    def key(self) -> str:
        """Harmless in a file's name and in an address, whatever the id holds."""
        return key_of("trial", self.item)

    @property
    def is_disputed(self) -> bool:
        return len({hearing.outcome for hearing in self.hearings} - {None}) > 1


@dataclass(frozen=True)
class HeardTask:
    result: AuditResult
    hearings: Sequence[AuditResult]

    @property
    def item(self) -> str:
        return task_key(self.result.source, self.result.task, self.result.task_digest)

    @property
    def key(self) -> str:
        return key_of("task", self.item)

    @property
    def is_disputed(self) -> bool:
        return len({hearing.decision for hearing in self.hearings} - {None}) > 1


Heard = HeardTrial | HeardTask
_Result = TypeVar("_Result", CaseResult, AuditResult)


@dataclass(frozen=True)
class Results:
    runs: Sequence[Path]
    trials: Sequence[HeardTrial]
    tasks: Sequence[HeardTask]
    unreadable: Sequence[str]

    @classmethod
    def load(cls, paths: Sequence[Path], judge: str | None = None) -> "Results":
        """The result that counts is `judge`'s; with no `judge`, a panel's or else the majority of all hearings."""
        runs = list({run.path: run for run in map(RunFolder, paths)}.values())
        stored: list[Stored] = [r for run in runs for r in (*run.verdicts(), *run.audits())]
        if not stored:
            names = ", ".join(map(str, paths))
            raise RehearError(f"There is no verdict or audit in {names}. Run `rehear judge` or `rehear audit` first.")
        stored.sort(key=lambda result: result.current_since)
        verdicts = [result for result in stored if isinstance(result, CaseResult)]
        audits = [result for result in stored if isinstance(result, AuditResult)]
        counting = {result.judge_id for result in (stored if judge is None else of_judge_and_auditor(stored, judge))}
        unreadable = [message for run in runs for message in run.unreadable]
        return cls([run.path for run in runs], _trials(verdicts, counting), _tasks(audits, counting), unreadable)

    @property
    def items(self) -> list[Heard]:
        return [*self.trials, *self.tasks]

    def read_labels(self) -> tuple[list[Label], list[str]]:
        """Reviewers' labels, oldest first, and the lines that had to be passed over."""
        logs = [LabelLog(run) for run in self.runs]
        labels = sorted((label for log in logs for label in log.read()), key=lambda label: label.created_at)
        return labels, [message for log in logs for message in log.unreadable]


def is_joint(result: Stored) -> bool:
    """Whether it is a panel's or a cascade's, made of other hearings."""
    return result.judge_harness in ("panel", "cascade")


def _with_a_vote(hearings: list[_Result]) -> list[_Result]:
    """The rules never read the work, so they must not cancel the finding of a judge who did."""
    read = [hearing for hearing in hearings if not hearing.by_rules]
    return read if any(hearing.status in ANSWERED for hearing in read) else hearings


def _trials(verdicts: Sequence[CaseResult], counting: set[str]) -> list[HeardTrial]:
    newest: dict[str, dict[tuple[str, int], CaseResult]] = defaultdict(dict)
    for verdict in verdicts:
        newest[verdict.trial_id][verdict.judge_id, verdict.attempt] = verdict
    trials = []
    for each in newest.values():
        hearings = sorted(each.values(), key=lambda hearing: hearing.created_at)
        if counted := [hearing for hearing in hearings if hearing.judge_id in counting]:
            counted = _with_a_vote(of_newest_inputs(counted))
            joint = [hearing for hearing in counted if is_joint(hearing)]
            trials.append(HeardTrial(joint[-1] if joint else majority(counted), hearings))
    return sorted(trials, key=lambda trial: (trial.result.task, trial.result.trial_name, trial.item))


def _tasks(audits: Sequence[AuditResult], counting: set[str]) -> list[HeardTask]:
    newest: dict[str, dict[tuple[str, int], AuditResult]] = defaultdict(dict)
    for audit in audits:
        newest[task_key(audit.source, audit.task, audit.task_digest)][audit.judge_id, audit.attempt] = audit
    tasks = []
    for hearings in newest.values():
        counted = _with_a_vote([hearing for hearing in hearings.values() if hearing.judge_id in counting])
        votes = [hearing.model_copy(update={"attempt": number}) for number, hearing in enumerate(counted, 1)]
        tasks += [HeardTask(result, list(hearings.values())) for result in merged_audits(votes)]
    return sorted(tasks, key=lambda task: (task.result.task, task.item))
