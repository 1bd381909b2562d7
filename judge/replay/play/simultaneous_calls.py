"""Some harnesses run one step's calls at once, so a look may have seen the files before or after its neighbours."""

import re
from collections.abc import Callable, Sequence

from judge.replay.actions import Move, Read, RunCommand
from judge.replay.compare.effects import effects_of
from judge.replay.play.playback import Comparison, Played

# These pass for looks elsewhere, but are not free to repeat.
_NOT_REPEATABLE = re.compile(r"\b(?:mkdir|sleep|git branch)\b")


class SimultaneousCalls:
    """One step. Its calls are played in turn, and those that only look are also tried before and after the rest."""

    def __init__(self, moves: Sequence[Move], play: Callable[[Move], Comparison | None]) -> None:
        self._moves, self._play = moves, play
        self._changing = [at for at, move in enumerate(moves) if not _only_looks(move)]
        later = range(self._changing[0], len(moves)) if self._changing else ()
        self._agreed_before = {at for at in later if at not in self._changing and self._agrees(at)}

    def settled(self, played: Sequence[Played]) -> list[Played]:
        """A look that agrees only at another moment is no difference, but it does not confirm a file either."""
        return [
            Played(move, None if comparison and comparison.difference and self._is_explained(at) else comparison)
            for at, (move, comparison) in enumerate(played)
        ]

    def _is_explained(self, at: int) -> bool:
        if not self._changing or at in self._changing:
            return False
        return at in self._agreed_before or (at < self._changing[-1] and self._agrees(at))

    def _agrees(self, at: int) -> bool:
        comparison = self._play(self._moves[at])
        return comparison is not None and not comparison.difference


def _only_looks(move: Move) -> bool:
    action = move.action
    if not isinstance(action, RunCommand):
        return isinstance(action, Read)
    if action.seen.ending != "finished" or action.keeps_cwd or _NOT_REPEATABLE.search(action.command):
        return False
    effects = effects_of([action])
    return bool(effects.reads or effects.lists) and not effects.programs and not effects.writes
