"""A small assignment, and the built-in loop pointed at a loopback server."""

import base64
from contextlib import ExitStack

import pytest

from harness_runners.base import Assignment, Image, Limits, Tool, ToolResult
from harness_runners.budget import Budget
from harness_runners.options import ModelOptions
from harness_runners.registry import make_harness
from tests.support.model_servers import ModelServer

PIXEL = base64.b64decode(
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg=="
)
TOOLS = (
    Tool("echo", "Repeat text.", {"type": "object", "properties": {"text": {"type": "string"}}}),
    Tool("look", "Show an image.", {"type": "object"}),
    Tool(
        "submit",
        "Finish.",
        {
            "type": "object",
            "properties": {"answer": {"$ref": "#/$defs/answer"}, "kind": {"const": "final"}},
            "$defs": {"answer": {"type": "string", "minLength": 1}},
            "anyOf": [{"required": ["answer"]}, {"required": ["kind"]}],
            "additionalProperties": False,
        },
    ),
)


def toy_tools(name, arguments):
    if name == "look":
        return ToolResult("a picture", (Image("image/png", PIXEL),))
    return ToolResult("accepted", done=True) if name == "submit" else ToolResult(arguments.get("text", ""))


class Rig:
    def __init__(self, server, harness):
        self.server, self.harness = server, harness

    def run(self, budget=None, *, brief="The brief.", tools=toy_tools, offered=TOOLS, **limits):
        assignment = Assignment("toy", "The system prompt.", brief, offered, tools)
        return self.harness.run(assignment, Limits(**limits), budget or Budget())


@pytest.fixture
def rig(monkeypatch):
    with ExitStack() as servers:

        def start(provider, script, *, key=None, model=None, prices=None, env=None, **options):
            server = servers.enter_context(ModelServer(provider, script))
            for name, value in (server.env_with_key(key or server.key) | (env or {})).items():
                monkeypatch.setenv(name, value)
            return Rig(server, make_harness("builtin", model or server.model, prices or {}, ModelOptions(**options)))

        yield start
