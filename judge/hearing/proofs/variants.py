"""Variants of some work for controls: damaged so that it must be wrong, or rewritten so that it means the same."""

import json
import re
from collections import deque
from collections.abc import Callable, Collection, Mapping
from dataclasses import replace
from typing import Any

from judge.hearing.proofs.program_variants import hollow, in_other_bytes, with_own_names_changed
from judge.hearing.proofs.testbed import Testbed, Work, text_of
from judge.hearing.proofs.values import TOKEN, Value, answers_in, is_data, parsed, states_order, texts_of, value_of
from sandbox.base import Entry

_STATES_MODE = re.compile(r"executable|permission|chmod|\bmode\b|readable|writable|\./\w", re.IGNORECASE)
_STATES_LAYOUT = re.compile(r"newline|line break|indent|white ?space|byte", re.IGNORECASE)


def _with_text(entry: Entry, text: str) -> Entry:
    return replace(entry, data=text.encode())


def _far_off(token: re.Match[str]) -> str:
    if not token["number"] or isinstance(value_of(token), str):
        return "x" + token[0][::-1]
    return str(int(token[0]) * 2 + 7) if token[0].lstrip("-").isdigit() else repr(float(token[0]) * 2 + 0.37)


def _far_below(token: re.Match[str]) -> str:
    wrong = _far_off(token)
    return f"-{wrong.lstrip('-')}" if token["number"] else wrong


def _just_off(token: re.Match[str]) -> str:
    value = value_of(token)
    if isinstance(value, str):
        return "x" + token[0]
    return str(int(token[0]) + 1) if token[0].lstrip("-").isdigit() else repr(value * (1 + 1e-7))


def _changed(text: str, values: Collection[Value], change: Callable[[re.Match[str]], str]) -> str:
    return TOKEN.sub(lambda token: change(token) if value_of(token) in values else token[0], text)


def damaged(files: Mapping[str, Entry], *, downward: bool = False) -> dict[str, Entry]:
    """Data keeps its shape and gets wrong values. Any other file loses all that it does, which surely matters."""
    spoilt = {}
    for path, entry in files.items():
        text = text_of(entry)
        if text is not None and is_data(path, text):
            spoilt[path] = _with_text(
                entry, _changed(text, answers_in({path: text}), _far_below if downward else _far_off)
            )
        else:
            spoilt[path] = replace(entry, kind="file", data=hollow(path, text).encode() if text else b"")
    return spoilt


def with_values_off(
    files: Mapping[str, Entry], values: Collection[Value], *, slightly: bool = False
) -> dict[str, Entry]:
    """The data files that hold these values, with only those changed."""
    spoilt = {}
    for path, entry in files.items():
        text = text_of(entry)
        if text is not None and is_data(path, text):
            spoilt[path] = _with_text(entry, _changed(text, values, _just_off if slightly else _far_off))
    return spoilt


def halfway_to(files: Mapping[str, Entry], values: Collection[Value], goals: Collection[Value]) -> dict[str, Entry]:
    """The data files, with each of these numbers moved half of the way to the nearest of `goals`."""
    numbers = [goal for goal in goals if isinstance(goal, float)]

    def moved(token: re.Match[str]) -> str:
        value = value_of(token)
        if isinstance(value, str) or not numbers:
            return token[0]
        middle = (value + min(numbers, key=lambda goal: abs(goal - value))) / 2
        return str(round(middle)) if token[0].lstrip("-").isdigit() else repr(middle)

    texts = texts_of(files, data=True)
    return {path: _with_text(files[path], _changed(text, values, moved)) for path, text in texts.items()}


def with_values_rotated(files: Mapping[str, Entry]) -> dict[str, Entry]:
    """The data files, with each value in the place of the one before it."""

    def rotated(path: str, text: str) -> str:
        answers = answers_in({path: text})
        spellings = deque(token[0] for token in TOKEN.finditer(text) if value_of(token) in answers)
        spellings.rotate(-1)
        return _changed(text, answers, lambda _: spellings.popleft())

    texts = texts_of(files, data=True)
    return {path: _with_text(files[path], rotated(path, text)) for path, text in texts.items()}


def other_data(files: Mapping[str, Entry]) -> dict[str, Entry]:
    """A task's inputs, changed so that whatever is computed from them comes out otherwise."""
    changed = damaged(files)
    for path, entry in changed.items():
        lines = entry.data.splitlines(keepends=True)
        if parsed(text_of(files[path]) or "") is None and len(lines) > 2:
            changed[path] = replace(entry, data=b"".join(lines[: len(lines) * 2 // 3]))
    return changed


def rewritten(
    files: Mapping[str, Entry], instruction: str, others: Mapping[str, Entry] | None = None
) -> dict[str, Entry]:
    """The same behaviour and values in other bytes. Every file is given, so that all get a new time."""
    keeps_layout = _STATES_LAYOUT.search(instruction) is not None
    variants = dict(files)
    for path, entry in files.items():
        text = text_of(entry)
        if not text:
            continue
        if not is_data(path, text):
            variants[path] = _with_text(entry, in_other_bytes(path, text, text_of((others or {}).get(path)) or ""))
        elif not keeps_layout:
            variants[path] = _with_text(entry, _rewritten_data(text, keeps_order=states_order(instruction)))
    return variants


def disguised(work: Work, other: Work, bed: Testbed) -> dict[str, Entry]:
    """The work's files rewritten, without the names that it chose itself, and with the other's file modes."""
    files, programs = dict(work.files), texts_of(work.files, data=False)
    task_words = set(re.findall(r"\w+", f"{bed.instruction}\n{bed.tests_text}\n{bed.environment_text}"))
    for path, text in programs.items():
        around = [text_of(bed.original(path)) or "", *(programs[each] for each in programs if each != path)]
        known = task_words.union(re.findall(r"\w+", "\n".join(around)))
        files[path] = _with_text(files[path], with_own_names_changed(path, text, known))
    for path in () if _STATES_MODE.search(bed.instruction) else files.keys() & other.files.keys():
        if files[path].kind == other.files[path].kind:
            files[path] = replace(files[path], mode=other.files[path].mode)
    return rewritten(files, bed.instruction, other.files)


def _rewritten_data(text: str, *, keeps_order: bool) -> str:
    data = parsed(text)
    if not isinstance(data, dict | list):
        return text.removesuffix("\n") if text.endswith("\n") else text + "\n"
    data = data if keeps_order else json.loads(text, object_hook=_reversed_keys)
    if text.count("\n") <= 1:
        return json.dumps(data, indent=3, ensure_ascii=False) + "\n"
    return json.dumps(data, separators=(",", ":"), ensure_ascii=False)


def _reversed_keys(members: dict[str, Any]) -> dict[str, Any]:
    return dict(reversed(members.items()))
