"""OpenClaw starts a new sh for each command, and moves a slow one to the background."""

import re

from judge.records.trajectory.model import Call
from judge.replay.actions import UNRECORDED, Action, Edit, Kill, Poll, RunCommand, Seen, Start, Write
from judge.replay.harnesses.base import (
    CannotTranslate,
    Context,
    ToolTranslator,
    Translator,
    delegation,
    exit_code_in,
    flag,
    found,
    harmless,
    json_object,
    number,
    replacements,
    text,
    unless,
    viewed,
)
from judge.replay.harnesses.tmux import keys_of

_REMARKS = re.compile(
    r"^(?:\(no (?:new )?output(?: yet| recorded)?\)|\(Command exited with code \d+\)"
    r"|Command (?:not found|not executable.*|aborted.*|exited with code \d+)"
    r"|Process (?:still running|exited with [\w ]+)\.|\[showing last .*\])$",
    re.MULTILINE,
)
_MORE_LINES = re.compile(r"\n*\[(?:Showing lines|\d+ more lines|Read output capped)[^\n]*\]\s*\Z")
_DEFAULT_YIELD_SEC = 10


def _refused(call: Call) -> bool:
    return call.failed or json_object(call.result).keys() >= {"status", "tool", "error"}


def _exit_code(call: Call, pattern: str) -> int | None:
    code = call.extra.get("exec_exit_code")
    return code if isinstance(code, int) else exit_code_in(pattern, call.result)


def _exec(call: Call, context: Context) -> list[Action]:
    result, arguments = call.result or "", call.arguments
    code = _exit_code(call, r"Command exited with code CODE\)?\Z")
    seconds = number(call.extra.get("exec_duration_ms"), 0.001)
    limit = number(found(r"Command timed out after (\d+) seconds", result))
    job = found(r"^Command still running \(session ([\w-]+)", result)
    if call.result is None:
        seen = UNRECORDED
    elif limit:
        seen = Seen(ending="killed", seconds=limit)
    elif _refused(call) and code is None:
        return []
    elif job:
        waited = (
            0 if flag(arguments.get("background")) else number(arguments.get("yieldMs"), 0.001) or _DEFAULT_YIELD_SEC
        )
        seen = Seen(ending="running", seconds=waited)
    else:
        seen = Seen(_REMARKS.sub("", result), code, seconds=seconds)
    env = (
        {name: str(value) for name, value in arguments["env"].items()} if isinstance(arguments.get("env"), dict) else {}
    )
    run = RunCommand(text(call, "command"), seen, text(call, "workdir", "") or None, env, "sh")
    if not job:
        return [run]
    context.jobs.append(job)
    return [Start(job, run, "terminal" if flag(arguments.get("pty")) else "input", outlives_agent=True)]


def _process(call: Call, context: Context) -> list[Action]:
    action, job, result = call.arguments.get("action"), str(call.arguments.get("sessionId")), call.result or ""
    if job not in context.jobs or action in ("list", "clear", None) or result.startswith("No "):
        return []
    if action in ("kill", "remove") or re.search(r"Process exited with signal \w+\.\Z", result):
        context.jobs.remove(job)
        return [Kill(job)]
    if action not in ("poll", "log"):
        return [Poll(job, Seen(ending="running"), _input(call))]
    code = _exit_code(call, r"Process exited with code CODE\.\Z")
    return [Poll(job, Seen(_REMARKS.sub("", result), code, "running" if code is None else "finished"))]


def _input(call: Call) -> str:
    keys = call.arguments.get("keys")
    match call.arguments.get("action"):
        case "write":
            return text(call, "data", "") + "\x04" * flag(call.arguments.get("eof"))
        case "paste":
            return text(call, "text", "")
        case "submit":
            return "\r"
        case "send-keys" if not call.arguments.get("hex"):
            return text(call, "literal", "") + "".join(
                keys_of(str(key)) for key in (keys if isinstance(keys, list) else [])
            )
    raise CannotTranslate(f"its action {call.arguments.get('action')!r} is not known")


def _path(call: Call) -> str:
    return text(call, "path", call.arguments.get("file_path"))


def _edit(call: Call, _: Context) -> list[Action]:
    names = ("old_string", "new_string") if "old_string" in call.arguments else ("oldText", "newText")
    return [
        Edit(
            _path(call),
            replacements(call.arguments.get("edits") or [call.arguments], *names),
            loose=True,
            together=True,
        )
    ]


def _read(call: Call, _: Context) -> list[Action]:
    return viewed(_path(call), _MORE_LINES.sub("", call.result or ""))


OPENCLAW = Translator(
    ("openclaw",),
    (
        ToolTranslator("exec", ("command",), _exec),
        ToolTranslator("process", ("action",), unless(_refused, _process)),
        ToolTranslator(
            "write", ("content",), unless(_refused, lambda call, _: [Write(_path(call), text(call, "content"))])
        ),
        ToolTranslator("edit", ("path",), unless(_refused, _edit)),
        ToolTranslator("read", ("path",), unless(_refused, _read)),
        ToolTranslator("sessions_spawn", (), unless(_refused, delegation)),
    ),
    harmless(
        "web_search web_fetch image pdf memory_search memory_get session_status sessions_list sessions_history"
        " sessions_yield agents_list update_plan"
    ),
)
