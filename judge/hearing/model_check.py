"""One small call to a model, with the real tools and settings, to learn what works before a run is paid for."""

from typing import Any

from harness_runners.base import Assignment, HarnessError, Limits, ToolResult, Transcript
from harness_runners.budget import Budget
from harness_runners.prices import price_of
from harness_runners.registry import make_harness
from judge.common.prompts import Prompts
from judge.common.settings import Settings
from judge.hearing.tools.schemas import verdict_tools
from sandbox.doctor import Diagnosis

_PATH = "task/instruction.md"
_SYSTEM = "This is a check that tool calls work. Reply with one tool call and nothing else."
_LIMITS = Limits(max_turns=1, timeout_sec=300)  # a local model may have to be loaded first


def check_model(model: str, settings: Settings) -> list[Diagnosis]:
    calls: list[tuple[str, dict[str, Any]]] = []

    def call(name: str, arguments: dict[str, Any]) -> ToolResult:
        calls.append((name, arguments))
        return ToolResult("Received.", done=True)

    assignment = Assignment("doctor", _SYSTEM, f"Call `read` with the path {_PATH}.", verdict_tools(Prompts()), call)
    try:
        harness = make_harness("builtin", model, settings.prices, settings.options_for(model))
        transcript = harness.run(assignment, _LIMITS, Budget())
    except HarnessError as error:
        return [Diagnosis("model", "error", f"{model} cannot be used", str(error))]
    has_replied = any(step["source"] == "agent" for step in transcript.trajectory["steps"])
    if not has_replied or transcript.ending == "refused":
        remedy = f'Check the server, its address, and [models."{model}"] in rehear.toml.'
        return [Diagnosis("model", "error", transcript.reason, remedy)]
    answered = Diagnosis("model", "ok", f"{model} took the request and the judge's tools, and answered")
    return [answered, _tool_calls(calls), _token_counts(transcript), _price(model, settings)]


def _tool_calls(calls: list[tuple[str, dict[str, Any]]]) -> Diagnosis:
    if not calls:
        remedy = "Choose another model, or give its server a chat template that passes tools."
        return Diagnosis("tool calls", "error", "the reply held no tool call that could be read", remedy)
    name, arguments = calls[0]
    if name != "read" or arguments.get("path") != _PATH:
        found = f"asked to read {_PATH}, it called `{name}` with {str(arguments)[:200]}"
        return Diagnosis("tool calls", "warning", found, "This model may be too weak to judge. Choose another.")
    return Diagnosis("tool calls", "ok", "it called `read` as asked")


def _token_counts(transcript: Transcript) -> Diagnosis:
    usage = transcript.usage
    if not usage.input_tokens:
        return Diagnosis("token counts", "warning", "the server reports none", "Set no cost limit with this model.")
    cost = "" if usage.cost_usd is None else f", for ${usage.cost_usd:.4f}"
    return Diagnosis("token counts", "ok", f"{usage.input_tokens:,} in and {usage.output_tokens:,} out{cost}")


def _price(model: str, settings: Settings) -> Diagnosis:
    price = price_of(model, settings.prices, settings.options_for(model))
    if price is None:
        remedy = f'In rehear.toml, give [prices."{model}"], or a listed base_model under [models."{model}"].'
        return Diagnosis("price", "warning", "unknown, so no cost limit can be set", remedy)
    return Diagnosis("price", "ok", f"${price.input:g} in and ${price.output:g} out for a million tokens")
