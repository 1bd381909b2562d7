"""SWE-agent runs each action in one lasting bash. Its editor and `submit` are programs that only it installs."""

import re
import shlex
from dataclasses import replace

from judge.records.trajectory.model import Call
from judge.replay.actions import Action, RunCommand, Seen
from judge.replay.harnesses.base import CannotTranslate, Context, ToolTranslator, Translator, found, number, text
from judge.replay.harnesses.call_results import reports_failure
from judge.replay.harnesses.command_mappings import in_lasting_shell
from judge.replay.harnesses.openhands import editor_actions

_EDIT_REFUSED = re.compile(
    r"\s*(?:Parameter `|The path |The parent directory|File already exists|No edit history|Ran into)"
)
_NOT_RUN = re.compile(
    r"Operation '.*' is not supported by this environment|Your bash command contained syntax", re.DOTALL
)
_OWN_PROGRAMS = ("submit", "exit", "exit_forfeit")


def _action(call: Call, context: Context) -> list[Action]:
    command = text(call, "raw_action").strip()
    program = next(iter(command.split()), "")
    if program == "str_replace_editor":
        return _edit(call, command, context)
    if program in _OWN_PROGRAMS or _NOT_RUN.match(call.result or ""):
        return []
    if limit := number(found(r"was cancelled because it took more than (\d+) seconds", call.result)):
        return [RunCommand(command, Seen(ending="killed", seconds=limit))]
    return [in_lasting_shell(command, Seen(call.result))]


def _edit(call: Call, command: str, context: Context) -> list[Action]:
    if reports_failure(call) or _EDIT_REFUSED.match(call.result or ""):
        return []
    try:
        _, verb, path, *options = shlex.split(command)
    except ValueError as error:
        raise CannotTranslate("its call of str_replace_editor could not be read") from error
    arguments = {"command": verb, "path": path}
    if verb != "view":
        names, values = options[0::2], options[1::2]
        if len(names) != len(values) or not all(name.startswith("--") for name in names):
            raise CannotTranslate("it calls str_replace_editor from within a longer shell script")
        arguments |= {name[2:]: value for name, value in zip(names, values, strict=True)}
    return editor_actions(replace(call, arguments=arguments), context)


SWE_AGENT = Translator(("swe-agent",), (ToolTranslator("swe_agent_action", ("raw_action",), _action),))
