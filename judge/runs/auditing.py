"""Auditing tasks: one task from its dossier to its stored decisions."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from judge.audit.charge import AuditCharge
from judge.audit.findings import Audit, ProbeReport
from judge.audit.probes.registry import probe_task
from judge.audit.task_trials import MOUNT, TaskFacts, TaskTrials
from judge.common.files import BadRecord
from judge.common.settings import Settings
from judge.common.storage import key_of
from judge.hearing.evidence import Evidence
from judge.hearing.judges import Heard, Judge
from judge.hearing.verdict import Base
from judge.records.task import Task
from judge.records.trial import Trial
from judge.replay.sandbox_policy import SandboxPolicy
from judge.replay.task_states import State
from judge.runs.run import Filled, NewResult, Run, provenance
from judge.runs.stored import AuditResult, Workings
from sandbox.base import Refused, SandboxError


def audit_tasks(
    tasks_with_trials: Sequence[TaskTrials], charge: AuditCharge, judges: Sequence[Judge], run: Run
) -> Iterator[list[Filled[AuditResult]]]:
    """For each task, the result of each judge that finished."""

    def audit(task_trials: TaskTrials) -> list[Filled[AuditResult]]:
        with ExitStack() as stack:
            file = _TaskFile(task_trials, charge, run, stack)
            return [settled for judge in judges if (settled := file.settle(judge))]

    return run.each(tasks_with_trials, audit)


def audit_key(task_trials: TaskTrials, settings: Settings, policy: SandboxPolicy, judge: Judge) -> str:
    rule = settings.pass_rule(task_trials.source)
    return key_of(task_trials.source, _digests(task_trials), rule.model_dump(), policy.key, judge.id)


def _digests(task_trials: TaskTrials) -> tuple[str | None, list[str]]:
    task = task_trials.task
    try:
        return task.digest if task else None, sorted(case.trial.fingerprint for case in task_trials.cases)
    except BadRecord:
        return None, []  # Reading the evidence meets the same fault, and reports it.


class _TaskFile:
    """One task while it is being audited. It is probed once, and only if some judge still needs it."""

    def __init__(self, task_trials: TaskTrials, charge: AuditCharge, run: Run, stack: ExitStack) -> None:
        self._dossier, self._charge, self._run, self._stack = task_trials, charge, run, stack
        self._rule = run.containers.settings.pass_rule(task_trials.source)
        self._facts: TaskFacts | None = None
        self._provisional = False

    def settle(self, judge: Judge) -> Filled[AuditResult] | None:
        task_trials, run = self._dossier, self._run
        key = audit_key(task_trials, run.containers.settings, run.containers.policy, judge)

        def produce(earlier: AuditResult | None) -> NewResult[AuditResult] | None:
            return run.guarded(
                task_trials.name,
                lambda: self._hear(judge, earlier),
                lambda status, reason: self._product(judge, Audit(status=status, reason=reason)),
            )

        return run.settle(
            run.folder.slot("audits", task_trials.name, key), AuditResult, produce, task_path=str(task_trials.path)
        )

    def _hear(self, judge: Judge, earlier: AuditResult | None) -> NewResult[AuditResult] | None:
        if self._dossier.task is None:
            raise BadRecord(self._dossier.problem)
        judge.harness()  # A missing key should stop the run before any container starts.
        facts = self._facts = self._facts or self._establish(self._dossier.task)
        if self._run.budget.stopped.is_set() or (earlier and self._provisional):
            return None
        heard = self._charge.hear(judge, facts, self._run.limits, self._run.budget)
        if self._run.was_stopped(heard):
            return None
        return self._product(judge, heard.finding or Audit(status="judge_failed", reason=heard.failure), heard)

    def _establish(self, task: Task) -> TaskFacts:
        containers, task_trials = self._run.containers, self._dossier
        trials: dict[str | None, Trial] = {label: case.trial for label, case in task_trials.labelled.items()}
        evidence = Evidence(task, trials, mount=MOUNT, container_slot=containers.container_slot)
        try:
            task_states = self._stack.enter_context(containers.task_states(task))
            task_states.prepare()
            with containers.container_slot:
                probes = probe_task(task_states, self._rule)
        except SandboxError as error:
            self._provisional = not isinstance(error, Refused)
            unprobed = ProbeReport(task=task.name, task_path=str(task.path))
            return TaskFacts(task_trials, task, self._rule, evidence, unprobed, {}, str(error))
        evidence.state = task_states.untouched
        states: dict[Base, State] = {"untouched": task_states.untouched}
        if task_states.oracle:
            states["oracle"] = task_states.oracle
        return TaskFacts(task_trials, task, self._rule, evidence, probes, states)

    def _product(self, judge: Judge, audit: Audit, heard: Heard[Audit] | None = None) -> NewResult[AuditResult]:
        task_trials, facts = self._dossier, self._facts
        result = AuditResult(
            **dict(audit),
            **provenance(judge, 1, heard),
            provisional=self._provisional,
            task=task_trials.name,
            source=task_trials.source,
            task_path=str(task_trials.path),
            task_digest=_digests(task_trials)[0],
            pass_rule=self._rule,
            trials=task_trials.trial_rows(),
            findings=facts.probes.findings if facts else [],
            no_sandbox=facts.no_sandbox if facts else None,
        )
        if heard is None or facts is None:
            return NewResult(result, Workings())
        workings = Workings(records=heard.records, source_hashes=facts.evidence.hashes())
        return NewResult(result, workings, heard.transcript.trajectory)
