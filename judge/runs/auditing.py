"""Auditing tasks: one task from its dossier to its stored decisions."""

from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from judge.audit.charge import AuditCharge
from judge.audit.dossier import MOUNT, Dossier, TaskFacts
from judge.audit.findings import Audit, ProbeReport
from judge.audit.probing import probe_task
from judge.hearing.evidence import Evidence
from judge.hearing.judges import Heard, Judge
from judge.hearing.verdict import Base
from judge.records.files import BadRecord
from judge.records.settings import Settings
from judge.records.task import Task
from judge.records.trial import Trial
from judge.replay.policy import SandboxPolicy
from judge.replay.workbench import State
from judge.runs.folder import key_of
from judge.runs.results import AuditResult, Workings
from judge.runs.run import Product, Run, Settled, provenance
from sandbox.base import Refused, SandboxError


def audit_tasks(
    dossiers: Sequence[Dossier], charge: AuditCharge, judges: Sequence[Judge], run: Run
) -> Iterator[list[Settled[AuditResult]]]:
    """For each task, the result of each judge that finished."""

    def audit(dossier: Dossier) -> list[Settled[AuditResult]]:
        with ExitStack() as stack:
            file = _TaskFile(dossier, charge, run, stack)
            return [settled for judge in judges if (settled := file.settle(judge))]

    return run.each(dossiers, audit)


def audit_key(dossier: Dossier, settings: Settings, policy: SandboxPolicy, judge: Judge) -> str:
    rule = settings.pass_rule(dossier.source)
    return key_of(dossier.source, _digests(dossier), rule.model_dump(), policy, judge.id)


def _digests(dossier: Dossier) -> tuple[str | None, list[str]]:
    task = dossier.task
    try:
        return task.digest if task else None, sorted(case.trial.fingerprint for case in dossier.cases)
    except BadRecord:
        return None, []  # Reading the evidence meets the same fault, and reports it.


class _TaskFile:
    """One task while it is being audited. It is probed once, and only if some judge still needs it."""

    def __init__(self, dossier: Dossier, charge: AuditCharge, run: Run, stack: ExitStack) -> None:
        self._dossier, self._charge, self._run, self._stack = dossier, charge, run, stack
        self._rule = run.workshop.settings.pass_rule(dossier.source)
        self._facts: TaskFacts | None = None
        self._provisional = False

    def settle(self, judge: Judge) -> Settled[AuditResult] | None:
        dossier, run = self._dossier, self._run
        key = audit_key(dossier, run.workshop.settings, run.workshop.policy, judge)

        def produce(earlier: AuditResult | None) -> Product[AuditResult] | None:
            return run.guarded(
                dossier.name,
                lambda: self._hear(judge, earlier),
                lambda status, reason: self._product(judge, Audit(status=status, reason=reason)),
            )

        return run.settle(
            run.folder.slot("audits", dossier.name, key), AuditResult, produce, task_path=str(dossier.path)
        )

    def _hear(self, judge: Judge, earlier: AuditResult | None) -> Product[AuditResult] | None:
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
        workshop, dossier = self._run.workshop, self._dossier
        trials: dict[str | None, Trial] = {label: case.trial for label, case in dossier.labelled.items()}
        evidence = Evidence(task, trials, mount=MOUNT, container_slot=workshop.container_slot)
        try:
            bench = self._stack.enter_context(workshop.bench(task))
            bench.prepare()
            with workshop.container_slot:
                probes = probe_task(bench, self._rule)
        except SandboxError as error:
            self._provisional = not isinstance(error, Refused)
            unprobed = ProbeReport(task=task.name, task_path=str(task.path))
            return TaskFacts(dossier, task, self._rule, evidence, unprobed, {}, str(error))
        evidence.state = bench.untouched
        states: dict[Base, State] = {"untouched": bench.untouched}
        if bench.oracle:
            states["oracle"] = bench.oracle
        return TaskFacts(dossier, task, self._rule, evidence, probes, states)

    def _product(self, judge: Judge, audit: Audit, heard: Heard[Audit] | None = None) -> Product[AuditResult]:
        dossier, facts = self._dossier, self._facts
        result = AuditResult(
            **dict(audit),
            **provenance(judge, 1, heard),
            provisional=self._provisional,
            task=dossier.name,
            source=dossier.source,
            task_path=str(dossier.path),
            task_digest=_digests(dossier)[0],
            pass_rule=self._rule,
            trials=dossier.trial_rows(),
            findings=facts.probes.findings if facts else [],
            no_sandbox=facts.no_sandbox if facts else None,
        )
        if heard is None or facts is None:
            return Product(result, Workings())
        workings = Workings(records=heard.records, source_hashes=facts.evidence.hashes())
        return Product(result, workings, heard.transcript.trajectory)
