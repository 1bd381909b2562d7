"""`flaky` and `gold_fails`: the verifier fails right work too, now and then or always."""

import re
from collections.abc import Callable

from judge.hearing.proofs.controls import Controls
from judge.hearing.proofs.substance import change_of_values
from judge.hearing.proofs.testbed import Work
from judge.hearing.proofs.values import answers_in, missing_from, show_values, texts_of
from judge.hearing.proofs.variants import damaged
from judge.replay.compare.verifier_runs import differing_complaints, fails_alike, same_results, tells_apart
from judge.replay.state import State
from judge.verifier.no_check import why_no_check_ran
from judge.verifier.results import Verification

# A verifier that fails half the time would get through all of these once in a thousand proofs.
_TRIES = 10
_TRIES_OF_DAMAGED = 3
_SCRIPT_ERROR = re.compile(
    r"^(?:error|fatal): |^Traceback \(most recent|command not found|No such file or directory|Permission denied"
    r"|\bFAILED\b|syntax error",
    re.MULTILINE,
)
_USE_FAIR_CHECK = "Show that the work is right by patching the tests with `edit_tests`."


def prove_flaky(controls: Controls) -> None:
    bed, work = controls.bed, controls.work
    controls.require_known_changes()
    passing = _until(controls, work.state, bed.passes)
    controls.note_result(passing)
    controls.expect("work_passes", "With no change at all, the work passes in some run.", passing, passes=True)
    if work.recorded and why_no_check_ran(work.recorded, work.paths):
        controls.require("no_check_ran", "When the trial was recorded, the verifier stopped before any check.", True)
    else:
        _require_chance(controls)
    if controls.credits_work:
        tries = (controls.verify(work.state, damaged(work.files)) for _ in range(_TRIES_OF_DAMAGED))
        text = "The work does not pass once its answer is damaged."
        controls.require("damaged_fails", text, not any(map(bed.passes, tries)), f"It did. {_USE_FAIR_CHECK}")


def _require_chance(controls: Controls) -> None:
    bed, work = controls.bed, controls.work

    def is_as_recorded(result: Verification) -> bool:
        return not bed.passes(result) and (work.recorded is None or same_results(result, work.recorded))

    def is_alike(result: Verification) -> bool:
        return not bed.passes(result) and failing.failed_tests <= result.failed_tests

    failing = _until(controls, work.state, is_as_recorded)
    held = is_as_recorded(failing)
    advice = f"It did not in {_TRIES} runs, so the rebuilt work may not be what was graded."
    controls.require("work_fails", "In another run the same work fails, as it did on record.", held, advice)
    text = "The oracle's result also fails those tests in some run, so the chance is the verifier's and not the work's."
    if bed.gold is None:
        controls.refuse("gold_varies", text, f"The task has no gold solution. {_USE_FAIR_CHECK}")
    held = is_alike(_until(controls, bed.gold.state, is_alike))
    controls.require("gold_varies", text, held, f"It did not in {_TRIES} runs. {_USE_FAIR_CHECK}")
    gold = bed.gold.baseline().verification
    gold = gold if bed.passes(gold) else _until(controls, bed.gold.state, bed.passes)
    text = "The oracle's result passes in some run."
    controls.expect("gold_passes", text, gold, passes=True, advice=f"It may simply be wrong. {_USE_FAIR_CHECK}")


def _until(controls: Controls, state: State, is_wanted: Callable[[Verification], bool]) -> Verification:
    """The first run that is wanted, or else the last."""
    for _ in range(_TRIES):
        result = controls.verify(state)
        if is_wanted(result):
            break
    return result


def prove_gold_fails(controls: Controls) -> None:
    bed, work, gold = controls.bed, controls.work, controls.bed.gold
    controls.proof.base = "oracle"
    if gold is None:
        controls.refuse("gold_fails", "The gold solution fails.", "The task has none.")
    controls.require_known_changes()
    golds = controls.really_ran(gold.baseline().verification)
    controls.note_result(golds)
    controls.expect("gold_fails", "The gold solution fails.", golds, passes=False)
    _require_gold_worked(controls, gold)
    controls.require_as_it_is(passes=False)
    ours = work.baseline().verification
    text = "The work fails only where the gold solution fails, and in the same words."
    alike = fails_alike(ours, golds) and not differing_complaints(ours, golds)
    controls.require("fails_alike", text, alike, "It has a failure of its own.")
    _require_same_answer(controls, gold, golds)
    passers = [each for each in bed.other_results() if _passes_the_same(controls, each, ours)]
    held = not passers and not any(peer.passed for peer in bed.peers)
    advice = f"One does, so the gold solution may be what is broken. {_USE_FAIR_CHECK}"
    controls.require("nobody_passes", "No other trial of the task passes those checks.", held, advice)


def _passes_the_same(controls: Controls, other: Verification, ours: Verification) -> bool:
    failed = ours.failed_tests
    return controls.bed.passes(other) or (bool(failed) and all(other.tests.get(name) == "passed" for name in failed))


def _require_gold_worked(controls: Controls, gold: Work) -> None:
    run = gold.baseline()
    error = _SCRIPT_ERROR.search(run.script_output)
    held = run.script_exit_code == 0 and bool(gold.paths) and not error
    seen = f"It ended with exit code {run.script_exit_code} and changed {len(gold.paths)} files.\n{run.script_output}"
    controls.require("gold_worked", "The gold solution really did its work.", held, seen)


def _require_same_answer(controls: Controls, gold: Work, golds: Verification) -> None:
    """A wrong gold solution and other wrong work fail the same test too, with a verifier that is sound."""
    bed, work = controls.bed, controls.work
    text = "The work comes to the gold solution's answer."
    ours, theirs = texts_of(work.files, data=True), texts_of(gold.files, data=True)
    asked = {path: answer for path, answer in theirs.items() if bed.is_named(path)}
    if expected := answers_in(asked):
        given = {path: ours.get(path, "") for path in asked}
        lacking = missing_from(expected, answers_in(given))
        fault = f"It lacks {show_values(lacking)}." if lacking else change_of_values(given, asked, bed)
        detail = f"Turning it into that answer is more than a change of form. {fault} {_USE_FAIR_CHECK}"
        controls.require("same_answer", text, not fault, detail)
        return
    if tells_apart(golds, bed.untouched.baseline().verification) and tells_apart(
        golds, controls.verify(work.state, damaged(work.files))
    ):
        text = "The verifier tells both from doing nothing and from a damaged answer, and not from each other."
        controls.require("same_answer", text, True)
        return
    is_broken = why_no_check_ran(golds, gold.paths) is not None and bool(work.paths) and not controls.credits_work
    advice = f"The verifier says the same of work that does nothing, so neither is shown to be right. {_USE_FAIR_CHECK}"
    controls.require(
        "same_answer", "The work is as good as the gold solution's, or no check can run.", is_broken, advice
    )
