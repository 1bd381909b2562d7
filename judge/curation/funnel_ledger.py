"""Where each task stands in a funnel. It is worked out afresh on every run, from results that are stored."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal, get_args

from pydantic import BaseModel

from judge.audit.dossier import Dossier
from judge.records.scores import TrialScore
from judge.runs.results import AuditResult, CaseResult

Stage = Literal["filter", "probe", "audit", "review", "judge", "regress", "rerun", "select"]
Status = Literal["selected", "dropped", "waiting", "unfinished", "pending"]
STAGES: tuple[Stage, ...] = get_args(Stage)


class Fate(BaseModel):
    """A line of `funnel --json`."""

    task: str
    source: str | None
    repaired: bool = False
    stage: Stage = "filter"  # the last that it reached
    status: Status = "pending"  # `pending`: still in, behind tasks that are `waiting` for people or `unfinished`
    reason: str = ""
    repair: str | None = None  # the auditor's advice


@dataclass
class Entry:
    fate: Fate
    scores: list[TrialScore]
    original: Dossier | None = None  # the task as its trials ran it
    repaired: Dossier | None = None
    audit: AuditResult | None = None
    verdicts: list[CaseResult] = field(default_factory=list)

    @property
    def dossier(self) -> Dossier:
        """The version that may be selected. Only an entry that has one gets past the filter."""
        dossier = self.repaired or self.original
        assert dossier is not None
        return dossier

    def stop(self, status: Status, reason: str) -> None:
        self.fate.status, self.fate.reason = status, reason


class StageCount(BaseModel):
    stage: Stage
    entered: int
    dropped: int
    held: int  # waiting or unfinished


class Ledger(BaseModel):
    """funnel.json."""

    format_version: int = 1
    stages: list[StageCount]
    tasks: list[Fate]
    dataset: Path | None  # None until every task is decided

    @classmethod
    def of(cls, fates: list[Fate], dataset: Path | None) -> "Ledger":
        stages = []
        for at, stage in enumerate(STAGES):
            ended = [fate.status for fate in fates if fate.stage == stage]
            entered = sum(STAGES.index(fate.stage) >= at for fate in fates)
            held = ended.count("waiting") + ended.count("unfinished")
            stages.append(StageCount(stage=stage, entered=entered, dropped=ended.count("dropped"), held=held))
        return cls(stages=stages, tasks=fates, dataset=dataset)
