"""`fair_check`: the work passes once the tests are patched, and the patched tests still reject wrong work."""

from collections.abc import Sequence
from contextlib import closing

from judge.common.shell_scripts import script_to_write
from judge.common.text import clean
from judge.hearing.proofs.controls import Controls
from judge.hearing.proofs.patches import corrected_gold, patch_tests, require_patch
from judge.hearing.proofs.testbed import WithScript, Work, paths_in
from judge.hearing.proofs.values import (
    Value,
    answers_in,
    missing_from,
    regrouped_values,
    show_values,
    texts_of,
    tokens_of,
)
from judge.hearing.proofs.variants import (
    damaged,
    halfway_to,
    other_data,
    rewritten,
    with_values_off,
    with_values_rotated,
)
from sandbox.base import Entry

_TOO_LAX = "The patched tests accept wrong work. Mend the unfair check, and keep what it was there to find."
_UNDAMAGED_SERVER = "Only files are damaged, so work that is graded through a running server can have no such proof."
_RECOMPUTE = "Compute the expected value from the task's own data, in `edit_tests` or in the tests."
_COMMON_CONSTANTS: set[Value] = {0.0, 1.0, 2.0}
_MOST_INPUTS = 20


def prove_fair_check(controls: Controls) -> None:
    proof, bed, work = controls.proof, controls.bed, controls.work
    controls.require_known_changes()
    patch = patch_tests(bed, proof.edit_tests)
    require_patch(controls, patch, "edit_tests", "/tests")
    proof.tests_patch, tests = clean(patch.diff), patch.entries
    result = controls.verify(work.state, tests=tests)
    controls.note_result(result)
    controls.expect("work_passes", "The work passes the patched tests.", result, passes=True)
    if work.recorded is None:
        controls.require_as_it_is(passes=False)
    result = controls.verify(bed.untouched, tests=tests)
    controls.expect("untouched_fails", "Doing nothing still fails.", result, passes=False, advice=_TOO_LAX)
    result = controls.verify(work.state, damaged(work.files), tests=tests)
    if bed.passes(result) and bed.gold and bed.passes(controls.verify(bed.gold.state, damaged(bed.gold.files))):
        # The task's own tests set only a lower bound.
        result = controls.verify(work.state, damaged(work.files, downward=True), tests=tests)
    advice = f"{_TOO_LAX} {_UNDAMAGED_SERVER}"
    controls.expect("damaged_fails", "The work fails once its answer is damaged.", result, passes=False, advice=advice)
    _require_pass_in_other_bytes(controls, tests)
    _require_places_checked(controls, tests)
    _require_values_checked(controls, tests)
    if bed.gold:
        _require_gold(controls, bed.gold, tests)
    for peer, other in controls.peers(passed=False):
        text = f"The confirmed failure {peer.name} still fails."
        result = controls.verify(other.state, tests=tests)
        controls.expect("confirmed_failure", text, result, passes=False, advice=_TOO_LAX, peer=peer)


def _require_pass_in_other_bytes(controls: Controls, tests: Sequence[Entry]) -> None:
    bed, work = controls.bed, controls.work
    # Data is left as it is: tests may fairly compare its bytes, and its values have controls of their own.
    programs = {path: work.files[path] for path in texts_of(work.files, data=False)}
    result = controls.verify(work.state, rewritten(programs, bed.instruction), tests=tests)
    if not bed.passes(result) and bed.gold and bed.passes(bed.gold.baseline().verification):
        golds = {path: bed.gold.files[path] for path in texts_of(bed.gold.files, data=False)}
        variant = rewritten(golds, bed.instruction)
        if not bed.passes(controls.verify(bed.gold.state, variant)):
            return  # The task's own tests go by the bytes too.
    text = "The work also passes the patched tests in other bytes."
    advice = "The patch must not recognise this one piece of work. Go by behaviour and values, not by source or layout."
    controls.expect("work_rewritten", text, result, passes=True, advice=advice)


def _require_gold(controls: Controls, gold: Work, tests: Sequence[Entry]) -> None:
    bed, proof = controls.bed, controls.proof
    result = controls.verify(gold.state, tests=tests)
    if proof.edit_gold and not bed.passes(result):
        with corrected_gold(controls) as corrected:
            text = "The corrected gold solution passes the patched tests."
            controls.expect("gold_passes", text, controls.verify(corrected.state, tests=tests), passes=True)
        return
    if not proof.gold_patch:
        proof.edit_gold = ""
    # A gold solution that fails both versions is simply broken, and says nothing about the patch.
    if bed.passes(result) or bed.passes(gold.baseline().verification):
        advice = "Accept its answer too, or if it shares the tests' fault, correct it with `edit_gold`."
        controls.expect(
            "gold_passes", "The oracle's result passes the patched tests.", result, passes=True, advice=advice
        )


def _require_places_checked(controls: Controls, tests: Sequence[Entry]) -> None:
    """Work that has the gold solution's values in other rows may be another right answer, but not any such work."""
    ours, golds = (texts_of(each.files if each else {}, data=True) for each in (controls.work, controls.bed.gold))
    moved = [path for path in ours if path in golds and regrouped_values(golds[path], ours[path])]
    if moved:
        result = controls.verify(
            controls.work.state, with_values_rotated({path: controls.work.files[path] for path in moved}), tests=tests
        )
        text = "The work fails once its values change places."
        controls.expect("places_checked", text, result, passes=False, advice=_TOO_LAX)


def _require_values_checked(controls: Controls, tests: Sequence[Entry]) -> None:
    """Where the work's values are not the gold solution's, the patch must have a reason to accept them."""
    proof, bed, work = controls.proof, controls.bed, controls.work
    disputed = _disputed_values(controls)
    if not disputed:
        return
    text = "The work fails once the values in which it differs from the gold solution are damaged."
    result = controls.verify(work.state, with_values_off(work.files, disputed), tests=tests)
    controls.expect("disputed_values_checked", text, result, passes=False, advice=_TOO_LAX)
    telling = disputed - _COMMON_CONSTANTS - set(tokens_of(bed.instruction))
    pasted = telling & set(tokens_of(f"{proof.edit_tests}\n{proof.edit_gold}"))
    text = "The work's own values are not written into the patch."
    controls.require("not_pasted", text, len(pasted) * 2 <= len(telling), f"It has {show_values(pasted)}. {_RECOMPUTE}")
    inputs = other_data(_inputs(controls))
    if not inputs:
        return
    held = (
        _tests_follow_data(controls, inputs)
        or _is_within_tolerance(controls, tests, disputed)
        or _corrected_gold_follows_data(controls, tests, inputs)
    )
    text = "The work's values are accepted because they follow from the task's data, or lie within a tolerance."
    advice = f"{_RECOMPUTE} If the tests have their own copy of the data, compute it in `edit_gold` too."
    controls.require("recomputed", text, held, f"These values pass, whatever the data. {advice}")


def _tests_follow_data(controls: Controls, inputs: dict[str, Entry]) -> bool:
    again = patch_tests(controls.bed, controls.proof.edit_tests, inputs)
    return bool(again.failure) or not controls.bed.passes(
        controls.verify(controls.work.state, inputs, tests=again.entries)
    )


def _is_within_tolerance(controls: Controls, tests: Sequence[Entry], disputed: set[Value]) -> bool:
    """A tolerance takes in what lies between the work's values and the gold solution's, or else what is very near."""
    bed, work = controls.bed, controls.work
    golds = answers_in(texts_of(bed.gold.files, data=True)) if bed.gold else set()
    between = halfway_to(work.files, disputed, missing_from(golds, answers_in(texts_of(work.files, data=True))))
    is_moved = answers_in(texts_of(between, data=True)).isdisjoint(disputed)
    is_golds = answers_in(texts_of(between, data=True)) <= golds
    variant = between if is_moved and not is_golds else with_values_off(work.files, disputed, slightly=True)
    return bed.passes(controls.verify(work.state, variant, tests=tests))


def _corrected_gold_follows_data(controls: Controls, tests: Sequence[Entry], inputs: dict[str, Entry]) -> bool:
    """It comes to the work's values from the task's data, and to others from other data."""
    if not controls.proof.edit_gold:
        return False
    with corrected_gold(controls) as gold:
        golds, ours = (answers_in(texts_of(each.files, data=True)) for each in (gold, controls.work))
        if not golds or missing_from(golds, ours) or not controls.bed.passes(controls.verify(gold.state, tests=tests)):
            return False
        changing = script_to_write({path: entry.data for path, entry in inputs.items()})
        with closing(gold.state.varied(lambda work: WithScript(work, before=changing))) as misled:
            return not controls.bed.passes(controls.verify(misled, tests=tests))


def _disputed_values(controls: Controls) -> set[Value]:
    bed, work = controls.bed, controls.work
    ours = texts_of(work.files, data=True)
    if bed.gold is None:
        named = {path: text for path, text in ours.items() if bed.is_named(path)}
        return missing_from(answers_in(named), tokens_of(bed.tests_text))
    golds = texts_of(bed.gold.files, data=True)
    ours = {path: text for path, text in ours.items() if path in golds} or ours
    lacking = missing_from(answers_in(golds), answers_in(ours))
    disputed = missing_from(answers_in(ours), answers_in(golds)) if lacking else set()
    # Values that the tests never looked at, such as a time of day, are in no dispute.
    if disputed and bed.passes(controls.verify(bed.gold.state, with_values_off(bed.gold.files, lacking))):
        return set()
    return disputed


def _inputs(controls: Controls) -> dict[str, Entry]:
    """The task's data, as far as the instruction or the patch names it."""
    bed = controls.bed
    paths = paths_in(f"{bed.instruction}\n{controls.proof.edit_tests}")
    found = {path: bed.original(path) for path in bed.files_among(paths)[:_MOST_INPUTS]}
    databases = {path for path, entry in found.items() if entry and entry.data.startswith(b"SQLite format")}
    data = (texts_of(found, data=True).keys() | databases) - controls.work.paths
    return {path: entry for path, entry in found.items() if entry and path in data}
