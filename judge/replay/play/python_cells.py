"""IPython cells, run by the image's own Python."""

import json
import shlex
from dataclasses import replace

from judge.replay.actions import Cell
from judge.replay.compare.command_output import compare
from judge.replay.play.agent_account import AgentAccount
from judge.replay.play.playback import Comparison
from judge.replay.play.terminal import Console, new_token

_KERNEL = r"""
import ast, json, os, sys, termios, traceback
mode = termios.tcgetattr(0)
mode[3] &= ~(termios.ICANON | termios.ECHO)
termios.tcsetattr(0, termios.TCSANOW, mode)
cells = os.fdopen(os.dup(0))
os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
names, serial = {"__name__": "__main__"}, 0
while True:
    try:
        serial += 1
        print("\033]777;%s;0;%d\007" % (sys.argv[1], serial), end="", flush=True)
        tree = ast.parse(json.loads(cells.readline() or os._exit(0)))
        last = tree.body.pop() if tree.body and isinstance(tree.body[-1], ast.Expr) else None
        exec(compile(tree, "<cell>", "exec"), names)
        value = last and eval(compile(ast.Expression(last.value), "<cell>", "eval"), names)
        if value is not None:
            print(repr(value))
    except BaseException:
        traceback.print_exc()
"""
_START_SEC = 120


class Kernel:
    def __init__(self, place: AgentAccount) -> None:
        self._place = place
        self._console: Console | None = None

    def run(self, cell: Cell, seconds: float) -> Comparison | None:
        console = self._open()
        if console.ended:
            return Comparison("the image has no python3 to run the cell with", hard=True)
        before = console.marks
        console.send(json.dumps(cell.code) + "\n")
        in_time = console.wait(lambda: console.marks > before, seconds)
        if not in_time:
            console.send("\x03")
            if not console.wait(lambda: console.marks > before, 10):
                self.close()
        output = console.take()
        if cell.seen.ending == "finished" and not in_time:
            return Comparison(f"still running after {seconds:.0f} s; the recorded cell finished", hard=True)
        if cell.seen.ending == "killed" and in_time:
            return Comparison("the cell finished; the recorded one was stopped at its time limit", hard=True)
        return compare(replace(cell.seen, partial=True), output) if cell.seen.ending == "finished" else None

    def close(self) -> None:
        if self._console and not self._console.ended:
            # Only the interpreter: what a cell started in the background lives on.
            self._place.exec(f"kill -s KILL {self._console.pid}")
            self._console.wait(lambda: False, 10)

    def _open(self) -> Console:
        if self._console is None or self._console.ended:
            token = new_token()
            script = f"trap '' HUP; exec python3 -u -c {shlex.quote(_KERNEL)} {token}"
            console = self._console = Console(self._place, token, script)
            console.wait(lambda: console.marks > 0, _START_SEC)
        return self._console
