"""One file for each way of reaching a model. Only the one in use is imported."""

import pkgutil
from collections.abc import Callable

from harness_runners.base import HarnessError
from harness_runners.keys import require_key
from harness_runners.options import ModelOptions
from harness_runners.providers.base import Provider

_OWN_SDK = {
    "anthropic": "anthropic_messages:AnthropicMessages",
    "gemini": "gemini_content:GeminiContent",
    "openai": "openai_responses:OpenAIResponses",
}


def make_provider(model: str, options: ModelOptions) -> Provider:
    vendor, _, name = model.partition("/")
    if not model.strip() or model.endswith("/") or model in _OWN_SDK:
        raise HarnessError(f"{model!r} names no model. Write it as provider/model.")
    if vendor in _OWN_SDK:
        key = require_key(vendor)  # before the slow import
        return _load(_OWN_SDK[vendor])(name, key, options)
    return _load("litellm_chat:LiteLLMChat")(model, options)


def _load(name: str) -> Callable[..., Provider]:
    provider_class: Callable[..., Provider] = pkgutil.resolve_name(f"{__name__}.{name}")
    return provider_class
