"""Every other model, through litellm's chat completions."""

import os
import pkgutil
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import openai

from harness_runners.base import HarnessError, Tool
from harness_runners.budget import Usage
from harness_runners.providers import base
from harness_runners.providers.base import ModelCall, Reply, Results, Stop
from harness_runners.providers.faults import ProviderFault, connection_fault, http_fault, never_connected

Message = dict[str, Any]

# Without these, importing litellm contacts GitHub and reads a .env file from the working folder.
_SELF_CONTAINED = {
    "LITELLM_LOCAL_MODEL_COST_MAP": "True",
    "LITELLM_LOCAL_ANTHROPIC_BETA_HEADERS": "True",
    "LITELLM_MODE": "PRODUCTION",
}
_KEY_IS_OPTIONAL = {"hosted_vllm", "litellm_proxy", "llamafile", "lm_studio", "ollama", "ollama_chat", "openai_like"}
_REPLAYED = ("role", "content", "tool_calls", "reasoning_content", "thinking_blocks", "reasoning_items")
_STOPS: Mapping[str, Stop] = {"content_filter": "refused", "length": "cut_short"}


class LiteLLMChat:
    def __init__(self, model: str) -> None:
        # litellm would send the evidence to OpenAI's address instead.
        if model.startswith("hosted_vllm/") and not os.environ.get("HOSTED_VLLM_API_BASE"):
            raise HarnessError(f"{model} needs its server's address, ending in /v1, in HOSTED_VLLM_API_BASE.")
        for name, value in _SELF_CONTAINED.items():
            os.environ.setdefault(name, value)
        warnings.filterwarnings("ignore", r"Items? .* the `ReadOnly` qualifier")  # pydantic, on litellm's own types
        self._litellm: Any = pkgutil.resolve_name("litellm")
        self._litellm.suppress_debug_info = True  # it prints to stdout
        self._model = model
        self._check_set_up()

    def _check_set_up(self) -> None:
        try:
            host = self._litellm.get_llm_provider(self._model)[1]
        except openai.BadRequestError:
            raise HarnessError(
                f"No provider is known for the model {self._model!r}. Write it as provider/model, "
                "where the provider is openai, anthropic, gemini or one of litellm's, such as openrouter."
            ) from None
        missing = self._litellm.validate_environment(self._model)["missing_keys"]
        # Hosts that want more than a key (Bedrock, Vertex, Azure) have several ways to sign in.
        if host not in _KEY_IS_OPTIONAL and missing == [f"{host.upper()}_API_KEY"] and host != "azure":
            raise HarnessError(f"No key for {self._model}. Set {missing[0]}, or use -m rules.")

    def open(self, system: str, brief: str, tools: Sequence[Tool]) -> "_Conversation":
        functions = [
            {"name": t.name, "description": t.description, "parameters": base.offered_schema(t)} for t in tools
        ]
        settings: Message = {"tools": [{"type": "function", "function": function} for function in functions]}
        if "claude" in self._model:  # other models are cached unasked, or not at all
            points = [{"location": "message", "role": "system"}, {"location": "message", "index": -1}]
            settings["cache_control_injection_points"] = points
        return _Conversation(self, settings, system, brief)

    def create(self, request: Message) -> Message:
        try:
            response = self._litellm.completion(
                model=self._model, timeout=base.REQUEST_TIMEOUT_SEC, num_retries=0, max_retries=0, **request
            )
        except self._litellm.ContextWindowExceededError as error:
            raise ProviderFault("overflow", str(error)) from None
        except self._litellm.UnsupportedParamsError as error:
            raise ProviderFault("no_tools", str(error)) from None
        except openai.OpenAIError as error:  # the root of litellm's errors too
            if never_connected(error):
                raise connection_fault(error) from None
            headers = getattr(error, "litellm_response_headers", None)
            raise http_fault(getattr(error, "status_code", 500), str(error), headers) from None
        if not response.choices:
            raise ProviderFault("server", "the answer holds no reply")
        return dict(response.model_dump(exclude_none=True, warnings=False))


class _Conversation:
    def __init__(self, provider: LiteLLMChat, settings: Message, system: str, brief: str) -> None:
        self._provider = provider
        self._settings = settings
        self._messages: list[Message] = [{"role": "system", "content": system}, {"role": "user", "content": brief}]

    def send(self) -> Reply:
        response = self._provider.create({**self._settings, "messages": list(self._messages)})
        choice = response["choices"][0]
        message = choice["message"]
        extras = message.get("provider_specific_fields") or {}
        calls = []
        for entry in message.get("tool_calls") or []:
            function = entry["function"]
            calls.append(ModelCall.parse(entry["id"], function.get("name", ""), function.get("arguments", "")))
            if calls[-1].fault or not calls[-1].arguments:
                function["arguments"] = "{}"  # chat templates parse the history
        if calls or message.get("content"):
            self._messages.append(_replayed(message, extras))
        refusal = message.get("refusal") or extras.get("refusal")
        return Reply(
            "refused" if refusal else _STOPS.get(choice.get("finish_reason"), "finished"),
            _usage(response.get("usage") or {}),
            refusal or message.get("content") or "",
            message.get("reasoning_content") or "",
            calls,
        )

    def add(self, results: Results, note: str) -> None:
        parts: list[Message] = []
        for call, result in results:
            self._messages.append({"role": "tool", "tool_call_id": call.id, "content": result.text})
            for image in result.images:  # a tool message can hold only text
                parts.append({"type": "text", "text": f"This image is part of the result of tool call {call.id}."})
                parts.append({"type": "image_url", "image_url": {"url": base.data_url(image)}})
        if parts and note:
            parts.append({"type": "text", "text": note})
        if parts or note:
            self._messages.append({"role": "user", "content": parts or note})


def _replayed(message: Message, extras: Message) -> Message:
    kept = {name: message[name] for name in _REPLAYED if message.get(name)}
    if details := message.get("reasoning_details") or extras.get("reasoning_details"):  # OpenRouter's reasoning state
        kept["reasoning_details"] = details
    if signatures := extras.get("thought_signatures"):  # Gemini's, on Vertex
        kept["provider_specific_fields"] = {"thought_signatures": signatures}
    return {"content": None, **kept}


def _usage(usage: Message) -> Usage:
    if not usage.get("prompt_tokens"):  # litellm fills in zeros
        return base.UNREPORTED
    details = usage.get("prompt_tokens_details") or {}
    return Usage(
        input_tokens=usage["prompt_tokens"],
        cached_tokens=details.get("cached_tokens") or 0,
        cache_write_tokens=details.get("cache_write_tokens") or usage.get("cache_creation_input_tokens") or 0,
        output_tokens=usage.get("completion_tokens") or 0,
    )
