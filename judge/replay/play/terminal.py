"""A program on a terminal, which tells through invisible marks when it has finished something."""

import codecs
import re
import time
import uuid
from collections.abc import Callable, Mapping

from judge.replay.play.agent_account import AgentAccount
from judge.replay.play.processes import Group, foreground
from sandbox.base import SandboxError
from sandbox.shell import KILL_TREE

_START_SEC = 120
_FIRST_LOOK_SEC = 0.25
_LONGEST_LOOK_SEC = 3
_KEPT_CHARS = 2**21


def new_token() -> str:
    return uuid.uuid4().hex[:12]


def mark_format(token: str) -> str:
    """For printf, given a status and a serial number. A terminal would show nothing of it."""
    return rf"\033]777;{token};%s;%s\007"


class Console:
    def __init__(self, place: AgentAccount, token: str, script: str, env: Mapping[str, str] | None = None) -> None:
        self._place = place
        self._mark = re.compile(rf"(?:> )?\x1b\]777;{token};(\w*);(\d*)\x07")
        self._decoder = codecs.getincrementaldecoder("utf-8")(errors="replace")
        self._held = self._unread = self._serial = ""
        self.marks = 0
        self.status: int | None = None  # in the latest mark
        self.at_mark = False  # nothing was printed after the latest mark
        # The script may be longer than an argument or a typed line can be, so it travels in pieces of the environment.
        whole = f"printf '{mark_format(token)}' $$ 0; read -r _; {script}"
        pieces = {f"_{at}": whole[at : at + 25_000] for at in range(0, len(whole), 25_000)}
        names = "".join(f"${name}" for name in pieces)
        argv = ["/bin/sh", "-c", f'set -- "{names}"; unset {" ".join(pieces)}; eval "$1"']
        environment = {"TERM": "xterm-256color", **place.env, **(env or {}), **pieces}
        self._terminal = place.sandbox.terminal(argv, user=place.user, cwd=place.home, env=environment)
        if not self.wait(lambda: self.marks > 0, _START_SEC) or self.status is None:
            raise SandboxError(f"A terminal did not start: {self.take().strip()}")
        self.pid: int = self.status
        self.status, self.marks = None, 0
        self.send("\n")

    @property
    def ended(self) -> bool:
        return self._terminal.exit_code is not None

    @property
    def exit_code(self) -> int | None:
        return self._terminal.exit_code

    def send(self, keys: str) -> None:
        self._terminal.send(keys.encode(errors="replace"))

    def take(self) -> str:
        """What was printed since the last time."""
        self._read(0)
        unread, self._unread = self._unread, ""
        return unread

    def wait(self, done: Callable[[], bool], seconds: float, settled: Callable[[Group], bool] | None = None) -> bool:
        """Until `done`, the program's end, or a silence in which the program in front is `settled`."""
        deadline, silence = time.monotonic() + seconds, _FIRST_LOOK_SEC
        self._read(0)
        while not done():
            left = deadline - time.monotonic()
            if self.ended:
                self._read(0)
                return True
            if left <= 0:
                return False
            if self._read(min(left, silence)):
                silence = _FIRST_LOOK_SEC
            elif settled and left > silence:
                if settled(self.front()) and not self._read(0):
                    return True
                silence = min(2 * silence, _LONGEST_LOOK_SEC)
        return True

    def front(self) -> Group:
        return foreground(self._place.processes(), self.pid)

    def kill(self) -> None:
        """With all that it started."""
        if not self.ended:
            self._place.sandbox.exec(["/bin/sh", "-c", KILL_TREE, "sh", str(self.pid)], user="0", cwd="/")

    def _read(self, wait_sec: float) -> bool:
        data = self._terminal.read(wait_sec)
        if not data:
            return False
        text, self._held = self._held + self._decoder.decode(data), ""
        if unfinished := re.search(r"\x1b(?:\][^\x07]{0,60})?\Z", text[-64:]):
            text, self._held = text[: -len(unfinished[0])], unfinished[0]
        self.at_mark = False
        for mark in self._mark.finditer(text):
            self.marks += mark[2] != self._serial  # a prompt that is drawn again is not a new one
            self.status, self._serial = int(mark[1]) if mark[1].isdigit() else None, mark[2]
            self.at_mark = mark.end() == len(text)
        self._unread = (self._unread + self._mark.sub("\n", text))[-_KEPT_CHARS:]
        return True
