"""Gemini CLI starts a new bash for each command, in the project's folder."""

import re

from judge.records.trajectory.model import Call
from judge.replay.actions import UNRECORDED, Action, Edit, Replacement, RunCommand, Seen, Start, Write
from judge.replay.harnesses.base import (
    Context,
    ToolTranslator,
    Translator,
    delegation,
    exit_code_in,
    flag,
    found,
    harmless,
    number,
    seconds_taken,
    text,
    unless,
    viewed,
)

_ENV = {"GEMINI_CLI": "1", "PAGER": "cat", "GIT_PAGER": "cat"}
_OUTPUT = re.compile(
    r"^Output: (.*?)(?:\n(?:Error|Exit Code|Signal|Background PIDs|Process Group PGID): [^\n]*)*"
    r"\s*(?:</untrusted_context>\s*)?\Z",
    re.DOTALL | re.MULTILINE,
)
_REFUSAL = re.compile(
    r"Command rejected|Command substitution|Tool execution denied|Path not in workspace|Error: |Failed to edit"
)


def _refused(call: Call) -> bool:
    """Harbor keeps a tool's output and drops its error, so a call that failed has an empty result."""
    return call.failed or call.result == "" or bool(_REFUSAL.match(call.result or ""))


def _shell(call: Call, context: Context) -> list[Action]:
    result = call.result or ""
    minutes = number(found(r"\ACommand was automatically cancelled .{0,40}timeout of ([\d.]+) minutes", result))
    output = _OUTPUT.search(result)
    if _refused(call) and not output and not minutes:
        return []
    if minutes:
        seen = Seen(ending="killed", seconds=60 * minutes)
    elif output:
        code = exit_code_in(r"^Exit Code: CODE$", result[output.end(1) :])
        signalled = re.search(r"^Signal: [^(0]", result[output.end(1) :], re.MULTILINE)
        shown = "" if output[1] == "(empty)" else output[1]
        seen = Seen(shown, None if signalled else code or 0, seconds=seconds_taken(call, context.step))
    else:
        seen = UNRECORDED if call.result is None else Seen()
    run = RunCommand(text(call, "command"), seen, text(call, "dir_path", text(call, "directory", "")) or None, _ENV)
    if flag(call.arguments.get("is_background")) and not output:
        return [Start(call.id, RunCommand(run.command, Seen(ending="running"), run.cwd, _ENV), outlives_agent=True)]
    return [run]


def _replace(call: Call, _: Context) -> list[Action]:
    every = flag(call.arguments.get("allow_multiple")) or (number(call.arguments.get("expected_replacements")) or 1) > 1
    change = Replacement(text(call, "old_string"), text(call, "new_string"), every)
    return [Edit(text(call, "file_path"), (change,), loose=True), *_echoed(call)]


def _read(call: Call, _: Context) -> list[Action]:
    shown = (call.result or "").rpartition("--- FILE CONTENT (truncated) ---\n")[2]
    return [] if shown.startswith("Cannot display") else viewed(text(call, "file_path"), shown)


def _write(call: Call, _: Context) -> list[Action]:
    return [Write(text(call, "file_path"), text(call, "content")), *_echoed(call)]


def _echoed(call: Call) -> list[Action]:
    """Gemini CLI may correct a change before it makes it. Its result shows the file, with `...` for what it skips."""
    shown = (call.result or "").partition("Here is the updated code:\n")[2]
    if shown.strip() == text(call, "content", "").strip():
        return []
    return viewed(text(call, "file_path"), re.sub(r"(?m)^\.\.\.$", "", shown))


GEMINI_CLI = Translator(
    ("gemini-cli", "qwen-coder", "qwen-code"),
    (
        ToolTranslator("run_shell_command", ("command",), _shell),
        ToolTranslator("write_file", ("file_path", "content"), unless(_refused, _write)),
        *(
            ToolTranslator(name, ("file_path", "old_string"), unless(_refused, _replace))
            for name in ("replace", "edit")
        ),
        ToolTranslator("read_file", ("file_path",), unless(_refused, _read)),
        *(ToolTranslator(name, (), delegation) for name in ("invoke_agent", "delegate_to_agent", "generalist")),
    ),
    harmless(
        "read_file read_many_files list_directory glob grep_search search_file_content google_web_search web_fetch"
        " update_topic write_todos todo_write save_memory activate_skill get_internal_docs cli_help"
        " codebase_investigator ask_user enter_plan_mode exit_plan_mode list_background_processes"
        " read_background_output complete_task"
    ),
)
