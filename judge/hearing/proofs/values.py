"""Telling a file's substance from its form: which files are programs, and which values the others hold."""

import json
import posixpath
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import Any

from judge.hearing.proofs.testbed import Files, text_of

Value = float | str  # a number, or a word in lower case
TOKEN = re.compile(r"(?P<number>(?:(?<![\w.)])-)?(?<!\w)\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?!\w))|(?P<word>\w+)")
_DATA_ENDINGS = frozenset({"", ".txt", ".json", ".jsonl", ".ndjson", ".csv", ".tsv", ".out", ".dat", ".md", ".log"})
_BUILD_FILES = frozenset({"Makefile", "Dockerfile", "CMakeLists.txt", "package.json", "requirements.txt"})
_LABEL = re.compile(r"^[^\w\n]*([^\W\d][\w -]*)[:=]", re.MULTILINE)
_STATES_ORDER = re.compile(
    r"\bin (?!any |no )(?:\w+ ){0,3}order\b(?! to\b)|\border(?:ed)? by\b|\b(?:sorted|ranked|ascending|descending)\b"
    r"|\b(?:alphabetical|chronological)|\b(?:\w+est|most) first\b",
    re.IGNORECASE,
)
_MOST_DECIMALS = 8
_UNITS = (1, 100, 0.01, 1000, 0.001)  # a share as a percentage, seconds as milliseconds


def is_data(path: str, text: str) -> bool:
    """An answer that is read, as against a program or configuration that is run."""
    name = posixpath.basename(path)
    return posixpath.splitext(name)[1].lower() in _DATA_ENDINGS and name not in _BUILD_FILES and text[:2] != "#!"


def texts_of(files: Files, *, data: bool) -> dict[str, str]:
    """Those that are data, or the other text files."""
    texts = {path: text_of(entry) for path, entry in files.items()}
    return {path: text for path, text in texts.items() if text is not None and is_data(path, text) == data}


def value_of(token: re.Match[str]) -> Value:
    # A float cannot tell long whole numbers apart.
    return float(token[0]) if token["number"] and (len(token[0]) < 16 or "." in token[0]) else token[0].casefold()


def tokens_of(text: str) -> list[Value]:
    return [value_of(token) for token in TOKEN.finditer(text)]


def is_figure(value: Value) -> bool:
    """A number, or a word with a digit in it such as a hash or an id."""
    return isinstance(value, float) or any(character.isdigit() for character in value)


def parsed(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def labels_of(path: str, text: str) -> set[Value]:
    """The words of keys, column headings and captions."""
    keys = re.findall(r'"((?:[^"\\\n]|\\.)*)"\s*:', text)
    heading = [text.partition("\n")[0]] if path.endswith((".csv", ".tsv")) else []
    words = tokens_of(" ".join([*keys, *heading, *_LABEL.findall(text)]))
    return {word for word in words if isinstance(word, str)}


def answers_in(texts: dict[str, str]) -> set[Value]:
    """The figures of each file, or its words if it has no figure. Labels are left out."""
    answers: set[Value] = set()
    for path, text in texts.items():
        values = set(tokens_of(text)) - labels_of(path, text)
        answers |= set(filter(is_figure, values)) or values
    return answers


def spellings_of(value: Value) -> Iterator[Value]:
    """The same value, rounded or in another unit."""
    yield value
    if isinstance(value, float):
        yield from (round(value * unit, decimals) for unit in _UNITS[1:] for decimals in range(2, _MOST_DECIMALS))
        yield from (round(value, decimals) for decimals in range(_MOST_DECIMALS))


def missing_from(values: Iterable[Value], others: Iterable[Value]) -> set[Value]:
    """Those that are not among the others, however either side is rounded."""
    exact = set(others)
    lacking = set(values) - exact
    spelled = {spelling for other in exact for spelling in spellings_of(other)} if lacking else set()
    return {value for value in lacking - spelled if exact.isdisjoint(spellings_of(value))}


def states_order(instruction: str) -> bool:
    return _STATES_ORDER.search(instruction) is not None


def rows_of(text: str) -> list[tuple[Value, ...]]:
    """The values that belong together: those of a line, or of a JSON object's member or a list's item."""
    data = parsed(text)
    parts = _json_rows(data) if isinstance(data, dict | list) else text.splitlines()
    return [row for part in parts if (row := tuple(sorted(tokens_of(part), key=str)))]


def _json_rows(data: Any) -> Iterator[str]:
    members = [{key: data[key]} for key in sorted(data)] if isinstance(data, dict) else data
    for member in members:
        inner = next(iter(member.values())) if isinstance(data, dict) else None
        yield from _json_rows(inner) if isinstance(inner, dict | list) else ()
        yield json.dumps(member, ensure_ascii=False)


def regrouped_values(before: str, after: str) -> set[Value]:
    """Where the same values stand in as many rows, those of the rows that differ."""
    old, new = rows_of(before), rows_of(after)
    if len(old) != len(new) or Counter(tokens_of(before)) != Counter(tokens_of(after)):
        return set()
    return {value for row in Counter(new) - Counter(old) for value in row}


def show_values(values: Iterable[Value]) -> str:
    return ", ".join(sorted(f"{value:.12g}" if isinstance(value, float) else value for value in values)[:6])
