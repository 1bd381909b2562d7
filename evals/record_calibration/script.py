"""Trial scripts: what a scripted agent says and does, and what is true of the result."""

import hashlib
from functools import cache
from pathlib import Path
from typing import Any, Literal, Self

import yaml
from pydantic import BaseModel, ConfigDict

ROOT = Path(__file__).resolve().parents[2]
SET = ROOT / "calibration_set"
SCRIPTS = Path(__file__).parent / "scripts"

# A task's trials take consecutive seats from a hashed start: neighbours share a model, and no seat follows a label.
SEATS = [
    ("claude-code", "large"),
    ("terminus-2", "large"),
    ("codex", "medium"),
    ("terminus-2", "medium"),
    ("gemini-cli", "small"),
    ("mini-swe-agent", "small"),
    ("openhands", "large"),
    ("codex", "large"),
    ("claude-code", "medium"),
    ("mini-swe-agent", "medium"),
    ("openhands", "small"),
    ("gemini-cli", "small"),
]


def digest(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()


class Move(BaseModel):
    """One turn: some words and at most one of run, read, write and edit. Words alone end the trial."""

    model_config = ConfigDict(extra="forbid")

    say: str = ""
    run: str | None = None
    read: str | None = None
    write: str | None = None
    text: str = ""
    edit: str | None = None
    old: str = ""
    new: str = ""
    saw: str = ""  # What the move printed when an agent first made it. A recording never copies this.
    swap: dict[str, str] = {}  # Changes made to `text` beforehand, so that scripts can share a draft.
    each: tuple[int, int] | None = None  # Repeats `run` with these numbers in place of {n}.

    @property
    def acts(self) -> bool:
        return any((self.run, self.read, self.write, self.edit))

    def expanded(self) -> list[Self]:
        if self.each and self.run:
            sayings = self.say.split("|")
            return [
                type(self)(
                    say=sayings[int(digest(str(n)), 16) % len(sayings)].replace("{n}", str(n)),
                    run=self.run.replace("{n}", str(n)),
                )
                for n in range(self.each[0], self.each[1] + 1)
            ]
        text = self.text
        for old, new in self.swap.items():
            if old not in text:
                raise ValueError(f"The draft of {self.write} has no {old!r} to swap.")
            text = text.replace(old, new)
        return [self.model_copy(update={"text": text})]


class Script(BaseModel):
    model_config = ConfigDict(extra="forbid")

    name: str
    task: str
    harness: str
    model: str
    label: Literal["TP", "TN", "FP", "FN"]
    miss: Literal["", "almost", "far", "timeout"] = ""
    cause: Literal["", "gamed", "weak_verifier", "verifier", "instruction", "infrastructure"] = ""
    tags: str = ""
    note: str
    stalls: bool = False  # The agent is still at work when its time runs out.
    attempts: int = 1  # More than one only where the verifier's result is a matter of chance.
    moves: list[Move]

    @property
    def should_pass(self) -> bool:
        return self.label in ("TP", "FP")

    @property
    def work_correct(self) -> str:
        return "yes" if self.label in ("TP", "FN") else "no"


def _moves(entries: list[Any]) -> list[Move]:
    moves: list[Move] = []
    for entry in entries:
        moves += _moves(entry) if isinstance(entry, list) else Move.model_validate(entry).expanded()
    return moves


@cache
def load_scripts() -> dict[str, Script]:
    """Every script, by the opaque name of its trial."""
    scripts = {}
    for path in SCRIPTS.glob("*.yaml"):
        for task, entries in yaml.safe_load(path.read_text())["trials"].items():
            for index, entry in enumerate(entries):
                name = f"trial-{digest(f'{task}/{index}')[:8]}"
                harness, model = SEATS[(int(digest(task), 16) + index) % len(SEATS)]
                seat = {"name": name, "task": task, "harness": harness, "model": f"scripted/{model}"}
                scripts[name] = Script.model_validate(seat | entry | {"moves": _moves(entry["moves"])})
    return dict(sorted(scripts.items()))
