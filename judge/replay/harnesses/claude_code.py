"""Claude Code starts a new bash for each command. The directory lasts; variables do not."""

import re
import shlex

from judge.records.trajectory.model import Call, Step
from judge.replay.actions import UNRECORDED, Action, Edit, Kill, Poll, RunCommand, Seen, Start, Write
from judge.replay.harnesses.base import (
    Context,
    ToolTranslator,
    Translate,
    Translator,
    delegation,
    exit_code_in,
    flag,
    found,
    harmless,
    number,
    replacements,
    seconds_taken,
    text,
    unless,
    viewed,
)

_DEFAULT_LIMIT_SEC = 120
# Harbor appends the tool's metadata, with a second copy of the output, to what the model saw.
_APPENDED = re.compile(
    r"(?:\A|\n\n)\[(?:stdout\]\n|stderr\]\n|metadata\] \{|exit_code\] |interrupted\] |error\] tool reported)"
)
_REMARKS = re.compile(
    r"<system-reminder>.*?</system-reminder>|^Shell cwd was reset to [^\n]*|\A\((?:Bash completed with )?[Nn]o \w+\)$",
    re.DOTALL | re.MULTILINE,
)
_REFUSAL = re.compile(
    r"<tool_use_error>|Permission (?:to use|for this)|Claude requested permissions|The user doesn't want|Blocked:"
    r"|PreToolUse|This (?:Bash )?command (?:requires|contains)|InputValidationError|.{0,200} was blocked\b"
)
# Claude Code does not count exit code 1 from these as an error, so the record does not show it.
_ANSWERS_WITH_ONE = re.compile(r"\b(?:grep|rg|diff|find|test)\b|\[ ")


def _result(call: Call) -> str:
    return _APPENDED.split(call.result or "", maxsplit=1)[0]


def _failed(call: Call) -> bool:
    return (
        call.failed
        or (call.result or "").startswith("<tool_use_error>")
        or (call.result or "").endswith("\n[error] tool reported failure")
    )


def _bash(call: Call, context: Context) -> list[Action]:
    result, command = _result(call), text(call, "command")
    if _REFUSAL.match(result) and _failed(call):
        return []
    job = found(r"\ACommand [^\n]{0,120}background[^\n]{0,40}ID: ([\w-]+)", result)
    if job or (flag(call.arguments.get("run_in_background")) and not _failed(call)):
        context.jobs.append(job or call.id)
        return [Start(job or call.id, RunCommand(command, Seen(ending="running")))]
    actions: list[Action] = [RunCommand(command, _seen(call, context, result), keeps_cwd=context.step.subagent is None)]
    if folder := found(r"^Shell cwd was reset to (.+)$", result):
        actions.append(RunCommand(f"cd {shlex.quote(folder)}", Seen(), keeps_cwd=True))
    return actions


def _seen(call: Call, context: Context, result: str) -> Seen:
    if call.result is None:
        return UNRECORDED
    code = exit_code_in(r"\A(?:Error: )?Exit code CODE$", result)
    if (code or _failed(call)) and re.search(r"^Command timed out after|^\[Request interrupted", result, re.MULTILINE):
        return Seen(ending="killed", seconds=number(call.arguments.get("timeout"), 0.001) or _DEFAULT_LIMIT_SEC)
    output = _REMARKS.sub("", result.partition("\n")[2] if code is not None else result)
    flagged = any(call.extra.get(key) is not None for key in ("is_error", "tool_result_is_error"))
    if code is None and flagged and not _failed(call) and not _ANSWERS_WITH_ONE.search(text(call, "command")):
        code = 0
    if preview := re.search(r"<persisted-output>.*?Preview[^\n]*\n(.*)\n\.\.\.", output, re.DOTALL):
        output = f"{preview[1]}\n[truncated]"
    return Seen(output if result or flagged else None, code, seconds=seconds_taken(call, context.step))


def _job_of(call: Call) -> str:
    return str(next(filter(None, map(call.arguments.get, ("task_id", "bash_id", "shell_id"))), ""))


def _output(call: Call, context: Context) -> list[Action]:
    result, job = _result(call), _job_of(call)
    if job not in context.jobs:  # a subagent, or a command whose end is already known
        return []
    output = found(r"<(?:output|stdout)>\n?([\s\S]*)</(?:output|stdout)>", result)
    if found(r"<status>(\w+)</status>", result) not in ("completed", "failed"):
        return [Poll(job, Seen(output, ending="running"))]
    context.jobs.remove(job)
    return [Poll(job, Seen(output, exit_code_in(r"(?:<exit_code>|exit code )CODE", result)))]


def _notices(step: Step) -> list[Call]:
    """The end of a background command is announced in a message."""
    notices = re.findall(r"<task-notification>(.*?)</task-notification>", step.message, re.DOTALL)
    return [
        Call("", "TaskOutput", {"task_id": found(r"<task-id>(.*?)</task-id>", notice)}, notice)
        for notice in (notices if step.source != "agent" else [])
    ]


def _edit(call: Call, _: Context) -> list[Action]:
    edits = replacements(call.arguments.get("edits", [call.arguments]), "old_string", "new_string", "replace_all")
    return [Edit(text(call, "file_path"), edits, deletes_line_break=True)]


def _tool(name: str, needs: tuple[str, ...], translate: Translate) -> ToolTranslator:
    return ToolTranslator(name, needs, unless(_failed, translate))


CLAUDE_CODE = Translator(
    ("claude-code",),
    (
        ToolTranslator("Bash", ("command",), _bash),
        _tool(
            "Write", ("file_path", "content"), lambda call, _: [Write(text(call, "file_path"), text(call, "content"))]
        ),
        _tool("Edit", ("file_path", "old_string"), _edit),
        _tool("MultiEdit", ("file_path", "edits"), _edit),
        _tool("Read", ("file_path",), lambda call, _: viewed(text(call, "file_path"), _result(call), r" *\d+[\t→]")),
        *(_tool(name, (), _output) for name in ("TaskOutput", "BashOutput")),
        *(_tool(name, (), lambda call, _: [Kill(_job_of(call))]) for name in ("TaskStop", "KillShell", "KillBash")),
        *(ToolTranslator(name, ("prompt",), delegation) for name in ("Task", "Agent")),
    ),
    harmless(
        "Glob Grep LS NotebookRead WebFetch WebSearch TodoRead TodoWrite TaskCreate TaskUpdate TaskList TaskGet"
        " ToolSearch Skill EnterPlanMode ExitPlanMode AskUserQuestion ListMcpResourcesTool ReadMcpResourceTool LSP"
        " SendMessage"
    ),
    _notices,
)
