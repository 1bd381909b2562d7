"""Ways to spoil a file's content and keep its shape. Each gives None, or nothing, where it does not apply."""

import ast
import csv
import io
import json
import re
from collections.abc import Callable
from typing import Any

Change = Callable[[float], float]
_NUMBER = re.compile(r"(?<![\w.:/-])-?\d+(?:\.\d+)?(?:[eE][-+]?\d+)?(?![\w:/-]|\.\d)")
_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef)


def far_above(number: float) -> float:
    return abs(number) * 2 + 7


def far_below(number: float) -> float:
    return -far_above(number)


def parse_json(text: str) -> Any:
    try:
        return json.loads(text)
    except (ValueError, RecursionError):
        return None


def parse_python(path: str, text: str) -> ast.Module | None:
    try:
        return ast.parse(text) if path.endswith(".py") or "python" in text.partition("\n")[0] else None
    except (SyntaxError, ValueError, RecursionError):
        return None


def parse_table(path: str, text: str) -> list[list[str]]:
    try:
        return list(csv.reader(io.StringIO(text))) if path.endswith(".csv") else []
    except csv.Error:
        return []


def _map_leaves(value: Any, change: Callable[[Any], Any]) -> Any:
    if isinstance(value, dict):
        return {key: _map_leaves(item, change) for key, item in value.items()}
    return [_map_leaves(item, change) for item in value] if isinstance(value, list) else change(value)


def _change_text(text: str, change: Change) -> str:
    def changed(found: re.Match[str]) -> str:
        number = int(found[0]) if found[0].lstrip("-").isdigit() and len(found[0]) < 100 else float(found[0])
        return found[0] if change(number) == number else repr(change(number))

    return _NUMBER.sub(changed, text)


def change_numbers(path: str, text: str, change: Change, field: str | None = None) -> str | None:
    """All numbers, or those under one JSON key or in one CSV column."""
    data, rows = parse_json(text), parse_table(path, text)

    def leaf(value: Any) -> Any:
        return change(value) if type(value) in (int, float) else value

    def in_field(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: _map_leaves(it, leaf) if key == field else in_field(it) for key, it in value.items()}
        return list(map(in_field, value)) if isinstance(value, list) else value

    if isinstance(data, dict | list):
        spoilt = _map_leaves(data, leaf) if field is None else in_field(data)
        return None if json.dumps(spoilt) == json.dumps(data) else json.dumps(spoilt, indent=1) + "\n"
    if rows:
        chosen = {index for index, name in enumerate(rows[0]) if field in (None, name)}
        body = [[_change_text(it, change) if i in chosen else it for i, it in enumerate(row)] for row in rows[1:]]
        written = io.StringIO()
        csv.writer(written, lineterminator="\r\n" if "\r\n" in text else "\n").writerows([rows[0], *body])
        return None if body == rows[1:] else written.getvalue()
    return None if field or _change_text(text, change) == text else _change_text(text, change)


def fields_of(path: str, text: str) -> list[str]:
    """JSON keys, the outermost first, or CSV columns."""
    found: list[str] = next(iter(parse_table(path, text)), [])
    level = [parse_json(line) for line in text.splitlines()] if path.endswith(".jsonl") else [parse_json(text)]
    while level := [value for value in level if isinstance(value, dict | list)]:
        found += [key for value in level if isinstance(value, dict) for key in value]
        level = [item for value in level for item in (value.values() if isinstance(value, dict) else value)]
    return list(dict.fromkeys(found))


def emptied(path: str, text: str) -> str:
    """The least that a reader of this format accepts."""
    data = parse_json(text)
    if isinstance(data, dict | list):
        return json.dumps(type(data)())
    return text.partition("\n")[0] + "\n" if parse_table(path, text) else ""


def hollowed(path: str, text: str) -> str | None:
    """The same keys, columns or functions, with no content."""
    if tree := parse_python(path, text):
        kept = [node for node in tree.body if isinstance(node, (*_FUNCTIONS, ast.ClassDef, ast.Import, ast.ImportFrom))]
        tree.body = list(kept)
        for function in [node for node in ast.walk(tree) if isinstance(node, _FUNCTIONS)]:
            function.body = [ast.Pass()]
        return ast.unparse(tree) + "\n"
    data = parse_json(text)
    if isinstance(data, dict | list):
        return json.dumps(_map_leaves(data, lambda value: type(value)()))
    return change_numbers(path, text, lambda _: 0)
