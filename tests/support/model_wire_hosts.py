"""Hosts that litellm reaches in a way of their own, each with the habits that its users report."""

import json

from tests.support import model_script as script
from tests.support import model_wire as wire
from tests.support.model_wire import require
from tests.support.model_wire_openai import Responses


class Azure(Responses):
    """A deployment of a new model under a name of the user's own."""

    prefix, model, route = "azure/", "our-judge", ("/chat/completions", "/responses")

    def env(self, url, key):
        return {"AZURE_API_BASE": url, "AZURE_API_KEY": key}

    def check_route(self, body):
        refusal = "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses."
        require("messages" not in body, refusal)

    def check(self, body):
        for tool in body["tools"]:
            require(tool.get("strict") is False, f"strict is not false, so {tool['name']} has no optional argument")

    def read(self, body):
        seen = super().read(body)
        seen.turn = len(seen.results)
        return seen


class Bedrock:
    """The Converse API. Unless it is asked for more, a reply stops at 4,096 tokens."""

    prefix, model, route = "bedrock/", "us.anthropic.claude-opus-5-5", "/converse"
    overflow = wire.Rejected("Input is too long for requested model.")

    def env(self, url, key):
        keys = {"AWS_BEARER_TOKEN_BEDROCK": key, "AWS_ACCESS_KEY_ID": "unused", "AWS_SECRET_ACCESS_KEY": "unused"}
        place = {"AWS_BEDROCK_RUNTIME_ENDPOINT": url, "AWS_REGION_NAME": "us-east-1"}
        return {**keys, **place, "AWS_EC2_METADATA_DISABLED": "true"}

    def wrong_key(self, key):
        return wire.Rejected("Authentication failed: Please make sure your API Key is valid.", 403)

    def unknown_model(self, model):
        return wire.Rejected("The provided model identifier is invalid.")

    def error(self, fault):
        return {"message": str(fault)}

    def check(self, body):
        additional = "additionalModelRequestFields additionalModelResponseFieldPaths"
        wire.only_keys(body, f"messages system toolConfig inferenceConfig serviceTier {additional}")

    def read(self, body):
        reader = wire.Reader(wire.text_of(body.get("system")))
        for message in body["messages"]:
            reader.seen.turn += message["role"] == "assistant"
            for block in message["content"]:
                if use := block.get("toolUse"):
                    reader.call(use["toolUseId"], use["name"], use["input"])
                elif result := block.get("toolResult"):
                    reader.result(result["toolUseId"], wire.text_of(result["content"]))
                elif "text" in block and message["role"] == "user":
                    reader.seen.user.append(block["text"])
        return reader.settled()

    def reply(self, turn, seen, body):
        content = [{"toolUse": {"toolUseId": wire.new_id("use"), "name": n, "input": a}} for n, a in turn.calls]
        stop = "tool_use"
        if len(json.dumps(content)) / 4 > body.get("inferenceConfig", {}).get("maxTokens", 4096):
            content, stop = [{"text": "Here is my"}], "max_tokens"
        usage = {"inputTokens": script.INPUT_TOKENS, "outputTokens": script.OUTPUT_TOKENS}
        usage["totalTokens"] = sum(usage.values())
        return {"output": {"message": {"role": "assistant", "content": content}}, "stopReason": stop, "usage": usage}


class Ollama:
    """Its own chat API. The start of a conversation that is too long is dropped, and nothing says so."""

    prefix, model, route = "ollama/", "local-judge", "/api/chat"

    def env(self, url, key):
        return {"OLLAMA_API_BASE": url, "OLLAMA_API_KEY": key}

    def error(self, fault):
        return {"error": str(fault)}

    def check(self, body):
        wire.only_keys(body, "model messages options stream tools think keep_alive")

    def read(self, body):
        messages = list(body["messages"])
        while len(json.dumps(messages)) / 4 > body["options"].get("num_ctx", 4096):
            del messages[0]
        texts = {role: [m["content"] for m in messages if m["role"] == role] for role in ("system", "user", "tool")}
        results = [script.Result(str(number), text) for number, text in enumerate(texts["tool"])]
        return script.Conversation("\n".join(texts["system"]), user=texts["user"], results=results, turn=len(results))

    def reply(self, turn, seen, body):
        calls = [{"function": {"name": name, "arguments": arguments}} for name, arguments in turn.calls]
        message = {"role": "assistant", "content": turn.text, "tool_calls": calls}
        counts = {"prompt_eval_count": script.INPUT_TOKENS, "eval_count": script.OUTPUT_TOKENS}
        return {"model": self.model, "message": message, "done": True, "done_reason": "stop", **counts}
