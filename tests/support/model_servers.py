"""Loopback servers that speak each vendor's API and play a script.

    with ModelServer("anthropic", [call("run", command="ls"), rate_limit(), call("submit", ...)]) as server:
        subprocess.run(["rehear", "judge", job, "-m", server.model], env=os.environ | server.env)

A script is a function from the Conversation so far to the next Turn, or a list of turns and such functions. Leaving
the block fails if a request broke the vendor's rules or the script raised.
"""

import contextlib
import json
import re
import threading
import time
import traceback
from dataclasses import dataclass
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import unquote

from tests.support.model_script import (
    Conversation,
    Playlist,
    Turn,
    call,
    delayed,
    disconnect,
    http_error,
    malformed,
    overflow,
    rate_limit,
    refusal,
    say,
    together,
)
from tests.support.model_wire import Rejected
from tests.support.model_wire_anthropic import Messages
from tests.support.model_wire_gemini import GenerateContent
from tests.support.model_wire_hosts import Azure, Bedrock, Ollama
from tests.support.model_wire_openai import ChatCompletions, Responses

__all__ = [
    "PROVIDERS",
    "Conversation",
    "ModelServer",
    "Turn",
    "call",
    "delayed",
    "disconnect",
    "http_error",
    "malformed",
    "overflow",
    "rate_limit",
    "refusal",
    "say",
    "together",
]

_DIALECTS = {"openai": Responses, "anthropic": Messages, "gemini": GenerateContent, "litellm": ChatCompletions}
PROVIDERS = tuple(_DIALECTS)
_DIALECTS |= {"azure": Azure, "bedrock": Bedrock, "ollama": Ollama}  # hosts that litellm reaches
KEY = "loopback-key-0123456789"


@dataclass
class Request:
    body: dict
    at: float  # time.monotonic()
    headers: object
    seen: Conversation | None = None  # None if it was turned away


class ModelServer:
    """`strict=False` takes any model name and parameters, as the vendors' own agent programs need."""

    def __init__(self, provider, script, *, strict=True):
        self.dialect = _DIALECTS[provider]()
        self._strict = strict
        self._closing = threading.Event()
        self._http = _Server(("127.0.0.1", 0), _Handler)
        self._http.owner = self
        self.play(script)
        self.requests = []
        self.rejections = []
        self.key = KEY
        self.url = f"http://127.0.0.1:{self._http.server_port}"
        self.model = self.dialect.prefix + self.dialect.model
        self.env = self.env_with_key(KEY)

    def play(self, script):
        """Replace the script."""
        self._script = script if callable(script) else Playlist(script, self.leaves_no_reply)

    def env_with_key(self, key):
        return {**self.dialect.env(self.url, key), "NO_PROXY": "127.0.0.1", "no_proxy": "127.0.0.1"}

    @property
    def conversations(self):
        return [request.seen for request in self.requests if request.seen]

    def __enter__(self):
        threading.Thread(target=self._http.serve_forever, args=(0.02,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._closing.set()
        self._http.shutdown()
        self._http.server_close()
        assert not self.rejections, "\n".join(self.rejections)

    def leaves_no_reply(self, turn):
        return turn.kind in ("error", "disconnect") or (hasattr(self.dialect, "drops") and self.dialect.drops(turn))

    def _answer(self, path, key, body, headers):
        """The turn that was played, and the response's status and body."""
        request = Request(body, time.monotonic(), headers)
        if not path.endswith(self.dialect.route):
            return Turn(), 404, {"detail": "Not Found"}
        self.requests.append(request)
        model = body.get("model") or re.search(r"models?/(.*)[:/]", unquote(path))[1]
        if key != self.key:
            return self._fail(Turn(), self.dialect.wrong_key(key))
        if self._strict and model != self.dialect.model:
            return self._fail(Turn(), self.dialect.unknown_model(model))
        try:
            if hasattr(self.dialect, "check_headers"):
                self.dialect.check_headers(headers)
            if hasattr(self.dialect, "check_route"):
                self.dialect.check_route(body)
        except Rejected as fault:  # a client cannot know of these beforehand
            return self._fail(Turn(), fault)
        try:
            if self._strict:
                self.dialect.check(body)
            request.seen = self.dialect.read(body)
            turn = self._script(request.seen)
        except Exception as error:  # shown when the block is left; a 500 would only be retried
            self.rejections.append(str(error) if isinstance(error, Rejected) else traceback.format_exc())
            return self._fail(Turn(), Rejected(str(error)))
        self._closing.wait(turn.delay)
        if turn.kind == "overflow":
            return self._fail(turn, self.dialect.overflow)
        if turn.kind == "error":
            return self._fail(turn, Rejected(turn.text, turn.status, turn.code))
        return turn, 200, self.dialect.reply(turn, request.seen, body)

    def _fail(self, turn, fault):
        return turn, fault.status, self.dialect.error(fault)


class _Server(ThreadingHTTPServer):
    request_queue_size = 512


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with contextlib.suppress(ConnectionError):  # a client may stop waiting
            super().handle()

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        carriers = ("x-api-key", "x-goog-api-key", "api-key", "Authorization")
        key = next(filter(None, map(self.headers.get, carriers)), "").removeprefix("Bearer ")
        turn, status, reply = self.server.owner._answer(self.path.partition("?")[0], key, body, self.headers)
        payload = (reply if isinstance(reply, str) else json.dumps(reply)).encode()
        self.send_response(status)
        self.send_header("Content-Type", "text/event-stream" if isinstance(reply, str) else "application/json")
        self.send_header("Content-Length", str(len(payload)))
        if turn.retry_after is not None:
            self.send_header("Retry-After", str(turn.retry_after))
        self.end_headers()
        if turn.kind == "disconnect":
            payload, self.close_connection = payload[: len(payload) // 2], True
        self.wfile.write(payload)

    def log_message(self, *_):
        pass
