"""What a judge in the seat has been told. Rules and tools differ between cases, as between a pass and a failure."""

import hashlib
import re
from collections.abc import Sequence

from harness_runners.seat.folder import runtime_folder

_NEW = "These rules and tools were not in your earlier cases."


def sections_of(rules: str) -> list[str]:
    return [section.strip() for section in re.split(r"\n(?=#+ )", rules)]


def to_tell(judge: str, passages: Sequence[str], *, only_new: bool) -> list[str]:
    """A judge who asks for only what is new in a first case is taken to know that case's rules."""
    record = runtime_folder() / f"told-{_hash(judge)}"
    told = set(record.read_text().split()) if only_new and record.exists() else None
    record.write_text("\n".join({*(told or ()), *map(_hash, passages)}))
    if not only_new:
        return list(passages)
    new = [passage for passage in passages if told is not None and _hash(passage) not in told]
    return [_NEW, *new] if new else []


def _hash(text: str) -> str:
    return hashlib.sha256(text.encode(errors="backslashreplace")).hexdigest()[:16]
