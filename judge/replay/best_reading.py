"""Guesses about a harness's tools are tested by replaying them, and the one that matches the record best is kept."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from judge.replay.results import Rebuild
from judge.replay.state import State
from judge.replay.submission import Replayed

KEEP_THESE_LINES = "To keep the guess, or to correct it, put these lines in rehear.toml:"


@dataclass(frozen=True)
class Reading:
    work: Replayed
    rebuild: Rebuild
    state: State

    @property
    def faults(self) -> tuple[bool, int, int]:
        """The smaller the better: whether the result differs, then the steps that went wrong, then other text."""
        mismatches = [each for playback in self.work.playbacks.values() for each in playback.mismatches]
        hard = sum(each.hard for each in mismatches) + sum(map(len, self.work.differences.values()))
        return self.rebuild.replay != "reproduced", hard, len(mismatches)


def best_reading(replay: Callable[[Replayed], tuple[Rebuild, State]], works: Sequence[Replayed]) -> Reading:
    """`works` begins with the likeliest reading, which wins a tie."""
    best, tried = Reading(works[0], *replay(works[0])), 1
    for work in works[1:]:
        if not any(best.faults[:2]):
            break
        other, tried = Reading(work, *replay(work)), tried + 1
        if other.faults < best.faults:
            best, other = other, best
        other.state.close()
    best.rebuild.notes += _notes(best, tried)
    return best


def _notes(best: Reading, tried: int) -> list[str]:
    script = best.work.script
    notes = list(script.notes)
    if tried > 1:
        notes.append(f"{tried} readings of the tools were replayed, and this one was closest to the record.")
    if script.guessed_toml:
        notes.append(f"{KEEP_THESE_LINES}\n\n{script.guessed_toml}")
    return notes


def guessed_tables(notes: Sequence[str]) -> str:
    """The lines for rehear.toml in many trials' notes. A tool keeps the first tables that were given for it."""
    by_tool: dict[str, str] = {}
    for note in notes:
        if note.startswith(KEEP_THESE_LINES):
            for block in note.split("\n\n")[1:]:
                by_tool.setdefault(block.partition("\n")[0].strip("[]"), block)
    return "\n\n".join(by_tool.values())
