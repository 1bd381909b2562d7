"""One small job in each agent's own tools: write a file, edit it, and copy it with a command that then fails.

Names, arguments and results follow the sources that judge/replay/harnesses/agents.toml names.
"""

import json
import shlex

FIRST, COMMAND, SHOWN = "one\nend\n", "cp notes copy; echo copied; (exit 3)", "copied"
PATCH = "*** Begin Patch\n*** Update File: notes\n@@\n-one\n+two\n*** End Patch"
ADD = "*** Begin Patch\n*** Add File: notes\n+one\n+end\n*** End Patch"
DIFF = "diff --git a/notes b/notes\n--- a/notes\n+++ b/notes\n@@ -1,2 +1,2 @@\n-one\n+two\n end\n"
SNAKE = {"old_string": "one", "new_string": "two"}
CAMEL = {"oldString": "one", "newString": "two"}
STR = {"old_str": "one", "new_str": "two"}
RUN = {"command": COMMAND}
BY_HAND = "printf 'one\\nend\\n' > notes; sed -i s/one/two/ notes"
PROMPT = "root@box:/opt# "


def write(tool, path="path", content="content", result="Written", **more):
    return tool, {path: "notes", content: FIRST, **more}, result


def edit(tool, change, path="path", result="Edited"):
    return tool, {path: "notes", **change}, result


def editor(tool):
    return [write(tool, content="file_text", command="create"), edit(tool, {"command": "str_replace", **STR})]


def cursor(kind, **fields):
    return json.dumps({kind: fields})


_OPENHANDS_RAN = f"{SHOWN}\n[The command completed with exit code 3.]"
_GEMINI_RAN = ("run_shell_command", RUN, f"Output: {SHOWN}\nExit Code: 3")
_FX = [
    write("write_file"),
    edit("edit_file", SNAKE),
    ("rename_file", {"old_path": "notes", "new_path": "moved"}, "renamed"),
    ("copy_file", {"source": "moved", "destination": "notes"}, "copied"),
    ("delete_file", {"path": "moved"}, "deleted"),
    ("terminal", {"action": "exec", **RUN}, f"exit_code=3\n<stdout>\n{SHOWN}\n</stdout>\n"),
]

CALLS = {
    "acp": [
        write("edit", "file_path"),
        edit("edit", SNAKE, "file_path"),
        ("execute", {"command": ["bash", "-lc", COMMAND]}, json.dumps({"exit_code": 3, "stdout": SHOWN})),
    ],
    "antigravity-cli": [
        write("write_to_file", "TargetFile", "CodeContent"),
        edit(
            "multi_replace_file_content",
            {"ReplacementChunks": [{"TargetContent": "one", "ReplacementContent": "two"}]},
            "TargetFile",
        ),
        (
            "run_command",
            {"CommandLine": COMMAND},
            f"\t\tThe command failed with exit code: 3\n\t\tOutput:\n\t\t{SHOWN}",
        ),
    ],
    "antigravity-sdk": [
        ("create_file", {"file_path": "notes", "contents": "two\nend\n"}, None),
        ("run_command", {"command_line": COMMAND}, ""),
    ],
    "claude-code": [
        write("Write", "file_path"),
        edit("Edit", SNAKE, "file_path"),
        ("Bash", RUN, f"Exit code 3\n{SHOWN}"),
    ],
    "cline-cli": [
        ("editor", {"path": "notes", "new_text": "end\n"}, '{"success": true}'),
        ("editor", {"path": "notes", "new_text": "one", "insert_line": 1}, '{"success": true}'),
        ("editor", {"path": "notes", "old_text": "end", "new_text": "lost"}, '{"success": false}'),
        edit("editor", {"old_text": "one", "new_text": "two"}),
        ("run_commands", {"commands": ["true", COMMAND]}, "[]"),
    ],
    "codex": [
        ("apply_patch", {"input": ADD}, "Success."),
        ("apply_patch", {"input": PATCH}, "Success."),
        ("exec_command", {"cmd": COMMAND}, f"Wall time: 0.1 seconds\nProcess exited with code 3\nOutput:\n{SHOWN}"),
    ],
    "copilot-cli": [
        write("create", content="file_text"),
        edit("edit", STR),
        ("bash", RUN, f"{SHOWN}\n<exited with exit code 3>"),
    ],
    "cortex-code": [("write", {"file_path": "notes", "content": "two\nend\n"}, "Written"), ("bash", RUN, SHOWN)],
    "cursor-cli": [
        write("writeToolCall", content="fileText", result=cursor("success")),
        edit("editToolCall", {"streamContent": "two"}, result=cursor("success", afterFullFileContent="two\nend\n")),
        edit("editToolCall", {"streamContent": "lost"}, result=cursor("error", error="No match")),
        ("shellToolCall", RUN, cursor("failure", exitCode=3, stdout=SHOWN, stderr="")),
    ],
    "devin": [
        write("write", "file_path"),
        edit("edit", SNAKE, "file_path"),
        ("exec", RUN, f"Output from command in shell 0ab7:\n{SHOWN}\n\nExit code: 3"),
    ],
    "eve": [
        ("write_file", {"filePath": "notes", "content": "two\nend\n"}, '{"existed": false}'),
        ("bash", RUN, json.dumps({"exitCode": 3, "stdout": SHOWN, "stderr": "", "truncated": False})),
    ],
    "fx": _FX,
    "fx-dev": _FX,
    "gemini-cli": [write("write_file", "file_path"), edit("replace", SNAKE, "file_path"), _GEMINI_RAN],
    "goose": [
        write("write"),
        edit("edit", {"before": "one", "after": "two"}),
        ("shell", RUN, f"{SHOWN}\n\nCommand exited with code 3"),
    ],
    "grok-build": [
        write("write", "file_path"),
        edit("search_replace", SNAKE, "file_path"),
        ("run_terminal_command", RUN, f"exit: 3\n{SHOWN}"),
    ],
    "hermes": [
        write("write_file"),
        ("terminal", {"command": "export WORD=copied"}, json.dumps({"output": "", "exit_code": 0, "error": None})),
        ("patch", {"mode": "patch", "patch": PATCH}, '{"success": true}'),
        (
            "terminal",
            {"command": COMMAND.replace(SHOWN, "$WORD")},
            json.dumps({"output": SHOWN, "exit_code": 3, "error": None}),
        ),
    ],
    "junie": [
        ("terminal", {"command": "printf 'one\\nend\\n' > notes"}, ""),
        ("patch", {}, DIFF),
        ("terminal", RUN, SHOWN),
    ],
    "kimi-cli": [
        ("WriteFile", {"path": "notes", "content": "one\n"}, ""),
        ("WriteFile", {"path": "notes", "content": "end\n", "mode": "append"}, ""),
        edit("StrReplaceFile", {"edit": {"old": "absent", "new": "lost"}}, result=""),
        edit("StrReplaceFile", {"edit": [{"old": "n", "new": "N"}, {"old": "oNe", "new": "two"}]}, result=""),
        ("Shell", RUN, SHOWN),
    ],
    "kimi-code": [write("Write"), edit("Edit", SNAKE), ("Bash", RUN, f"{SHOWN}\nCommand failed with exit code: 3.")],
    "mimo": [
        write("write", "file_path"),
        edit("edit", {"old_string": "end", "new_string": "lost"}, "file_path", None),
        edit("edit", SNAKE, "file_path"),
        ("bash", RUN, SHOWN),
    ],
    "mini-swe-agent": [
        ("bash", {"command": BY_HAND}, json.dumps({"returncode": 0, "output": ""})),
        ("bash", RUN, json.dumps({"returncode": 3, "output": SHOWN})),
    ],
    "openclaw": [
        write("write"),
        edit("edit", {"edits": [{"oldText": "one", "newText": "two"}]}),
        ("exec", RUN, f"{SHOWN}\n\n(Command exited with code 3)"),
    ],
    "opencode": [write("write", "filePath"), edit("edit", CAMEL, "filePath"), ("bash", RUN, SHOWN)],
    "opencode-v2": [write("write"), edit("edit", CAMEL), ("shell", RUN, SHOWN)],
    "openhands": [*editor("str_replace_editor"), ("execute_bash", RUN, _OPENHANDS_RAN)],
    "openhands-sdk": [*editor("file_editor"), ("terminal", RUN, _OPENHANDS_RAN)],
    "pi": [
        write("write"),
        edit("edit", {"edits": [{"oldText": "one", "newText": "two"}]}),
        ("bash", RUN, f"{SHOWN}\n\nCommand exited with code 3"),
    ],
    "qwen-coder": [write("write_file", "file_path"), edit("edit", SNAKE, "file_path"), _GEMINI_RAN],
    "rovodev-cli": [
        write("create_file", "file_path", "initial_content"),
        edit("find_and_replace_code", {"find": "one", "replace": "two"}, "file_path"),
        ("bash", RUN, SHOWN),
    ],
    "strands": [
        *editor("sandbox_file_editor"),
        ("sandbox_shell", RUN, json.dumps({"output": SHOWN, "error": "", "exit_code": 3})),
    ],
    "swe-agent": [
        ("swe_agent_action", {"raw_action": f"str_replace_editor create notes --file_text {shlex.quote(FIRST)}"}, "ok"),
        ("swe_agent_action", {"raw_action": "str_replace_editor str_replace notes --old_str one --new_str two"}, "ok"),
        ("swe_agent_action", {"raw_action": COMMAND}, SHOWN),
        ("swe_agent_action", {"raw_action": "submit"}, "diff"),
    ],
    "terminus-2": [
        (
            "bash_command",
            {"keystrokes": f"{keys}\n", "duration": 0.1},
            f"New Terminal Output:\n{PROMPT}{keys}\n{shown}{PROMPT}",
        )
        for keys, shown in ((BY_HAND, ""), (COMMAND, f"{SHOWN}\n"))
    ],
    "trae-agent": [
        *editor("str_replace_based_edit_tool"),
        ("bash", {"restart": True}, "restarted"),
        ("bash", RUN, SHOWN),
    ],
    "vibe": [
        write("write_file", "file_path"),
        edit("edit", SNAKE, "file_path"),
        (
            "bash",
            RUN,
            f"<tool_error>bash failed: Command failed: {COMMAND!r}\nReturn code: 3\nStdout: {SHOWN}</tool_error>",
        ),
    ],
}


def passed_through(agent, calls, flagged=()):
    """The ATIF that a converter makes when it keeps the agent's names. `flagged` calls are marked as errors."""
    steps = [{"source": "user", "message": "Do the job."}]
    for at, (name, arguments, result) in enumerate(calls):
        answer = {"source_call_id": f"c{at}", "content": result, "extra": {"is_error": at in flagged}}
        steps.append(
            {
                "source": "agent",
                "tool_calls": [{"tool_call_id": f"c{at}", "function_name": name, "arguments": arguments}],
                "observation": {"results": [] if result is None else [answer]},
            }
        )
    return {"agent": {"name": agent}, "steps": steps}
