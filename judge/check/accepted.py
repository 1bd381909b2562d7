"""The findings that a task's owner has accepted, each with a reason, in a file that is meant to be committed."""

from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, ConfigDict, StringConstraints

from judge.common.files import parse, read_toml
from judge.regress.suite import default_place

FILE_NAME = "rehear-accepted.toml"
_Words = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1)]


class AcceptedFinding(BaseModel):
    model_config = ConfigDict(extra="forbid")

    task: _Words
    finding: _Words  # its id, as `check` prints it
    reason: _Words


class AcceptedFindings(BaseModel):
    model_config = ConfigDict(extra="forbid")

    format_version: Literal[1] = 1
    accepted: list[AcceptedFinding] = []

    @classmethod
    def load(cls, named: Path | None, tasks: Path) -> "AcceptedFindings":
        path = named or default_file(tasks)
        return parse(cls, read_toml(path), path) if named or path.exists() else cls()

    def reasons_for(self, task: str) -> dict[str, str]:
        return {each.finding: each.reason for each in self.accepted if each.task == task}


def default_file(tasks: Path) -> Path:
    return default_place(tasks).with_name(FILE_NAME)
