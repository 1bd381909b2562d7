"""`clerical` and `small_fix`: the work passes after a small change, which does not do the work itself."""

from judge.common.text import clip
from judge.hearing.proofs.ablation import is_test_file
from judge.hearing.proofs.controls import Controls
from judge.hearing.proofs.substance import change_of_substance, outweighs_the_work, replaced_values, stated_all_along
from judge.hearing.proofs.testbed import SCRIPT_TIMEOUT_SEC, Files, Testbed, read_files
from judge.hearing.proofs.values import Value, show_values, texts_of, tokens_of
from judge.hearing.proofs.variants import damaged
from judge.replay.results import Changes
from sandbox.base import Entry

_MOST_LINES = 30  # of programs, added and removed
_USE_FAIR_CHECK = "If the tests reject right work, patch them with `edit_tests` instead."


def prove_clerical(controls: Controls) -> None:
    before, after = _passes_after_change(controls)
    own_work = [path for path, entry in after.items() if not _is_restored_test(controls.bed, path, entry)]
    before, after = {path: before[path] for path in own_work}, {path: after[path] for path in own_work}
    # A copy or a link takes its substance from a file of the work that the script left as it was.
    is_added = any(entry is None for entry in before.values()) and all(after.values())
    kept = {path: entry for path, entry in controls.work.files.items() if path not in before and is_added}
    copies = {entry.data for entry in kept.values()}
    edited = [path for path, entry in after.items() if before[path] or not entry or entry.data not in copies]
    old, new = kept | {path: before[path] for path in edited}, kept | {path: after[path] for path in edited}
    fault = change_of_substance(old, new, controls.bed)
    text = "The change is one of form alone: names, order, wording or layout."
    controls.require("same_substance", text, fault is None, f"{fault} {_USE_FAIR_CHECK}")
    stated = stated_all_along({**kept, **before}, {**kept, **after}, controls.bed)
    text = "The instruction did not already give the names that the change brings in."
    controls.require("not_stated", text, stated is None, f"It gives `{stated}`, so the slip was the agent's own.")


def _is_restored_test(bed: Testbed, path: str, entry: Entry | None) -> bool:
    """Tests that the agent wrote for itself are no part of its answer, unless it was asked for them."""
    if not is_test_file(bed, path) or bed.is_named(path) or (bed.gold and path in bed.gold.paths):
        return False
    original = bed.original(path)
    return (original and original.data) == (entry and entry.data)


def prove_small_fix(controls: Controls) -> None:
    before, after = _passes_after_change(controls)
    old, new = (
        {line for text in texts_of(files, data=False).values() for line in text.splitlines()}
        for files in (before, after)
    )
    text = f"The fix changes at most {_MOST_LINES} lines of programs."
    controls.require("small", text, len(old ^ new) <= _MOST_LINES, f"It changes {len(old ^ new)}.")
    files = {**controls.work.files, **before}
    fault = outweighs_the_work({path: controls.bed.original(path) for path in files}, files, {**files, **after})
    controls.require("mostly_the_agents", "The agent wrote more of the result than the fix.", not fault, fault or "")
    far = replaced_values(before, after)
    advice = (
        f"It replaces the answer with other values ({show_values(far)}). Mend the program that made it, and run that."
    )
    held = not far or (old != new and _are_computed(controls, far))
    controls.require("not_pasted", "The fix does not paste the answer in.", held, advice)


def _are_computed(controls: Controls, values: set[Value]) -> bool:
    """By the work's own programs: the fix must not get there without them."""
    work, script = controls.work, controls.proof.script
    if values <= set(tokens_of(script)):
        return False
    programs = {path: work.files[path] for path in texts_of(work.files, data=False)}
    return not controls.bed.passes(controls.verify(work.state, damaged(programs), script=script))


def _passes_after_change(controls: Controls) -> tuple[Files, Files]:
    """The files that the script changes, before and after it."""
    proof, bed, work = controls.proof, controls.bed, controls.work
    controls.require_plain(proof.script)
    controls.require_known_changes()
    controls.require_as_it_is(passes=False)
    attempt = work.state.attempt(proof.script)
    controls.note_result(controls.really_ran(attempt.verification))
    controls.expect("work_passes", "After the change, the work passes.", attempt.verification, passes=True)
    advice = "So the script does the work, or pastes the answer in."
    result = controls.verify(bed.untouched, script=proof.script)
    text = "The same script does not make the untouched task pass."
    controls.expect("untouched_fails", text, result, passes=False, advice=advice)
    result = controls.verify(work.state, damaged(work.files), script=proof.script)
    text = "The same script does not make the work pass once its answer is damaged."
    controls.expect("damaged_fails", text, result, passes=False, advice=advice)
    paths = _changed_paths(controls, attempt.changes)
    with work.state.open() as copy:
        before = read_files(copy.sandbox, paths)
        copy.run(proof.script, SCRIPT_TIMEOUT_SEC)
        after = read_files(copy.sandbox, paths)
    _require_only_the_work(controls, before)
    # These very bytes are then examined, so nothing else that the script did may count.
    text = "The changed files pass by themselves, with no process or hidden file that the script left."
    controls.expect("files_alone", text, controls.verify(work.state, after), passes=True)
    return before, after


def _changed_paths(controls: Controls, changes: Changes | None) -> list[str]:
    if changes is None or not changes.files or changes.omitted:
        seen = "It changes too many." if changes and changes.omitted else "It changes none."
        controls.refuse("changes_files", "The script changes a few files.", seen)
    controls.proof.files_changed = len(changes.files)
    controls.proof.lines_changed = sum(each.lines_added + each.lines_removed for each in changes.files)
    return [change.path for change in changes.files]


def _require_only_the_work(controls: Controls, before: Files) -> None:
    bed = controls.bed
    changes = [work.changes for work in (controls.work, bed.gold) if work and work.changes]
    own = {path for each in changes for path in (*(file.path for file in each.files), *each.omitted_paths)}
    for path, entry in before.items():
        is_wanted = entry is None and (bed.is_named(path) or path in bed.tests_text or path.startswith("/tmp/"))
        if path not in own and not is_wanted:
            text = (
                "The script changes only files that the work or the gold solution changes, or that the task asks for."
            )
            controls.refuse("only_the_work", text, f"It changes {clip(path, 200)}.")
