"""Lets one thread close something while others are in the middle of using it."""

import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sandbox.base import SandboxError

_CREATION_GRACE_SEC = 30


class Lifetime:
    def __init__(self, name: str) -> None:
        self._name = name
        self._changed = threading.Condition()
        self._cancels: list[Callable[[], None]] = []
        self._creating = 0
        self.ended = False

    def check(self) -> None:
        if self.ended:
            raise SandboxError(f"The {self._name} is closed.")

    @contextmanager
    def cancelling(self, cancel: Callable[[], None]) -> Iterator[None]:
        """Have `end` call `cancel` if it comes during the block."""
        try:
            with self._changed:
                self._cancels.append(cancel)
            if self.ended:
                cancel()
            self.check()
            yield
            self.check()
        finally:
            with self._changed:
                self._cancels.remove(cancel)

    @contextmanager
    def creating(self) -> Iterator[None]:
        """Have `end` wait for the block, so that what it makes exists by the time it must be removed."""
        with self._changed:
            self.check()
            self._creating += 1
        try:
            yield
        finally:
            with self._changed:
                self._creating -= 1
                self._changed.notify_all()
        self.check()

    def end(self) -> bool:
        """Cancel work in flight. True for the first caller only."""
        with self._changed:
            first, self.ended = not self.ended, True
            cancels = list(self._cancels)
        for cancel in cancels:
            cancel()
        with self._changed:
            self._changed.wait_for(lambda: not self._creating, _CREATION_GRACE_SEC)
        return first
