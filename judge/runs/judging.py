"""Judging trials: one case from its records to its stored verdicts."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack
from dataclasses import dataclass, field

from judge.common.files import BadRecord
from judge.common.storage import key_of
from judge.common.text import one_line
from judge.hearing.evidence import Evidence
from judge.hearing.facts import Facts
from judge.hearing.judges import Charge, Heard, Judge
from judge.hearing.verdict import Verdict
from judge.records.case import Case
from judge.records.task import Task
from judge.records.trajectory.model import Trajectory
from judge.replay.results import Rebuild
from judge.replay.sandbox_policy import SandboxPolicy
from judge.replay.task_states import not_rebuilt
from judge.runs import panel
from judge.runs.case_facts import establish
from judge.runs.folder import Slot, judge_trajectory_of, workings_of
from judge.runs.run import Filled, NewResult, Run, provenance
from judge.runs.stored import CaseResult, ReplayRow, Workings

_NEED_NO_TRAJECTORY = ("oracle", "nop")
_LOGIN = ("AuthenticationError", "NotFoundError", "PermissionDeniedError")


@dataclass(frozen=True)
class Court:
    """Who hears each case."""

    charge: Charge
    judges: Sequence[Judge]
    attempts: int = 1
    senior: Judge | None = None  # in a cascade, hears what the others are unsure of or overturn
    reruns: int = 1
    _summoners: dict[str, object] = field(default_factory=dict, init=False, repr=False)

    def summon(self, judge: Judge) -> None:
        """The first caller loads the harness, so a missing key stops the run at once. The rest rebuild meanwhile."""
        if self._summoners.setdefault(judge.id, caller := object()) is caller:
            judge.harness()


@dataclass
class CaseOutcome:
    case: Case
    stored: list[Filled[CaseResult]] = field(default_factory=list)  # each judge's, and then the panel's
    final: CaseResult | None = None  # None if the run stopped first


def judge_cases(cases: Sequence[Case], court: Court, run: Run) -> Iterator[CaseOutcome]:
    """A task's cases go together, so that its image and baselines are made once and then let go."""
    ordered = sorted(cases, key=lambda case: str(case.task.path) if case.task else "")
    return run.each(ordered, lambda case: judge_case(case, court, run))


def judge_case(case: Case, court: Court, run: Run) -> CaseOutcome:
    outcome = CaseOutcome(case)
    with ExitStack() as stack:
        file = CaseFile(case, court, run, stack)

        def hear_all(judges: Sequence[Judge], attempts: int) -> list[CaseResult] | None:
            settled = [file.settle(judge, attempt) for judge in judges for attempt in range(1, attempts + 1)]
            outcome.stored += filter(None, settled)
            return [each.result for each in settled if each] if all(settled) else None

        members = hear_all(court.judges, court.attempts)
        if members is None:
            return outcome
        final = panel.majority(members)
        if court.senior and panel.needs_senior(final):
            if (senior := hear_all([court.senior], 1)) is None:
                return outcome
            final = panel.overruled(members, senior[0])
    if court.senior or len(court.judges) > 1:
        joint = file.settle_joint(final, [each.result for each in outcome.stored])
        outcome.stored += filter(None, [joint])
        final = joint.result if joint else final
    outcome.final = final
    return outcome


def why_not_run(case: Case, trajectory: Trajectory | None) -> str | None:
    """Why there is nothing to judge, if the agent never got to work."""
    trial, steps = case.trial, trajectory.agent_steps if trajectory else []
    if case.passed or trial.timed_out or not trial.exceptions:
        return None
    error = trial.exceptions[0]
    # A harness that cannot log in may still print one message, and with no trajectory only the clock shows work.
    worked = any(step.calls or step.observation for step in steps) or len(steps) > 1
    untraced = trajectory is None and trial.agent_seconds is not None and not error.exception_type.endswith(_LOGIN)
    if worked or untraced:
        return None
    return f"The agent never got to work: {error.exception_type}: {one_line(error.exception_message, 300)}"


def slot_key(case: Case, policy: SandboxPolicy, reruns: int, *judged_by: object) -> str:
    scored = (case.reward, case.passed, case.rule.model_dump())
    return key_of(*_digests(case), scored, policy.key, reruns, *judged_by)


def _digests(case: Case) -> tuple[str | None, str | None]:
    try:
        return case.task.digest if case.task else None, case.trial.fingerprint
    except BadRecord:
        return None, None  # Reading the evidence meets the same fault, and reports it.


class CaseFile:
    """One case while it is being judged. Its submission is rebuilt once, and only if some judge still needs it."""

    def __init__(self, case: Case, court: Court, run: Run, stack: ExitStack) -> None:
        self.case, self._court, self._run, self._stack = case, court, run, stack
        self._evidence = Evidence(case.task, {None: case.trial}, container_slot=run.containers.container_slot)
        self._facts: Facts | None = None
        self._step_count: int | None = None

    def slot(self, *judged_by: object) -> Slot:
        key = slot_key(self.case, self._run.containers.policy, self._court.reruns, *judged_by)
        return self._run.folder.slot("cases", self.case.trial.id, key)

    def settle(self, judge: Judge, attempt: int) -> Filled[CaseResult] | None:
        def produce(earlier: CaseResult | None) -> NewResult[CaseResult] | None:
            return self._run.guarded(
                self.case.trial.name,
                lambda: self._hear(judge, attempt, earlier),
                lambda status, reason: self.product(judge, attempt, Verdict(status=status, reason=reason)),
            )

        return self._run.settle(self.slot(judge.id, attempt), CaseResult, produce, **self._locations)

    def settle_joint(self, final: CaseResult, members: Sequence[CaseResult]) -> Filled[CaseResult] | None:
        joint = final.model_copy(update=panel.identity(self._court.judges, self._court.attempts, self._court.senior))
        slot = self.slot(joint.judge_id, [member.created_at for member in members])

        def produce(earlier: CaseResult | None) -> NewResult[CaseResult] | None:
            return None if earlier else NewResult(joint, workings_of(final), judge_trajectory_of(final))

        return self._run.settle(slot, CaseResult, produce, **self._locations)

    @property
    def _locations(self) -> dict[str, str | None]:
        return {"trial": str(self.case.trial.path), "task_path": str(self.case.task.path) if self.case.task else None}

    def _hear(self, judge: Judge, attempt: int, earlier: CaseResult | None) -> NewResult[CaseResult] | None:
        task = self.case.task
        if self.case.problem or task is None:
            return self.product(judge, attempt, Verdict(status="no_evidence", reason=self.case.problem))
        trajectory = self._evidence.trajectory()
        self._step_count = len(trajectory.agent_steps) if trajectory else None
        if reason := why_not_run(self.case, trajectory):
            return self.product(judge, attempt, Verdict(status="not_run", reason=reason))
        self._court.summon(judge)
        facts = self._establish(task)
        if self._run.budget.stopped.is_set() or (earlier and facts.rebuild.retryable):
            return None
        if not (self._step_count or facts.rebuild.rebuilt_from or self.case.trial.agent in _NEED_NO_TRAJECTORY):
            reason = f"{self.case.trial.path} has no trajectory, and no submission could be rebuilt without one."
            return self.product(judge, attempt, Verdict(status="no_evidence", reason=reason))
        heard = self._court.charge.hear(judge, facts, task, self._run.limits, self._run.budget)
        if self._run.was_stopped(heard):
            return None
        return self.product(
            judge, attempt, heard.finding or Verdict(status="judge_failed", reason=heard.failure), heard
        )

    def _establish(self, task: Task) -> Facts:
        if self._facts is None:
            established = establish(self.case, task, self._evidence, self._run, self._court.reruns)
            self._facts = self._stack.enter_context(established)
        return self._facts

    def product(
        self, judge: Judge, attempt: int, verdict: Verdict, heard: Heard[Verdict] | None = None
    ) -> NewResult[CaseResult]:
        case = self.case
        rebuild: Rebuild = self._facts.rebuild if self._facts else not_rebuilt("The case was not heard.")
        task_digest, trial_digest = _digests(case)
        result = CaseResult(
            **dict(ReplayRow.of(case.row(), case.rule, rebuild)),
            **dict(verdict),
            **provenance(judge, attempt, heard),
            provisional=rebuild.retryable,
            task_digest=task_digest,
            trial_digest=trial_digest,
            pass_rule=case.rule,
            agent_steps=self._step_count,
            agent_seconds=case.trial.agent_seconds,
            agent_usage=case.trial.usage,
        )
        if heard is None:
            return NewResult(result, Workings(rebuild=rebuild))
        workings = Workings(
            rebuild=_without_output(rebuild), records=heard.records, source_hashes=self._evidence.hashes()
        )
        return NewResult(result, workings, heard.transcript.trajectory)


def _without_output(rebuild: Rebuild) -> Rebuild:
    """The records hold each rerun's output, bounded."""
    return rebuild.model_copy(update={"reruns": [each.model_copy(update={"output": ""}) for each in rebuild.reruns]})
