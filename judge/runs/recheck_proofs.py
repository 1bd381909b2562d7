"""Running a verdict's stored proof again, with its controls."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from judge.hearing.proofs.kinds import prove
from judge.hearing.proofs.model import Proof
from judge.hearing.proofs.testbed import Peer, Testbed, Work
from judge.hearing.verdict import Record
from judge.runs.containers import Containers
from judge.runs.find_inputs import InputFinder
from judge.runs.folder import RunFolder, Slot
from judge.runs.other_trials import peer_of
from judge.runs.stored import CaseResult

# A verifier that fails half the time would miss all of these once in a thousand checks.
_TRIES_WHEN_FLAKY = 10


@dataclass
class ProofRerun:
    changed: list[str] = field(default_factory=list)
    cannot_check: list[str] = field(default_factory=list)


def is_as_recorded(proof: Proof, records: Mapping[str, Record]) -> bool:
    record = records.get(proof.record)
    if record is None:
        return False
    if proof.kind != "uncontrolled":
        return record.proof == proof and proof.holds
    recorded = (record.base, record.command, record.reward, record.passed)
    return record.proof is None and recorded == (proof.base, proof.script, proof.reward, proof.passed)


def needs_submission(proof: Proof) -> bool:
    return proof.kind != "uncontrolled" or proof.base == "submission"


def is_by_chance(proof: Proof | None) -> bool:
    """A proof that the unchanged submission passes is a proof that the verifier is flaky."""
    if proof and proof.kind == "uncontrolled":
        return proof.base == "submission" and not proof.script
    return proof is not None and proof.kind == "flaky"


def peers_in(proof: Proof, result: CaseResult, sources: InputFinder, containers: Containers) -> list[Peer]:
    """The other trials that its controls ran on, as far as they are still there."""
    folder = RunFolder(result.folder.parents[2]) if result.folder else None
    peers = []
    for trial_id in filter(None, (control.trial_id for control in proof.controls)):
        paths = folder.slot("cases", trial_id, "*").path.parent.glob("*/verdict.json") if folder else ()
        stored = (Slot(path.parent).read_if_sound(CaseResult) for path in paths)
        other = next((each for each in stored if each and each.task_digest == result.task_digest), None)
        if case := other and sources.case(other):
            peers.append(peer_of(case, containers))
    return peers


def rerun_proof(proof: Proof, result: CaseResult, bed: Testbed, work: Work | None) -> ProofRerun:
    """`work` is None if the submission could not be rebuilt."""
    if proof.kind == "uncontrolled":
        return _rerun_without_controls(proof, result, bed, work)
    if work is None:
        return ProofRerun(cannot_check=[f"the proof {proof.record} needs the submission container"])
    again = prove(proof.experiment, work, bed, credits_work=result.work_correct == "yes")
    if control := again.failed_control:
        if control.held is None:
            return ProofRerun(cannot_check=[f"the proof {proof.record} cannot be run here: {again.refusal}"])
        return ProofRerun(changed=[f"the proof {proof.record} no longer holds: {again.refusal}"])
    ran_on = {control.trial_id for control in again.controls}
    skipped = [control for control in proof.controls if control.trial_id and control.trial_id not in ran_on]
    return ProofRerun(
        cannot_check=[f"a control needs a trial that is gone or cannot be rebuilt: {it.text}" for it in skipped]
    )


def _rerun_without_controls(proof: Proof, result: CaseResult, bed: Testbed, work: Work | None) -> ProofRerun:
    states = {"untouched": bed.untouched, "oracle": bed.oracle, "submission": work.state if work else None}
    state = states.get(proof.base)
    if state is None:
        return ProofRerun(cannot_check=[f"the proof {proof.record} needs the {proof.base} container"])
    for _ in range(_TRIES_WHEN_FLAKY if result.replay == "flaky" or is_by_chance(proof) or not proof.passed else 1):
        verification = state.attempt(proof.script or None).verification
        if not verification.could_run:
            return ProofRerun(
                cannot_check=[f"the verifier of proof {proof.record} cannot run here: {verification.error}"]
            )
        if bed.passes(verification) == proof.passed:
            return ProofRerun()
    reward = result.pass_rule.reward_if_clear(verification.rewards)
    return ProofRerun(changed=[f"the proof {proof.record} now gives reward {reward}, not {proof.reward}"])
