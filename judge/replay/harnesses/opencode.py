"""OpenCode starts a new bash for each command."""

import re

from judge.records.trajectory.model import Call
from judge.replay.actions import UNRECORDED, Action, Edit, Patch, RunCommand, Seen, Write
from judge.replay.harnesses.base import (
    Context,
    ToolTranslator,
    Translator,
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
    elif _failed(call) and not re.search(r"(?i)exit(?:ed with)? code:? \d", call.result or ""):
        return []
    else:
        seen = UNRECORDED if call.result is None else Seen(_METADATA.sub("", call.result))
    return [RunCommand(text(call, "command"), seen, text(call, "workdir", "") or None)]


def _edit(call: Call, _: Context) -> list[Action]:
    edits = replacements(call.arguments.get("edits", [call.arguments]), "oldString", "newString", "replaceAll")
    return [Edit(text(call, "filePath"), edits, loose=True)]


_FILE_TOOLS = (
    ToolTranslator(
        "write", ("filePath", "content"), lambda call, _: [Write(text(call, "filePath"), text(call, "content"))]
    ),
    ToolTranslator("edit", ("filePath", "oldString"), _edit),
    ToolTranslator("multiedit", ("filePath", "edits"), _edit),
    ToolTranslator(
        "read", ("filePath",), lambda call, _: viewed(text(call, "filePath"), call.result, r"(?:<content>)?\d+[|:] ?")
    ),
    *(
        ToolTranslator(name, ("patchText",), lambda call, _: [Patch(text(call, "patchText"))])
        for name in ("apply_patch", "patch")
    ),
)
OPENCODE = Translator(
    ("opencode",),
    (
        ToolTranslator("bash", ("command",), _bash),
        ToolTranslator("task", ("prompt",), delegation),
        *(ToolTranslator(tool.name, tool.needs, unless(_failed_on_file, tool.translate)) for tool in _FILE_TOOLS),
    ),
    harmless("glob grep list webfetch websearch codesearch todowrite todoread skill question lsp invalid"),
)
