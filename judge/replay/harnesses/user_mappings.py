"""Tools that users describe in rehear.toml, under [tools.<harness>.<tool>]."""

import re
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, Field, RootModel

from judge.records.trajectory.model import Call
from judge.replay.actions import UNRECORDED, Action, Edit, Replacement, RunCommand, Seen, Type, Write
from judge.replay.harnesses.base import Context, flag, number, text
from judge.replay.harnesses.terminus import typed
from judge.replay.play.agent_account import printf_of


class _Mapped(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    refused: re.Pattern[str] | None = None  # found in the result of a call that was not carried out

    def translate(self, call: Call, context: Context) -> list[Action]:
        return [] if self.refused and self.refused.search(call.result or "") else self.actions(call, context)

    def actions(self, call: Call, context: Context) -> list[Action]:
        return []


class _Ignore(_Mapped):
    action: Literal["ignore"]


class _Shell(_Mapped):
    action: Literal["shell"]
    command: str = "command"
    cwd: str | None = None
    keeps: Literal["nothing", "directory", "shell"] = "nothing"

    def actions(self, call: Call, context: Context) -> list[Action]:
        command = text(call, self.command)
        seen = UNRECORDED if call.result is None else Seen(call.result, partial=self.keeps == "shell")
        if self.keeps == "shell":
            # Typed as one line with no tab, so that the shell neither completes it nor hands a part to a program.
            line = printf_of(command).replace("\n", "\\n").replace("\t", "\\t")
            return [Type(f'eval "$({line})" </dev/null\n', seen if call.result is not None else Seen())]
        folder = text(call, self.cwd, "") if self.cwd else ""
        return [RunCommand(command, seen, folder or None, keeps_cwd=self.keeps == "directory")]


class _Keystrokes(_Mapped):
    action: Literal["keystrokes"]
    keys: str = "keystrokes"
    seconds: str = "duration"
    enter: bool = False

    def actions(self, call: Call, context: Context) -> list[Action]:
        keys = text(call, self.keys)
        keys += "\n" if self.enter and not re.fullmatch("C-.", keys) else ""
        return typed(call, context, keys, number(call.arguments.get(self.seconds)) or 1)


class _Write(_Mapped):
    action: Literal["write"]
    path: str = "path"
    content: str = "content"

    def actions(self, call: Call, context: Context) -> list[Action]:
        return [] if call.failed else [Write(text(call, self.path), text(call, self.content))]


class _Edit(_Mapped):
    action: Literal["edit"]
    path: str = "path"
    old: str = "old"
    new: str = "new"
    all: str | None = None

    def actions(self, call: Call, context: Context) -> list[Action]:
        change = Replacement(text(call, self.old), text(call, self.new), flag(call.arguments.get(self.all or "")))
        return [] if call.failed else [Edit(text(call, self.path), (change,))]


MappedTool = Annotated[_Shell | _Keystrokes | _Write | _Edit | _Ignore, Field(discriminator="action")]


class ToolMap(RootModel[dict[str, dict[str, MappedTool]]]):
    """By harness, then by tool. Read it with `settings.section("tools", ToolMap)`."""

    root: dict[str, dict[str, MappedTool]] = Field(default_factory=dict)
