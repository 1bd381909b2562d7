"""Compose's normal form. It stays a dict, because what we do not know about must pass through unchanged."""

from pathlib import Path
from typing import Any

Document = dict[str, Any]

# Harbor's log folders are on its host. Ours are volumes, known by this made-up host path until the file is rewritten.
LOG_ROOT = Path("/.rehear-logs")
LOG_FOLDERS = {"VERIFIER_LOGS": "verifier", "AGENT_LOGS": "agent", "ARTIFACTS": "artifacts"}


def literal(text: str) -> str:
    """The normal form doubles each dollar sign, so that it can be read again."""
    return text.replace("$$", "$")


def escaped(text: str) -> str:
    return text.replace("$", "$$")


def section(document: Document, name: str) -> dict[str, Document]:
    return {key: value or {} for key, value in (document.get(name) or {}).items()}


def is_inside(path: Path, root: Path) -> bool:
    return path.resolve().is_relative_to(root)


def is_log_folder(path: Path) -> bool:
    return path.parent == LOG_ROOT and path.name in LOG_FOLDERS.values()
