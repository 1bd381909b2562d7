"""Serves a reviewer's session on loopback.

A page of another site can reach loopback through the reviewer's browser. So every request must name this host, which
stops DNS rebinding; come from this origin, if it names one; and carry the token from the printed address.
"""

import secrets
import threading
from collections.abc import Callable
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from urllib.parse import parse_qs, urlsplit

from pydantic import ValidationError

from judge.errors import RehearError
from judge.report.page import as_json, render_page
from judge.report.review_form import ReviewReply
from judge.review.session import NoSuchItem, ReviewSession

_MOST_BODY_BYTES = 200_000
_HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": "frame-ancestors 'none'",
    "X-Content-Type-Options": "nosniff",
}


class ReviewServer(ThreadingHTTPServer):
    def __init__(self, session: ReviewSession, port: int = 0) -> None:
        try:
            super().__init__(("127.0.0.1", port), _Handler)
        except OSError as error:
            raise RehearError(f"Port {port} cannot be used: {error.strerror}. Give --port another.") from error
        self.session, self.token = session, secrets.token_urlsafe(24)
        self.one_at_a_time = threading.Lock()

    @property
    def url(self) -> str:
        return f"http://127.0.0.1:{self.server_port}/?token={self.token}"


class _Refusal(Exception):
    def __init__(self, status: HTTPStatus, message: str) -> None:
        super().__init__(message)
        self.status = status


class _Handler(BaseHTTPRequestHandler):
    server: ReviewServer
    timeout = 60

    def do_GET(self) -> None:
        self._answer(self._get)

    def do_POST(self) -> None:
        self._answer(self._post)

    def log_message(self, format: str, *arguments: object) -> None:
        """Silent, because a request's line holds the token."""

    def _get(self, path: str) -> tuple[str, bytes]:
        if path == "/":
            return "text/html", render_page(self.server.session.index(), "server").encode()
        return "application/json", as_json(self.server.session.detail(_key_in(path, "/api/detail/")))

    def _post(self, path: str) -> tuple[str, bytes]:
        key, length = _key_in(path, "/api/label/"), self.headers.get("Content-Length", "")
        if not length.isdecimal() or int(length) > _MOST_BODY_BYTES:
            raise _Refusal(HTTPStatus.REQUEST_ENTITY_TOO_LARGE, f"Send a label of at most {_MOST_BODY_BYTES:,} bytes.")
        try:
            reply = ReviewReply.model_validate_json(self.rfile.read(int(length)))
        except ValidationError as error:
            raise RehearError(f"That is not a label: {error.errors()[0]['msg']}.") from error
        self.server.session.label(key, reply)
        return "application/json", as_json(self.server.session.index())

    def _admit(self) -> None:
        # The port is not compared, so that a forwarded one (ssh -L) works.
        host = self.headers.get("Host", "")
        if host.partition(":")[0] not in ("127.0.0.1", "localhost"):
            raise _Refusal(HTTPStatus.FORBIDDEN, "This app answers only at 127.0.0.1 or localhost.")
        if self.headers.get("Origin", f"http://{host}") != f"http://{host}":
            raise _Refusal(HTTPStatus.FORBIDDEN, "This app takes no request from another site.")
        in_address = parse_qs(urlsplit(self.path).query).get("token", [""])[0] if self.command == "GET" else ""
        if not secrets.compare_digest(
            self.headers.get("X-Rehear-Token", in_address).encode(), self.server.token.encode()
        ):
            raise _Refusal(HTTPStatus.FORBIDDEN, "Open the whole address that `rehear review` printed, with its token.")

    def _answer(self, respond: Callable[[str], tuple[str, bytes]]) -> None:
        try:
            self._admit()
            with self.server.one_at_a_time:
                status, (kind, body) = HTTPStatus.OK, respond(urlsplit(self.path).path)
        except _Refusal as refusal:
            status, kind, body = refusal.status, "text/plain", str(refusal).encode()
        except RehearError as error:
            status = HTTPStatus.NOT_FOUND if isinstance(error, NoSuchItem) else HTTPStatus.BAD_REQUEST
            kind, body = "text/plain", str(error).encode(errors="replace")
        self.send_response(status)
        for name, value in {**_HEADERS, "Content-Type": f"{kind}; charset=utf-8", "Content-Length": len(body)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


def _key_in(path: str, prefix: str) -> str:
    if not path.startswith(prefix):
        raise _Refusal(HTTPStatus.NOT_FOUND, "There is nothing at this address.")
    return path.removeprefix(prefix)
