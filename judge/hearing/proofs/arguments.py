"""Experiments as a model asks for them, and proofs as it is told of them."""

from collections.abc import Sequence

from judge.common.text import clean, clip
from judge.hearing.proofs.kinds import KINDS
from judge.hearing.proofs.model import Experiment, Proof, ProofKind

_PATCH_SHOWN = 4000


class NotAProof(Exception):
    """The message is for the model, and says what to do instead."""


def experiment_from(
    check: str = "", requirement: str = "", remove: Sequence[str] = (), edit_tests: str = "", edit_gold: str = ""
) -> Experiment | None:
    """The arguments name the kind. None if they ask for no experiment."""
    asked: dict[ProofKind, object] = {"missing_check": check, "ablation": remove, "fair_check": edit_tests}
    kinds = [kind for kind, argument in asked.items() if argument]
    if not (kinds or requirement or edit_gold):
        return None
    if len(kinds) != 1:
        raise NotAProof("give exactly one of `check`, `remove` and `edit_tests`")
    if relative := [path for path in remove if not path.startswith("/") or not path.strip("/.")]:
        raise NotAProof(f"`remove` takes absolute paths of files in the container, and {relative[0]} is none")
    # Cleaned before they run, so that a stored proof is exactly what ran.
    return Experiment(
        kind=kinds[0],
        check=clean(check),
        requirement=clean(requirement) if check else "",
        remove=[clean(path) for path in remove],
        edit_tests=clean(edit_tests),
        edit_gold="" if remove else clean(edit_gold),
    )


def describe_proof(proof: Proof) -> str:
    if proof.holds:
        lines = [f"The {proof.kind} proof holds. {KINDS[proof.kind].summary}"]
    else:
        lines = [f"The {proof.kind} proof is refused: {proof.refusal}"]
    lines += [f"held: {control.text}" for control in proof.controls if control.held]
    for title, patch in (("the tests", proof.tests_patch), ("the gold solution", proof.gold_patch)):
        if patch:
            lines += [f"--- the patch to {title}", clip(patch, _PATCH_SHOWN).rstrip()]
    return clean("\n".join(lines))
