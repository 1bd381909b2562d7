"""Sends a request on to its origin or mirror. Redirects go back to the client, so each hop is judged by itself."""

import functools
import socket
import ssl
import threading
import urllib.request

import httpx2

from sandbox.downloads.refusals import is_public
from sandbox.downloads.request import ProxiedRequest

_TIMEOUTS = {"connect": 20, "read": 120, "write": 120, "pool": 120}
_SENT_TIMEOUTS = _TIMEOUTS | {"read": 900}  # a verifier may wait for a model's reply


class PrivateAddress(Exception):
    """A name leads to this machine or to a private network."""


class Origins:
    def __init__(self) -> None:
        # One pool for each host: connections are made to addresses, and a certificate vouches for a name.
        self._pools: dict[tuple[str, str | None], httpx2.HTTPTransport] = {}
        self._lock = threading.Lock()

    def send(self, request: ProxiedRequest, mirror: tuple[str, str] | None) -> httpx2.Response:
        """The caller closes the response. Raises PrivateAddress, OSError or httpx2.TransportError."""
        url = httpx2.URL(mirror[1] + str(request.url).removeprefix(mirror[0])) if mirror else request.url
        host = url.raw_host.decode()
        proxy = _proxy_for(url)
        headers = {name: value.encode("latin-1") for name, value in request.headers_to_send().items()}
        headers["host"] = url.netloc
        extensions = {"sni_hostname": host, "timeout": _TIMEOUTS if request.can_be_stored else _SENT_TIMEOUTS}

        def send_to(target: httpx2.URL) -> httpx2.Response:
            encoded = [(name.encode(), value) for name, value in headers.items()]
            sent = httpx2.Request(request.method, target, headers=encoded, content=request.body, extensions=extensions)
            return self._pool(host, proxy).handle_request(sent)

        if mirror:
            return send_to(url)
        try:
            *others, last = _public_addresses(host)
        except socket.gaierror:
            if proxy is None:
                raise
            return send_to(url)  # behind a company's proxy, often only that proxy can resolve public names
        if proxy:
            return send_to(url)
        # To the address that was judged: a second look-up could give another.
        for address in others:
            try:
                return send_to(url.copy_with(host=address))
            except (httpx2.ConnectError, httpx2.ConnectTimeout):
                continue
        return send_to(url.copy_with(host=last))

    def close(self) -> None:
        with self._lock:
            pools, self._pools = self._pools, {}
        for pool in pools.values():
            pool.close()

    def _pool(self, host: str, proxy: str | None) -> httpx2.HTTPTransport:
        with self._lock:
            if (host, proxy) not in self._pools:
                self._pools[host, proxy] = httpx2.HTTPTransport(verify=_trusted_roots(), proxy=proxy)
            return self._pools[host, proxy]


@functools.cache
def _trusted_roots() -> ssl.SSLContext:
    return httpx2.create_ssl_context()


def _proxy_for(url: httpx2.URL) -> str | None:
    """The proxy that this machine's own programs use."""
    proxy = urllib.request.getproxies().get(url.scheme)
    if not proxy or url.host in ("localhost", "127.0.0.1", "::1") or urllib.request.proxy_bypass(url.host):
        return None
    return proxy if "://" in proxy else f"http://{proxy}"


def _public_addresses(host: str) -> list[str]:
    found = socket.getaddrinfo(host.encode(), None, type=socket.SOCK_STREAM)
    addresses = list(dict.fromkeys(str(entry[4][0]) for entry in found))
    for address in addresses:
        if not is_public(address):
            raise PrivateAddress(address)
    return addresses
