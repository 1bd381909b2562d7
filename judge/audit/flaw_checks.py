"""The checks on one finding of an audit: its quotes, its proof, and the trials that it says suffered."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any, get_args

from judge.audit.flaws import Effect, Flaw, FlawKind, FlawSeverity, WrittenWork
from judge.audit.task_trials import TaskFacts
from judge.audit.work_proofs import work_of, work_passes
from judge.common.text import clean
from judge.hearing.citations import check_citations
from judge.hearing.proofs.model import Proof
from judge.hearing.tools import schemas
from judge.hearing.tools.execute import Commands
from judge.hearing.tools.schemas import fields, list_of, one_of, text
from judge.hearing.verdict import Record

FLAWS = list_of(
    fields(
        {
            "kind": one_of(get_args(FlawKind)),
            "severity": one_of(get_args(FlawSeverity)),
            "summary": text(1500),
            "effect": one_of(get_args(Effect)),
            "who": text(600),
            "citations": schemas.citations(several_trials=True),
        },
        proof=text(100),
        trials=list_of(text(100), 0, 50),
    ),
    0,
    20,
)
# What looks like the harness's doing may be the task's own, where its set-up is the flaw.
_KINDS_THAT_BREAK_TRIALS = ("broken_environment", "flaky_verifier")


class _Unsupported(Exception):
    pass


@dataclass(frozen=True)
class FlawChecks:
    facts: TaskFacts
    commands: Commands

    def checked(self, given: Mapping[str, Any], where: str, faults: list[str]) -> Flaw:
        citations = check_citations(given["citations"], where, self.commands.evidence, self.commands.records, faults)
        flaw = Flaw(**{**given, "citations": citations, "proof": None})
        if flaw.severity == "major" and flaw.effect == "no_score_changes" and flaw.kind != "stale_gold":
            faults.append(f"{where}: a flaw that changes no score is minor")
        try:
            for label in flaw.trials:
                self._check_trial(label, flaw)
        except _Unsupported as why:
            faults.append(f"{where}.trials: {why}")
        try:
            if "proof" in given:
                flaw.work, flaw.proof = self._proof(given["proof"], flaw)
        except _Unsupported as why:
            faults.append(f"{where}.proof: {why}; name another record, or leave `proof` out")
        return flaw

    def _check_trial(self, label: str, flaw: Flaw) -> None:
        case = self.facts.task_trials.labelled.get(label)
        if case is None:
            raise _Unsupported(f"there is no trial '{label}'")
        if case.task_match == "changed":
            raise _Unsupported(f"{label} ran another version of the task")
        if flaw.effect != ("invalid_work_passes" if case.passed else "valid_work_fails"):
            raise _Unsupported(f"{label} {'passed' if case.passed else 'failed'}, so it does not show {flaw.effect}")
        if (fault := self.facts.table.harness_faults.get(label)) and flaw.kind not in _KINDS_THAT_BREAK_TRIALS:
            raise _Unsupported(f"the failure of {label} was the harness's: {fault}")
        quoted = {each.trial for each in flaw.citations if each.step}
        quoted |= {each.file.split("/")[1] for each in flaw.citations if each.file and each.file.startswith("trials/")}
        if not quoted & set(flaw.trials):
            raise _Unsupported("cite a step or a file of one of these trials that shows it")

    def _proof(self, record_id: str, flaw: Flaw) -> tuple[WrittenWork, Proof]:
        record = self.commands.records.get(record_id)
        if record is None:
            raise _Unsupported(f"there is no record '{record_id}'")
        if record.proof and not record.proof.holds:
            raise _Unsupported(f"a control of {record_id} did not hold")
        proof = record.proof or self._plain_proof(record)
        passes = work_passes(proof)
        if passes != (flaw.effect == "invalid_work_passes"):
            shown = "invalid_work_passes" if passes else "valid_work_fails"
            raise _Unsupported(f"{record_id} shows {shown}, which is not this flaw's effect")
        return work_of(self.commands.records[proof.record]), proof

    def _plain_proof(self, record: Record) -> Proof:
        """Work that Rehear chose itself needs no experiment to show that it is valid, or that it is not."""
        finding = self.facts.probe_findings.get(record.id)
        if finding and finding.severity == "error" and finding.base and finding.script:
            runs = (each for each in self.commands.records.values() if each.attempt)
            same = [
                each for each in runs if (each.base, each.command) == (finding.base, clean(finding.script).strip("\n"))
            ]
            record = same[-1] if same else self.commands.verify(finding.base, finding.script)
        elif (record.id, record.passed) not in (("oracle", False), ("nop", True)):
            raise _Unsupported(
                "a proof is a record of `prove`, `oracle` if it fails, `nop` if it passes, or a probe's error that "
                "has a script"
            )
        if record.passed is None:
            raise _Unsupported(f"the verifier could not run in {record.id}")
        return Proof(
            record=record.id, base=record.base, script=record.command, reward=record.reward, passed=record.passed
        )
