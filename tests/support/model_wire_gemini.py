"""Gemini's generateContent."""

import base64

from tests.support import model_script as script
from tests.support import model_wire as wire
from tests.support.model_wire import require

_STATUSES = {400: "INVALID_ARGUMENT", 401: "UNAUTHENTICATED", 404: "NOT_FOUND", 429: "RESOURCE_EXHAUSTED"}
_OPENAPI_KEYWORDS = "type format description nullable enum items properties required anyOf minimum maximum"


class GenerateContent:
    prefix, model, route = "gemini/", "gemini-3.1-pro-preview", ":generateContent"
    overflow = wire.Rejected("The input token count (1100000) exceeds the maximum number of tokens allowed (1048576).")

    def env(self, url, key):
        return {"GOOGLE_GEMINI_BASE_URL": url, "GEMINI_API_KEY": key}

    def wrong_key(self, key):
        return wire.Rejected("API key not valid. Please pass a valid API key.", 400, "API_KEY_INVALID")

    def unknown_model(self, model):
        return wire.Rejected(f"models/{model} is not found for API version v1beta.", 404)

    def error(self, fault):
        details = [{"@type": "type.googleapis.com/google.rpc.ErrorInfo", "reason": fault.code}] if fault.code else []
        if fault.status == 429 and fault.code:
            help_link = {"@type": "type.googleapis.com/google.rpc.Help", "links": [{"description": "Quotas. " * 80}]}
            spent = {"@type": "type.googleapis.com/google.rpc.QuotaFailure", "violations": [{"quotaId": fault.code}]}
            details = [help_link, spent]
        status = _STATUSES.get(fault.status, "INTERNAL")
        return {"error": {"code": fault.status, "message": str(fault), "status": status, "details": details}}

    def check(self, body):
        wire.only_keys(body, "contents systemInstruction tools toolConfig generationConfig safetySettings serviceTier")
        for function in _functions(body):
            _check_openapi_schema(function.get("parameters", {}))
        for content in body["contents"]:
            require(content.get("parts"), "contents.parts must not be empty")
            calls = [part for part in content["parts"] if "functionCall" in part]
            if calls:
                sent = base64.urlsafe_b64decode(calls[0].get("thoughtSignature", ""))
                issued = base64.b64decode(wire.seal(calls[0]["functionCall"].get("id")))
                require(sent == issued, "Function call is missing a valid thought_signature")

    def read(self, body):
        reader = wire.Reader(wire.text_of(body.get("systemInstruction", {}).get("parts")))
        reader.seen.tools = {
            function["name"]: function.get("parametersJsonSchema", function.get("parameters_json_schema"))
            for function in _functions(body)
        }
        for content in body["contents"]:
            if content["role"] == "model":
                reader.settled().turn += 1
            for part in content["parts"]:
                if call := part.get("functionCall"):
                    reader.call(call["id"], call["name"], call.get("args", {}))
                elif result := part.get("functionResponse"):
                    reader.result(result.get("id"), "\n".join(result["response"].values()))
                elif image := part.get("inlineData"):
                    reader.seen.images.append(base64.urlsafe_b64decode(image["data"]))
                elif content["role"] == "user":
                    reader.seen.user.append(part["text"])
            if content["role"] == "user":
                reader.settled()  # all the results of one reply come in one content
        return reader.settled()

    def drops(self, turn):
        """Gemini reports a malformed call with a finish reason and no content."""
        return any(isinstance(arguments, str) for _, arguments in turn.calls)

    def reply(self, turn, seen, body):
        parts = [{"text": wire.THOUGHT, "thought": True}, *([{"text": turn.text}] if turn.text else [])]
        calls = [{"functionCall": {"id": wire.new_id("fc"), "name": name, "args": args}} for name, args in turn.calls]
        if calls:
            calls[0]["thoughtSignature"] = wire.seal(calls[0]["functionCall"]["id"])
        candidate = {"content": {"role": "model", "parts": parts + calls}, "finishReason": "STOP"}
        if turn.kind == "refusal" or self.drops(turn):
            candidate = {"finishReason": "SAFETY" if turn.kind == "refusal" else "MALFORMED_FUNCTION_CALL"}
        usage = {
            "promptTokenCount": script.INPUT_TOKENS,
            "cachedContentTokenCount": script.CACHED_TOKENS if seen.turn else 0,
            "candidatesTokenCount": script.OUTPUT_TOKENS - script.REASONING_TOKENS,
            "thoughtsTokenCount": script.REASONING_TOKENS,
        }
        return {"candidates": [candidate], "usageMetadata": usage}


def _functions(body):
    return [function for tool in body.get("tools", []) for function in tool["functionDeclarations"]]


def _check_openapi_schema(schema):
    wire.only_keys(schema, _OPENAPI_KEYWORDS, "function parameters")
    for child in [*schema.get("properties", {}).values(), *schema.get("anyOf", []), schema.get("items")]:
        if child:
            _check_openapi_schema(child)
