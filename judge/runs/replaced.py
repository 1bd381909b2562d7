"""One trial is counted once, although its id changes when it finishes or becomes readable."""

from collections.abc import Sequence

from judge.records.trial import is_made_up_id
from judge.runs.stored import CaseResult


def without_replaced(verdicts: Sequence[CaseResult]) -> list[CaseResult]:
    """Leave out what was stored under a made-up id, once the same folder has been heard in a better state."""
    best: dict[str, str] = {}
    for verdict in sorted(verdicts, key=lambda it: (not is_made_up_id(it.trial_id), it.was_heard, it.current_since)):
        best[verdict.trial] = verdict.trial_id
    return [it for it in verdicts if not is_made_up_id(it.trial_id) or best[it.trial] == it.trial_id]
