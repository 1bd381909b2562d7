"""The patch format of Codex's apply_patch tool."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field

from judge.replay.play.edits import EditFailed, plain_punctuation

_HEADER = re.compile(r"\*\*\* (Add|Delete|Update) File: (.+)")
_LENIENCIES: tuple[Callable[[str], str], ...] = (
    str,
    str.rstrip,
    str.strip,
    lambda line: plain_punctuation(line).strip(),
)


@dataclass
class Hunk:
    anchors: list[str] = field(default_factory=list)  # lines to find, in turn, before the old text
    old: list[str] = field(default_factory=list)
    new: list[str] = field(default_factory=list)
    at_end: bool = False


@dataclass
class FilePatch:
    kind: str  # Add, Delete or Update
    path: str
    moved_to: str | None = None
    hunks: list[Hunk] = field(default_factory=list)


def parse_patch(text: str) -> list[FilePatch]:
    body = re.search(r"\*\*\* Begin Patch[ \t\r]*\n(.*)^[ \t]*\*\*\* End Patch", text, re.DOTALL | re.MULTILINE)
    if body is None:
        raise EditFailed("the patch has no Begin Patch and End Patch lines")
    files: list[FilePatch] = []
    for line in body[1].replace("\r\n", "\n").split("\n")[:-1]:
        if header := _HEADER.fullmatch(line.rstrip() if files else line.strip()):
            files.append(FilePatch(header[1], header[2].strip()))
        elif files:
            _add_line(files[-1], line)
        elif line.strip() and not line.startswith("*** Environment ID"):
            raise EditFailed("the patch does not start by naming a file")
    return files


def _add_line(file: FilePatch, line: str) -> None:
    if line.startswith("*** Move to: "):
        file.moved_to = line.removeprefix("*** Move to: ").strip()
        return
    last = file.hunks[-1] if file.hunks else None
    if not line and (last is None or last.at_end or file.kind != "Update"):
        return
    if last is None or (line.startswith("@@") and (last.old or last.new)):
        file.hunks.append(last := Hunk())
    if line.startswith("@@"):
        last.anchors += [line[3:]] if line[3:].strip() else []
    elif line.strip() == "*** End of File" and line[0] == "*":
        last.at_end = True
    elif line[:1] in " -+":
        last.old += [] if line.startswith("+") else [line[1:]]
        last.new += [] if line.startswith("-") else [line[1:]]
    else:
        raise EditFailed(f"the patch for {file.path} has a line that starts with none of ' ', '+' and '-'")


def patched(text: str, file: FilePatch) -> str:
    lines = text.removesuffix("\n").split("\n") if text else []
    changes: list[tuple[int, int, list[str]]] = []
    position = 0
    for hunk in file.hunks:
        for anchor in hunk.anchors:
            position = _locate(lines, [anchor], position, False, file.path) + 1
        old, new = hunk.old, hunk.new
        if not old:
            changes.append((len(lines), 0, new))
            continue
        if old[-1] == "" and old[:-1] and _find(lines, old, position, hunk.at_end) is None:
            old, new = old[:-1], new[:-1] if new[-1:] == [""] else new
        start = _locate(lines, old, position, hunk.at_end, file.path)
        changes.append((start, len(old), new))
        position = start + len(old)
    for start, length, new in sorted(changes, key=lambda change: change[0], reverse=True):
        lines[start : start + length] = new
    return "".join(f"{line}\n" for line in lines)


def _locate(lines: list[str], wanted: list[str], start: int, at_end: bool, path: str) -> int:
    found = _find(lines, wanted, start, at_end)
    if found is None:
        raise EditFailed(f"{path} does not have the lines that the patch expects, from {wanted[0][:80]!r}")
    return found


def _find(lines: list[str], wanted: list[str], start: int, at_end: bool) -> int | None:
    last = len(lines) - len(wanted)
    for lenient in _LENIENCIES:
        have, want = list(map(lenient, lines)), list(map(lenient, wanted))
        for at in range(max(last, 0) if at_end else start, last + 1):
            if have[at : at + len(want)] == want:
                return at
    return None
