"""The two-way connection to a process that the engine has started."""

import socket
import struct
import threading
import time
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import docker

# The engine holds back keys that may begin its detach sequence, and the default one begins with Ctrl-P.
_DETACH_KEYS = "ctrl-^,ctrl-_,ctrl-],ctrl-^,ctrl-_,ctrl-]"
_FRAME_HEADER = struct.Struct(">BxxxL")
_EXIT_CODE_WAIT_SEC = 5
KILLED = 137


@dataclass(frozen=True)
class Target:
    """Where, and as whom, a process runs."""

    api: docker.APIClient
    container: str
    user: str | None = None
    cwd: str | None = None


class Stream:
    """Starts `argv`. A thread hands `sink` what it prints, then b"" at the end."""

    def __init__(
        self, target: Target, argv: Sequence[str], env: Mapping[str, str], sink: Callable[[bytes], None], *, tty: bool
    ) -> None:
        self._api = target.api
        self.id: str = self._api.exec_create(
            target.container,
            list(argv),
            stdin=True,
            tty=tty,
            user=target.user or "",
            workdir=target.cwd,
            environment=dict(env),
            detach_keys=_DETACH_KEYS,
        )["Id"]
        hijacked: Any = self._api.exec_start(self.id, tty=tty, socket=True)
        self._response = hijacked._response
        self._socket = getattr(hijacked, "_sock", hijacked)
        self._socket.settimeout(None)
        threading.Thread(target=self._pump, args=(sink, tty), daemon=True).start()

    def send(self, data: bytes) -> None:
        with suppress(OSError):  # the process has gone, which the reader reports
            self._socket.sendall(data)

    def close(self) -> None:
        with suppress(OSError):
            self._socket.shutdown(socket.SHUT_RDWR)

    def exit_code(self) -> int:
        """Ask once the output has ended. The engine may take a moment longer to learn the code."""
        deadline = time.monotonic() + _EXIT_CODE_WAIT_SEC
        while (state := self._api.exec_inspect(self.id))["Running"] and time.monotonic() < deadline:
            time.sleep(0.02)
        return KILLED if state["Running"] or state["ExitCode"] is None else int(state["ExitCode"])

    def _pump(self, sink: Callable[[bytes], None], tty: bool) -> None:
        try:
            with suppress(OSError, ValueError):
                for chunk in self._chunks(tty):
                    sink(chunk)
        finally:
            sink(b"")
            self._response.close()

    def _chunks(self, tty: bool) -> Iterator[bytes]:
        # The SDK reads the bare socket, and so loses output that arrived together with the HTTP headers.
        reader = self._response.raw._fp.fp
        if tty:
            yield from iter(lambda: reader.read1(65536), b"")
            return
        while len(header := reader.read(_FRAME_HEADER.size)) == _FRAME_HEADER.size:
            if chunk := reader.read(_FRAME_HEADER.unpack(header)[1]):
                yield chunk
