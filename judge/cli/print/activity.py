"""Lines on stderr that say what long work is doing, on a terminal and in a log alike. Short work prints none."""

import threading
import time
from collections.abc import Mapping

from sandbox.activity import Activity, current

_LONG_SEC = 2
_REMINDER_SEC = 30
_MOST_LINES = 3  # at one look, however many threads are at work


class ActivityLines:
    def __init__(self) -> None:
        self._told: dict[int, tuple[Activity, float]] = {}

    def due(self, activities: Mapping[int, Activity], now: float) -> list[str]:
        """What is new, and what has gone on for long. The threads that were quiet longest come first."""
        self._told = {thread: told for thread, told in self._told.items() if thread in activities}
        lines: list[str] = []
        for thread in sorted(activities, key=lambda it: self._told[it][1] if it in self._told else 0):
            activity = activities[thread]
            last, when = self._told.get(thread, (None, 0.0))
            is_news = activity != last or now - when >= _REMINDER_SEC
            if activity.action and is_news and now - activity.began >= _LONG_SEC and len(lines) < _MOST_LINES:
                self._told[thread] = activity, now
                who = "".join(f"{part}: " for part in (activity.subject, activity.stage) if part)
                lines.append(f"{who}{activity.action} ({now - activity.began:.0f} s so far)")
        return lines


def report_activity() -> None:
    """For as long as the process lives."""

    def watch() -> None:
        lines = ActivityLines()
        while True:
            time.sleep(_LONG_SEC)
            for line in lines.due(current(), time.monotonic()):
                from judge.cli.print.console import note

                note(line)

    threading.Thread(target=watch, name="activity", daemon=True).start()
