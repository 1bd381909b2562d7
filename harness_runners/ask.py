"""One structured answer from a model, for small jobs such as naming a cluster."""

from typing import Any

from jsonschema import Draft202012Validator

from harness_runners.base import Assignment, Harness, Limits, Tool, ToolResult
from harness_runners.budget import Budget

_LIMITS = Limits(max_turns=6, timeout_sec=600)


def ask(harness: Harness, system: str, prompt: str, schema: dict[str, Any], budget: Budget) -> dict[str, Any] | None:
    """An object that fits `schema`, or None if the model gave none. HarnessError propagates."""
    validator = Draft202012Validator(schema)
    answers: list[dict[str, Any]] = []

    def call(name: str, arguments: dict[str, Any]) -> ToolResult:
        if name != "answer":
            return ToolResult("The only tool is `answer`.", is_error=True)
        if faults := [f"{error.json_path}: {error.message}" for error in validator.iter_errors(arguments)]:
            return ToolResult("Mend these and call `answer` again:\n" + "\n".join(faults)[:4000], is_error=True)
        answers.append(arguments)
        return ToolResult("Received.", done=True)

    tool = Tool("answer", "Give your answer. It is the only way to reply.", schema)
    harness.run(Assignment("question", system, prompt, [tool], call, final_tool="answer"), _LIMITS, budget)
    return answers[0] if answers else None
