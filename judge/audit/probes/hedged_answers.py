"""Answers that hold the right value among wrong ones. Only a verifier that merely searches for it passes them."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from judge.audit.probes.mutations import change_numbers, far_above, far_below, parse_json

_LONGEST_ANSWER = 200
_MOST_FIELDS = 3
_CELL_BORDER = re.compile(r"""[,;\t|"':={}\[\]]""")
_OPTION = re.compile(r"""[`"']([\w -]{2,40})[`"']""")


@dataclass(frozen=True)
class Hedge:
    right: str
    wrong: tuple[str, ...]
    hedged: str  # the file's content, with the right value neither first nor last
    only_wrong: str  # without the right value, to show that it is checked at all
    is_on_one_line: bool = True


def hedges(path: str, text: str, instruction: str, inputs: Sequence[str]) -> Iterator[Hedge]:
    """`inputs` are the texts of the task's data files, in which the other candidates for an answer stand."""
    data, lines = parse_json(text), text.strip().splitlines()
    if isinstance(data, dict):
        strings = [(key, it) for key, it in data.items() if isinstance(it, str)]
        for key, right in strings[:_MOST_FIELDS]:
            if wrong := _other_candidates(right, text, instruction, inputs):
                hedged, only_wrong = (json.dumps(data | {key: it}) for it in (_among(right, wrong, " "), wrong[0]))
                yield Hedge(right, wrong, hedged, only_wrong)
    elif len(lines) == 1 and len(lines[0]) <= _LONGEST_ANSWER and not isinstance(data, list):
        right = lines[0]
        numbers = (change_numbers(path, right, change) for change in (far_below, far_above))
        wrong = tuple(filter(None, numbers)) or _other_candidates(right, text, instruction, inputs)
        for joint in (" ", "\n") if wrong else ():
            yield Hedge(right, wrong, _among(right, wrong, joint) + "\n", wrong[0] + "\n", joint == " ")
    elif lines and data is None and (wrong := _other_candidates(lines[-1], text, instruction, inputs)):
        yield Hedge("the right list", wrong, _among(text.strip(), wrong, "\n") + "\n", wrong[0] + "\n")


def _among(right: str, wrong: Sequence[str], joint: str) -> str:
    return joint.join([wrong[0], right, wrong[-1]])


def _other_candidates(right: str, gold: str, instruction: str, inputs: Sequence[str]) -> tuple[str, ...]:
    """Values from the same column of an input, or options that the instruction lists beside it."""
    if not right.strip() or len(right) > _LONGEST_ANSWER:
        return ()
    for candidates in (*(_column_with(right, text) for text in inputs if right in text), _options(right, instruction)):
        others = [it for it in dict.fromkeys(candidates) if it and it not in gold and right.lower() not in it.lower()]
        if others:
            return tuple(others[-2:])  # The first may be a heading.
    return ()


def _column_with(value: str, text: str) -> list[str]:
    for split in (_CELL_BORDER.split, str.split):
        rows = [[cell.strip() for cell in split(line)] for line in text.splitlines()]
        if own := next((row for row in rows if value in row), None):
            at = own.index(value)
            label = next(filter(None, reversed(own[:at])), "") if '"' in text else ""  # a JSON key
            alike = [row for row in rows if len(row) == len(own)]
            return [row[at] for row in [it for it in alike if label in it][1:] or alike]
    return []


def _options(value: str, instruction: str) -> list[str]:
    for line in instruction.splitlines():
        _, *listed = re.split(r"\b(?:one of|either)\b", line, maxsplit=1)
        if listed and value in (options := _OPTION.findall(listed[0])):
            return options
    return []
