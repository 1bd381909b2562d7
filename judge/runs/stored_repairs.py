"""What `repair` stores: each repairer's result, and repairs.json, which sums up the folder for reports."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from judge.common.storage import FORMAT_VERSION, read_stored
from judge.hearing.verdict import Status
from judge.runs.stored import TaskResult

SUMMARY_FILE = "repairs.json"
RepairStatus = Literal["repaired", "needs_owner", "nothing_to_repair", "repair_failed"]
# By path in the task: the new content in hexadecimal, which masking cannot alter, or None for a deleted file.
Edits = dict[str, str | None]


class RepairFinding(BaseModel):
    id: str
    source: Literal["verdict", "audit", "probe", "cheat"]
    text: str
    detail: str = ""  # quotes and the proof
    work_id: str | None = None  # the item of the regression suite that shows whether it is mended

    @property
    def is_tested(self) -> bool:
        return self.work_id is not None or self.source == "probe"


class Repair(BaseModel):
    status: Status
    reason: str | None = None  # for any status but `judged`
    decision: RepairStatus | None = None
    title: str = ""
    explanation: str = ""
    question: str | None = None
    edits: Edits = {}  # from the user's task, with those of earlier rounds
    fixed: list[str] = []
    remains: list[str] = []
    gate: str = ""  # what the accepted patch was held to


class RepairResult(TaskResult, Repair):
    """verdict.json of one round's repair."""

    round: int = 1


class RepairRow(BaseModel):
    """A line of `repair --json`."""

    task: str
    source: str | None
    task_path: str
    status: RepairStatus
    reason: str | None = None  # why there is no patch
    title: str = ""
    explanation: str = ""
    question: str | None = None
    patch: str | None = None  # its file
    diff: str = ""  # its text
    apply_in: str | None = None  # the folder in which `git apply` takes it
    repaired_task: str | None = None  # a copy with the patch applied
    fixed: list[str] = []
    remains: list[str] = []
    rerun_agents: bool = False
    gate: str = ""
    rounds: int = 0
    offered_patch: str | None = None  # another task's fix, which applies here too and passes the gate
    offered_from: str | None = None


class RegradedTrial(BaseModel):
    trial_id: str
    trial_name: str
    task: str
    model: str | None
    agent: str | None
    passed_before: bool
    passed_after: bool | None = None  # None when it could not be regraded
    reward_after: float | None = None
    reason: str | None = None  # why not
    judged: str | None = None  # the outcome, if a model or a reviewer read the work


class SystemChange(BaseModel):
    """Trials of other tasks, and those that could not be regraded, count as they were recorded."""

    model: str | None
    agent: str | None
    trials: int
    passed_before: int
    passed_after: int
    not_regraded: int
    rank_before: int = 0
    rank_after: int = 0


class RepairSummary(BaseModel):
    """repairs.json."""

    format_version: int = FORMAT_VERSION
    tasks: list[RepairRow] = []
    trials: list[RegradedTrial] = []  # of the repaired tasks
    systems: list[SystemChange] = []


def read_repair_summary(run: Path) -> RepairSummary | None:
    return read_stored(run / SUMMARY_FILE, RepairSummary) if (run / SUMMARY_FILE).exists() else None
