"""Runs one command in a container: two API calls, unless it has to be killed."""

import threading
import time
from collections.abc import Callable, Mapping, Sequence

from sandbox.base import ExecResult, SandboxError
from sandbox.docker.stream import Stream, Target
from sandbox.lifetime import Lifetime
from sandbox.shell import KILL_TREE, Invocation

_START_WAIT_SEC = 120
_KILL_WAIT_SEC = 30


def run_command(
    target: Target, command: str | Sequence[str], env: Mapping[str, str], timeout_sec: float, life: Lifetime
) -> ExecResult:
    began = time.monotonic()
    call = Invocation(command, env)
    started, ended = threading.Event(), threading.Event()
    feeding = threading.Lock()

    def sink(data: bytes) -> None:
        with feeding:
            call.feed(data)
        if call.pid is not None or not data:
            started.set()
        if call.exit_code is not None or not data:
            ended.set()

    stream = Stream(target, ["/bin/sh"], call.env, sink, tty=False)
    try:
        with life.cancelling(stream.close):
            stream.send(call.program)
            # The clock starts with the command: a busy engine must not use up its time.
            in_time = started.wait(_START_WAIT_SEC) and ended.wait(min(timeout_sec, threading.TIMEOUT_MAX))
            if not in_time:
                _kill(target, call.pid)
                ended.wait(1)
    finally:
        stream.close()
    exit_code = call.exit_code if in_time else None
    if in_time and exit_code is None:
        exit_code = _exit_code_without_mark(target, stream)
    with feeding:
        return ExecResult(exit_code, call.text(), time.monotonic() - began, call.output.dropped > 0)


def _exit_code_without_mark(target: Target, stream: Stream) -> int:
    """The shell never started, or was killed, perhaps along with its container."""
    exit_code = stream.exit_code()
    time.sleep(0.2)  # the engine hears of a container's death after that of its processes
    if not target.api.inspect_container(target.container)["State"]["Running"]:
        raise SandboxError("The container stopped while a command ran in it.")
    return exit_code


def _kill(target: Target, pid: int | None) -> None:
    if pid is not None:
        ended = threading.Event()
        root = Target(target.api, target.container, "0", "/")
        killer = Stream(root, ["/bin/sh", "-c", KILL_TREE, "sh", str(pid)], {}, _on_end(ended), tty=False)
        finished = ended.wait(_KILL_WAIT_SEC)
        killer.close()
        if finished and killer.exit_code() == 0:
            return
    # With no room for one more process, as after a fork bomb, only the engine can end the command.
    target.api.kill(target.container)


def _on_end(ended: threading.Event) -> Callable[[bytes], None]:
    return lambda data: None if data else ended.set()
