"""Markdown for a pull request. Text from evidence goes in code spans, where it cannot link, mention or embed."""

import re
from collections.abc import Sequence

from judge.common.text import one_line


def code(text: object, limit: int = 80) -> str:
    if not (line := one_line(str(text or ""), limit)):
        return ""
    ticks = "`" * (max(map(len, re.findall("`+", line)), default=0) + 1)
    pad = " " if "`" in line or line.endswith("\\") else ""
    # Readers differ on what a backslash does to the bar after it, so no bar is left to end the cell.
    return f"{ticks}{pad}{line.replace('|', '¦')}{pad}{ticks}"


def code_block(text: str) -> str:
    ticks = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", text))])
    return f"{ticks}text\n{text}\n{ticks}"


def table(title: str, columns: Sequence[str], rows: Sequence[Sequence[object]], most_rows: int = 20) -> list[str]:
    """Its blocks; none if there is no row."""
    if not rows:
        return []
    lines = [f"| {' | '.join(map(str, row))} |" for row in (columns, ["---"] * len(columns), *rows[:most_rows])]
    more = [f"And {len(rows) - most_rows:,} more."] if len(rows) > most_rows else []
    return [f"### {title}", "\n".join(lines), *more]
