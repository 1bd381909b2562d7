"""Joins the user's own terminal, or piped input, to a terminal in a sandbox."""

import os
import select
import shutil
import sys
import termios
import tty
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from sandbox.base import Terminal

_END_OF_INPUT = b"\x04"


def interact(terminal: Terminal, resize: Callable[[int, int], None]) -> int:
    keyboard = sys.stdin.fileno()
    size = shutil.get_terminal_size()
    input_ended = False
    with _raw(keyboard):
        while True:
            exit_code = terminal.exit_code
            printed = terminal.read(0.2 if input_ended else 0.01)
            sys.stdout.buffer.write(printed)
            sys.stdout.buffer.flush()
            if exit_code is not None:
                return exit_code
            if input_ended and not printed:
                terminal.send(_END_OF_INPUT)  # again and again: one typed while a command runs is lost
            elif not input_ended and select.select([keyboard], [], [], 0)[0]:
                keys = os.read(keyboard, 65536)
                input_ended = not keys
                terminal.send(keys)
            if size != (size := shutil.get_terminal_size()):
                resize(size.columns, size.lines)


@contextmanager
def _raw(keyboard: int) -> Iterator[None]:
    if not os.isatty(keyboard):
        yield
        return
    saved = termios.tcgetattr(keyboard)
    try:
        tty.setraw(keyboard, termios.TCSANOW)
        yield
    finally:
        termios.tcsetattr(keyboard, termios.TCSADRAIN, saved)
