"""One verdict from several: repeats, panels and cascades. Dissent is kept as votes."""

import statistics
from collections import Counter
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from typing import Any

from harness_runners.budget import Usage
from judge.common.storage import key_of
from judge.hearing.judges import Judge
from judge.hearing.verdict import ANSWERED, Verdict
from judge.runs.folder import RunFolder, holds_judge, of_one_judge
from judge.runs.stored import AuditResult, CaseResult, Vote

_MISSES = ("almost", "far", "timeout")


def label_of(result: Verdict) -> str | None:
    return f"{result.outcome}/{result.miss}" if result.miss else result.outcome


def _tally(results: Sequence[CaseResult]) -> dict[str, Any]:
    return {
        "votes": [
            Vote(judge_id=r.judge_id, attempt=r.attempt, status=r.status, label=label_of(r), summary=r.summary)
            for r in results
        ],
        "judge_usage": sum((result.judge_usage for result in results), Usage()),
        "judge_seconds": sum(result.judge_seconds for result in results),
    }


def majority(results: Sequence[CaseResult]) -> CaseResult:
    """The outcome of more than half of those who answered, as one of them argued it. A failed judge has no vote."""
    if len(results) == 1:
        return results[0]
    answered = [result for result in results if result.status in ANSWERED]
    if not answered:
        return results[0].model_copy(update=_tally(results))
    outcome, votes = Counter(result.outcome for result in answered).most_common(1)[0]
    if 2 * votes <= len(answered):
        split = ", ".join(label_of(result) or result.status for result in answered)
        undecided = Verdict(status="undecided", reason=f"The judges have no majority: {split}.")
        return answered[0].model_copy(update=dict(undecided) | _tally(results))
    winners = [result for result in answered if result.outcome == outcome]
    if outcome == "TN":
        middle = statistics.median_low(_MISSES.index(result.miss or "far") for result in winners)
        winners = [result for result in winners if result.miss == _MISSES[middle]] or winners
    speaker = max(winners, key=lambda result: (bool(result.proven), _share(result, winners)))
    if outcome == "FN" and 2 * _share(speaker, winners) <= len(winners):
        speaker = speaker.model_copy(update={"work_correct": "unknown"})  # Credit needs a majority of its own.
    return speaker.model_copy(update=_tally(results))


def _share(result: CaseResult, among: Iterable[CaseResult]) -> int:
    return sum(other.work_correct == result.work_correct for other in among)


def needs_senior(result: CaseResult) -> bool:
    unsure = result.status in ("undecided", "judge_failed") or result.confidence == "low"
    return unsure or result.outcome in ("FP", "FN")


def overruled(juniors: Sequence[CaseResult], senior: CaseResult) -> CaseResult:
    return senior.model_copy(update=_tally([*juniors, senior]))


def identity(judges: Sequence[Judge], attempts: int, senior: Judge | None) -> dict[str, Any]:
    """A panel or a cascade is a judge in its own right, which `--judge` can name."""
    kind = "cascade" if senior else "panel"
    models = "+".join(sorted(judge.model for judge in judges)) + (f">{senior.model}" if senior else "")
    digest = key_of(sorted(judge.id for judge in judges), attempts, senior and senior.id)[:8]
    named = {"judge_id": f"{kind}:{models}:{digest}", "judge_harness": kind, "judge_model": models}
    return named | {"attempt": 1, "created_at": datetime.now(UTC), "resumed_at": None}


def consistency(results: Iterable[CaseResult]) -> dict[str, float]:
    """For each judge that heard cases more than once: how often two of its attempts gave the same label."""
    pairs: dict[str, list[bool]] = {}
    for result in results:
        votes = [vote for vote in result.votes if vote.status in ANSWERED]
        for index, vote in enumerate(votes):
            twins = (other for other in votes[:index] if other.judge_id == vote.judge_id)
            pairs.setdefault(vote.judge_id, []).extend(other.label == vote.label for other in twins)
    return {judge_id: statistics.mean(map(float, alike)) for judge_id, alike in pairs.items() if alike}


def final_verdicts(folder: RunFolder, judge: str | None = None) -> list[CaseResult]:
    """One verdict for each trial, by one judge, with its repeats merged."""
    attempts: dict[str, list[CaseResult]] = {}
    for result in of_one_judge(folder.verdicts(), judge):
        attempts.setdefault(result.trial_id, []).append(result)
    return [majority(of_newest_inputs(results)) for results in attempts.values()]


def of_newest_inputs(results: list[CaseResult]) -> list[CaseResult]:
    """An attempt at an earlier version of the task or the trial has no vote on this one."""
    newest = max(results, key=lambda result: result.current_since)
    inputs = (newest.task_digest, newest.trial_digest, newest.passed)
    return [result for result in results if (result.task_digest, result.trial_digest, result.passed) == inputs]


def final_results(folder: RunFolder, judge: str | None = None) -> tuple[list[CaseResult], list[AuditResult]]:
    """A run's verdicts and its audits. `judge` need only name a judge of one of the two."""
    verdicts, audits = folder.verdicts(), folder.audits()
    if judge is not None and verdicts and audits:
        judged = holds_judge(verdicts, judge)
        if judged != holds_judge(audits, judge):
            return (final_verdicts(folder, judge), []) if judged else ([], of_one_judge(audits, judge))
    return final_verdicts(folder, judge) if verdicts else [], of_one_judge(audits, judge) if audits else []
