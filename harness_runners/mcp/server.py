"""Tools over the Model Context Protocol. Importing this loads the SDK, which takes a second or two."""

import base64
import threading
from collections.abc import Callable, Sequence
from importlib.metadata import version
from typing import Any, TextIO

import anyio
import anyio.to_thread
from mcp import types
from mcp.server.lowlevel import Server
from mcp.server.stdio import stdio_server

from harness_runners.base import Tool, ToolResult


def serve(
    name: str,
    tools: Sequence[Tool],
    call: Callable[[str, dict[str, Any]], ToolResult],
    *,
    instructions: str | None = None,
    streams: tuple[TextIO, TextIO] | None = None,
) -> None:
    """Serves one client on stdin and stdout, or on `streams`, until it hangs up. Calls run one at a time."""
    one_at_a_time = threading.Lock()

    def call_in_turn(tool: str, arguments: dict[str, Any]) -> ToolResult:
        with one_at_a_time:
            return call(tool, arguments)

    async def list_tools(_context: Any, _params: Any) -> types.ListToolsResult:
        return types.ListToolsResult(
            tools=[types.Tool(name=t.name, description=t.description, input_schema=t.parameters) for t in tools]
        )

    async def call_tool(_context: Any, params: types.CallToolRequestParams) -> types.CallToolResult:
        return _to_mcp(await anyio.to_thread.run_sync(call_in_turn, params.name, params.arguments or {}))

    async def run() -> None:
        server = Server(
            name,
            version=version("rehear"),
            instructions=instructions,
            on_list_tools=list_tools,
            on_call_tool=call_tool,
        )
        async with stdio_server(*map(anyio.wrap_file, streams or ())) as (incoming, outgoing):
            await server.run(incoming, outgoing, server.create_initialization_options())

    anyio.run(run)


def _to_mcp(result: ToolResult) -> types.CallToolResult:
    text = types.TextContent(text=result.text.encode(errors="replace").decode())  # JSON evidence can hold half a pair
    images = [types.ImageContent(data=base64.b64encode(i.data).decode(), mime_type=i.media_type) for i in result.images]
    return types.CallToolResult(content=[text, *images], is_error=result.is_error)
