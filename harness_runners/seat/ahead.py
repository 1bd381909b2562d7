"""The next case is prepared in a hidden seat while this one is heard. The seat that takes it becomes a link to it."""

import fcntl
import shutil

from harness_runners.seat.folder import SeatFolder, all_seats


def waiting(run: str | None = None) -> list[SeatFolder]:
    """The hidden seats, of one run or of all, that nobody has taken, the oldest first."""
    untaken = [seat for seat in all_seats() if seat.is_untaken and seat.is_open()]
    return sorted((seat for seat in untaken if run in (None, seat.note("run"))), key=lambda it: it.noted_at("run"))


def take(seat: SeatFolder, run: str, arguments: str) -> bool:
    """Make `seat` stand for a hidden one that was started with these arguments, if there is one."""
    if seat.is_open():
        return False
    with (seat.path.parent / ".taking").open("ab") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        hidden = next((each for each in waiting(run) if each.note("arguments") == arguments), None)
        if hidden is None:
            return False
        hidden.note_opened()
    if seat.path.is_symlink():
        seat.path.unlink()
    shutil.rmtree(seat.path, ignore_errors=True)
    seat.path.symlink_to(hidden.id)
    return True
