"""A suite is made to be committed, so the keys in its trials are masked."""

import json
import re

from judge.common.files import decode, is_file_inside, read_bytes
from judge.common.redaction import redact
from judge.records.task import Task

MASK = b"[REDACTED:"
_LARGEST_TASK_FILE = 2**20


def public_text(task: Task | None) -> str:
    """A value that stands in the task itself is no secret of the trial's, and the work may need it."""
    paths = [path for path in task.files() if is_file_inside(path, task.path)] if task else []
    return "\n".join(decode(read_bytes(path)) for path in paths if path.stat().st_size <= _LARGEST_TASK_FILE)


def without_keys(name: str, data: bytes, public: str) -> bytes:
    """JSON is masked string by string, so that it stays JSON."""
    text = decode(data)
    if name.endswith((".json", ".jsonl")):
        masked = re.sub(r'"(?:[^"\\\n]|\\.)*+"', lambda found: _mask_literal(found[0], public), text)
    else:
        masked = text if b"\0" in data else redact(text, public)
    return data if masked == text else masked.encode(errors="replace")


def _mask_literal(literal: str, public: str) -> str:
    try:
        value = json.loads(literal)
    except ValueError:
        return literal
    masked = redact(value, public)
    return literal if masked == value else json.dumps(masked)
