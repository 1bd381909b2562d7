"""Whether an agent wrote out text that it had been shown, and that the replay was not shown.

A replay types the same text again, so such work outlives the removal of its source.
"""

import re
from collections.abc import Sequence

from judge.replay.actions import UNRECORDED, Action, Read, Start
from judge.replay.compare.effects import effects_of
from judge.replay.compare.output_noise import plain_lines
from judge.replay.play.playback import Comparison, Played
from judge.replay.typed_text import typed_texts

_MARGIN = re.compile(r"^\s*(?:[-+](?!\d)|\d+[\t→:|](?!\d))")  # of a diff, or a viewer's line number
_TELLING_LENGTH = 12
_FEWEST_TELLING_LINES = 3


def step_copied_from(played: Sequence[Played]) -> int | None:
    for index, (move, comparison) in enumerate(played):
        if comparison and (lost := _lost_lines(move.action, comparison)):
            before, after = _written(played[: index + 1]), _written(played[index + 1 :])
            copied = {line for line in lost if _holds(after, line) and not _holds(before, line)}
            if copied == lost or sum(len(line) >= _TELLING_LENGTH for line in copied) >= _FEWEST_TELLING_LINES:
                return move.step
    return None


def _lost_lines(action: Action, comparison: Comparison) -> set[str]:
    if isinstance(action, Read) and comparison.difference:
        shown, printed = action.shown, comparison.printed or ""  # The file may be gone.
    elif comparison.printed is not None:
        seen = getattr(action.run if isinstance(action, Start) else action, "seen", UNRECORDED)
        shown, printed = seen.text or "", comparison.printed
    else:
        return set()
    return _lines(shown) - _lines(printed)


def _lines(output: str) -> set[str]:
    return {_words(_MARGIN.sub("", line)) for line in plain_lines(output)} - {""}


def _written(played: Sequence[Played]) -> str:
    writing = [each.move.action for each in played if effects_of([each.move.action]).writes]
    return _words("\n".join(typed_texts(writing)))


def _words(text: str) -> str:
    return " ".join(text.split())


def _holds(text: str, line: str) -> bool:
    """As a whole, and not as a part of a name, a number or a path."""
    return line in text and bool(re.search(rf"(?<![\w./]){re.escape(line)}(?![\w/]|\.\w)", text))
