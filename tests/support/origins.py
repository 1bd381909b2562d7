"""Web servers for the tests of downloads. They are started only inside a network namespace of the test's own."""

import os
import socket
import ssl
import subprocess
import threading
from contextlib import contextmanager, suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import trustme

# The first two are set aside for documentation, which the proxy takes for public. The third is private.
PUBLIC, OTHER, PRIVATE = "192.0.2.1", "192.0.2.2", "10.9.9.9"


class Origin:
    """Serves `pages` on every address of the namespace, over HTTP and HTTPS, and lists the requests.

    A page is bytes, or a function that is given the handler and answers by itself.
    """

    def __init__(self, pages):
        self.pages, self.requests = pages, []

    def asked(self, text):
        return [request for request in self.requests if text in request]


class _Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def answer(self, body, status=200, **headers):
        self.send_response(status)
        for name, value in ({"content_length": len(body)} | headers).items():
            self.send_header(name.replace("_", "-"), value)
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def _serve(self):
        origin, path = self.server.origin, self.path.partition("?")[0]
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        origin.requests.append(f"{self.command} {self.headers['host']}{self.path}")
        page = origin.pages.get(path)
        if callable(page):
            page(self)
        elif page is None:
            self.answer(b"", 404)
        else:
            self.answer(page, content_type="text/html" if path.endswith("/") else "application/octet-stream")

    do_GET = do_HEAD = do_POST = do_PUT = _serve

    def handle(self):
        with suppress(OSError):
            super().handle()

    def log_message(self, *_):
        pass


def redirect(location):
    return lambda handler: handler.answer(b"", 302, location=location)


@contextmanager
def serving(pages, folder):
    """Programs that start within the block trust the origin's certificate."""
    assert [name for _, name in socket.if_nameindex() if name.startswith(("eth", "en", "wl"))] == []
    for address in (PUBLIC, OTHER, PRIVATE):
        subprocess.run(["ip", "address", "replace", f"{address}/32", "dev", "lo"], check=True)
    authority, context = trustme.CA(), ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    authority.issue_cert(PUBLIC, OTHER, PRIVATE).configure_cert(context)
    authority.cert_pem.write_to_path(folder / "origin.pem")
    os.environ["SSL_CERT_FILE"] = str(folder / "origin.pem")
    origin = Origin(pages)
    plain, secure = ThreadingHTTPServer(("", 80), _Handler), ThreadingHTTPServer(("", 443), _Handler)
    secure.socket = context.wrap_socket(secure.socket, server_side=True, do_handshake_on_connect=False)
    for server in (plain, secure):
        server.origin = origin
        threading.Thread(target=server.serve_forever, kwargs={"poll_interval": 0.02}, daemon=True).start()
    try:
        yield origin
    finally:
        for server in (plain, secure):
            server.shutdown()
            server.server_close()
