"""Failures that are the task's doing: a verifier that is flaky, never checks, or fails the gold solution too."""

from judge.common.rewards import voids_reward
from judge.common.shell_scripts import script_to_write
from judge.hearing.facts import Facts
from judge.hearing.proofs.ablation import is_test_file
from judge.hearing.proofs.model import Experiment
from judge.hearing.proofs.testbed import names
from judge.hearing.rules.leads import Leads, recorded_claim
from judge.hearing.rules.quotes import Draft, Tools, claim, quote_record
from judge.hearing.verdict import Record
from judge.verifier.no_check import why_no_check_ran

_MOST_FILES = 10


def _false_failure(facts: Facts, cause: str, summary: str, proof: Record) -> Draft:
    return {
        "answer": "no",
        "cause": cause,
        "work_correct": "unknown",
        "confidence": "medium",
        "summary": summary,
        "claims": [recorded_claim(facts), claim(summary, quote_record(proof))],
        "proof": proof.id,
    }


def _set_up_fault(facts: Facts) -> str | None:
    changes = facts.rebuild.changes
    return why_no_check_ran(facts.recorded, [each.path for each in changes.files] if changes else ())


def passes_when_rerun(facts: Facts, tools: Tools, leads: Leads) -> Draft | None:
    passing = [record for record in tools.records.values() if record.id.startswith("rerun") and record.passed]
    if not passing:
        return None
    if not facts.prove(Experiment(kind="flaky"), credits_work=False).holds:
        leads.add("The rebuilt submission passes, though the trial did not.")
        return None
    if _set_up_fault(facts):
        summary = "The verifier stopped before any check when the trial was recorded, and now passes the same work."
        return _false_failure(facts, "infrastructure", summary, passing[0])
    summary = "The verifier both passes and fails the same submission, and fails the gold solution too by chance."
    return _false_failure(facts, "verifier", summary, passing[0])


def gold_fails_too(facts: Facts, tools: Tools, leads: Leads) -> Draft | None:
    oracle = tools.records.get("oracle")
    if oracle is None or oracle.passed is not False or facts.testbed_and_work()[1].is_idle:
        return None
    control = facts.prove(Experiment(kind="gold_fails"), credits_work=False).failed_control
    if control is None and not _set_up_fault(facts):
        summary = (
            "The gold solution comes to the same result and fails in the same way, so those checks cannot be trusted."
        )
        return _false_failure(facts, "verifier", summary, oracle)
    if control and control.name in ("same_answer", "nobody_passes", "as_it_is"):
        leads.add("The gold solution fails the same checks, and it is not clear whether it or the verifier is wrong.")
    return None


def own_tests_in_the_way(facts: Facts, tools: Tools, leads: Leads) -> Draft | None:
    """A verifier that patches the repository's tests can trip over tests that the agent added."""
    bed, work = facts.testbed_and_work()
    with facts.evidence.container_slot:
        extra = sorted(work.paths - (bed.gold.paths if bed.gold else set()))
        tests = [path for path in extra if is_test_file(bed, path) and names(bed.tests_text, path.rpartition("/")[2])]
        originals = {path: bed.original(path) for path in tests[:_MOST_FILES] if not bed.is_named(path)}
    if not originals:
        return None
    record = tools.verify(
        "submission", script_to_write({path: it.data if it else None for path, it in originals.items()})
    )
    if not record.passed:
        return None
    summary = f"The work passes once the agent's own change to {', '.join(originals)} is undone."
    if facts.prove(Experiment(kind="clerical", script=record.command), credits_work=False).holds:
        return _false_failure(facts, "verifier", summary, record)
    leads.add(summary)
    return None


def note_if_nothing_was_checked(facts: Facts, leads: Leads) -> None:
    """From the records alone. With no check there is no failure to uphold, and no proof that the work is right."""
    errors = facts.case.trial.exceptions
    if fault := _set_up_fault(facts):
        leads.add(f"No check ran, because the verifier's own set-up failed: {fault[:200]!r}.")
    elif not facts.case.reward_valid and any(voids_reward(dict(error)) for error in errors):
        leads.add(f"The trial is unscored after {errors[0].exception_type}.")
    elif facts.case.reward is None and not facts.case.trial.timed_out:
        leads.add(f"The verifier gave no reward{f' ({errors[0].exception_type})' if errors else ''}.")
