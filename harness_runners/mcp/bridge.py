"""Offers tools to a coding agent over MCP, and hands each call to the thread that watches the agent."""

import contextlib
import queue
import socket
import sys
import threading
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from harness_runners.base import Tool, ToolResult
from harness_runners.mcp import relay
from harness_runners.seat.folder import POLL_SEC, listen

SERVER_NAME = "rehear"


@dataclass(frozen=True)
class Request:
    name: str
    arguments: dict[str, Any]
    reply: "queue.SimpleQueue[ToolResult]" = field(default_factory=queue.SimpleQueue)


class Bridge:
    """`command` is what the agent must start as its stdio MCP server."""

    def __init__(self, path: Path, tools: Sequence[Tool]) -> None:
        from harness_runners.mcp.server import serve  # before the agent starts to wait for it

        self.command = [sys.executable, "-I", "-S", relay.__file__, str(path)]
        self._serve_mcp = serve
        self._tools = tools
        self._requests: queue.SimpleQueue[Request] = queue.SimpleQueue()
        self._closed = threading.Event()
        self._listener = listen(path)
        threading.Thread(target=self._accept, daemon=True).start()

    def next_request(self) -> Request | None:
        try:
            return self._requests.get(timeout=POLL_SEC * 2)
        except queue.Empty:
            return None

    def close(self) -> None:
        self._closed.set()

    def _accept(self) -> None:
        with self._listener:
            while not self._closed.is_set():
                with contextlib.suppress(TimeoutError):
                    threading.Thread(target=self._serve, args=(self._listener.accept()[0],), daemon=True).start()

    def _serve(self, connection: socket.socket) -> None:
        try:
            with (
                connection,
                connection.makefile("r", encoding="utf-8", errors="replace") as incoming,
                connection.makefile("w", encoding="utf-8") as outgoing,
            ):
                self._serve_mcp(SERVER_NAME, self._tools, self._call, streams=(incoming, outgoing))
        except* ConnectionError:
            pass  # the agent is killed in the middle of its last call

    def _call(self, name: str, arguments: dict[str, Any]) -> ToolResult:
        request = Request(name, arguments)
        self._requests.put(request)
        while not self._closed.is_set():
            with contextlib.suppress(queue.Empty):
                return request.reply.get(timeout=POLL_SEC * 4)
        return ToolResult("The hearing is over.", is_error=True)
