"""log.jsonl in a run folder."""

from contextlib import suppress
from pathlib import Path
from typing import Any

import structlog

from judge.common.redaction import redact_all


class _Appender:
    """Each line is one write, so commands can share the file. A line that finds no room costs nothing but itself."""

    def __init__(self, path: Path) -> None:
        self._path = path

    def info(self, line: str) -> None:
        with suppress(OSError), self._path.open("ab", buffering=0) as file:
            file.write(f"{line}\n".encode())

    warning = error = info


def open_log(folder: Path) -> Any:
    return structlog.wrap_logger(
        _Appender(folder / "log.jsonl"),
        processors=[
            structlog.processors.add_log_level,
            structlog.processors.TimeStamper(fmt="iso"),
            structlog.processors.format_exc_info,
            lambda _logger, _level, event: redact_all(event),
            structlog.processors.JSONRenderer(),
        ],
    )
