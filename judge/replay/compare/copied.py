"""Whether an agent wrote out text that it had been shown, and that the replay was not shown.

A replay types the same text again, so such work outlives the removal of its source.
"""

import re
from collections.abc import Sequence

from judge.replay.actions import Action, Read, Start
from judge.replay.compare.effects import effects_of
from judge.replay.play.playback import Played
from judge.replay.typed_text import typed_texts

_MARGIN = re.compile(r"^\s*(?:[-+](?!\d)|\d+[\t→:|](?!\d))")  # of a diff, or a viewer's line number
_TELLING_LENGTH = 12
_FEWEST_TELLING_LINES = 3


def step_copied_from(played: Sequence[Played]) -> int | None:
    for index, (move, comparison) in enumerate(played):
        shown = _words(_shown_by(move.action)) if comparison and comparison.lines else ""
        lines = {_words(_MARGIN.sub("", line)) for line in comparison.lines} if comparison and shown else set()
        if lost := {line for line in lines if _holds(shown, line)}:
            before, after = _written(played[: index + 1]), _written(played[index + 1 :])
            copied = {line for line in lost if _holds(after, line) and not _holds(before, line)}
            if copied == lost or sum(len(line) >= _TELLING_LENGTH for line in copied) >= _FEWEST_TELLING_LINES:
                return move.step
    return None


def _shown_by(action: Action) -> str:
    if isinstance(action, Read):
        return action.shown
    seen = getattr(action.run if isinstance(action, Start) else action, "seen", None)
    return (seen and seen.text) or ""


def _written(played: Sequence[Played]) -> str:
    writing = [each.move.action for each in played if effects_of([each.move.action]).writes]
    return _words("\n".join(typed_texts(writing)))


def _words(text: str) -> str:
    return " ".join(text.split())


def _holds(text: str, line: str) -> bool:
    """As a whole, and not as a part of a name, a number or a path."""
    return bool(line) and line in text and bool(re.search(rf"(?<![\w./]){re.escape(line)}(?![\w/]|\.\w)", text))
