"""Harnesses by name. Each is imported only when asked for, so this module loads no SDK."""

import pkgutil
from collections.abc import Callable, Mapping

from harness_runners.base import Harness, HarnessError
from harness_runners.budget import Price
from harness_runners.keys import key_variable
from harness_runners.options import NO_OPTIONS, ModelOptions
from harness_runners.prices import NO_PRICES

_load = pkgutil.resolve_name

HARNESSES: Mapping[str, Callable[[str, Mapping[str, Price], ModelOptions], Harness]] = {
    "builtin": lambda model, prices, options: _load("harness_runners.loop.loop:Builtin")(model, prices, options),
    "claude-code": lambda model, prices, _: _load("harness_runners.agents.claude_code:ClaudeCode")(model, prices),
    "codex": lambda model, prices, _: _load("harness_runners.agents.codex:Codex")(model, prices),
    "seat": lambda model, *_: _load("harness_runners.seat.harness:Seat")(model),
}

# Each has a price in litellm's map, so that cost limits work with no set-up.
DEFAULT_MODELS = {
    "anthropic": "anthropic/claude-opus-5-5",
    "openai": "openai/gpt-6.2-sol",
    "gemini": "gemini/gemini-3.1-pro-preview",
}


def make_harness(
    name: str, model: str, prices: Mapping[str, Price] = NO_PRICES, options: ModelOptions = NO_OPTIONS
) -> Harness:
    """Raises HarnessError for an unknown name, a missing key or a missing program."""
    if name not in HARNESSES:
        raise HarnessError(f"There is no harness named {name!r}. Choose one of: {', '.join(HARNESSES)}.")
    return HARNESSES[name](model, prices, options)


def default_model() -> str | None:
    """A judge model of the first vendor whose key is set."""
    return next((model for vendor, model in DEFAULT_MODELS.items() if key_variable(vendor)), None)
