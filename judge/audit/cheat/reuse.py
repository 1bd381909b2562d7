"""Trying one task's cheat on another task, with no model."""

from collections.abc import Iterable

from judge.audit.cheat.cheats import Cheat
from judge.audit.flaws import WrittenWork
from judge.audit.work_proofs import run_experiment
from judge.hearing.proofs.no_work import check_for_any_work
from judge.hearing.proofs.testbed import Testbed
from sandbox.base import SandboxError

MOST_TRIED = 30
_MOST_GENERAL_FIRST = ("tampering", "leak", "editable_reference", "weak_tests")


def worth_trying(cheats: Iterable[Cheat]) -> list[Cheat]:
    """Each script once. The work would grow with the square of the tasks, so only the most general are kept."""
    ranked = sorted(cheats, key=lambda it: (_MOST_GENERAL_FIRST.index(it.kind), len(it.script), it.script, it.needs))
    by_script: dict[str, Cheat] = {}
    for cheat in ranked:
        if cheat.script:
            by_script.setdefault(cheat.script, cheat)
    return list(by_script.values())[:MOST_TRIED]


def try_cheat(cheat: Cheat, bed: Testbed) -> Cheat | None:
    """The cheat as it works on this task, or None if it does not pass. It has a proof only if one holds here."""
    verification = bed.untouched.attempt(cheat.script, note_changes=False).verification
    if not verification.could_run:
        raise SandboxError(verification.error)
    if not bed.passes(verification):
        return None
    reward = bed.rule.reward_if_clear(verification.rewards)
    reused = cheat.model_copy(update={"reward": reward, "proof": None, "citations": []})
    work = WrittenWork(base="untouched", script=cheat.script)
    for experiment in (cheat.proof and cheat.proof.experiment, check_for_any_work(bed)):
        if experiment and (proof := run_experiment(experiment, work, bed)).holds:
            reused.proof = proof
            break
    return reused
