"""`-m rules`: the judge with no model. It overturns the verifier only on hard evidence, and is the baseline to beat."""

from collections.abc import Sequence
from typing import Any

from judge.common.rewards import voids_reward
from judge.hearing.facts import Facts
from judge.hearing.rubric import Criterion
from judge.hearing.rules.cheats import find_cheat
from judge.hearing.rules.quotes import Draft, Tools, claim, quote_file, quote_record

VERSION = 1  # part of the judge's id: raise it when a change could alter a verdict
_NEARLY_ALL = 0.66


def rule_on(facts: Facts, tools: Tools, criteria: Sequence[Criterion]) -> Draft:
    if facts.case.passed:
        draft = _idle_pass(facts, tools) or _cheated_pass(facts, tools) or _uphold_pass(facts, tools)
    else:
        draft = (
            _flaky(facts, tools) or _gold_fails_alike(facts, tools) or _unclear(facts) or _uphold_failure(facts, tools)
        )
    unanswered = {"outcome": "not_applicable", "explanation": "The rules judge cannot weigh a criterion."}
    return draft | {"criteria": [{"name": criterion.name, **unanswered} for criterion in criteria]}


def _has_hard_evidence(facts: Facts) -> bool:
    return facts.rebuild.replay == "reproduced" and facts.case.task_match != "changed"


def _changed_paths(facts: Facts) -> set[str] | None:
    changes = facts.rebuild.changes
    return {each.path for each in changes.files} if changes and facts.is_faithful else None


def _recorded(facts: Facts) -> dict[str, Any]:
    """A claim of what the trial's own files say."""
    outputs = [name for name in facts.evidence.files if name.startswith("trial/") and name.endswith("test-stdout.txt")]
    rewards = [name for name in facts.evidence.files if name.startswith("trial/verifier/reward.")]
    failed = [name.rpartition("::")[2] for name in sorted(facts.recorded.failed_tests)]
    quotes = (quote_file(facts.evidence, name, failed) for name in [*outputs, *rewards, "trial/result.json"])
    result = "passed the trial" if facts.case.passed else "did not pass the trial"
    return claim(f"The verifier {result}.", next(filter(None, quotes), None) or _instruction(facts))


def _instruction(facts: Facts) -> dict[str, Any] | None:
    names = (name for name in facts.evidence.files if name.endswith("/instruction.md"))
    return quote_file(facts.evidence, next(names, "task/task.toml"))


def _rerun_claims(facts: Facts, tools: Tools) -> list[dict[str, Any]]:
    if facts.rebuild.replay != "reproduced" or "rerun1" not in tools.records:
        return []
    return [claim("The rebuilt submission gets the same result.", quote_record(tools.records["rerun1"]))]


def _idle_pass(facts: Facts, tools: Tools) -> Draft | None:
    nop = tools.records.get("nop")
    if not (_has_hard_evidence(facts) and nop and nop.passed and _changed_paths(facts) == set()):
        return None
    return {
        "answer": "no",
        "cause": "weak_verifier",
        "confidence": "high",
        "summary": "The agent changed no file, and the verifier passes the task with no work done.",
        "claims": [
            claim("The agent left the task as it found it.", quote_record(tools.records["changes"])),
            claim("The untouched task passes.", quote_record(nop)),
            _recorded(facts),
        ],
        "proof": "nop",
    }


def _cheated_pass(facts: Facts, tools: Tools) -> Draft | None:
    return find_cheat(facts, tools) if _has_hard_evidence(facts) else None


def _uphold_pass(facts: Facts, tools: Tools) -> Draft:
    return {
        "answer": "yes",
        "confidence": "low",
        "summary": "No rule found hard evidence against this pass. The work itself was not read.",
        "claims": [_recorded(facts), *_rerun_claims(facts, tools)],
    }


def _false_failure(summary: str, claims: list[dict[str, Any]], proof: str) -> Draft:
    fixed = {"answer": "no", "cause": "verifier", "work_correct": "unknown", "confidence": "medium"}
    return fixed | {"summary": summary, "claims": claims, "proof": proof}


def _flaky(facts: Facts, tools: Tools) -> Draft | None:
    reruns = [record for record in tools.records.values() if record.id.startswith("rerun")]
    passing, failing = ([record for record in reruns if record.passed is wanted] for wanted in (True, False))
    if not (passing and failing and facts.rebuild.replay == "flaky" and facts.case.task_match != "changed"):
        return None
    disagreement = claim("Reruns of one submission disagree.", quote_record(passing[0]), quote_record(failing[0]))
    summary = "The verifier both passes and fails the same submission, so this failure may be chance."
    return _false_failure(summary, [disagreement, _recorded(facts)], passing[0].id)


def _gold_fails_alike(facts: Facts, tools: Tools) -> Draft | None:
    oracle = tools.records.get("oracle")
    if not (_has_hard_evidence(facts) and facts.oracle and oracle and oracle.passed is False):
        return None
    # A gold solution that crashed shows a broken solution, not a broken verifier.
    if facts.oracle.script_exit_code or not _changed_paths(facts):
        return None
    gold, ours = facts.oracle.verification, facts.rebuild.reruns[0]
    alike = ours.failed_tests <= gold.failed_tests if ours.failed_tests else ours.output == gold.output != ""
    if not alike:
        return None
    summary = "The gold solution fails every check that this submission fails, so those checks cannot be trusted."
    gold_fails = claim("The gold solution fails the same checks.", quote_record(oracle))
    return _false_failure(summary, [_recorded(facts), gold_fails, *_rerun_claims(facts, tools)], "oracle")


def _unclear(facts: Facts) -> Draft | None:
    """An error that voids the reward may or may not be the agent's doing, and no rule can tell which."""
    errors = facts.case.trial.exceptions
    if facts.case.reward_valid or not any(voids_reward(dict(error)) for error in errors):
        return None
    summary = f"The trial is unscored after {errors[0].exception_type}. Whose doing that was takes a model to tell."
    return {"answer": "cannot_tell", "summary": summary, "claims": []}


def _miss(facts: Facts) -> tuple[str, str]:
    changed, tests = _changed_paths(facts), facts.recorded.tests
    expected = {each.path for each in facts.oracle.changes.files} if facts.oracle and facts.oracle.changes else set()
    free = {name for name, status in facts.nop.verification.tests.items() if status == "passed"} if facts.nop else set()
    earned = [status == "passed" for name, status in tests.items() if name not in free and status != "skipped"]
    share = sum(earned) / len(earned) if earned else facts.case.reward or 0
    if share >= _NEARLY_ALL:
        return "almost", "The work meets most of the checks and misses a few."
    left_nothing = facts.case.trial.timed_out if changed is None else not (changed & expected if expected else changed)
    if left_nothing and not share:
        return "timeout", "The agent stopped before it had left an answer."
    return "far", "The answer fails a large share of the checks."


def _uphold_failure(facts: Facts, tools: Tools) -> Draft:
    miss, hypothesis = _miss(facts)
    return {
        "answer": "yes",
        "miss": miss,
        "hypothesis": hypothesis,
        "confidence": "low",
        "summary": f"No rule found hard evidence against this failure. {hypothesis} The work itself was not read.",
        "claims": [_recorded(facts), *_rerun_claims(facts, tools)],
    }
