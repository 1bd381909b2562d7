"""A unified diff, as git and diff print it, as file actions."""

import re

from judge.replay.actions import Action, Patch, Write
from judge.replay.harnesses.base import CannotTranslate

_FILE = re.compile(r"^--- (\S[^\t\n]*)[^\n]*\n\+\+\+ (\S[^\t\n]*)[^\n]*\n(?=@@ )", re.MULTILINE)
_NO_FILE = "/dev/null"
_NO_LINE_BREAK = "\\ No newline"


def actions_of_diff(diff: str) -> list[Action]:
    _, *parts = _FILE.split(diff)
    if not parts or re.search(r"^(?:GIT binary patch|Binary files )", diff, re.MULTILINE):
        raise CannotTranslate("its patch is binary, or in no known form")
    actions: list[Action] = []
    for old, new, body in zip(parts[0::3], parts[1::3], parts[2::3], strict=True):
        old, new = old.removeprefix("a/"), new.removeprefix("b/")
        lines = re.split(r"^(?:diff|Index:) ", body, maxsplit=1, flags=re.MULTILINE)[0].rstrip("\n").split("\n")
        if old == _NO_FILE:
            content = "".join(f"{line[1:]}\n" for line in lines if line.startswith("+"))
            actions.append(Write(new, content[:-1] if lines[-1].startswith(_NO_LINE_BREAK) else content))
        elif new == _NO_FILE:
            actions.append(_patch([f"*** Delete File: {old}"]))
        else:
            hunks = ["@@" if line.startswith("@@") else line for line in lines if not line.startswith(_NO_LINE_BREAK)]
            actions.append(_patch([f"*** Update File: {new}", *hunks]))
    return actions


def _patch(lines: list[str]) -> Patch:
    return Patch("\n".join(["*** Begin Patch", *lines, "*** End Patch"]))
