"""Writing and reading the files that Rehear stores. Each appears whole or not at all, and has a format version."""

import hashlib
import json
import os
import uuid
from pathlib import Path
from typing import Any

from judge.common.files import Model, parse, read_json
from judge.errors import RehearError

FORMAT_VERSION = 1


def sha256(data: bytes | str) -> str:
    return hashlib.sha256(data.encode(errors="replace") if isinstance(data, str) else data).hexdigest()


def write_atomically(path: Path, text: str) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    partial = path.with_name(f".{path.name}.{uuid.uuid4().hex[:8]}.partial")
    try:
        with partial.open("w", encoding="utf-8", errors="replace") as file:
            file.write(text)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    finally:
        partial.unlink(missing_ok=True)


def key_of(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True, default=str).encode()).hexdigest()[:16]


def read_stored(path: Path, model: type[Model]) -> Model:
    data = read_json(path)
    check_version(data, path)
    return parse(model, data, path)


def check_version(data: Any, path: Path) -> None:
    version = data.get("format_version") if isinstance(data, dict) else None
    if version != FORMAT_VERSION:
        raise RehearError(f"{path} has format_version {version}; this Rehear reads {FORMAT_VERSION}. Upgrade Rehear.")
