"""Which columns of a leaderboard are benchmarks, and which only describe the model."""

import re

from judge.common.tables import Table

# A whole heading, less its unit, so that a benchmark such as "Long Context" is kept.
_DESCRIPTION = re.compile(
    r"(?:(?:model|total|active|max|input|output|avg|average|num|n|#)_)*"
    r"(?:#|id|no|released?|release_(?:date|year|month)|date|year|updated|submitted|(?:knowledge_)?cutoff|version"
    r"|#?params|parameters|size|context(?:_length|_window|_size)?|price|cost|tokens|latency|speed|votes|licen[cs]e)"
)
_UNIT = re.compile(r"_?[(\[].*")
_DATE = re.compile(
    r"(?:19[89]|20\d)\d(?:[-./]\d\d?){0,2}|(?:\d\d?[-./]){1,2}20\d\d|(?:\d\d? )?[A-Za-z]{3,9}\.? (?:\d\d?, )?20\d\d"
)


def describes_the_model(table: Table, column: str) -> bool:
    if _DESCRIPTION.fullmatch(_UNIT.sub("", column)):
        return True
    cells = [row.cells.get(column, "") for row in table.rows]
    return all(_DATE.fullmatch(cell) for cell in cells if any(map(str.isdigit, cell)))
