"""Rounds of a regression suite: how each check of it compares with the one before."""

from collections.abc import Sequence
from datetime import UTC, datetime

from judge.regress.check import WRONG, Check
from judge.regress.suite import Round, SuiteFolder


def close_round(folder: SuiteFolder, checks: Sequence[Check]) -> str:
    """Store the round, unless it only repeats the last, and say how it compares with the one before."""
    now = {check.trial_id: check.status for check in sorted(checks, key=lambda check: check.trial_id)}
    if "unchecked" in now.values():
        return "Some submissions could not be checked, so this does not count as a round."
    with folder.edit() as suite:
        if not suite.rounds or suite.rounds[-1].standings != now:
            suite.rounds.append(Round(created_at=datetime.now(UTC), standings=now))
    number = len(suite.rounds)
    if number == 1:
        return "Round 1. Whether the set is stable shows in the next."
    before = suite.rounds[-2].standings
    new = [status for trial, status in now.items() if trial not in before]
    mended = sum(status in ("held", "fixed") and before.get(trial) in WRONG for trial, status in now.items())
    spoilt = sum(status in WRONG and before.get(trial, status) not in WRONG for trial, status in now.items())
    faults = sum(status != "held" for status in new)
    changes = f"{mended} mended, {spoilt} newly wrong, {len(new)} new submissions of which {faults} show a fault"
    if set(WRONG) & set(now.values()) or faults:
        verdict = "The set is not stable yet."
    else:
        verdict = "The set has stabilised." if new else "Judge new trials to see whether the set has stabilised."
    return f"Round {number} against round {number - 1}: {changes}. {verdict}"
