"""What each thread is doing at the moment, for whoever wants to tell the user. Nothing here prints."""

import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace


@dataclass(frozen=True)
class Activity:
    began: float  # when the thread took up this piece of work, by time.monotonic
    subject: str = ""  # a trial or a task
    action: str = ""


_by_thread: dict[int, Activity] = {}


def current() -> dict[int, Activity]:
    return _by_thread.copy()


@contextmanager
def doing(action: str = "", *, subject: str = "") -> Iterator[None]:
    """The innermost action counts, and the outermost subject."""
    thread = threading.get_ident()
    outer = _by_thread.get(thread)
    around = outer or Activity(time.monotonic())
    _by_thread[thread] = replace(around, subject=around.subject or subject, action=action)
    try:
        yield
    finally:
        if outer:
            _by_thread[thread] = outer
        else:
            _by_thread.pop(thread, None)
