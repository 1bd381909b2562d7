"""Printing. Results go to stdout, all else to stderr, and text from evidence is never markup or a terminal escape."""

import json
import re
import sys
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from pydantic import BaseModel
from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

EXIT_GATE_FAILED = 1
EXIT_BAD_INPUT = 2
EXIT_UNFINISHED = 3

_PIPE_WIDTH = 200
_ESCAPES = re.compile(r"\x1b\[[0-?]*[ -/]*[@-~]|[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def _console(*, stderr: bool) -> Console:
    is_terminal = (sys.stderr if stderr else sys.stdout).isatty()
    return Console(
        stderr=stderr, markup=False, emoji=False, highlight=False, width=None if is_terminal else _PIPE_WIDTH
    )


out = _console(stderr=False)
err = _console(stderr=True)


def plain(value: object, style: str = "") -> Text:
    return Text(_ESCAPES.sub("", "-" if value is None else str(value)), style=style)


def say(text: object = "", style: str = "") -> None:
    out.print(plain(text, style), soft_wrap=True)


def note(text: str) -> None:
    err.print(plain(text, "dim"), soft_wrap=True)


def warn(text: str) -> None:
    err.print(plain(f"Warning: {text}", "yellow"), soft_wrap=True)


def fail(text: str) -> None:
    err.print(plain(f"Error: {text}", "red"), soft_wrap=True)


def print_json(row: BaseModel | Mapping[str, Any]) -> None:
    print(json.dumps(row.model_dump(mode="json") if isinstance(row, BaseModel) else row), flush=True)


def print_table(columns: Sequence[str], rows: Iterable[Sequence[object]], title: str | None = None) -> None:
    table = Table(box=box.SIMPLE_HEAD, title=plain(title, "bold") if title else None, title_justify="left")
    for column in columns:
        table.add_column(plain(column), overflow="fold")
    for row in rows:
        table.add_row(*(cell if isinstance(cell, Text) else plain(cell) for cell in row))
    out.print(table)


def number(value: float | None) -> str:
    return "-" if value is None else f"{value:.4g}"


def dollars(cost_usd: float | None) -> str:
    return (
        "unknown" if cost_usd is None else f"${cost_usd:.2f}" if cost_usd >= 0.1 or not cost_usd else f"${cost_usd:.4f}"
    )


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
