"""Where and as whom the agent acts."""

import posixpath
import re
import shlex
from collections.abc import Mapping
from dataclasses import dataclass

from judge.replay.actions import RunCommand
from judge.replay.play.processes import Process, survey
from sandbox.base import ExecResult, Sandbox

_BASH = '"$(command -v bash || echo /bin/sh)"'
_LAUNCHERS = {"bash": f"{_BASH} -c", "login": f"{_BASH} -lc", "sh": "/bin/sh -c"}
_LONGEST_ARGUMENT = 100_000
_UNPRINTABLE = re.compile(r"[\x00-\x08\x0b-\x1f\x7f\\'%!\udc80-\udcff]|^-")


@dataclass
class AgentAccount:
    sandbox: Sandbox
    user: str | None
    home: str | None  # where the agent started
    env: Mapping[str, str]
    moved_to: str | None = None

    @property
    def cwd(self) -> str | None:
        return self.moved_to or self.home

    def exec(self, script: str, timeout_sec: float = 300, env: Mapping[str, str] | None = None) -> ExecResult:
        # The folder that the shell moved to may be gone by now; harnesses then go back to where they started.
        script = f"cd {shlex.quote(self.moved_to)} 2>/dev/null; {script}" if self.moved_to else script
        env = {**self.env, **(env or {})}
        return self.sandbox.exec(script, user=self.user, cwd=self.home, env=env, timeout_sec=timeout_sec)

    def processes(self) -> list[Process]:
        return survey(self.sandbox, self.user)


def launch_line(run: RunCommand) -> str:
    """Starts the command in the shell and the folder that its harness used."""
    command = run.command.replace("\0", "")
    if len(command.encode()) > _LONGEST_ARGUMENT:
        line = f"eval {shlex.quote(command)}"
    else:
        line = f"exec {_LAUNCHERS[run.shell]} -- {shlex.quote(command)}"
    return f"cd -- {shlex.quote(run.cwd)} && {line}" if run.cwd else line


def printf_of(text: str) -> str:
    """A command that prints exactly this text. Bytes that are not UTF-8 are held in it as Python's escapes."""
    return "printf '" + _UNPRINTABLE.sub(lambda found: f"\\{ord(found[0]) & 0xFF:03o}", text) + "'"


def path_word(path: str, cwd: str | None = None) -> str:
    path = path.replace("\0", "")
    if path.startswith("~/"):
        return f'"$HOME"/{shlex.quote(path[2:])}'
    return shlex.quote(posixpath.join(".", cwd or "", path))
