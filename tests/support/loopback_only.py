"""Runs a test in a network namespace that has only loopback, so that a vendor's program can reach nothing else."""

import functools
import inspect
import os
import pickle
import runpy
import subprocess
import sys
from pathlib import Path

import pytest

from harness_runners.agents.claude_code import ClaudeCode
from harness_runners.agents.codex import Codex

ROOT = Path(__file__).parents[2]
UNSHARE = ["unshare", "--map-root-user", "--net"]
# Brings loopback up without `ip`, which slim images lack: SIOCSIFFLAGS with IFF_UP.
_SET_FLAGS, _UP = 0x8914, 1


def loopback_only(test):
    """The test's arguments must pickle. Only the packaged copies of the programs are found, and no real key."""

    @functools.wraps(test)
    def in_namespace(**arguments):
        copies = [agent.program.packaged() for agent in (ClaudeCode, Codex)]
        if not all(copies) or subprocess.run(["sh", "-c", " ".join([*UNSHARE, "true"])]).returncode:
            pytest.skip("needs the dev extra, and `unshare` with user namespaces")
        env = {name: value for name, value in os.environ.items() if name.startswith(("DOCKER_", "HOME", "REHEAR_"))}
        env["PATH"] = os.pathsep.join([*(str(Path(copy).parent) for copy in copies), os.environ["PATH"]])
        argv = [*UNSHARE, sys.executable, "-m", __name__, inspect.getfile(test), test.__name__]
        done = subprocess.run(argv, input=pickle.dumps(arguments), env=env, cwd=ROOT, capture_output=True)
        assert done.returncode == 0, (done.stdout + done.stderr).decode()
        assert b"Exception in thread" not in done.stderr, done.stderr.decode()

    return in_namespace


if __name__ == "__main__":
    import fcntl
    import socket
    import struct
    import tempfile
    import traceback

    with socket.socket() as probe, tempfile.TemporaryDirectory(prefix="agents") as runtime:
        fcntl.ioctl(probe, _SET_FLAGS, struct.pack("16sH22x", b"lo", _UP))
        os.environ["XDG_RUNTIME_DIR"] = runtime  # the namespace's root is not the host's
        try:
            runpy.run_path(sys.argv[1])[sys.argv[2]].__wrapped__(**pickle.load(sys.stdin.buffer))
        except AssertionError as failure:
            sys.exit(
                "".join(traceback.TracebackException.from_exception(failure, limit=-1, capture_locals=True).format())
            )
