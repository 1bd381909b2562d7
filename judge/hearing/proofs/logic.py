"""Whether an edit to a program leaves its logic alone: it may rename, reword, add an alias, and convert a result."""

import re
from collections.abc import Collection
from dataclasses import dataclass

_PIECE = re.compile(r"""(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?P<name>[^\W\d]\w*)|\d[\w.]*|[<>=!]=|\S""")
_LOGIC_WORD = re.compile(
    "if|elif|else|for|while|not|and|or|in|is|break|continue|try|except|catch|case|switch|true|false|none|null"
    "|min|max|sum|abs|any|all|len|floor|ceil|eval|exec|open|where|distinct|desc|asc",
    re.IGNORECASE,
)
CONVERSIONS = frozenset({"sorted", "list", "tuple", "set", "dict", "str", "int", "float", "round"})
_CONVERTED = re.compile(rf"(\s*return )(?:{'|'.join(CONVERSIONS)})\((.*?)(?:,\s*\d+)?\)\s*")
_ALIAS = re.compile(
    r"\w+ ?= ?\w+|from [\w.]+ import (?:\*|\w+(?: as \w+)?)"
    r"|def \w+\((?P<arguments>[\w, *]*)\):\s+return \w+\((?P=arguments)\)"
)
_DEFINES = r"(?:\b(?:def|class|function|func|fn|const|let|var|raise|throw new|self\.|this\.) ?|^\W*)"
_DECIDES = re.compile(r"\b(?:if|elif|while|case|where)\b|[=!]=", re.IGNORECASE)


@dataclass(frozen=True)
class _Line:
    text: str
    shape: tuple[str, ...]  # its indent and its pieces, with each name and string left blank
    names: list[str]
    strings: list[str]


def change_of_logic(before: str, after: str, tests_text: str, wanted: Collection[str]) -> str | None:
    """What is wrong with the edit, or None. `wanted` are the words that it may bring in."""
    old, new = _lines(before), _lines(_without_new_aliases(before, after))
    renamed: set[tuple[str, str]] = set()
    for was, now in zip([*old, None], [*new, None], strict=False):
        if not (was and now) or was.shape != now.shape:
            if changed := now or was:
                return f"It changes the program's logic at `{changed.text[:80]}`."
            continue
        renamed.update(zip(was.names, now.names, strict=True))
        for string in (each for each, earlier in zip(now.strings, was.strings, strict=True) if each != earlier):
            if _DECIDES.search(_PIECE.sub(lambda piece: "" if piece["string"] else piece[0], now.text)):
                return f"It changes a condition to {string[:60]!r}."
            if not _is_wording(string, tests_text, wanted):
                return f"It brings in the text {string[:60]!r}, which is no wording that the tests ask for."
    return _fault_in_renaming(renamed, before, wanted)


def pieces_of(code: str) -> list[str]:
    return [piece[0] for piece in _PIECE.finditer(code)]


def _fault_in_renaming(renamed: set[tuple[str, str]], before: str, wanted: Collection[str]) -> str | None:
    old_names = [was for was, _ in renamed]
    for was, now in sorted(renamed):
        if was == now:
            continue
        if old_names.count(was) > 1 or now in old_names:
            return f"It replaces `{was}` by `{now}`, which is no renaming while either keeps another use."
        if not re.search(rf"{_DEFINES}{re.escape(was)}\b", before, re.MULTILINE):
            return f"It replaces `{was}`, which is no name that the work itself gave."
        if now not in wanted:
            return f"It brings in `{now}`, which is no name that the tests ask for."
    return None


def _is_wording(string: str, tests_text: str, wanted: Collection[str]) -> bool:
    wording = re.sub(r"\{[^{}]*\}|%[\d.]*[a-z]|\\[nt]", " ", string)
    is_plain = not re.search(r"[\d\\*+<>|^$\[]", wording)
    return string in tests_text or (is_plain and all(word in wanted for word in re.findall(r"[^\W\d]\w*", wording)))


def _without_new_aliases(before: str, after: str) -> str:
    """An alias gives a name that the program did not have to something that it had."""

    def unless_new(alias: re.Match[str]) -> str:
        words = set(re.findall(r"\w+", alias[0])) - {"def", "return", "from", "import", "as"}
        is_new = bool(words - set(re.findall(r"\w+", before))) or alias[0].startswith("from ")
        return "" if is_new and alias[0] not in before else alias[0]

    without = re.sub(rf"^(?:{_ALIAS.pattern})[ \t]*$", unless_new, after, flags=re.MULTILINE)
    return after if len(_lines(after)) == len(_lines(before)) else without


def _lines(code: str) -> list[_Line]:
    lines = []
    for text in code.splitlines():
        if not text.strip() or re.match(r"\s*(?:# |// )", text):
            continue
        pieces = list(_PIECE.finditer(_unconverted(text)))
        named = [it for it in pieces if it["name"] and not _LOGIC_WORD.fullmatch(it[0]) and it[0] not in CONVERSIONS]
        shape = ('""' if it["string"] else "" if it in named else it[0] for it in pieces)
        indent = text[: len(text) - len(text.lstrip())]
        strings = [it[0][1:-1] for it in pieces if it["string"]]
        lines.append(_Line(text.strip(), (indent, *shape), [it[0] for it in named], strings))
    return lines


def _unconverted(line: str) -> str:
    """Without calls that only change the type, order or precision of all that is returned."""
    while (found := _CONVERTED.fullmatch(line)) and _is_balanced(found[2]):
        line = found[1] + found[2]
    return line


def _is_balanced(text: str) -> bool:
    depth = 0
    for piece in pieces_of(text):
        depth += (piece == "(") - (piece == ")")
        if depth < 0:
            return False
    return depth == 0
