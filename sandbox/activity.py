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
    stage: str = ""  # how far the whole work on the subject has come


_by_thread: dict[int, Activity] = {}


def current() -> dict[int, Activity]:
    return _by_thread.copy()


@contextmanager
def doing(action: str = "", *, subject: str = "", stage: str = "") -> Iterator[None]:
    """The innermost action and stage count, and the outermost subject."""
    thread = threading.get_ident()
    outer = _by_thread.get(thread)
    around = outer or Activity(time.monotonic())
    _by_thread[thread] = replace(around, subject=around.subject or subject, action=action, stage=stage or around.stage)
    try:
        yield
    finally:
        if outer:
            _by_thread[thread] = outer
        else:
            _by_thread.pop(thread, None)
