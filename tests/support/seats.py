"""Keeps a test's seats apart from the user's, and closes them afterwards."""

import contextlib
import tempfile

from harness_runners.seat.folder import open_seats
from judge.cli import seat_process as seats


@contextlib.contextmanager
def private_seats(monkeypatch):
    with tempfile.TemporaryDirectory(prefix="seats") as folder:  # pytest's own paths are too long for a socket
        monkeypatch.setenv("XDG_RUNTIME_DIR", folder)
        monkeypatch.delenv("REHEAR_SEAT", raising=False)
        try:
            yield folder
        finally:
            for seat in open_seats():
                seats.leave(seat)
            seats.stop_preparing()
