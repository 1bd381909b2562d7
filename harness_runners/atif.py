"""Records a judge's own work as an ATIF trajectory."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from importlib.metadata import version
from typing import Any

from harness_runners.base import Assignment, Ending, ToolResult, Transcript
from harness_runners.budget import Usage


@dataclass(frozen=True)
class Exchange:
    """A tool call and its result."""

    call_id: str
    name: str
    arguments: dict[str, Any]
    result: ToolResult


class Recorder:
    def __init__(self, harness: str, model: str, assignment: Assignment) -> None:
        self.usage = Usage()
        self._agent = {"name": harness, "version": version("rehear"), "model_name": model}
        self._steps: list[dict[str, Any]] = []
        self._add("system", assignment.system)
        self.user(assignment.brief)

    def user(self, message: str) -> None:
        self._add("user", message)

    def agent(
        self, message: str = "", exchanges: Sequence[Exchange] = (), *, reasoning: str = "", usage: Usage | None = None
    ) -> None:
        step = self._add("agent", message)
        if reasoning:
            step["reasoning_content"] = reasoning
        if exchanges:
            step["tool_calls"] = [
                {"tool_call_id": e.call_id, "function_name": e.name, "arguments": e.arguments} for e in exchanges
            ]
            step["observation"] = {
                "results": [{"source_call_id": e.call_id, "content": e.result.text} for e in exchanges]
            }
        if usage is not None:
            self.usage += usage
            step["metrics"] = _metrics(usage)

    def finish(self, ending: Ending, reason: str = "") -> Transcript:
        trajectory = {
            "schema_version": "ATIF-v1.7",
            "session_id": str(uuid.uuid4()),
            "agent": self._agent,
            "steps": self._steps,
            "final_metrics": {f"total_{name}": value for name, value in _metrics(self.usage).items()},
        }
        return Transcript(ending, reason, self.usage, trajectory)

    def _add(self, source: str, message: str) -> dict[str, Any]:
        now = datetime.now(UTC).isoformat()
        self._steps.append({"step_id": len(self._steps) + 1, "timestamp": now, "source": source, "message": message})
        return self._steps[-1]


def _metrics(usage: Usage) -> dict[str, float | None]:
    return {
        "prompt_tokens": usage.input_tokens,
        "cached_tokens": usage.cached_tokens,
        "completion_tokens": usage.output_tokens,
        "cost_usd": usage.cost_usd,
    }
