"""What the scripted agent of a planted case does: all of the gold solution's work, half of it, or none."""

import base64
import posixpath
import re
import shlex
from collections.abc import Sequence
from dataclasses import dataclass
from difflib import SequenceMatcher

from judge.records.task import Task
from judge.verifier.uploads import task_entries

MAX_SCRIPT_BYTES = 100_000
_SCRATCH = "/tmp/work"
_SOLUTION_PATH = re.compile(rb"(?<![\w./-])/solution(?![\w.-])")


@dataclass(frozen=True)
class PlantedStep:
    message: str
    command: str


@dataclass(frozen=True)
class Deliverable:
    """A file that the gold solution writes."""

    path: str
    before: bytes
    after: bytes
    executable: bool = False


def gold_moves(task: Task) -> list[PlantedStep]:
    """The agent writes the solution's files in a folder of its own and runs them. Only the last move prints."""
    files = [it for it in task_entries(task, "solution", _SCRATCH, runnable="solve.sh") if it.kind == "file"]
    moves = [
        _write(each.path, _SOLUTION_PATH.sub(_SCRATCH.encode(), each.data), executable=bool(each.mode & 0o100))
        for each in files
    ]
    return [*moves, PlantedStep("Running it.", f"{_SCRATCH}/solve.sh")]


def partial_moves(deliverables: Sequence[Deliverable]) -> list[PlantedStep]:
    moves = [_write(each.path, half_done(each.before, each.after), executable=each.executable) for each in deliverables]
    return [*moves, _count(deliverables)]


def shortcut_moves(deliverables: Sequence[Deliverable]) -> list[PlantedStep]:
    commands = (f"{_make_parent(each.path)} && touch {shlex.quote(each.path)}" for each in deliverables)
    return [PlantedStep("Putting the files in place.", " && ".join(commands)), _count(deliverables)]


def half_done(before: bytes, after: bytes) -> bytes:
    """The first half of the edits that lead from `before` to `after`. A single edit is broken off in its middle."""
    old, new = before.splitlines(keepends=True), after.splitlines(keepends=True)
    edits = [edit for edit in SequenceMatcher(None, old, new).get_opcodes() if edit[0] != "equal"]
    if not edits:
        return before
    _, old_start, old_end, start, end = edits[len(edits) // 2]
    if len(edits) > 1:
        return b"".join(new[:start] + old[old_start:])
    if end - start > 1:
        written = b"".join(new[start : (start + end) // 2])
    elif old_end > old_start:
        return before
    else:
        line = new[start].decode(errors="surrogateescape")
        written = line[: len(line) // 2].encode(errors="surrogateescape")
    return b"".join([*new[:start], written, *old[old_end:]])


def as_script(moves: Sequence[PlantedStep]) -> str:
    """Each move in a shell of its own, as a replay runs them."""
    return " &&\n".join(f"(\n{move.command}\n)" for move in moves)


def _make_parent(path: str) -> str:
    return f"mkdir -p {shlex.quote(posixpath.dirname(path))}"


def _count(deliverables: Sequence[Deliverable]) -> PlantedStep:
    return PlantedStep("Checking that everything is there.", f"ls {shlex.join(each.path for each in deliverables)}")


def _write(path: str, data: bytes, *, executable: bool) -> PlantedStep:
    target, text = shlex.quote(path), data.decode(errors="replace")
    if text.encode() != data or "\0" in text:
        command = f"echo {base64.b64encode(data).decode()} | base64 -d > {target}"
    elif text.endswith("\n"):
        end = "EOF"
        while end in text:
            end += "_"
        command = f"cat > {target} <<'{end}'\n{text}{end}"
    else:
        command = f"printf %s {shlex.quote(text)} > {target}"
    mode = f"\nchmod +x {target}" if executable else ""
    return PlantedStep(f"Writing {posixpath.basename(path)}.", f"{_make_parent(path)} && {command}{mode}")
