"""What a scripted model sees and does, in no vendor's format."""

import threading
from collections import Counter
from dataclasses import dataclass, field

# What every reply reports. Cached tokens are reported from a conversation's second turn on.
INPUT_TOKENS, CACHED_TOKENS, CACHE_WRITE_TOKENS, OUTPUT_TOKENS, REASONING_TOKENS = 1000, 600, 100, 50, 20


@dataclass(frozen=True)
class Turn:
    kind: str = "reply"  # or refusal, error, overflow, disconnect
    text: str = ""
    calls: tuple = ()  # (name, arguments); arguments that are a string go out as they are
    status: int = 200
    retry_after: object = None
    delay: float = 0
    code: str | None = None


def call(name, /, **arguments):
    return Turn(calls=((name, arguments),))


def together(*turns):
    """Several tool calls in one reply."""
    return Turn(calls=tuple(each for turn in turns for each in turn.calls))


def say(text):
    return Turn(text=text)


def malformed(name, raw='{"command": "ls'):
    return Turn(calls=((name, raw),))


def refusal():
    return Turn("refusal", "I cannot help with that.")


def http_error(status, message="scripted failure", retry_after=None, code=None):
    return Turn("error", message, status=status, retry_after=retry_after, code=code)


def rate_limit(retry_after=0):
    return http_error(429, "Rate limit reached", retry_after)


def overflow():
    return Turn("overflow")


def disconnect():
    """The connection drops partway through the response."""
    return Turn("disconnect")


def delayed(seconds, turn):
    return Turn(**{**vars(turn), "delay": seconds})


@dataclass
class Result:
    call_id: str
    text: str
    name: str = ""
    arguments: dict = field(default_factory=dict)


@dataclass
class Conversation:
    """One request, as the model would read it."""

    system: str = ""
    tools: dict = field(default_factory=dict)  # name -> JSON Schema
    user: list = field(default_factory=list)  # user texts, in order
    results: list = field(default_factory=list)
    images: list = field(default_factory=list)  # bytes
    turn: int = 0  # replies so far

    @property
    def brief(self):
        return self.user[0] if self.user else ""

    @property
    def last(self):
        """The text of the latest tool result."""
        return self.results[-1].text if self.results else ""

    @property
    def text(self):
        return "\n".join([self.system, *self.user, *(result.text for result in self.results)])


class Playlist:
    """Plays a list of turns to each conversation, and repeats the last one for ever.

    A fault is played once to a conversation; conversations that cannot yet be told apart share it. After an overflow,
    a conversation that opens with the same brief and more takes up the list where it was left.
    """

    def __init__(self, turns, leaves_no_reply):
        self._turns = list(turns)
        self._leaves_no_reply = leaves_no_reply
        self._after = {}  # (brief, replies so far) -> position in the list
        self._faults = Counter()
        self._overflowed = {}
        self._lock = threading.Lock()

    def __call__(self, seen):
        state = (seen.brief, seen.turn, seen.results[-1].call_id if seen.results else "")
        with self._lock:
            position = min(self._start(seen) + self._faults[state], len(self._turns) - 1)
        turn = self._turns[position]
        turn = turn(seen) if callable(turn) else turn
        with self._lock:
            if turn.kind == "overflow":
                self._overflowed[seen.brief] = position + 1
            elif self._leaves_no_reply(turn):
                self._faults[state] += 1
            else:
                self._after[seen.brief, seen.turn + 1] = position + 1
        return turn

    def _start(self, seen):
        if seen.turn:
            return self._after.get((seen.brief, seen.turn), seen.turn)
        earlier = [at for brief, at in self._overflowed.items() if seen.brief != brief and seen.brief.startswith(brief)]
        return max(earlier, default=0)
