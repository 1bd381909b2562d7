"""A step as the `steps` tool shows it: what the agent ran is whole, and is shown once."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

# Harnesses echo a script behind line numbers, a shell's prompt for more, or the marks of a diff.
_ECHO_MARKS = re.compile(r"^(?:\s*\d+(?:\t|→|\| |: )|> ?|\+)")
_PART = re.compile(r"^\[(?:call .*|result(?:, flagged as an error)?|observation)\]$", re.MULTILINE)
_FEWEST_REPEATED_LINES = 6


@dataclass(frozen=True)
class _Part:
    offset: int
    text: str

    @property
    def is_call(self) -> bool:
        return self.text.startswith("[call ")


def shortened(text: str, room: int, number: int) -> str:
    """`text` is the whole of step `number`. Each part of it that is not a call gets about `room` characters."""
    starts = sorted({0, *(match.start() for match in _PART.finditer(text))})
    parts = [_Part(start, text[start:end]) for start, end in zip(starts, [*starts[1:], len(text)], strict=True)]
    called = [line.rstrip() for part in parts if part.is_call for line in part.text.split("\n")]
    shown = []
    for part in parts:
        shown.append(part.text if part.is_call else _both_ends(list(_without_repeats(part, called)), room, number))
    return "".join(shown)


def _without_repeats(part: _Part, called: Sequence[str]) -> Iterator[tuple[int, str]]:
    """Each line with its offset. A passage that stands line for line in a call becomes one line that says so."""
    places: dict[str, list[int]] = {}
    for place, line in enumerate(called):
        places.setdefault(line, []).append(place)
    lines = re.findall(r".*\n|.+", part.text)
    readings = [(line.rstrip(), _ECHO_MARKS.sub("", line).rstrip()) for line in lines]
    index, offset = 0, part.offset
    while index < len(lines):
        starts = [place for reading in readings[index] if reading for place in places.get(reading, [])[:8]]
        repeated = max((_run_length(readings, index, called, place) for place in starts), default=0)
        taken = repeated if repeated >= _FEWEST_REPEATED_LINES else 1
        yield offset, lines[index] if taken == 1 else f"[{taken} lines that are also in this step's call]\n"
        offset += sum(map(len, lines[index : index + taken]))
        index += taken


def _run_length(readings: Sequence[tuple[str, str]], index: int, called: Sequence[str], place: int) -> int:
    length, most = 0, min(len(readings) - index, len(called) - place)
    while length < most and called[place + length] in readings[index + length]:
        length += 1
    return length


def _both_ends(lines: Sequence[tuple[int, str]], room: int, number: int) -> str:
    text = "".join(line for _, line in lines)
    if len(text) <= room:
        return text
    head, resume_at = 0, 0
    for offset, line in lines:
        resume_at = offset
        if head + len(line) > room // 2:
            break
        head += len(line)
    tail = room // 2
    gap = f"[{len(text) - head - tail:,} characters left out: steps start={number} offset={resume_at}]"
    return f"{text[:head]}{gap}\n{text[-tail:]}"
