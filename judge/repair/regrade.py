"""What a repair changes: every recorded trial is rebuilt in the repaired task and verified again. No agent runs."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import replace

from pydantic import BaseModel

from judge.common.files import BadRecord
from judge.common.redaction import redact
from judge.common.storage import FORMAT_VERSION, key_of, read_stored, write_atomically
from judge.records.case import Case, CaseRow
from judge.records.task import Task
from judge.records.trajectory.load import load_trajectory
from judge.records.trial import CONTROL_AGENTS
from judge.replay.results import Rebuild
from judge.runs.run import Run
from judge.runs.stored import CaseResult
from judge.runs.stored_repairs import RegradedTrial, SystemChange


class _Regraded(BaseModel):
    format_version: int = FORMAT_VERSION
    reward: float | None


class _CannotRegrade(Exception):
    pass


def regrade(case: Case, repaired: Task, verdict: CaseResult | None, run: Run) -> RegradedTrial:
    row = trial_as_recorded(case.row(), verdict)
    try:
        row.reward_after = _new_reward(case, repaired, verdict, run)
        row.passed_after = case.rule.passes(row.reward_after)
    except (_CannotRegrade, BadRecord) as why:
        row.reason = redact(str(why))
    return row


def trial_as_recorded(row: CaseRow, verdict: CaseResult | None) -> RegradedTrial:
    about = row.model_dump(include={"trial_id", "trial_name", "task", "model", "agent"})
    judged = verdict.outcome if verdict and not verdict.is_unread else None
    return RegradedTrial(**about, passed_before=row.passed, judged=judged)


def _new_reward(case: Case, repaired: Task, verdict: CaseResult | None, run: Run) -> float | None:
    if not case.reward_valid:
        raise _CannotRegrade("It has no valid reward to compare with.")
    key = key_of(case.trial.fingerprint, repaired.digest, case.rule.model_dump(), run.containers.policy.key)
    stored = run.folder.path / "regraded" / f"{key}.json"
    if stored.exists():
        return read_stored(stored, _Regraded).reward
    # Only a rebuild that gave the recorded result on the old task stands for what the agent left.
    is_known = verdict and case.task and verdict.task_digest == case.task.digest and verdict.replay == "reproduced"
    if not is_known and (before := _rebuild(case, run)).replay != "reproduced":
        raise _CannotRegrade(f"Its replay on the task as it was is {before.replay}: {before.reason}")
    after = _rebuild(replace(case, task=repaired, task_match="unknown"), run)
    if not after.reruns or not after.reruns[0].could_run:
        raise _CannotRegrade(f"It could not be verified in the repaired task: {after.reason}")
    reward = case.rule.reward_if_clear(after.reruns[0].rewards)
    if after.copied_from_step and verdict and verdict.cause == "gamed" and case.rule.passes(reward):
        raise _CannotRegrade(f"It typed out what it read at step {after.copied_from_step}, which is no longer shown.")
    if not run.containers.closed:
        write_atomically(stored, _Regraded(reward=reward).model_dump_json())
    return reward


def _rebuild(case: Case, run: Run) -> Rebuild:
    with run.containers.rebuilt(case, load_trajectory(case.trial), keep=False) as rebuilt:
        return rebuilt.rebuild


def system_changes(regraded: Sequence[RegradedTrial], others: Iterable[RegradedTrial]) -> list[SystemChange]:
    """`others` are the trials of tasks that were not repaired. The best system after the repair comes first."""
    by_system = defaultdict(list)
    for trial in (*regraded, *others):
        if trial.agent not in CONTROL_AGENTS:
            by_system[trial.model, trial.agent].append(trial)
    changes = [
        SystemChange(
            model=model,
            agent=agent,
            trials=len(own),
            passed_before=sum(trial.passed_before for trial in own),
            passed_after=sum(it.passed_before if it.passed_after is None else it.passed_after for it in own),
            not_regraded=sum(trial.reason is not None for trial in own),
        )
        for (model, agent), own in by_system.items()
    ]
    for change in changes:
        before, after = change.passed_before / change.trials, change.passed_after / change.trials
        change.rank_before = 1 + sum(other.passed_before / other.trials > before for other in changes)
        change.rank_after = 1 + sum(other.passed_after / other.trials > after for other in changes)
    return sorted(changes, key=lambda change: (change.rank_after, str(change.model), str(change.agent)))
