"""The logs that Claude Code, Codex and Gemini CLI write themselves, as ATIF, for trials that have no ATIF file."""

import json
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

from judge.common.files import BadRecord, is_file_inside, read_json, read_text, walk_files
from judge.records.trajectory.atif import text_of

Json = dict[str, Any]
_CODEX_CALLS = ("function_call", "custom_tool_call", "local_shell_call", "web_search_call")


def read_native_log(folder: Path, root: Path, notes: list[str]) -> Json | None:
    """The first log in `folder` that holds any step. Lines that cannot be read are named in `notes`."""
    sessions = [path for path in walk_files(folder / "sessions", root) if path.suffix == ".jsonl"]
    logs: list[tuple[str, Callable[[list[Json]], list[Json]], list[Path]]] = [
        ("claude-code", _claude_steps, [path for path in sessions if "projects" in path.relative_to(folder).parts]),
        ("claude-code", _claude_steps, [folder / "claude-code.txt"]),
        ("codex", _codex_steps, sorted(path for path in sessions if path.name.startswith("rollout-"))),
        ("gemini-cli", _gemini_steps, [folder / "gemini-cli.trajectory.jsonl"]),
        ("gemini-cli", _gemini_steps, [folder / "gemini-cli.trajectory.json"]),
    ]
    for harness, convert, paths in logs:
        present = [path for path in paths if is_file_inside(path, root)]
        try:
            steps = convert([event for path in present for event in _events(path, root, notes)])
        except (AttributeError, KeyError, TypeError) as error:
            raise BadRecord(
                f"{present[0]} is not laid out as a {harness} log ({error!r}). Add the trial's trajectory.json."
            ) from error
        if steps:
            return {"agent": {"name": harness}, "steps": steps}
    return None


def _events(path: Path, root: Path, notes: list[str]) -> Iterator[Json]:
    if path.suffix == ".json":
        yield read_json(path, root)
        return
    for number, line in enumerate(read_text(path, root).split("\n"), 1):
        if line.startswith("{"):  # A captured stream also holds the program's warnings.
            try:
                yield json.loads(line)
            except ValueError:
                notes.append(f"Line {number} of {path.name} is not valid JSON and was left out.")


def _call(call_id: Any, name: Any, arguments: Any) -> Json:
    return {"tool_call_id": call_id, "function_name": name, "arguments": arguments}


def _answer(step: Json, call_id: Any, content: Any, **extra: Any) -> None:
    results = step.setdefault("observation", {"results": []})["results"]
    results.append({"source_call_id": call_id, "content": content, "extra": extra})


def _claude_steps(events: list[Json]) -> list[Json]:
    turns = {
        event.get("uuid") or at: event for at, event in enumerate(events) if event.get("type") in ("user", "assistant")
    }
    steps: dict[object, Json] = {}
    callers: dict[str, Json] = {}
    for key, event in sorted(turns.items(), key=lambda pair: pair[1].get("timestamp") or ""):
        content = event["message"].get("content") or []
        for block in [{"type": "text", "text": content}] if isinstance(content, str) else content:
            if block["type"] == "tool_result" and block["tool_use_id"] in callers:
                _answer(
                    callers[block["tool_use_id"]],
                    block["tool_use_id"],
                    block.get("content"),
                    is_error=block.get("is_error"),
                    finished_at=event.get("timestamp"),
                )
                continue
            # One reply is logged as an event per block, all under the reply's id.
            step = steps.setdefault(event["message"].get("id") or key, _claude_step(event))
            if block["type"] == "tool_use":
                if block["id"] not in callers:
                    step["tool_calls"].append(_call(block["id"], block["name"], block.get("input")))
                    callers[block["id"]] = step
            elif block["type"] in ("thinking", "redacted_thinking"):
                step["reasoning_content"].append(block.get("thinking"))
            else:
                step["message"].append(block)
    return list(steps.values())


def _claude_step(event: Json) -> Json:
    parent = event.get("parent_tool_use_id")
    return {
        "source": "agent" if event["type"] == "assistant" else "user",
        "timestamp": event.get("timestamp"),
        "message": [],
        "reasoning_content": [],
        "tool_calls": [],
        "extra": {"is_sidechain": bool(event.get("isSidechain") or parent), "agent_id": event.get("agentId") or parent},
    }


def _codex_steps(events: list[Json]) -> list[Json]:
    steps: list[Json] = []
    callers: dict[str, Json] = {}
    reasoning = ""
    items = [event for event in events if event.get("type") == "response_item"]
    for event in sorted(items, key=lambda event: event.get("timestamp") or ""):
        item = event["payload"]
        call_id = item.get("call_id")
        step = {"source": "agent", "timestamp": event.get("timestamp"), "reasoning_content": reasoning}
        if item["type"] == "reasoning":
            reasoning = text_of([reasoning, item.get("summary")])
        elif item["type"] == "message":
            source = {"assistant": "agent", "user": "user"}.get(item.get("role"), "system")
            steps.append(step | {"source": source, "message": item.get("content")})
            reasoning = ""
        elif item["type"] in _CODEX_CALLS and (call_id is None or call_id not in callers):
            arguments = item.get("arguments") or item.get("action") or {"input": item.get("input")}
            step["tool_calls"] = [_call(call_id, item.get("name") or item["type"], arguments)]
            steps.append(callers.setdefault(call_id, step) if call_id else step)
            reasoning = ""
        elif item["type"].endswith("_output") and call_id in callers and "observation" not in callers[call_id]:
            _answer(callers[call_id], call_id, item.get("output"))
    return steps


def _gemini_steps(events: list[Json]) -> list[Json]:
    """A message is logged again whenever it grows. One that was rewound still ran, so it stays."""
    messages: dict[object, Json] = {}
    for event in events:
        for message in event.get("$set", event).get("messages") or [event]:
            if message.get("type") in ("user", "gemini", "message_update"):
                known = messages.setdefault(message.get("id") or len(messages), {})
                known |= {key: value for key, value in message.items() if value != "message_update"}
    return [_gemini_step(message) for message in messages.values() if "type" in message]


def _gemini_step(message: Json) -> Json:
    calls = message.get("toolCalls") or []
    thoughts = [f"{each.get('subject', '')}: {each.get('description', '')}" for each in message.get("thoughts") or []]
    step = {
        "source": "agent" if message["type"] == "gemini" else "user",
        "timestamp": message.get("timestamp"),
        "message": message.get("content"),
        "reasoning_content": thoughts,
        "tool_calls": [_call(call.get("id"), call["name"], call.get("args")) for call in calls],
    }
    for call in calls:
        responses = [part.get("functionResponse", {}).get("response", {}) for part in call.get("result") or []]
        if responses:
            content = [response.get("output") or response.get("error") for response in responses]
            _answer(
                step,
                call.get("id"),
                content,
                is_error=call.get("status") in ("error", "cancelled"),
                finished_at=call.get("timestamp"),
            )
    return step
