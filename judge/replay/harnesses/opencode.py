"""OpenCode starts a new bash for each command."""

import re

from judge.records.trajectory import Call
from judge.replay.actions import UNRECORDED, Action, Edit, Patch, Run, Seen, Write
from judge.replay.harnesses.tools import (
    Context,
    Harness,
    Tool,
    delegation,
    found,
    harmless,
    number,
    replacements,
    text,
    unless,
    viewed,
)

_METADATA = re.compile(r"<(bash|shell)_metadata>.*?</\1_metadata>|\A\(no output\)$", re.DOTALL)


def _failed(call: Call) -> bool:
    return call.failed or call.extra.get("error") is not None


def _failed_on_file(call: Call) -> bool:
    return _failed(call) or (call.result or "").startswith("Error: ")


def _bash(call: Call, _: Context) -> list[Action]:
    limit = number(found(r"tool terminated command after exceeding timeout (\d+) ms", call.result), 0.001)
    if limit or (_failed(call) and "abort" in (call.result or "")):
        seen = Seen(ending="killed", seconds=limit)
    elif _failed(call):
        return []
    else:
        seen = UNRECORDED if call.result is None else Seen(_METADATA.sub("", call.result))
    return [Run(text(call, "command"), seen, text(call, "workdir", "") or None)]


def _edit(call: Call, _: Context) -> list[Action]:
    edits = replacements(call.arguments.get("edits", [call.arguments]), "oldString", "newString", "replaceAll")
    return [Edit(text(call, "filePath"), edits, loose=True)]


_FILE_TOOLS = (
    Tool("write", ("filePath", "content"), lambda call, _: [Write(text(call, "filePath"), text(call, "content"))]),
    Tool("edit", ("filePath", "oldString"), _edit),
    Tool("multiedit", ("filePath", "edits"), _edit),
    Tool(
        "read", ("filePath",), lambda call, _: viewed(text(call, "filePath"), call.result, r"(?:<content>)?\d+[|:] ?")
    ),
    *(
        Tool(name, ("patchText",), lambda call, _: [Patch(text(call, "patchText"))])
        for name in ("apply_patch", "patch")
    ),
)
OPENCODE = Harness(
    ("opencode",),
    (
        Tool("bash", ("command",), _bash),
        Tool("task", ("prompt",), delegation),
        *(Tool(tool.name, tool.needs, unless(_failed_on_file, tool.translate)) for tool in _FILE_TOOLS),
    ),
    harmless("glob grep list webfetch websearch codesearch todowrite todoread skill question lsp invalid"),
)
