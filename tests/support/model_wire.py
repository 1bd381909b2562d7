"""What the vendors' wire formats share. Their rules follow the SDKs' types and docs, not a live service."""

import base64
import hashlib
import json
import re
import uuid

from tests.support.model_script import Conversation, Result

THOUGHT = "Weighing the evidence."


class Rejected(Exception):
    """The vendor would not take this request."""

    def __init__(self, message, status=400, code=None):
        super().__init__(message)
        self.status, self.code = status, code


def require(condition, message):
    if not condition:
        raise Rejected(message)


def only_keys(value, allowed, where="request"):
    extra = sorted(set(value) - set(allowed.split()))
    require(not extra, f"Unsupported parameter in {where}: {', '.join(extra)}")


def new_id(prefix):
    return f"{prefix}_{uuid.uuid4().hex[:24]}"


def seal(*parts):
    """Stands in for a signature, so that altered reasoning state shows with nothing stored."""
    return base64.b64encode(hashlib.sha256(repr(parts).encode()).digest()).decode()


def as_json(arguments):
    return arguments if isinstance(arguments, str) else json.dumps(arguments)


def from_json(text):
    try:
        return json.loads(text)
    except ValueError:
        return {}


def blocks(content, text_type="text"):
    return [{"type": text_type, "text": content}] if isinstance(content, str) else content or []


def text_of(content):
    return "\n".join(block["text"] for block in blocks(content) if "text" in block)


def from_data_url(url):
    require(url.startswith("data:image/"), "Invalid image URL")
    return base64.b64decode(url.partition(";base64,")[2], validate=True)


def check_schema(name, schema):
    require(schema.get("type") == "object", f"Invalid schema for {name}: it must have type 'object'")
    for keyword in ("oneOf", "anyOf", "allOf", "enum", "not"):
        require(keyword not in schema, f"Invalid schema for {name}: {keyword} is not supported at the top level")


def check_grammar(schema):
    """llama.cpp compiles a tool's schema to a grammar, which can hold only so many repetitions."""
    lengths = re.findall(r'"maxLength": (\d+)', json.dumps(schema))
    require(all(int(length) < 2000 for length in lengths), "Failed to initialize samplers: failed to parse grammar")


def events(items):
    return "".join(f"event: {item['type']}\ndata: {json.dumps(item)}\n\n" for item in items)


class Reader:
    """Builds a Conversation, holding each tool call to exactly one result."""

    def __init__(self, system):
        self.seen = Conversation(system)
        self._open = {}

    def call(self, call_id, name, arguments):
        self._open[call_id] = (name, arguments)

    def result(self, call_id, text):
        require(call_id in self._open, f"No tool call found for the result with id {call_id}")
        self.seen.results.append(Result(call_id, text, *self._open.pop(call_id)))

    def settled(self):
        require(not self._open, f"No tool result found for the calls {list(self._open)}")
        return self.seen
