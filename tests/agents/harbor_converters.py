"""Calls written as each agent's own log, and turned into ATIF by Harbor's converter for that agent."""

import json
import os

from tests.agents.agent_calls import DIFF

# Some converters import litellm, which would otherwise download its price list.
os.environ["LITELLM_LOCAL_MODEL_COST_MAP"] = "True"
MOMENT = "2026-01-01T00:00:00Z"


def _agent(name, folder, **options):
    from harbor.agents.factory import AgentFactory
    from harbor.models.agent.name import AgentName

    return AgentFactory.get_agent_class(AgentName(name))(logs_dir=folder, model_name="openai/m", **options)


def _numbered(calls):
    return [(f"c{at}", *call) for at, call in enumerate(calls)]


def swe_agent(name, calls, folder):
    from harbor.agents.installed.swe_agent import convert_swe_agent_to_atif

    entries = [{"action": arguments["raw_action"], "observation": result} for _, arguments, result in calls]
    return convert_swe_agent_to_atif({"trajectory": entries}, "s")


def mini_swe_agent(name, calls, folder):
    from harbor.agents.installed.mini_swe_agent import convert_mini_swe_agent_to_atif

    messages = [{"role": "system", "content": "Work."}, {"role": "user", "content": "Do the job."}]
    for id_, tool, arguments, result in _numbered(calls):
        call = {"id": id_, "function": {"name": tool, "arguments": json.dumps(arguments)}}
        messages += [
            {"role": "assistant", "content": "", "tool_calls": [call]},
            {"role": "tool", "tool_call_id": id_, "content": result},
        ]
    return convert_mini_swe_agent_to_atif({"messages": messages, "info": {}}, "s")


def junie(name, calls, folder):
    events = [{"kind": "LlmResponseMetadataEvent", "modelUsage": [{"model": "m", "inputTokens": 1}]}]
    for id_, tool, arguments, result in _numbered(calls):
        ran = {"kind": "TerminalBlockUpdatedEvent", "stepId": id_, "output": result, **arguments}
        events.append(ran if tool == "terminal" else {"kind": "AgentPatchCreatedEvent", "patch": DIFF})
    wrapped = [{"kind": "SessionA2uxEvent", "event": {"agentEvent": event}} for event in events]
    return _agent(name, folder)._convert_events_to_trajectory(wrapped, "s")


def cursor_cli(name, calls, folder):
    events = [
        {
            "type": "tool_call",
            "subtype": "completed",
            "call_id": id_,
            "model_call_id": id_,
            "session_id": "s",
            "timestamp_ms": 1,
            "tool_call": {tool: {"args": arguments, "result": json.loads(result)}},
        }
        for id_, tool, arguments, result in _numbered(calls)
    ]
    return _agent(name, folder)._convert_events_to_trajectory(events)


def acp(name, calls, folder):
    entry = {"id": "some", "name": "Some", "version": "1", "description": "", "distribution": {"npx": {"package": "p"}}}
    updates = [
        {"sessionUpdate": "tool_call", "toolCallId": id_, "kind": tool, "rawInput": arguments, "rawOutput": result}
        for id_, tool, arguments, result in _numbered(calls)
    ]
    events = [{"event_type": "session_update", "payload": {"update": update}} for update in updates]
    return _agent(name, folder, registry_entry=entry)._convert_events_to_trajectory(events=events, summary=None)


def trae_agent(name, calls, folder):
    numbered = _numbered(calls)
    asked = [{"call_id": id_, "name": tool, "arguments": arguments} for id_, tool, arguments, _ in numbered]
    answered = [{"call_id": id_, "result": result} for id_, _, _, result in numbered]
    log = {"llm_interactions": [{"response": {"tool_calls": asked}}], "agent_steps": [{"tool_results": answered}]}
    return _agent(name, folder)._convert_trajectory_to_atif(log)


def opencode(name, calls, folder):
    events = []
    for id_, tool, arguments, result in _numbered(calls):
        state = {"input": arguments, "output": result, "status": "error" if result is None else "completed"}
        part = {"type": "tool", "tool": tool, "callID": id_, "state": state}
        events += [{"type": "step_start"}, {"type": "tool_use", "part": part}, {"type": "step_finish", "part": {}}]
    return _agent(name, folder)._convert_events_to_trajectory(events)


def goose(name, calls, folder):
    lines = []
    for id_, tool, arguments, result in _numbered(calls):
        asked = {"type": "toolRequest", "id": id_, "toolCall": {"value": {"name": tool, "arguments": arguments}}}
        answer = {"value": {"content": [{"type": "text", "text": result}]}}
        for role, item in (("assistant", asked), ("user", {"type": "toolResponse", "id": id_, "toolResult": answer})):
            lines.append(
                json.dumps({"type": "message", "message": {"id": role + id_, "role": role, "content": [item]}})
            )
    return _agent(name, folder)._convert_goose_stream_json_to_atif("\n".join(lines), "s")


def claude_code(name, calls, folder):
    lines = []
    for id_, tool, arguments, result in _numbered(calls):
        asked = {"type": "tool_use", "id": id_, "name": tool, "input": arguments}
        answer = {"type": "tool_result", "tool_use_id": id_, "content": result, "is_error": "Exit code" in result}
        for role, block in (("assistant", asked), ("user", answer)):
            message = {"id": id_, "role": role, "content": [block]}
            lines.append({"type": role, "uuid": role + id_, "timestamp": MOMENT, "sessionId": "s", "message": message})
    (folder / "s.jsonl").write_text("\n".join(map(json.dumps, lines)))
    return _agent(name, folder)._convert_events_to_trajectory(folder)


def codex(name, calls, folder):
    items = []
    for id_, tool, arguments, result in _numbered(calls):
        items += [
            {"type": "function_call", "call_id": id_, "name": tool, "arguments": json.dumps(arguments)},
            {"type": "function_call_output", "call_id": id_, "output": result},
        ]
    events = [{"type": "session_meta", "payload": {"id": "s"}}]
    events += [{"type": "response_item", "timestamp": MOMENT, "payload": item} for item in items]
    (folder / "rollout-s.jsonl").write_text("\n".join(map(json.dumps, events)))
    return _agent(name, folder)._convert_events_to_trajectory(folder)


CONVERTERS = {
    "acp": acp,
    "claude-code": claude_code,
    "codex": codex,
    "cursor-cli": cursor_cli,
    "goose": goose,
    "junie": junie,
    "mimo": opencode,
    "mini-swe-agent": mini_swe_agent,
    "opencode": opencode,
    "opencode-v2": opencode,
    "swe-agent": swe_agent,
    "trae-agent": trae_agent,
}
