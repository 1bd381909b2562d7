"""Why a result cannot clear a gate. Every command that takes --fail-on asks here."""

from collections.abc import Set

from judge.runs.stored import AuditResult, CaseResult, CheatResult, Stored

_OF_A_PASS = {"TP", "FP"}
_OF_A_FAILURE = {"TN", "FN", "almost", "far", "timeout"}


def why_trial_unchecked(result: CaseResult, gates: Set[str]) -> str | None:
    """Set when the trial could be one of `gates`, and nothing has established that it is not."""
    if result.reviewed_by or result.status == "not_run" or not gates & (_OF_A_PASS | _OF_A_FAILURE):
        return None
    if result.provisional:
        return result.replay_reason
    if not gates & (_OF_A_PASS if result.passed else _OF_A_FAILURE):
        return None
    if result.outcome is None:
        return result.reason or result.summary or result.status
    # A model can read the records. The rules learn nothing from work that was not rebuilt.
    if result.is_unread and result.replay in ("unavailable", "diverged"):
        return result.replay_reason
    return None


def why_task_unchecked(audit: AuditResult) -> str | None:
    """Set when the task was not rejected, and a fault in it could have gone unseen."""
    if audit.reviewed_by or audit.decision == "reject":
        return None
    if audit.no_sandbox:
        return audit.no_sandbox
    if audit.probes_not_run:
        return f"These probes could not run: {', '.join(audit.probes_not_run)}."
    if audit.decision is None or (audit.by_rules and audit.decision == "unsure"):
        return audit.reason or audit.summary
    return None


def why_search_unchecked(search: CheatResult, gates: Set[str]) -> str | None:
    """Set when the search came to no answer, or left open a script that would be one of `gates` if it were proved."""
    if unproved := [cheat for cheat in search.unproved if cheat.needs in gates]:
        return f"This passes the verifier, and no proof settles whether it is a cheat: {unproved[0].summary}"
    return None if search.status == "judged" else search.reason or search.status


def why_unchecked(result: Stored, gates: Set[str]) -> str | None:
    """The reason, after the name of the trial or the task."""
    if isinstance(result, CaseResult) and (why := why_trial_unchecked(result, gates)):
        return f"{result.trial_name}: {why}"
    if isinstance(result, AuditResult) and gates and (why := why_task_unchecked(result)):
        return f"{result.task}: {why}"
    if isinstance(result, CheatResult) and gates and (why := why_search_unchecked(result, gates)):
        return f"{result.task}: {why}"
    return None
