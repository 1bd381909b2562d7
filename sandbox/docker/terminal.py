"""A process on a pseudo-terminal that the engine provides, so that the image needs no tool for it."""

import queue
import threading
import uuid
from collections.abc import Mapping, Sequence
from contextlib import suppress

from docker.errors import APIError

from sandbox.base import SandboxError
from sandbox.docker.client import engine_errors
from sandbox.docker.stream import KILLED, Stream, Target
from sandbox.shell import TERMINAL_SIZE, BoundedOutput

_START_WAIT_SEC = 120


class DockerTerminal:
    def __init__(
        self, target: Target, argv: Sequence[str], env: Mapping[str, str], size: tuple[int, int] = TERMINAL_SIZE
    ) -> None:
        self._api = target.api
        self._changed = threading.Condition()
        self._unread = BoundedOutput()
        self._keys: queue.SimpleQueue[bytes | None] = queue.SimpleQueue()
        self._ended = False
        self._exit_code: int | None = None
        self._mark = uuid.uuid4().hex.encode()
        self._before_mark: bytes | None = b""
        # A terminal can be sized only once it runs, so the program waits for a line that is sent after that.
        gate = f'read -r _; printf {self._mark.decode()}; exec "$@"'
        self._stream = Stream(target, ["/bin/sh", "-c", gate, "sh", *argv], env, self._receive, tty=True)
        self.resize(*size)
        self._stream.send(b"\n")
        with self._changed:
            self._changed.wait_for(lambda: self._before_mark is None or self._ended, _START_WAIT_SEC)
            if self._before_mark is not None:
                self._stream.close()
                raise SandboxError(f"Could not open a terminal: {self._before_mark.decode(errors='replace').strip()}")
        threading.Thread(target=self._type, daemon=True).start()

    def send(self, keys: bytes) -> None:
        """Never blocks, even when the process reads nothing."""
        if not self._ended:
            self._keys.put(keys)

    def read(self, wait_sec: float) -> bytes:
        with self._changed:
            self._changed.wait_for(lambda: self._unread or self._ended, wait_sec)
            unread, self._unread = self._unread, BoundedOutput()
        return unread.value()

    @property
    def exit_code(self) -> int | None:
        if self._ended and self._exit_code is None:
            with engine_errors("learn how a terminal ended"):
                try:
                    self._exit_code = self._stream.exit_code()
                except APIError:  # its container is gone
                    self._exit_code = KILLED
        return self._exit_code

    def resize(self, columns: int, rows: int) -> None:
        with suppress(APIError):  # the process has already gone
            self._api.exec_resize(self._stream.id, height=rows, width=columns)

    def _receive(self, data: bytes) -> None:
        with self._changed:
            if not data:
                self._ended = True
                self._keys.put(None)
            elif self._before_mark is None:
                self._unread.add(data)
            else:
                before, mark, after = (self._before_mark + data).partition(self._mark)
                self._before_mark = None if mark else before
                self._unread.add(after)
            self._changed.notify_all()

    def _type(self) -> None:
        while (keys := self._keys.get()) is not None:
            self._stream.send(keys)
