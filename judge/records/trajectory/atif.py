"""One ATIF document (1.0 to 1.8) as steps, with each result tied to the call that produced it."""

import json
from dataclasses import dataclass, field, replace
from datetime import UTC, datetime
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict

from judge.common.files import parse
from judge.records.trajectory.model import Call, Step

# Second copies of a call's arguments and result, which would double what a long trajectory holds in memory.
_DUPLICATES = {"raw_arguments", "raw_tool_result"}


def text_of(content: Any) -> str:
    """A message or result as text. An image or a sound is named by its path."""
    if isinstance(content, str):
        return content if content.isascii() else content.encode(errors="replace").decode()  # lone surrogates
    if isinstance(content, list):
        return "\n".join(filter(None, map(text_of, content)))
    if isinstance(content, dict):
        if isinstance(content.get("text"), str):
            return text_of(content["text"])
        if content.get("type") in ("image", "input_image", "audio"):
            source = content.get("source")
            return text_of(f"[{content['type']}: {(isinstance(source, dict) and source.get('path')) or 'not saved'}]")
    return "" if content is None else text_of(json.dumps(content, ensure_ascii=False))


def _arguments(value: Any) -> dict[str, Any]:
    if isinstance(value, str):
        try:
            decoded = json.loads(value)
        except (ValueError, RecursionError):
            decoded = None
        value = decoded if isinstance(decoded, dict) else value
    if not isinstance(value, dict):
        return {} if value is None else {"input": _encodable(value)}
    return {text_of(name): _encodable(item) for name, item in value.items()}


def _encodable(value: Any) -> Any:
    return text_of(value) if isinstance(value, str) else json.loads(text_of(json.dumps(value, ensure_ascii=False)))


def moment_of(value: Any) -> datetime | None:
    try:
        moment = datetime.fromisoformat(value)
    except (TypeError, ValueError):
        return None
    return moment if moment.tzinfo else moment.replace(tzinfo=UTC)


def _extra(value: Any) -> dict[str, Any]:
    if not isinstance(value, dict):
        return {}
    return {
        key: _extra(item) if isinstance(item, dict) else item for key, item in value.items() if key not in _DUPLICATES
    }


Text = Annotated[str, BeforeValidator(text_of)]
Extra = Annotated[dict[str, Any], BeforeValidator(_extra)]


class _Record(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True)


class Reference(_Record):
    trajectory_id: str | None = None
    trajectory_path: str | None = None
    session_id: str | None = None


class _Call(_Record):
    tool_call_id: Text = ""
    function_name: Text
    arguments: Annotated[dict[str, Any], BeforeValidator(_arguments)] = {}
    extra: Extra = {}


class _Result(_Record):
    source_call_id: str | None = None
    content: Text = ""
    subagent_trajectory_ref: list[Reference] | None = None
    extra: Extra = {}


class _Observation(_Record):
    results: list[_Result] | None = None


class _Step(_Record):
    source: Literal["system", "user", "agent"]
    timestamp: Annotated[datetime | None, BeforeValidator(moment_of)] = None
    message: Text = ""
    reasoning_content: Text = ""
    tool_calls: list[_Call] | None = None
    observation: _Observation | None = None
    is_copied_context: bool | None = None
    extra: Extra = {}

    @property
    def results(self) -> list[_Result]:
        return (self.observation.results if self.observation else None) or []


class _Agent(_Record):
    name: Text = ""


class Document(_Record):
    agent: _Agent = _Agent()
    trajectory_id: str | None = None
    steps: list[_Step]
    continued_trajectory_ref: str | None = None
    subagent_trajectories: list["Document"] | None = None

    @classmethod
    def of(cls, data: Any, origin: object) -> "Document":
        return parse(cls, data, origin)

    def paired_steps(self) -> list[tuple[Step, list[Reference]]]:
        """Each step, not yet numbered, with the subagents that it started."""
        pairing = _Pairing()
        for raw in self.steps:
            pairing.add(raw)
        references = [[ref for each in raw.results for ref in each.subagent_trajectory_ref or []] for raw in self.steps]
        return list(zip(pairing.steps, references, strict=True))


@dataclass
class _Pairing:
    steps: list[Step] = field(default_factory=list)
    waiting: dict[str, tuple[int, int]] = field(default_factory=dict)  # call id -> where the unanswered call is

    def add(self, raw: _Step) -> None:
        listed = [
            Call(each.tool_call_id, each.function_name, each.arguments, extra=each.extra)
            for each in raw.tool_calls or []
        ]
        calls = [call for call in listed if raw.is_copied_context or not self._repeats(call, raw)]
        message, loose = raw.message, []
        for result in raw.results:
            call_id = result.source_call_id or (None if listed else str(raw.extra.get("tool_call_id")))
            own = [index for index, call in enumerate(calls) if call.id == call_id]
            if own:
                index = next((index for index in own if calls[index].result is None), own[-1])
                calls[index] = _answered(calls[index], result.content, raw.extra | result.extra, result.extra)
            elif call_id in self.waiting and not raw.is_copied_context:
                self._answer_earlier(call_id, result, raw)
                message = "" if message == result.content else message
            else:
                loose.append(result)
        if calls and len(loose) == len(calls) and all(call.result is None for call in calls):
            calls = [
                _answered(call, each.content, each.extra, each.extra) for call, each in zip(calls, loose, strict=True)
            ]
            loose = []
        if not loose and not raw.is_copied_context:
            self.waiting |= {
                call.id: (len(self.steps), at) for at, call in enumerate(calls) if call.id and call.result is None
            }
        sidechain = str(raw.extra.get("agent_id") or "sidechain") if raw.extra.get("is_sidechain") else None
        observation = "\n".join(filter(None, (result.content for result in loose)))
        self.steps.append(
            Step(
                0,
                raw.source,
                message,
                raw.reasoning_content,
                tuple(calls),
                observation,
                raw.timestamp,
                bool(raw.is_copied_context),
                sidechain,
                extra=raw.extra,
            )
        )

    def _repeats(self, call: Call, raw: _Step) -> bool:
        """OpenHands lists a call once when it is made and again with its result."""
        if call.id not in self.waiting or all(result.source_call_id != call.id for result in raw.results):
            return False
        step, index = self.waiting[call.id]
        earlier = self.steps[step].calls[index]
        return (earlier.name, earlier.arguments) == (call.name, call.arguments)

    def _answer_earlier(self, call_id: str, result: _Result, raw: _Step) -> None:
        position, index = self.waiting.pop(call_id)
        extra = raw.extra | result.extra
        if raw.message != result.content:
            extra["result_message"] = raw.message
        if raw.timestamp:
            extra["finished_at"] = raw.timestamp.isoformat()
        calls = list(self.steps[position].calls)
        calls[index] = _answered(calls[index], result.content, extra, extra)
        self.steps[position] = replace(self.steps[position], calls=tuple(calls))


def _answered(call: Call, content: str, flags: dict[str, Any], extra: dict[str, Any]) -> Call:
    failed = call.failed or any(flags.get(key) is True for key in ("is_error", "tool_result_is_error"))
    result = f"{call.result}\n{content}" if call.result else content
    return replace(call, result=result, failed=failed, extra=call.extra | extra)
