"""What a patch may not do, whatever the gate says: give the solution away, or ask more of the host."""

import difflib
import re
from collections.abc import Iterator, Sequence
from decimal import Decimal
from pathlib import PurePosixPath

from judge.audit.probes.context import GoldFile
from judge.common.files import decode
from judge.records.task import Task
from judge.repair.task_copy import TaskCopy

_NUMBER = re.compile(r"(?<![\w.])\d+(?:,\d{3})*(?:\.\d+)?(?!\w)")
_WORD = re.compile(r"\w+")
_TOKEN = re.compile(r"\w+|[^\w\s]")
_COPIED_TOKENS = 24
_HOST_SETTINGS = {"env", "allow_internet", "network_mode", "allowed_hosts", "mcp_servers", "docker_image"}


def broken_rules(copy: TaskCopy, patched: Task, gold_files: Sequence[GoldFile]) -> Iterator[str]:
    """`gold_files` are what the gold solution leaves in the patched task."""
    if _host_settings(patched.config.model_dump()) != _host_settings(copy.original.config.model_dump()):
        yield "task.toml: only the owner may change the network, the variables or the image. Ask with needs_owner."
    solution = [decode(path.read_bytes()) for path in patched.files("solution")]
    code = [*solution, *(each.text for each in gold_files if each.is_code and each.text)]
    for name in copy.edits:
        if PurePosixPath(name).name.startswith("docker-compose."):
            yield f"{name}: only the owner may change a compose file. Ask with needs_owner."
        if not _is_seen_by_agents(name):
            continue
        before = decode(copy.read_original(name) or b"")
        added = _added_lines(before, decode(copy.read(name) or b""))
        known = f"{copy.original.instruction}\n{before}"
        is_data = name.split("/")[0] == "environment" and before and PurePosixPath(name).name != "Dockerfile"
        for gold in gold_files:
            if not gold.is_code and gold.text and not is_data and gives_answer(added, gold, known):
                yield f"{name}: it gives away what the gold solution writes to {gold.path}. State the rule instead."
        if any(_passages(added) & (_passages(text) - _passages(known)) for text in code):
            yield f"{name}: it holds a passage of the gold solution. Say what is wanted, and not how to do it."


def gives_answer(added: str, gold: GoldFile, known: str) -> bool:
    """Whether the text holds half of the values that the gold solution works out. It cannot see a paraphrase."""
    known += "\n" + decode(gold.original or b"")
    answer = gold.text or ""
    if numbers := _numbers(answer) - _numbers(known) - {0, 1}:
        return 2 * len(numbers & _numbers(added)) >= len(numbers)
    # Keys are a matter of format, which a repair often has to state.
    words = _words(re.sub(r'"[^"\n]*"\s*:', "", answer)) - _words(known)
    return bool(words) and words <= _words(added)


def _is_seen_by_agents(name: str) -> bool:
    parts = PurePosixPath(name).parts
    within = parts[2:] if parts[0] == "steps" else parts
    return bool(within) and within[0] in ("instruction.md", "environment", "workdir")


def _host_settings(config: object) -> object:
    if isinstance(config, list):
        return [found for each in config if (found := _host_settings(each))]
    if not isinstance(config, dict):
        return None
    found = {name: value if name in _HOST_SETTINGS else _host_settings(value) for name, value in config.items()}
    return {name: value for name, value in found.items() if name != "metadata" and value not in (None, {}, [])}


def _added_lines(before: str, after: str) -> str:
    changes = difflib.unified_diff(before.splitlines(), after.splitlines(), n=0, lineterm="")
    return "\n".join(line[1:] for line in list(changes)[2:] if line.startswith("+"))


def _numbers(text: str) -> set[Decimal]:
    return {Decimal(number.replace(",", "")) for number in _NUMBER.findall(text)}


def _words(text: str) -> set[str]:
    return set(_WORD.findall(text.casefold()))


def _passages(text: str) -> set[tuple[str, ...]]:
    tokens = _TOKEN.findall(text)
    return {tuple(tokens[at : at + _COPIED_TOKENS]) for at in range(len(tokens) - _COPIED_TOKENS + 1)}
