"""How long the replay waits. The record bounds every wait, and the whole."""

import time
from dataclasses import dataclass, field
from datetime import datetime

from judge.replay.actions import Move, Seen

SLOWDOWN = 10  # how much slower than the recorded machine this one may be
GRACE_SEC = 120
UNTIMED_SEC = 600  # what a command, or a whole agent, is taken to have used when nothing was timed
HEAD_START = 0.9  # the share of its recorded time that unfinished work gets, so that it stays unfinished
_LONGEST_EXTRA_PAUSE_SEC = 30


@dataclass
class Timing:
    span: tuple[datetime, datetime] | None
    agent_seconds: float | None
    timed_out: bool
    spare_sec: float = 0  # what background work may have beyond its recorded time, in all
    _started: float = field(default_factory=time.monotonic)
    _latest: tuple[datetime, float] | None = None  # a recorded moment, and when the replay reached it

    @property
    def left(self) -> float:
        spanned = (self.span[1] - self.span[0]).total_seconds() if self.span else 0
        recorded = max(self.agent_seconds or 0, spanned) or UNTIMED_SEC
        return 5 * GRACE_SEC + SLOWDOWN * recorded - (time.monotonic() - self._started)

    def patience(self, move: Move, seen: Seen) -> float:
        """For work that is known to have finished."""
        known = [each for each in (seen.seconds, move.window_sec) if each is not None]
        recorded = max(known) if known else self.agent_seconds or UNTIMED_SEC
        return min(GRACE_SEC + SLOWDOWN * recorded, self.left)

    def until_killed(self, move: Move, seen: Seen) -> float:
        """For work that its harness stopped."""
        known = [each for each in (seen.seconds, move.window_sec or None, self.agent_seconds) if each is not None]
        return min(HEAD_START * (known[0] if known else 1), self.left)

    def until_timeout(self, move: Move) -> float:
        """For work that was under way when the agent's time ran out."""
        used = (move.began - self.span[0]).total_seconds() if move.began and self.span else None
        used = time.monotonic() - self._started if used is None else used
        return max(HEAD_START * ((self.agent_seconds or 0) - used), 1)

    def reach(self, moment: datetime | None) -> None:
        if moment and (self._latest is None or moment > self._latest[0]):
            self._latest = moment, time.monotonic()

    def background_time(self, moment: datetime | None) -> float:
        """What is left of the time that background work had in the record, from the last moment to this one."""
        had, used = 0.0, 0.0
        if moment and self._latest:
            had, used = (moment - self._latest[0]).total_seconds(), time.monotonic() - self._latest[1]
        return min(max(had - used, 0), self.left)

    @property
    def extra_pause(self) -> float:
        """Nothing where the agent ran out of time, since unfinished work has to stay unfinished."""
        return 0 if self.timed_out else min(max(self.spare_sec, 0), _LONGEST_EXTRA_PAUSE_SEC)
