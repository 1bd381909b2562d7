"""OpenAI's Responses API, and chat completions as compatible servers speak it."""

from tests.support import model_script as script
from tests.support import model_wire as wire
from tests.support.model_wire import require

_SHARED = "model tools tool_choice parallel_tool_calls stream store metadata prompt_cache_key service_tier "


class _OpenAI:
    def wrong_key(self, key):
        return wire.Rejected(f"Incorrect API key provided: {key}.", 401, "invalid_api_key")

    def unknown_model(self, model):
        return wire.Rejected(f"The model `{model}` does not exist.", 404, "model_not_found")

    def error(self, fault):
        kind = "server_error" if fault.status >= 500 else "invalid_request_error"
        return {"error": {"message": str(fault), "type": kind, "param": None, "code": fault.code}}


class Responses(_OpenAI):
    prefix, model, route = "openai/", "gpt-6.2-sol", "/v1/responses"
    overflow = wire.Rejected("Your input exceeds the context window of this model.", 400, "context_length_exceeded")

    def env(self, url, key):
        return {"OPENAI_BASE_URL": f"{url}/v1", "OPENAI_API_KEY": key}

    def check(self, body):
        wire.only_keys(body, _SHARED + "input instructions include reasoning max_output_tokens text truncation")
        require(len(body.get("prompt_cache_key", "")) <= 64, "prompt_cache_key is too long")
        for tool in body.get("tools", []):
            wire.check_schema(tool["name"], tool["parameters"])
            closed = tool["parameters"].get("additionalProperties") is False
            all_required = set(tool["parameters"].get("required", [])) == set(tool["parameters"].get("properties", {}))
            require(tool.get("strict") is False or (closed and all_required), f"Invalid strict schema: {tool['name']}")
        reasoning = ""
        for item in body["input"]:
            if item.get("type") == "reasoning":
                reasoning = item["id"].removeprefix("rs_")
                require(item.get("encrypted_content") == wire.seal(item["id"]), "Encrypted content is not valid")
            elif item.get("type") == "function_call" or item.get("role") == "assistant":
                require(reasoning and reasoning in item["id"], f"{item['id']} was provided without its reasoning item")
                require(item["type"] != "message" or item.get("phase"), "An assistant message lost its phase")

    def read(self, body):
        reader = wire.Reader(body.get("instructions", ""))
        reader.seen.tools = {name: tool.get("parameters") for name, (_, tool) in _functions(body).items()}
        for item in body["input"]:
            if item.get("type") == "reasoning":
                reader.settled().turn += 1
            elif item.get("type") == "function_call":
                reader.call(item["call_id"], item["name"], wire.from_json(item["arguments"]))
            elif item.get("type") == "function_call_output":
                reader.result(item["call_id"], wire.text_of(item["output"]))
                images = [part for part in wire.blocks(item["output"]) if part["type"] == "input_image"]
                reader.seen.images += [wire.from_data_url(part["image_url"]) for part in images]
            elif item.get("role") == "user":
                reader.seen.user.append(wire.text_of(item["content"]))
        return reader.settled()

    def reply(self, turn, seen, body):
        output = list(self._output(turn, body))
        cached = script.CACHED_TOKENS if seen.turn else 0
        usage = {
            "input_tokens": script.INPUT_TOKENS,
            "input_tokens_details": {"cached_tokens": cached, "cache_write_tokens": script.CACHE_WRITE_TOKENS},
            "output_tokens": script.OUTPUT_TOKENS,
            "output_tokens_details": {"reasoning_tokens": script.REASONING_TOKENS},
            "total_tokens": script.INPUT_TOKENS + script.OUTPUT_TOKENS,
        }
        head = {"id": wire.new_id("resp"), "object": "response", "created_at": 0, "model": body["model"]}
        response = {**head, "status": "completed", "output": output, "usage": usage}
        if not body.get("stream"):
            return response
        items = [{"type": "response.output_item.done", "output_index": n, "item": i} for n, i in enumerate(output)]
        created = {"type": "response.created", "response": {**head, "status": "in_progress", "output": []}}
        return wire.events([created, *items, {"type": "response.completed", "response": response}])

    def _output(self, turn, body):
        reasoning = wire.new_id("rs")
        stem = reasoning.removeprefix("rs_")
        item = {"type": "reasoning", "id": reasoning, "summary": [{"type": "summary_text", "text": wire.THOUGHT}]}
        if "reasoning.encrypted_content" in body.get("include", []):
            item["encrypted_content"] = wire.seal(reasoning)
        yield item
        if turn.text:
            part = {"type": "output_text", "text": turn.text, "annotations": []}
            part = {"type": "refusal", "refusal": turn.text} if turn.kind == "refusal" else part
            message = {"type": "message", "id": f"msg_{stem}", "role": "assistant", "status": "completed"}
            yield {**message, "phase": "commentary" if turn.calls else "final_answer", "content": [part]}
        functions = _functions(body)
        for index, (name, arguments) in enumerate(turn.calls):
            name = next((tool for tool in functions if tool.endswith(f"__{name}")), name)  # offered over MCP
            item = {"type": "function_call", "id": f"fc_{stem}{index}", "call_id": wire.new_id("call"), "name": name}
            if namespace := functions.get(name, (None,))[0]:
                item["namespace"] = namespace
            yield {**item, "arguments": wire.as_json(arguments), "status": "completed"}


def _functions(body):
    return {
        tool["name"]: (entry["name"] if entry["type"] == "namespace" else None, tool)
        for holder in [body, *body["input"]]  # Codex sends its tools in an input item
        for entry in holder.get("tools", [])
        for tool in entry.get("tools", [entry])
        if "name" in tool
    }


class ChatCompletions(_OpenAI):
    prefix, model, route = "hosted_vllm/", "scripted-judge", "/v1/chat/completions"
    overflow = wire.Rejected("This model's maximum context length is 8192 tokens. However, you requested 9000 tokens.")

    def env(self, url, key):
        return {"HOSTED_VLLM_API_BASE": f"{url}/v1", "HOSTED_VLLM_API_KEY": key}

    def check(self, body):
        wire.only_keys(body, _SHARED + "messages max_tokens max_completion_tokens reasoning_effort")
        for tool in body.get("tools", []):
            wire.check_schema(tool["function"]["name"], tool["function"]["parameters"])
            wire.check_grammar(tool["function"]["parameters"])
        for message in body["messages"]:
            if message["role"] == "tool":
                require(all("text" in p for p in wire.blocks(message["content"])), "Images need the role 'user'")
            elif message["role"] == "assistant":
                calls = message.get("tool_calls") or []
                require(calls or message.get("content"), "An assistant message needs content or tool_calls")
                require(message.get("reasoning_content") == wire.THOUGHT, "reasoning_content must be passed back")
                for each in calls:  # chat templates parse the arguments of earlier calls
                    arguments = each["function"]["arguments"]
                    require(wire.from_json(arguments) or arguments == "{}", "Arguments in the history are not JSON")

    def read(self, body):
        reader = wire.Reader("\n".join(wire.text_of(m["content"]) for m in body["messages"] if m["role"] == "system"))
        reader.seen.tools = {tool["function"]["name"]: tool["function"]["parameters"] for tool in body.get("tools", [])}
        for message in body["messages"]:
            if message["role"] == "assistant":
                reader.settled().turn += 1
                for each in message.get("tool_calls") or []:
                    reader.call(each["id"], each["function"]["name"], wire.from_json(each["function"]["arguments"]))
            elif message["role"] == "tool":
                reader.result(message["tool_call_id"], wire.text_of(message["content"]))
            elif message["role"] == "user":
                reader.settled().user.append(wire.text_of(message["content"]))
                images = [part for part in wire.blocks(message["content"]) if part["type"] == "image_url"]
                reader.seen.images += [wire.from_data_url(part["image_url"]["url"]) for part in images]
        return reader.settled()

    def reply(self, turn, seen, body):
        message = {"role": "assistant", "content": turn.text or None, "reasoning_content": wire.THOUGHT}
        if turn.kind == "refusal":
            message |= {"content": None, "refusal": turn.text}
        if turn.calls:
            message["tool_calls"] = [
                {"id": wire.new_id("call"), "type": "function", "function": {"name": n, "arguments": wire.as_json(a)}}
                for n, a in turn.calls
            ]
        usage = {
            "prompt_tokens": script.INPUT_TOKENS,
            "prompt_tokens_details": {"cached_tokens": script.CACHED_TOKENS if seen.turn else 0},
            "completion_tokens": script.OUTPUT_TOKENS,
            "total_tokens": script.INPUT_TOKENS + script.OUTPUT_TOKENS,
        }
        choice = {"index": 0, "message": message, "finish_reason": "tool_calls" if turn.calls else "stop"}
        head = {"id": wire.new_id("chatcmpl"), "object": "chat.completion", "created": 0, "model": body["model"]}
        return {**head, "choices": [choice], "usage": usage}
