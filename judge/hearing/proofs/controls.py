"""Running one experiment's controls in order, and noting each in the proof."""

import re
from collections.abc import Iterator, Sequence
from typing import NoReturn

from judge.common.text import clean, clean_and_clip, excerpt_of_output
from judge.hearing.proofs.model import Control, Proof
from judge.hearing.proofs.testbed import Files, Peer, Testbed, Work, removal_of
from judge.replay.state import State
from judge.verifier.results import Verification
from sandbox.base import Entry

_MOST_DETAIL = 2500
_MOST_PEERS = 3
_OUTPUT_TOKENS = 400
# Traces that tell one container from another, and the places where a reward is made.
_OUTSIDE_THE_WORK = re.compile(
    r"(?<![\w.])/(?:logs/(?:verifier|agent)|solution)\b|reward\.(?:txt|json)|\.rehear|(?:sh|python)_history\b"
    r"|/proc/(?:1/|uptime|self/(?:mount|cgroup))|\$\{?(?:RANDOM|HOSTNAME)\b"
)


class ControlFailed(Exception):
    """Ends the experiment. The proof's last control says why."""


class Controls:
    def __init__(self, proof: Proof, bed: Testbed, work: Work, *, credits_work: bool) -> None:
        """`credits_work` asks for a proof that the work is right, and not only that the task is wrong."""
        self.proof, self.bed, self.work, self.credits_work = proof, bed, work, credits_work

    def require(self, name: str, text: str, held: bool | None, detail: str = "", peer: Peer | None = None) -> None:
        detail = "" if held else clean_and_clip(detail, _MOST_DETAIL)
        trial_id = peer.trial_id if peer else None
        self.proof.controls.append(Control(name=name, text=clean(text), held=held, detail=detail, trial_id=trial_id))
        if not held:
            raise ControlFailed

    def refuse(self, name: str, text: str, detail: str) -> NoReturn:
        self.require(name, text, False, detail)
        raise ControlFailed

    def expect(
        self, name: str, text: str, result: Verification, *, passes: bool, advice: str = "", peer: Peer | None = None
    ) -> None:
        passed = self.bed.passes(result)
        held, seen = passed == passes, f"It {'passed' if passed else 'did not pass'}. {advice}"
        output = "" if held else excerpt_of_output(clean(result.error or result.output), _OUTPUT_TOKENS).strip()
        self.require(name, text, held, f"{seen}\n{output}", peer)

    def verify(
        self, state: State, files: Files | None = None, *, script: str = "", tests: Sequence[Entry] = ()
    ) -> Verification:
        """A whole run of the verifier, after `files` are set and the script has run."""
        entries = [entry for entry in (files or {}).values() if entry]
        removal = removal_of([path for path, entry in (files or {}).items() if entry is None])
        steps = "\n".join(filter(None, [removal, script]))
        return self.really_ran(
            state.attempt(steps or None, entries=entries, tests=tests, note_changes=False).verification
        )

    def really_ran(self, result: Verification) -> Verification:
        if not result.could_run:
            self.require("verifier_runs", "The verifier can run here.", None, result.error or "")
        return result

    def note_result(self, result: Verification) -> None:
        """As the result of the experiment itself."""
        self.proof.reward, self.proof.passed = self.bed.rule.reward_if_clear(result.rewards), self.bed.passes(result)

    def require_as_it_is(self, *, passes: bool) -> None:
        text = f"As it is, the work {'passes' if passes else 'fails'} the task's verifier."
        self.expect("as_it_is", text, self.really_ran(self.work.baseline().verification), passes=passes)

    def require_known_changes(self) -> None:
        if self.work.changes is None:
            self.require("known_changes", "The files that the work changed can be told.", None, "This sandbox cannot.")

    def require_plain(self, script: str) -> None:
        if found := _OUTSIDE_THE_WORK.search(script):
            text = "The script deals with the work alone, not with rewards, chance or which container it is in."
            self.refuse("plain_script", text, f"It uses `{found[0]}`.")

    def peers(self, *, passed: bool) -> Iterator[tuple[Peer, Work]]:
        for peer in [each for each in self.bed.peers if each.passed == passed][:_MOST_PEERS]:
            with peer.open() as work:
                if work is not None:
                    yield peer, work
