"""How far a rebuilt submission can be taken for the one that the agent left."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

from judge.records.find_task import TaskMatch
from judge.replay.compare.verifier_runs import (
    complaints,
    differ_only_in_order,
    differing_complaints,
    differing_tests,
    same_results,
    same_rewards,
    show_rewards,
    tells_apart,
    was_too_slow,
)
from judge.replay.results import ReplayStatus
from judge.verifier.results import Verification

TOO_SLOW_HERE = "The rerun ran out of time. If this machine is busy, try again with a lower -n."
_MOST_NAMED = 3
_MAX_QUOTE = 160
_RERUNS_FOR_ORDER = 5  # a list made from a set of two keeps its order in half of all runs


@dataclass(frozen=True)
class Doubt:
    """A sign that the rebuild is not the original."""

    text: str
    step: int | None = None
    hard: bool = True  # False for a difference in printed text alone
    decisive: bool = False  # it reaches a deliverable, so the verifier's agreement does not lift it


@dataclass(frozen=True)
class Fidelity:
    status: ReplayStatus
    reason: str
    step: int | None = None


@dataclass(frozen=True)
class FidelityInputs:
    recorded: Verification
    reruns: Sequence[Verification]
    passed: bool
    untouched: Callable[[], Verification]  # both are costly, and called only when they can change the answer
    again: Callable[[], Verification]
    task_match: TaskMatch = "same"
    doubts: Sequence[Doubt] = field(default_factory=tuple)
    offline_steps: Sequence[int] = ()
    outputs_agreed: int = 0
    has_calls: bool = True  # False for a trajectory in which nothing could be replayed
    exact: bool = False  # the submission is known without a trajectory: nop, the oracle, or complete artifacts


def assess(evidence: FidelityInputs) -> Fidelity:
    recorded, rerun = evidence.recorded, evidence.reruns[0]
    if stopped := next((each for each in evidence.reruns if not each.could_run), None):
        return Fidelity("unavailable", stopped.error or "The verifier could not run.")
    if other := next((each for each in evidence.reruns if not same_results(rerun, each)), None):
        return Fidelity("flaky", f"Reruns disagree with each other: {_disagreement(rerun, other)}.")
    if recorded.rewards is None and rerun.rewards is not None:
        if hard := [doubt for doubt in evidence.doubts if doubt.hard or doubt.decisive]:
            return _diverged(evidence, hard[0].text)
        return Fidelity("unavailable", f"{recorded.error} The rerun gave {show_rewards(rerun.rewards)}.")
    if not same_results(recorded, rerun):
        new = [text for name, text in rerun.failures.items() if recorded.tests.get(name) == "passed"]
        why = f" {rerun.error}" if rerun.error else f" The first new failure says {_quote(new[0])}." if new else ""
        return _diverged(evidence, f"The record and the rerun differ: {_disagreement(recorded, rerun)}.{why}")
    unlike = [] if evidence.passed else differing_complaints(recorded, rerun)
    if steady := unlike and _steady(unlike, evidence):
        said, now = (_quote(complaints(each)[steady[0]]) for each in (recorded, rerun))
        return _diverged(evidence, f"The reward is the same, but {steady[0]} said {said} and now says {now}.")
    return _weigh(evidence, has_same_words=not unlike and bool(complaints(recorded).keys() & complaints(rerun).keys()))


def _steady(names: list[str], evidence: FidelityInputs) -> list[str]:
    """Those whose words are not simply different in every run."""
    said, now = complaints(evidence.recorded), complaints(evidence.reruns[0])
    is_order = all(differ_only_in_order(said[name], now[name]) for name in names)
    for number in range(1, 1 + (_RERUNS_FOR_ORDER if is_order else 1)):
        other = evidence.reruns[number] if number < len(evidence.reruns) else evidence.again()
        varying = differing_complaints(evidence.reruns[0], other)
        names = [name for name in names if name not in varying]
        if not names:
            break
    return names


def _weigh(evidence: FidelityInputs, *, has_same_words: bool) -> Fidelity:
    """The results agree. That shows nothing if doing no work at all would have given them too."""
    recorded, rerun = evidence.recorded, evidence.reruns[0]
    has_tests = bool(recorded.tests and rerun.tests)
    agreed = f"The rerun gave {show_rewards(rerun.rewards)}, as recorded"
    reproduced = Fidelity("reproduced", f"{agreed}, with the same per-test results." if has_tests else f"{agreed}.")
    if decisive := next((doubt for doubt in evidence.doubts if doubt.decisive), None):
        return _diverged(evidence, f"{agreed}, but that does not show the same files. {decisive.text}")
    if not evidence.has_calls and not evidence.exact:
        reason = "but the trajectory has no call that could be replayed, so the rebuild is only the untouched task"
        return Fidelity("unavailable", f"{agreed}, {reason}.")
    doubts = [doubt for doubt in evidence.doubts if doubt.hard or not evidence.passed]
    if not doubts and (evidence.passed or evidence.exact or has_tests or evidence.outputs_agreed):
        return reproduced
    nop = evidence.untouched()
    if not same_results(rerun, nop) or (has_same_words and tells_apart(rerun, nop)):
        return reproduced
    if doubts:
        first = next((doubt for doubt in doubts if doubt.hard), doubts[0])
        return _diverged(evidence, f"{agreed}, but so does doing nothing. {first.text}")
    return Fidelity(
        "unavailable", f"{agreed}, but so does doing nothing, and no test result or command output can be compared."
    )


def _diverged(evidence: FidelityInputs, finding: str) -> Fidelity:
    with_step = sorted(
        (it for it in evidence.doubts if it.step), key=lambda it: (not it.decisive, not it.hard, it.step)
    )
    first = with_step[0] if with_step else None
    causes = [TOO_SLOW_HERE] if was_too_slow(evidence.recorded, evidence.reruns[0]) else []
    if evidence.task_match == "changed":
        causes.append("The task has changed since the trial.")
    if evidence.offline_steps:
        causes.append(f"Step {evidence.offline_steps[0]} lacked the network; --replay-network gives it one.")
    if first and first.text not in finding:
        causes.append(first.text)
    return Fidelity("diverged", " ".join([finding, *causes]), first.step if first else None)


def _disagreement(one: Verification, other: Verification) -> str:
    tests = [
        f"{name} {was or 'absent'}, then {now or 'absent'}" for name, (was, now) in differing_tests(one, other).items()
    ]
    parts = tests[:_MOST_NAMED] + ([f"{len(tests) - _MOST_NAMED} more tests"] if tests[_MOST_NAMED:] else [])
    if not same_rewards(one.rewards, other.rewards):
        parts.insert(0, f"{show_rewards(one.rewards)}, then {show_rewards(other.rewards)}")
    return "; ".join(parts)


def _quote(text: str) -> str:
    line = " ".join(text.split())
    return f'"{line[:_MAX_QUOTE]}{"..." if line[_MAX_QUOTE:] else ""}"'
