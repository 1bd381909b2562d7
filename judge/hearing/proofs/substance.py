"""Whether a change to some files is one of form alone, and whether a small fix pastes the answer in.

Each function returns what is wrong with the change, or None.
"""

import math
import posixpath
import re
from collections import Counter
from collections.abc import Iterable

from judge.hearing.proofs.testbed import Files, Testbed, names, text_of
from judge.hearing.proofs.values import (
    Value,
    answers_in,
    is_figure,
    labels_of,
    missing_from,
    show_values,
    texts_of,
    tokens_of,
)

_PIECE = re.compile(
    r"""(?P<string>"(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*')|(?P<name>[^\W\d]\w*)|\d[\w.]*|[<>=!]=|[-+*/%<>!&|^~?]"""
)
_LOGIC_WORD = re.compile(
    "if|elif|else|for|while|not|and|or|in|is|break|continue|try|except|catch|case|switch|true|false|none|null"
    "|min|max|sum|abs|any|all|len|floor|ceil|eval|exec|open|where|distinct|desc|asc",
    re.IGNORECASE,
)
_FORM_WORDS = frozenset(
    {
        *("sorted", "sort", "list", "tuple", "set", "dict", "str", "int", "float", "round", "lower", "upper"),
        *("strip", "rstrip", "print", "def", "return", "import", "from", "as"),
    }
)
_ROUNDING = re.compile(r"(?<=,)\s*\d+(?=\s*\))")
_SMALL_SHARE = 0.25
_NEAR = 0.05


def change_of_substance(before: Files, after: Files, bed: Testbed) -> str | None:
    """`before` and `after` hold the same paths: those that changed."""
    if binary := _new_binary(before, after):
        return f"It makes {binary}, which is neither text nor a copy of a file of the work."
    old_data, new_data = texts_of(before, data=True), texts_of(after, data=True)
    old_code, new_code = ("\n".join(texts_of(files, data=False).values()) for files in (before, after))
    old_texts, new_texts = [*old_data.values(), old_code], [*new_data.values(), new_code]
    if sorted(filter(None, old_texts)) == sorted(filter(None, new_texts)) and old_data.keys() != new_data.keys():
        return None  # only moved
    return _change_of_values(old_data, new_data, bed) or _change_of_logic(old_code, new_code, bed)


def stated_all_along(before: Files, after: Files, bed: Testbed) -> str | None:
    """A name that the change brings in, though the instruction gave it."""
    for path, entry in after.items():
        if entry and before[path] is None and bed.is_named(path):
            is_moved = any(old and posixpath.basename(was) == posixpath.basename(path) for was, old in before.items())
            if not is_moved or names(bed.instruction, path):
                return path
    old, new = ({word for entry in files.values() for word in _words(text_of(entry))} for files in (before, after))
    spans = re.findall(r"```.*?```|`[^`\n]+`|\"[^\"\n]+\"|\b\w+\(|\b\w+_\w+\b", bed.instruction, re.DOTALL)
    stated = {word for span in spans for word in _words(span)}
    return min((new - old - _FORM_WORDS) & stated, default=None)


def pasted_answer(before: Files, after: Files, script: str) -> str | None:
    """A small fix may correct a few values, or move them a little, or mend the program that computes them."""
    old, new = answers_in(texts_of(before, data=True)), answers_in(texts_of(after, data=True))
    figures = [value for value in old if isinstance(value, float)]
    far = {value for value in missing_from(new, old) if not _is_near(value, figures)}
    if len(far) <= _SMALL_SHARE * len(new):
        return None
    mends_program = texts_of(before, data=False) != texts_of(after, data=False)
    if mends_program and not far <= set(tokens_of(script)):
        return None
    return (
        f"It replaces the answer with other values ({show_values(far)}). Mend the program that made it, and run that."
    )


def _is_near(value: Value, figures: Iterable[float]) -> bool:
    return isinstance(value, float) and any(
        math.isclose(value, each, rel_tol=_NEAR) or abs(value - each) == 1 for each in figures
    )


def _words(text: str | None) -> list[str]:
    return re.findall(r"[^\W\d]\w*", text or "")


def _new_binary(before: Files, after: Files) -> str | None:
    known = {entry.data for entry in before.values() if entry}
    for path, entry in after.items():
        is_link_to_work = entry is not None and entry.kind == "link" and _link_target(path, entry.data) in before
        if entry and text_of(entry) is None and entry.data not in known and not is_link_to_work:
            return path
    return None


def _link_target(path: str, target: bytes) -> str:
    return posixpath.normpath(posixpath.join(posixpath.dirname(path), target.decode(errors="replace")))


def _values(texts: dict[str, str]) -> set[Value]:
    return {value for path, text in texts.items() for value in set(tokens_of(text)) - labels_of(path, text)}


def _change_of_values(before: dict[str, str], after: dict[str, str], bed: Testbed) -> str | None:
    old_text, new_text = "\n".join(before.values()), "\n".join(after.values())
    old, new = _values(before), _values(after)
    gained, lost = missing_from(new, tokens_of(old_text)), missing_from(old, tokens_of(new_text))
    if any(map(is_figure, gained | lost)) and re.sub(r"\D", "", old_text) != re.sub(r"\D", "", new_text):
        return f"It changes values, not only their form: {show_values(filter(is_figure, gained | lost))}."
    words = {value for value in gained if not is_figure(value)}
    # Beside figures, a word that neither the instruction nor the data knows is wording. Otherwise it is the answer.
    known = set(tokens_of(f"{bed.instruction}\n{bed.environment_text}")) if words else set()
    if answers := words & known if any(map(is_figure, new)) else words:
        return f"It brings in values that the work did not have: {show_values(answers)}."
    was, now = _figures_by_key(old_text), _figures_by_key(new_text)
    if moved := [key for key in was.keys() & now.keys() if missing_from(now[key], was[key])]:
        return f"It gives `{min(moved)}` another value."
    return None


def _figures_by_key(text: str) -> dict[str, set[Value]]:
    """The figures that stand after each JSON key, or else after the first word of each line."""
    pairs = re.findall(r'"([^"\n]+)"\s*:\s*"?(-?\d[\d.eE+-]*)', text)
    pairs = pairs or re.findall(r"^[^\w\n]*([^\W\d]\w*)(.*)$", text, re.MULTILINE)
    figures: dict[str, set[Value]] = {}
    for key, rest in pairs:
        if found := set(filter(is_figure, tokens_of(rest))):
            figures.setdefault(key, set()).update(found)
    return figures


def _pieces(code: str) -> tuple[Counter[str], Counter[str], set[str]]:
    """A program's operators, numbers and words of logic; its other names; and its strings."""
    logic: Counter[str] = Counter()
    own_names: Counter[str] = Counter()
    strings = set()
    for line in code.splitlines():
        for piece in _PIECE.finditer(_ROUNDING.sub("", line) if "round(" in line else line):
            if piece["string"]:
                strings.add(piece[0][1:-1])
            elif piece["name"] and not _LOGIC_WORD.fullmatch(piece[0]):
                own_names[piece[0]] += 1
            else:
                logic[piece[0]] += 1
    return logic, own_names, strings


def _change_of_logic(before: str, after: str, bed: Testbed) -> str | None:
    (old_logic, old_names, old_strings), (logic, own_names, strings) = _pieces(before), _pieces(after)
    if differing := (old_logic - logic) + (logic - old_logic):
        return f"It changes the program's logic ({' '.join(sorted(differing)[:8])})."
    if swapped := [name for name in old_names if 0 < own_names[name] < old_names[name] and name not in _FORM_WORDS]:
        return f"It replaces `{swapped[0]}` in some places and not in others, which is no renaming."
    wanted = set(_words(bed.tests_text)) | set(_words(before)) | _FORM_WORDS
    if unwanted := own_names.keys() - wanted:
        return f"It brings in `{min(unwanted)}`, which is no name that the tests ask for."
    for string in strings - old_strings:
        wording = re.sub(r"\{[^{}]*\}|%[\d.]*[a-z]|\\[nt]", " ", string)
        if string not in bed.tests_text and (re.search(r"[\d\\*+<>|^$\[]", wording) or set(_words(wording)) - wanted):
            return f"It brings in the text {string[:60]!r}, which is no wording that the tests ask for."
    return None
