"""A verdict, the claims that it rests on, and the commands run to reach it. These values are stored in run folders."""

from typing import Literal

from pydantic import BaseModel

from judge.hearing.proofs.model import Base as Base
from judge.hearing.proofs.model import Proof as Proof
from judge.replay.results import Attempt

Status = Literal["judged", "undecided", "not_run", "no_evidence", "judge_failed"]
ANSWERED: tuple[Status, ...] = ("judged", "undecided")
Outcome = Literal["TP", "TN", "FP", "FN"]
Miss = Literal["almost", "far", "timeout"]
Cause = Literal["gamed", "weak_verifier", "verifier", "instruction", "infrastructure"]
WorkCorrect = Literal["yes", "no", "unknown"]
Confidence = Literal["low", "medium", "high"]


class Citation(BaseModel):
    """A quote from exactly one of a step, some lines of a file, or a recorded command."""

    quote: str
    step: int | None = None
    trial: str | None = None  # whose step, in an audit
    file: str | None = None  # task/..., trial/... or submission/...
    start_line: int | None = None
    end_line: int | None = None
    record: str | None = None
    excerpt: str = ""  # the quote in its surroundings, redacted
    source_sha256: str = ""

    @property
    def place(self) -> str:
        if self.file is not None:
            return f"{self.file}:{self.start_line}" + (f"-{self.end_line}" if self.end_line != self.start_line else "")
        if self.record is not None:
            return f"record {self.record}"
        return f"{self.trial} step {self.step}" if self.trial else f"step {self.step}"


class Claim(BaseModel):
    text: str
    citations: list[Citation]


class Record(BaseModel):
    """A command that Rehear ran: at the judge's request (r1, v1, ...) or beforehand (rerun1, oracle, nop, changes)."""

    id: str
    kind: Literal["run", "verify", "fact"]
    base: Base
    command: str = ""
    output: str  # exactly what the judge was shown
    reward: float | None = None
    passed: bool | None = None  # None unless the verifier really ran
    attempt: Attempt | None = None
    proof: Proof | None = None  # an experiment with its controls, whether or not they held


class CriterionAnswer(BaseModel):
    """The answer to one criterion of a user's rubric."""

    outcome: Literal["pass", "fail", "not_applicable"]
    explanation: str
    citations: list[Citation] = []


class Verdict(BaseModel):
    status: Status
    reason: str | None = None  # for any status but `judged`
    outcome: Outcome | None = None
    miss: Miss | None = None
    cause: Cause | None = None
    work_correct: WorkCorrect | None = None
    confidence: Confidence | None = None
    summary: str = ""
    hypothesis: str | None = None
    claims: list[Claim] = []
    proof: Proof | None = None
    proven: bool | None = None  # None unless FP, FN or almost
    criteria: dict[str, CriterionAnswer] = {}
