"""Joins stdin and stdout to a Unix socket.

A coding agent starts this as its MCP server. The real server is then a thread of the run, where the tools are, and
no case pays for loading the SDK again. It is run as a script, so it imports only the standard library.
"""

import contextlib
import os
import signal
import socket
import sys
import threading


def relay(path: str) -> None:
    agent = os.getppid()
    agent_hung_up = threading.Event()

    def forward_stdin() -> None:
        with contextlib.suppress(OSError):
            while data := os.read(sys.stdin.fileno(), 2**16):
                connection.sendall(data)
            agent_hung_up.set()
            connection.shutdown(socket.SHUT_WR)

    with socket.socket(socket.AF_UNIX) as connection:
        connection.connect(path)
        threading.Thread(target=forward_stdin, daemon=True).start()
        with contextlib.suppress(OSError):
            while data := connection.recv(2**16):
                sys.stdout.buffer.write(data)
                sys.stdout.buffer.flush()
    if not agent_hung_up.is_set() and os.getppid() == agent:
        os.kill(agent, signal.SIGKILL)  # the run was killed, and its agent would go on spending


if __name__ == "__main__":
    relay(sys.argv[1])
