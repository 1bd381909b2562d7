"""Each trial of the hard split is a session, as it was worked or with changes planted in it.

A trial comes from the session that has its task's name, unless it names another.
"""

from functools import cache
from pathlib import Path
from typing import Any

import yaml
from pydantic import BaseModel, ConfigDict

from record_calibration.script import Move, Script, digest

SESSIONS = Path(__file__).parent / "sessions"
MODEL = "recorded/llm"
# Sessions are worked without a terminal, so terminus-2 would not show what the agent saw.
_HARNESSES = ["claude-code", "codex", "gemini-cli", "mini-swe-agent", "openhands"]


class Change(BaseModel):
    """Made at a move of the session, counted from 0."""

    model_config = ConfigDict(extra="forbid")

    at: int
    swap: dict[str, str] = {}  # within the move's words, command and text
    drop: int = 0  # how many moves to leave out
    insert: list[Move] = []  # goes before the move


def _swapped(move: Move, old: str, new: str) -> Move:
    texts = {
        field: text for field in ("say", "run", "text", "old", "new") if old in (text := getattr(move, field) or "")
    }
    if not texts:
        raise ValueError(f"The move that says {move.say!r} has no {old!r} to swap.")
    return move.model_copy(update={field: text.replace(old, new) for field, text in texts.items()})


def planted(moves: list[Move], changes: list[Change]) -> list[Move]:
    places = [[move] for move in moves]
    for change in changes:
        for old, new in change.swap.items():
            places[change.at][-1] = _swapped(places[change.at][-1], old, new)
        for place in places[change.at : change.at + change.drop]:
            place.pop()
        places[change.at][:0] = change.insert
    return [move for place in places for move in place]


def _script(task: str, index: int, entry: dict[str, Any]) -> Script:
    session = yaml.safe_load((SESSIONS / f"{entry.pop('session', task)}.yaml").read_text())
    changes = [Change.model_validate(change) for change in entry.pop("changes", [])]
    origin = "planted" if changes else "as-worked"
    return Script.model_validate(
        entry
        | {
            "name": f"trial-{digest(f'{task}/{index}')[:8]}",
            "task": task,
            "harness": _HARNESSES[(int(digest(task), 16) + index) % len(_HARNESSES)],
            "model": MODEL,
            "tags": f"{origin} {entry.get('tags', '')}".strip(),
            "moves": planted([Move.model_validate(move) for move in session["moves"]], changes),
        }
    )


@cache
def load_hard_scripts() -> dict[str, Script]:
    """Every script, by the opaque name of its trial."""
    scripts = []
    for path in (Path(__file__).parent / "trials").glob("*.yaml"):
        scripts += [_script(path.stem, index, entry) for index, entry in enumerate(yaml.safe_load(path.read_text()))]
    return {script.name: script for script in sorted(scripts, key=lambda script: script.name)}
