"""OpenHands keeps one bash in tmux and one IPython kernel."""

import re

from judge.records.trajectory.model import Call, Step
from judge.replay.actions import UNRECORDED, Action, Cell, Edit, Insert, Replacement, Seen, Type, Undo, Write
from judge.replay.harnesses.base import (
    CannotTranslate,
    Context,
    ToolTranslator,
    Translator,
    exit_code_in,
    flag,
    found,
    harmless,
    number,
    seconds_taken,
    text,
    viewed,
)
from judge.replay.harnesses.ipython import plain_python
from judge.replay.harnesses.tmux import keys_of

_REMARKS = re.compile(
    r"^\[(?:The command |Command finished|Current working directory|Python interpreter|Below is the output|Jupyter "
    r"|Previous command outputs|Code executed successfully|Execution timed out).*\]$",
    re.MULTILINE,
)
_NOT_RUN = re.compile(r"\AERROR: (?:Cannot execute multiple commands|No previous running command)|\" is NOT executed\.")
_QUIET_LIMIT_SEC = 10  # after which OpenHands answers although the command goes on


def _bash(call: Call, context: Context) -> list[Action]:
    command, result = text(call, "command").strip(), call.result or ""
    is_input = flag(call.arguments.get("is_input")) or not command
    code = exit_code_in(r"(?:Command finished|command completed) with exit code CODE", result)
    if code is None:
        code = exit_code_in(r"executed with exit code CODE\.\Z", str(call.extra.get("result_message", "")))
    running = code == -1 or bool(re.search(r"^\[The command (?:has no new output|timed out)", result, re.MULTILINE))
    # Some versions leave out the refusal: no command is run while another is, and no input is sent without one.
    if _NOT_RUN.search(result) or (
        running and not result.strip() and is_input != context.shell_busy and (is_input or context.shell_busy)
    ):
        return []
    context.shell_busy = running
    seconds = seconds_taken(call, context.step)
    seen = Seen(
        _REMARKS.sub("", result), None if running else code, "running" if running else "finished", seconds, True
    )
    keys = keys_of(command) if re.fullmatch(r"C-.", command) else command and f"{command}\n"
    wait_sec = seconds or number(call.arguments.get("timeout")) or _QUIET_LIMIT_SEC
    return [Type(keys, UNRECORDED if call.result is None else seen, wait_sec, for_program=is_input)]


def _cell(call: Call, context: Context) -> list[Action]:
    result = call.result or ""
    limit = number(found(r"^\[Execution timed out \(([\d.]+) seconds", result))
    # IPython lays out a traceback in its own way; what was printed before it can still be compared.
    shown = _REMARKS.sub("", re.split(r"-{60,}\n|^  Cell In\[", result, maxsplit=1, flags=re.MULTILINE)[0])
    seen = Seen(ending="killed", seconds=limit) if limit else Seen(shown, seconds=seconds_taken(call, context.step))
    return [Cell(plain_python(text(call, "code")), UNRECORDED if call.result is None else seen)]


def editor_actions(call: Call, _: Context) -> list[Action]:
    if call.failed or re.match(r"\s*(?:ERROR|Error)\b", call.result or ""):
        return []
    path = text(call, "path")
    match text(call, "command"):
        case "view":
            return viewed(path, call.result, r" *\d+\t")
        case "create":
            return [Write(path, text(call, "file_text"))]
        case "str_replace":
            return [Edit(path, (Replacement(text(call, "old_str"), text(call, "new_str", "")),), loose=True)]
        case "insert" if (line := number(call.arguments.get("insert_line"))) is not None:
            return [Insert(path, int(line), text(call, "new_str", call.arguments.get("insert_text")))]
        case "undo_edit":
            return [Undo(path)]
    raise CannotTranslate(f"its command {call.arguments['command']!r} is not known or lacks an argument")


def _calls_in_text(step: Step) -> list[Call]:
    """Without native tool calls, the model writes them as tags. Only the first is run."""
    call = re.search(r"<function=([\w-]+)>(.*?)(?:</function>|\Z)", step.message, re.DOTALL)
    if call is None or step.source != "agent":
        return []
    arguments = dict(re.findall(r"<parameter=(\w+)>(.*?)</parameter>", call[2], re.DOTALL))
    return [Call("", call[1], arguments, step.observation or None)]


OPENHANDS = Translator(
    ("openhands", "openhands-sdk"),
    (
        *(ToolTranslator(name, ("command",), _bash) for name in ("execute_bash", "terminal")),
        ToolTranslator("execute_ipython_cell", ("code",), _cell),
        *(
            ToolTranslator(name, ("command", "path"), editor_actions)
            for name in ("str_replace_editor", "file_editor", "str_replace_based_edit_tool")
        ),
    ),
    harmless("think finish task_tracker request_condensation web_read"),
    _calls_in_text,
)
