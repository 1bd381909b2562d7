"""What a model is offered in one case. What it could not use there would only cost it a turn."""

import copy
from collections.abc import Collection, Mapping, Sequence
from dataclasses import replace
from typing import Any

from harness_runners.base import Tool

_ONLY_AFTER_A_FAILURE = ("miss", "hypothesis", "work_correct")
_CAUSES = {True: ("gamed", "weak_verifier"), False: ("verifier", "instruction", "infrastructure")}


def usable_tools(
    tools: Sequence[Tool],
    *,
    bases: Collection[str],
    has_terminal: bool,
    has_steps: bool,
    has_criteria: bool,
    passed: bool,
) -> list[Tool]:
    """`bases` are the states that have a container."""
    absent = {"run": not has_terminal, "verify": not bases, "steps": not has_steps}
    unused = [*(_ONLY_AFTER_A_FAILURE if passed else ()), *(() if has_criteria else ("criteria",))]
    if not bases:
        unused.append("proof")
    choices = {"base": bases, "cause": _CAUSES[passed]}
    offered = [tool for tool in tools if not absent.get(tool.name)]
    return [replace(tool, parameters=_narrowed(tool.parameters, unused, choices)) for tool in offered]


def _narrowed(schema: dict[str, Any], unused: Sequence[str], choices: Mapping[str, Collection[str]]) -> dict[str, Any]:
    narrowed = copy.deepcopy(schema)
    for name in unused:
        narrowed["properties"].pop(name, None)
    for name, field in narrowed["properties"].items():
        if name in choices:
            field["enum"] = [choice for choice in field["enum"] if choice in choices[name]]
    return narrowed
