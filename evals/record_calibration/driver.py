"""Runs inside the task's container: carries out a plan of moves and prints what each one gave, as JSON."""

import fcntl
import json
import os
import pty
import re
import struct
import subprocess
import sys
import termios
import time
from pathlib import Path

_PROMPT = re.compile(rb"(\w+@\w+:\S+[$#] |\n> )$")


class Terminal:
    """An interactive bash on a pseudo-terminal, typed at one line at a time."""

    def __init__(self) -> None:
        pid, self._fd = pty.fork()
        if pid == 0:
            settings = {"PS1": r"\u@\h:\w\$ ", "TERM": "dumb", "HISTFILE": "", "PAGER": "cat"}
            os.execvpe("bash", ["bash", "--norc", "--noprofile", "--noediting"], {**os.environ, **settings})
        fcntl.ioctl(self._fd, termios.TIOCSWINSZ, struct.pack("HHHH", 40, 160, 0, 0))
        self._prompt = self._until_prompt()

    def _until_prompt(self) -> str:
        seen = b""
        while not _PROMPT.search(seen):
            seen += os.read(self._fd, 65536)
        return seen.decode().replace("\r", "")

    def enter(self, command: str) -> str:
        screen = self._prompt
        for line in command.rstrip("\n").split("\n"):
            os.write(self._fd, f"{line}\n".encode())
            screen += self._until_prompt()
        self._prompt = screen.rpartition("\n")[2]
        return screen


def run(command: str, terminal: Terminal | None) -> dict[str, object]:
    if terminal:
        return {"output": terminal.enter(command)}
    done = subprocess.run(
        ["bash", "-c", command], stdin=subprocess.DEVNULL, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True
    )
    return {"output": done.stdout, "code": done.returncode}


def use_file(move: dict[str, str]) -> dict[str, object]:
    path = Path(move.get("read") or move.get("write") or move["edit"])
    if "read" in move:
        return {"output": path.read_text()}
    before = path.read_text() if path.exists() else ""
    if "edit" in move and before.count(move["old"]) != 1:
        raise ValueError(f"{path} must hold {move['old']!r} exactly once.")
    after = before.replace(move["old"], move["new"]) if "edit" in move else move["text"]
    path.write_text(after)
    return {"before": before, "after": after}


def main(plan_json: str) -> None:
    plan = json.loads(plan_json)
    terminal = Terminal() if plan["terminal"] else None
    results = []
    for move in plan["moves"]:
        time.sleep(plan["pause"])
        started = time.time()
        result = run(move["run"], terminal) if "run" in move else use_file(move)
        results.append(result | {"started": started, "seconds": time.time() - started})
    print(json.dumps(results))


if __name__ == "__main__":
    main(sys.argv[1])
