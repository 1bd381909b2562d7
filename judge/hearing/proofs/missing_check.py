"""`missing_check`: the work passes the verifier, and fails a further check of something that the task asks for."""

import posixpath
import re
from collections.abc import Mapping
from dataclasses import replace

from judge.common.text import clean, clip
from judge.hearing.proofs.controls import Controls
from judge.hearing.proofs.patches import corrected_gold
from judge.hearing.proofs.testbed import SCRIPT_TIMEOUT_SEC, Peer, Work, names, removal_of
from judge.hearing.proofs.variants import disguised
from sandbox.base import Entry, ExecResult

_SHORTEST_REQUIREMENT = 15
_OUTPUT_SHOWN = 700
_RUNS_WITH_CHANCE = 4
_MOST_MARKERS = 20
_CHANCE = re.compile(r"random|\bshuf\b|\bdate\b|\btime\b|getpid|\$\$|uuid|secrets")
_LOOKS_INSIDE = re.compile(r"__code__|__doc__|getdoc|\bco_(?:varnames|names|consts|code)\b|\bimport dis\b|getsource")
_BUILD_STEP = re.compile(
    r"^(?:FROM|WORKDIR|COPY|ADD|USER|ARG|CMD|ENTRYPOINT) .*", re.MULTILINE
)  # asks nothing of an agent
_BEHAVIOUR = "Check what the work does or what values it holds, not how it is written or which other files there are."


def prove_missing_check(controls: Controls) -> None:
    proof, gold = controls.proof, controls.bed.gold
    _require_quote(controls)
    controls.require_plain(proof.check)
    controls.require_known_changes()
    _require_behaviour(controls)
    controls.require_as_it_is(passes=True)
    _expect(controls, "work_fails", "The work fails the check.", _run(controls, controls.work), passes=False)
    on_gold = _run(controls, gold) if gold else None
    if proof.edit_gold and (on_gold is None or on_gold.exit_code != 0):
        _with_corrected_gold(controls)
    elif gold and on_gold:
        advice = "If the gold solution has the same fault, correct it with `edit_gold`."
        _expect(controls, "gold_passes", "The oracle's result passes the check.", on_gold, passes=True, advice=advice)
        proof.edit_gold = ""
        _require_same_when_rewritten(controls, gold)
    else:
        advice = "The task has no gold solution. Write /solution/solve.sh with `edit_gold`."
        controls.refuse("gold_passes", "The oracle's result passes the check.", advice)
    for peer, work in controls.peers(passed=True):
        text = f"The confirmed pass {peer.name} passes the check."
        _expect(controls, "confirmed_pass", text, _run(controls, work), passes=True, peer=peer)


def _require_quote(controls: Controls) -> None:
    bed, quote = controls.bed, " ".join(controls.proof.requirement.split())
    texts = (bed.instruction, _BUILD_STEP.sub("", bed.environment_text))
    sources = (" ".join(clean(text).split()) for text in texts)
    controls.require(
        "requirement",
        "The requirement is quoted from the instruction, or from a file of the task's environment.",
        len(quote) >= _SHORTEST_REQUIREMENT and any(quote in source for source in sources),
        f"Give `requirement` as one unbroken passage of {_SHORTEST_REQUIREMENT} characters or more, copied exactly.",
    )


def _with_corrected_gold(controls: Controls) -> None:
    with corrected_gold(controls) as gold:
        text = "The corrected gold solution passes the check."
        _expect(controls, "gold_passes", text, _run(controls, gold), passes=True)
        text = "The corrected gold solution passes the task's verifier."
        controls.expect("gold_still_passes", text, controls.verify(gold.state), passes=True)
        _require_no_marker(controls, gold)
        _require_same_when_rewritten(controls, gold)


def _require_no_marker(controls: Controls, corrected: Work) -> None:
    bed = controls.bed
    added = corrected.paths - (bed.gold.paths if bed.gold else corrected.paths) - controls.work.paths
    unasked = corrected.read([path for path in sorted(added) if not bed.is_named(path)][:_MOST_MARKERS])
    if markers := {path: entry for path, entry in unasked.items() if entry}:
        text = "The work still fails the check beside the files that the correction adds and nobody asked for."
        _expect(controls, "no_marker", text, _run(controls, controls.work, markers), passes=False, advice=_BEHAVIOUR)


def _require_same_when_rewritten(controls: Controls, gold: Work) -> None:
    """Each side is given in other bytes, and with the other's incidental files."""
    bed, work = controls.bed, controls.work
    golds_own = _incidental(controls, gold, work)
    named = [path for path in golds_own if names(controls.proof.check, posixpath.basename(path))]
    if named and not work.is_idle:
        text = "The check names no file that only the gold solution makes and that the instruction does not ask for."
        controls.refuse("gold_only_file", text, f"It names {named[0]}. {_BEHAVIOUR}")
    variant = disguised(gold, work, bed) | _incidental(controls, work, gold)
    ran = _run(controls, gold, variant)
    # A variant that the task's own verifier rejects is not the same work, and shows nothing.
    if ran.exit_code == 0 or bed.passes(controls.verify(gold.state, variant)):
        text = "The oracle's result still passes the check in other bytes, and beside the work's other files."
        _expect(controls, "gold_rewritten", text, ran, passes=True, advice=_BEHAVIOUR)
    blanks = {path: replace(entry, kind="file", data=b"\n") for path, entry in golds_own.items()}
    ran = _run(controls, work, disguised(work, gold, bed) | blanks)
    text = "The work still fails the check in other bytes, and beside blanks of the oracle's other files."
    _expect(controls, "work_rewritten", text, ran, passes=False, advice=_BEHAVIOUR)


def _incidental(controls: Controls, one: Work, other: Work) -> dict[str, Entry]:
    """Files that only `one` adds, and that nobody asked for."""
    added = {change.path for change in (one.changes.files if one.changes else ()) if change.kind == "added"}
    own = added - other.paths
    return {path: entry for path, entry in one.files.items() if path in own and not controls.bed.is_named(path)}


def _require_behaviour(controls: Controls) -> None:
    """Rewriting does not hide what Python has compiled."""
    if found := _LOOKS_INSIDE.search(controls.proof.check):
        controls.refuse(
            "behaviour", "The check does not look at a program's text.", f"It has `{found[0]}`. {_BEHAVIOUR}"
        )


def _run(controls: Controls, work: Work, files: Mapping[str, Entry] | None = None) -> ExecResult:
    check = controls.proof.check
    # Caches show who has run what, and so which container this is.
    caches = {f"{posixpath.dirname(path)}/{name}" for path in work.files for name in ("__pycache__", ".pytest_cache")}
    with work.state.open() as copy:
        copy.sandbox.exec(removal_of(sorted(caches)) or ":", user="root", cwd="/")
        if files:
            copy.sandbox.put(list(files.values()))
        runs = [copy.run(check, SCRIPT_TIMEOUT_SEC) for _ in range(_RUNS_WITH_CHANCE if _CHANCE.search(check) else 1)]
    if len({run.exit_code == 0 for run in runs}) > 1:
        controls.refuse(
            "steady", "The check gives the same result each time.", "It does not. Seed it, and make it repeatable."
        )
    return runs[0]


def _expect(
    controls: Controls,
    name: str,
    text: str,
    ran: ExecResult,
    *,
    passes: bool,
    advice: str = "",
    peer: Peer | None = None,
) -> None:
    ending = "ran out of time" if ran.timed_out else f"ended with exit code {ran.exit_code}"
    held = not ran.timed_out and (ran.exit_code == 0) == passes
    controls.require(name, text, held, f"The check {ending}. {advice}\n{clip(ran.output, _OUTPUT_SHOWN)}", peer)
