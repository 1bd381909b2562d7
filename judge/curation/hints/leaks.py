"""Finds, with no model, what a hint has in common with the files that the agent may not see."""

import re
from collections.abc import Iterator
from pathlib import Path

from judge.common.files import decode, is_file_inside, read_bytes
from judge.records.task import Task

_MAX_FILE_BYTES = 2**22
_COPIED_WORDS = 6
_WORD = re.compile(r"\w+(?:[./-]\w+)*")
_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?(?!\w)")
_NAME = re.compile(r"\w[_./]\w|[a-z]\d|\d[a-z]")
_STRING = re.compile(r"""(?=(["'])([^"'\n]{1,80})\1)""")


def hidden_texts(task: Task) -> dict[str, str]:
    return _texts(task, "tests", "solution")


def find_leak(hint: str, task: Task) -> str | None:
    """Why the hint gives away the answer or the tests. It cannot see an answer that is put in other words."""
    shown = (f"{Path(name).name} {text}" for name, text in _texts(task, "environment", "workdir").items())
    known = _spaced(" ".join([task.instruction, *shown]))
    # A data file holds so many numbers that the answer may be among them by chance.
    numbers = _numbers(hint) - _numbers(task.instruction) - {0, 1}
    for name, text in hidden_texts(task).items():
        if shared := numbers & _numbers(text):
            return f"It gives the number {min(shared):.15g}, which is in {name} and not in the instruction."
        # A short file may be one answer, with no quotes around it.
        for phrase in _shared_phrases(hint, f'{Path(name).name} {name}\n"{text.strip()}"'):
            if phrase not in known:
                return f"It gives '{phrase.strip()}', which is in {name} and in nothing that the agent could see."
    return None


def _shared_phrases(hint: str, hidden: str) -> Iterator[str]:
    """Names, copied passages, and the hidden text's own strings."""
    words, said, written = _spaced(hint).split(), _spaced(hint), _spaced(hidden)
    names = [word for word in words if _NAME.search(word) and not _NUMBER.fullmatch(word)]
    passages = [" ".join(words[at : at + _COPIED_WORDS]) for at in range(len(words) - _COPIED_WORDS + 1)]
    yield from (f" {phrase} " for phrase in (*names, *passages) if f" {phrase} " in written)
    strings = [_spaced(found[2]) for found in _STRING.finditer(hidden)]
    yield from (string for string in strings if len(string.strip()) >= 4 and string in said)


def _spaced(text: str) -> str:
    return f" {' '.join(_WORD.findall(text.casefold()))} "


def _numbers(text: str) -> set[float]:
    return {float(number.replace(",", "")) for number in _NUMBER.findall(text)}


def _texts(task: Task, *folders: str) -> dict[str, str]:
    """Of these folders, in the task and in each of its steps."""
    roots = ["", *(f"steps/{step.name}/" for step in task.config.steps)]
    paths = [path for root in roots for folder in folders for path in task.files(root + folder)]
    readable = [path for path in paths if is_file_inside(path, task.path) and path.stat().st_size <= _MAX_FILE_BYTES]
    return {path.relative_to(task.path).as_posix(): decode(read_bytes(path)) for path in readable}
