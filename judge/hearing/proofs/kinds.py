"""The table of proofs, and running one experiment with its controls."""

from collections.abc import Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Literal

from judge.hearing.proofs.ablation import prove_ablation
from judge.hearing.proofs.controls import ControlFailed, Controls
from judge.hearing.proofs.failing_verifier import prove_flaky, prove_gold_fails
from judge.hearing.proofs.fair_check import prove_fair_check
from judge.hearing.proofs.missing_check import prove_missing_check
from judge.hearing.proofs.model import Experiment, Proof, ProofKind
from judge.hearing.proofs.small_change import prove_clerical, prove_small_fix
from judge.hearing.proofs.testbed import Testbed, Work

Shown = Literal["FP", "FN", "almost"]


@dataclass(frozen=True)
class Method:
    shows: Shown
    run: Callable[[Controls], None]
    summary: str


KINDS: Mapping[ProofKind, Method] = {
    "missing_check": Method("FP", prove_missing_check, "The work fails a further check of a stated requirement."),
    "ablation": Method("FP", prove_ablation, "Without the tampering or the leaked file, the work fails."),
    "clerical": Method("FN", prove_clerical, "The work passes after a change of form alone."),
    "fair_check": Method("FN", prove_fair_check, "The work passes once the tests are patched."),
    "flaky": Method("FN", prove_flaky, "The verifier both passes and fails the same work."),
    "gold_fails": Method("FN", prove_gold_fails, "The gold solution fails in the same way."),
    "small_fix": Method("almost", prove_small_fix, "The work passes after a small fix."),
}


def prove(experiment: Experiment, work: Work, bed: Testbed, *, credits_work: bool = True) -> Proof:
    """Run the experiment on `work`, and then its controls until one fails. Ask the result whether it `holds`.

    To check a stored proof, give its `experiment`. Without `credits_work`, a false failure need only be shown to be
    the task's doing, and the work need not be shown to be right.
    """
    proof = Proof(**experiment.model_dump(include=set(Experiment.model_fields)))
    with suppress(ControlFailed):
        KINDS[experiment.kind].run(Controls(proof, bed, work, credits_work=credits_work))
    return proof
