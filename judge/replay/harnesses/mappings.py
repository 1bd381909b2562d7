"""Tools described as data: in tools.toml beside this file, and by users under [tools.<harness>.<tool>]."""

import json
import re
import tomllib
from collections.abc import Mapping, Sequence
from functools import cache
from importlib.resources import files
from typing import Annotated, Any, Literal

from pydantic import BeforeValidator, Field, RootModel, field_validator

from judge.records.trajectory.model import Call
from judge.replay.actions import Action
from judge.replay.harnesses.base import CannotTranslate, Context, Translator, delegation
from judge.replay.harnesses.call_results import never_ran
from judge.replay.harnesses.claude_code import CLAUDE_CODE
from judge.replay.harnesses.codex import CODEX
from judge.replay.harnesses.command_mappings import JobMapping, KeystrokesMapping, PythonMapping, ShellMapping
from judge.replay.harnesses.file_mappings import (
    EditMapping,
    EditorMapping,
    InsertMapping,
    PatchMapping,
    PathMapping,
    WriteMapping,
)
from judge.replay.harnesses.gemini_cli import GEMINI_CLI
from judge.replay.harnesses.mapping_base import ToolMapping
from judge.replay.harnesses.mini_swe import MINI_SWE
from judge.replay.harnesses.openclaw import OPENCLAW
from judge.replay.harnesses.opencode import OPENCODE
from judge.replay.harnesses.openhands import OPENHANDS
from judge.replay.harnesses.swe_agent import SWE_AGENT
from judge.replay.harnesses.terminus import TERMINUS

# The harnesses whose tools take more than a table can say.
HARNESSES = (TERMINUS, CLAUDE_CODE, CODEX, GEMINI_CLI, OPENHANDS, OPENCODE, OPENCLAW, MINI_SWE, SWE_AGENT)
Tools = Mapping[str, Sequence[ToolMapping]]  # by name; of a tool's mappings, the first that fits a call is used


def translator_of(harness: str) -> Translator | None:
    return next((each for each in HARNESSES if harness.lower() in each.names), None)


class PlainMapping(ToolMapping):
    action: Literal["ignore", "subagent"]

    def actions(self, call: Call, context: Context) -> list[Action]:
        return delegation(call, context) if self.action == "subagent" else []


class LikeMapping(ToolMapping):
    """The tool of the same name in another harness."""

    action: Literal["like"]
    harness: str

    @field_validator("harness")
    @classmethod
    def _is_known(cls, harness: str) -> str:
        if translator_of(harness) is None:
            raise ValueError(f"give one of {', '.join(each.names[0] for each in HARNESSES)}")
        return harness

    def fits(self, call: Call) -> bool:
        translator = translator_of(self.harness)
        return self.applies_to(call) and bool(translator and translator.tool_for(call))

    def actions(self, call: Call, context: Context) -> list[Action]:
        translator = translator_of(self.harness)
        tool = translator.tool_for(call) if translator else None
        if tool is None:
            raise CannotTranslate(f"{self.harness} has no tool of this name with these arguments")
        return [] if never_ran(call) else list(tool.translate(call, context))


MappedTool = Annotated[
    ShellMapping
    | KeystrokesMapping
    | PythonMapping
    | JobMapping
    | WriteMapping
    | EditMapping
    | InsertMapping
    | PatchMapping
    | EditorMapping
    | PathMapping
    | LikeMapping
    | PlainMapping,
    Field(discriminator="action"),
]
_OneOrMore = Annotated[list[MappedTool], BeforeValidator(lambda given: given if isinstance(given, list) else [given])]


class ToolMap(RootModel[dict[str, dict[str, _OneOrMore]]]):
    """By harness, then by tool. Read it with `settings.section("tools", ToolMap)`."""

    root: dict[str, dict[str, _OneOrMore]] = Field(default_factory=dict)


@cache
def shipped_tools() -> ToolMap:
    return ToolMap.model_validate(tomllib.loads((files(__package__) / "tools.toml").read_text("utf-8")))


def table_name(harness: str, tool: str) -> str:
    return f"tools.{_key(harness)}.{_key(tool)}"


def as_toml(harness: str, tools: Tools) -> str:
    """Tables for rehear.toml, with an empty line between one tool and the next."""
    blocks = []
    for tool, mappings in tools.items():
        header = f"[{table_name(harness, tool)}]"
        lines = []
        for mapping in mappings:
            lines.append(f"[{header}]" if len(mappings) > 1 else header)
            fields = mapping.model_dump(mode="json", exclude_defaults=True)
            lines += [f"{name} = {_value(value)}" for name, value in fields.items()]
        blocks.append("\n".join(lines))
    return "\n\n".join(blocks)


def _key(name: str) -> str:
    return name if re.fullmatch(r"[A-Za-z0-9_-]+", name) else _value(name)


def _value(value: Any) -> str:
    if isinstance(value, dict):
        return "{ " + ", ".join(f"{_key(name)} = {_value(item)}" for name, item in value.items()) + " }"
    if isinstance(value, str) and "\\" in value and "'" not in value and value.isprintable():
        return f"'{value}'"
    return json.dumps(value, ensure_ascii=False).replace("\x7f", "\\u007f")
