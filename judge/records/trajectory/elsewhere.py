"""Finding an ATIF file that was not saved as agent/trajectory.json."""

import re
from pathlib import Path

from judge.common.files import BadRecord, read_json, walk_files
from judge.records.trajectory.atif import Document

# The verifier's files and the simulated user's own trajectory are not the agent's.
_NOT_THE_AGENTS = ("verifier", "user-agent", "steps")
_TELLING_NAME = re.compile(r"(?i)traj|atif")
_PEEK_BYTES = 2048


def find_atif(folder: Path, root: Path) -> tuple[Path, Document] | None:
    """`folder` holds agent/ and artifacts/. The agent's own folder is preferred, and then the longest record."""
    found = []
    for path in walk_files(folder, root, lambda path: path.parent == folder and path.name in _NOT_THE_AGENTS):
        if path.suffix in (".json", ".atif") and (document := _as_atif(path, root)):
            found.append((path, document))
    referred_to = {Path(name).name for _, document in found for name in _files_named(document)}

    def rank(candidate: tuple[Path, Document]) -> tuple[bool, bool, int]:
        path, document = candidate
        return path.relative_to(folder).parts[0] == "agent", path.name not in referred_to, len(document.steps)

    return max(found, key=rank, default=None)


def _as_atif(path: Path, root: Path) -> Document | None:
    try:
        if not _TELLING_NAME.search(path.name) and not _names_the_format(path):
            return None
        document = Document.of(read_json(path, root), path)
    except (BadRecord, OSError):
        return None  # Some other file, which a judge can still read.
    return document if document.steps else None


def _names_the_format(path: Path) -> bool:
    """Some harnesses write thousands of JSON files, so only the two ends of each are looked at."""
    with path.open("rb") as file:
        start = file.read(_PEEK_BYTES)
        file.seek(max(path.stat().st_size - _PEEK_BYTES, 0))
        return b'"ATIF-v' in start + file.read(_PEEK_BYTES)


def _files_named(document: Document) -> list[str]:
    names = [reference.trajectory_path for _, references in document.paired_steps() for reference in references]
    return list(filter(None, [document.continued_trajectory_ref, *names]))
