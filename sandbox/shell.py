"""How a command is run and ended with nothing but a POSIX shell in the image, whatever the backend."""

import re
import shlex
import uuid
from collections.abc import Mapping, Sequence

from sandbox.base import SandboxError

MAX_OUTPUT_BYTES = 2**20
MAX_ARGUMENT_BYTES = 100_000  # Linux refuses any one argument or variable of 128 KiB
MAX_ENVIRONMENT_BYTES = 1_000_000  # and, by default, 2 MiB of them together

TERMINAL_SIZE = (160, 40)
INTERACTIVE_SHELL = ("/bin/sh", "-c", "command -v bash >/dev/null && exec bash -i; exec sh -i")

# Stops the group and the session of process $1 and every descendant, so that none can fork away, then kills them all.
KILL_TREE = """
doomed=" $1 " more=1
kill -s STOP -- "-$1"
while [ "$more" ]; do
  more=
  for file in /proc/[0-9]*/stat; do
    read -r line <"$file" || continue
    pid=${line%% *}
    set -- ${line##*) }
    case $doomed in
      *" $pid "*) ;;
      *" $2 "* | *" $3 "* | *" $4 "*) kill -s STOP "$pid"; doomed="$doomed$pid " more=1 ;;
    esac
  done
done 2>/dev/null
kill -s KILL $doomed 2>/dev/null
exit 0
"""

# The mark after the command says that it has ended even while its background children hold the pipe. `cat` outlives it
# to drain what they print, or their next write would kill them. The traps keep `kill 0` from losing the output.
_PROGRAM = """
run() {{
  trap : HUP INT TERM
  ( {command} ) </dev/null 2>&1
  printf '{mark}=%s\\n' "$?"
}}
trap : HUP INT TERM
printf '{mark}@%s\\n' "$$"
if command -v cat >/dev/null; then run | (trap '' HUP INT TERM; exec cat); else run; fi 2>/dev/null; exit
"""
_SHELL = "if command -v bash >/dev/null; then set -- bash; else set -- /bin/sh; fi; "


class BoundedOutput:
    """Keeps the start and the end of a stream."""

    def __init__(self, limit: int = MAX_OUTPUT_BYTES) -> None:
        self._half = limit // 2
        self._kept = bytearray()
        self.dropped = 0

    def __bool__(self) -> bool:
        return bool(self._kept)

    def add(self, data: bytes) -> None:
        self._kept += data
        if len(self._kept) > 4 * self._half:
            self._trim()

    def value(self) -> bytes:
        self._trim()
        gap = f"\n[... {self.dropped} bytes left out ...]\n".encode() if self.dropped else b""
        return bytes(self._kept[: self._half] + gap + self._kept[self._half :])

    def _trim(self) -> None:
        if (excess := len(self._kept) - 2 * self._half) > 0:
            del self._kept[self._half : self._half + excess]
            self.dropped += excess


class Invocation:
    """One command: `program` goes to the input of `sh`, started with `env`; what that prints goes to `feed`."""

    def __init__(self, command: str | Sequence[str], env: Mapping[str, str]) -> None:
        self.mark = mark = uuid.uuid4().hex
        self.env, oversized = _split_env(env)
        self.program = _PROGRAM.format(command=_launch(command, oversized), mark=mark).encode(errors="replace")
        self.output = BoundedOutput()
        self.pid: int | None = None
        self.exit_code: int | None = None
        self._marks = re.compile(mark.encode() + rb"([@=])(\d{1,10})\n")
        self._held = b""

    def feed(self, data: bytes) -> None:
        if self.exit_code is not None:
            return
        data = self._held + data
        while self.exit_code is None and (found := self._marks.search(data)):
            self.output.add(data[: found.start()])
            data = data[found.end() :]
            if found[1] == b"@":
                self.pid = int(found[2])
            else:
                self.exit_code, data = int(found[2]), b""
        self.output.add(data[:-48])
        self._held = data[-48:]  # may be the start of a mark

    def text(self) -> str:
        self.output.add(self._held)
        self._held = b""
        return self.output.value().decode(errors="replace")


def _split_env(env: Mapping[str, str]) -> tuple[dict[str, str], dict[str, str]]:
    fitting, oversized, room = {}, {}, MAX_ENVIRONMENT_BYTES
    for name, value in sorted(env.items(), key=lambda item: len(item[1])):
        size = len(f"{name}={value}".encode(errors="replace"))
        room -= size
        if size <= MAX_ARGUMENT_BYTES and room >= 0:
            fitting[name] = value
        else:
            oversized[name] = value
    return fitting, oversized


def _launch(command: str | Sequence[str], oversized: Mapping[str, str]) -> str:
    for name in oversized:
        if not (isinstance(command, str) and name.isascii() and name.isidentifier()):
            raise SandboxError(f"The variable {name} is too large for Linux to give to a program. Put it in a file.")
    if not isinstance(command, str):
        return f"exec {shlex.join(command)}"
    # No program can be started with these, so the script gets them as shell variables, on its first line.
    script = "".join(f"unset {name}; {name}={shlex.quote(value)}; " for name, value in oversized.items()) + command
    if len(script.encode(errors="replace")) <= MAX_ARGUMENT_BYTES:
        return f'{_SHELL}exec "$1" -c -- {shlex.quote(script)}'
    return f"""{_SHELL}printf %s {shlex.quote(script)} | "$1" -c '. /dev/fd/9' 9<&0 </dev/null"""
