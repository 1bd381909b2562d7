"""What a run would cost, worked out with no container and no model."""

import json
import statistics
from collections.abc import Mapping, Sequence
from dataclasses import asdict
from typing import Literal

from pydantic import BaseModel

from harness_runners.base import Limits, Tool
from harness_runners.budget import Price, Usage
from harness_runners.prices import cost_of, price_of
from judge.audit.charge import AuditCharge
from judge.audit.task_trials import TaskTrials
from judge.common.files import BadRecord
from judge.common.settings import Settings
from judge.common.text import estimate_tokens
from judge.harbor.export_tasks import facts_from_records
from judge.hearing.brief import write_brief
from judge.hearing.evidence import Evidence
from judge.hearing.judges import RULES, Judge
from judge.records.case import Case
from judge.replay.sandbox_policy import SandboxPolicy
from judge.runs.auditing import audit_key
from judge.runs.folder import RunFolder
from judge.runs.judging import Court, slot_key, why_not_run
from judge.runs.run import is_final
from judge.runs.stored import AuditResult, CaseResult, Stored

# Assumed, until the run folder holds hearings to go by: the turns of a short, a usual and a long hearing.
TURNS = (4, 12, 30)
TOOL_TOKENS, REPLY_TOKENS = 1500, 600  # of each turn
FEWEST_TO_GO_BY = 5
_REBUILD_TOKENS = 800  # what a rebuild adds to the brief
_BRIEFS_WRITTEN = 50
_AUDIT_BRIEF_TOKENS = 3000  # assumed, since most of it comes from the probes
Basis = Literal["assumed", "measured", "free"]


class Estimate(BaseModel):
    """A line of `--dry-run --json`."""

    judge_id: str
    hearings: int  # still to be paid for; for a cascade's dear model, at most
    finished: int
    basis: Basis
    cost_usd: float | None  # None: the price is unknown
    cost_low_usd: float | None
    cost_high_usd: float | None


def estimate_cases(
    cases: Sequence[Case],
    court: Court,
    folder: RunFolder | None,
    policy: SandboxPolicy,
    settings: Settings,
    limits: Limits,
) -> list[Estimate]:
    hearable = [case for case in cases if _needs_judge(case)]
    spread = hearable[:: len(hearable) // _BRIEFS_WRITTEN + 1]
    briefs = [tokens for case in spread if (tokens := _brief_tokens(case, court))]
    opening = _fixed_tokens(court.charge.system, court.charge.tools) + round(statistics.fmean(briefs or [0]))
    earlier = folder.verdicts() if folder else []

    def is_finished(case: Case, judge: Judge, attempt: int) -> bool:
        key = slot_key(case, policy, court.reruns, judge.id, attempt)
        stored = folder.slot("cases", case.trial.id, key).read_if_sound(CaseResult) if folder else None
        return stored is not None and is_final(stored)

    estimates = []
    for judge in [*court.judges, *filter(None, [court.senior])]:
        attempts = range(1, 2 if judge is court.senior else court.attempts + 1)
        finished = sum(is_finished(case, judge, attempt) for case in hearable for attempt in attempts)
        hearings = len(hearable) * len(attempts) - finished
        estimates.append(
            _total(judge, hearings, finished, *_cost_of_one(judge, opening, earlier, settings.prices, limits))
        )
    return estimates


def estimate_audits(
    tasks_with_trials: Sequence[TaskTrials],
    charge: AuditCharge,
    judges: Sequence[Judge],
    folder: RunFolder | None,
    policy: SandboxPolicy,
    settings: Settings,
    limits: Limits,
) -> list[Estimate]:
    hearable = [task_trials for task_trials in tasks_with_trials if task_trials.task]
    opening = _fixed_tokens(charge.system(), charge.tools) + _AUDIT_BRIEF_TOKENS
    earlier = folder.audits() if folder else []

    def is_finished(task_trials: TaskTrials, judge: Judge) -> bool:
        key = audit_key(task_trials, settings, policy, judge)
        stored = folder.slot("audits", task_trials.name, key).read_if_sound(AuditResult) if folder else None
        return stored is not None and is_final(stored)

    estimates = []
    for judge in judges:
        finished = sum(is_finished(task_trials, judge) for task_trials in hearable)
        costs = _cost_of_one(judge, opening, earlier, settings.prices, limits)
        estimates.append(_total(judge, len(hearable) - finished, finished, *costs))
    return estimates


def _total(judge: Judge, hearings: int, finished: int, basis: Basis, each: Sequence[float | None]) -> Estimate:
    low, usual, high = (None if cost is None and hearings else round((cost or 0) * hearings, 4) for cost in each)
    counts = {"judge_id": judge.id, "hearings": hearings, "finished": finished, "basis": basis}
    return Estimate(**counts, cost_usd=usual, cost_low_usd=low, cost_high_usd=high)


def _needs_judge(case: Case) -> bool:
    if case.problem or case.task is None:
        return False
    try:  # Only a trial that ended in an error needs its trajectory read for this.
        return not case.trial.exceptions or not why_not_run(case, Evidence.of(case).trajectory())
    except BadRecord:
        return False


def _brief_tokens(case: Case, court: Court) -> int | None:
    try:
        brief = case.task and write_brief(facts_from_records(case, Evidence.of(case)), case.task, court.charge.prompts)
    except BadRecord:
        return None
    return estimate_tokens(brief or "") + _REBUILD_TOKENS


def _fixed_tokens(system: str, tools: Sequence[Tool]) -> int:
    return estimate_tokens(system + json.dumps([asdict(tool) for tool in tools]))


def _cost_of_one(
    judge: Judge, opening: int, earlier: Sequence[Stored], prices: Mapping[str, Price], limits: Limits
) -> tuple[Basis, Sequence[float | None]]:
    """The low, the usual and the high cost of a hearing."""
    if judge.model == RULES:
        return "free", [0, 0, 0]
    paid = [cost for result in earlier if result.judge_id == judge.id and (cost := result.judge_usage.cost_usd)]
    if len(paid) >= FEWEST_TO_GO_BY:
        return "measured", [min(paid), statistics.fmean(paid), max(paid)]
    price = price_of(judge.model, prices)
    return "assumed", [assumed_cost(opening, turns, price, limits) if price else None for turns in TURNS]


def assumed_cost(opening: int, turns: int, price: Price, limits: Limits) -> float:
    """Each turn sends the whole conversation again, and reads from the cache what the last one sent."""
    total, cached, sent = 0.0, 0, opening
    for _ in range(min(turns, limits.max_turns)):
        total += cost_of(Usage(sent, cached, REPLY_TOKENS, cache_write_tokens=sent - cached), price) or 0
        if limits.max_cost_usd is not None and total >= limits.max_cost_usd:
            break
        cached, sent = sent, sent + REPLY_TOKENS + TOOL_TOKENS
    return total
