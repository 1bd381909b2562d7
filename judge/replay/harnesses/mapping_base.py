"""What every description of a tool has, whether Rehear ships it, a user wrote it or it was guessed."""

import re
from typing import Any

from pydantic import BaseModel, ConfigDict

from judge.records.trajectory.model import Call
from judge.replay.actions import Action
from judge.replay.harnesses.arguments import Names, value_of, values_of
from judge.replay.harnesses.base import Context


class ToolMapping(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    action: str
    when: dict[str, str | bool | int] = {}  # arguments, and the values that they must have
    refused: re.Pattern[str] | None = None  # found in the result of a call that was not carried out

    def needs(self) -> list[Names]:
        """The arguments without which the mapping does not describe a call."""
        return []

    def applies_to(self, call: Call) -> bool:
        return all(_word(value_of(call, name)) == _word(value) for name, value in self.when.items())

    def fits(self, call: Call) -> bool:
        return self.applies_to(call) and all(values_of(call, names) != [None] for names in self.needs())

    def is_refused(self, call: Call) -> bool:
        return bool(self.refused and self.refused.search(call.result or ""))

    def translate(self, call: Call, context: Context) -> list[Action]:
        return [] if self.is_refused(call) else self.actions(call, context)

    def actions(self, call: Call, context: Context) -> list[Action]:
        return []


def _word(value: Any) -> str:
    return str(value).lower()
