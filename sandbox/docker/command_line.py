"""Runs the docker command for what the SDK cannot do (BuildKit, compose), with none of the host's other variables."""

import functools
import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path

from sandbox.base import SandboxError
from sandbox.lifetime import Lifetime

_KEPT = ("PATH", "HOME", "XDG_RUNTIME_DIR", "SSH_AUTH_SOCK", "DBUS_SESSION_BUS_ADDRESS")
_CONNECTION = ("DOCKER_HOST", "DOCKER_CONTEXT", "DOCKER_TLS_VERIFY", "DOCKER_CERT_PATH", "DOCKER_API_VERSION")


def plugin_env() -> dict[str, str]:
    """Just enough for the docker command to find its plugins."""
    return {"DOCKER_CONFIG": os.environ.get("DOCKER_CONFIG") or str(Path.home() / ".docker")}


def engine_env() -> dict[str, str]:
    return plugin_env() | {name: os.environ[name] for name in (*_KEPT, *_CONNECTION) if name in os.environ}


def plugin_version(name: str) -> str | None:
    """What `docker NAME version` prints, or None where that does not work."""
    with suppress(SandboxError, subprocess.TimeoutExpired):
        done = run_docker([name, "version"], engine_env(), 60, Lifetime("check"))
        if done.returncode == 0:
            return done.stdout.strip()
    return None


@functools.cache
def has_buildkit() -> bool:
    """Whether the docker command can build with it: through the buildx plugin, or by itself before version 23."""
    with suppress(SandboxError, subprocess.TimeoutExpired):
        version = run_docker(["--version"], engine_env(), 60, Lifetime("check")).stdout
        return version.startswith(("Docker version 19.", "Docker version 20.")) or bool(plugin_version("buildx"))
    return False


def run_docker(
    args: Sequence[str], env: Mapping[str, str], timeout_sec: float, life: Lifetime
) -> subprocess.CompletedProcess[str]:
    """Raises subprocess.TimeoutExpired at the limit. The plugin that docker starts is ended with it."""
    program = shutil.which("docker")
    if program is None:
        raise SandboxError("This task needs the docker command, with its compose and buildx plugins. Install them.")
    with subprocess.Popen(
        [program, *args],
        env=env,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        encoding="utf-8",
        errors="replace",
        start_new_session=True,
    ) as process:

        def kill() -> None:
            if process.returncode is None:
                with suppress(ProcessLookupError):
                    os.killpg(process.pid, signal.SIGKILL)

        try:
            with life.cancelling(kill):
                stdout, stderr = process.communicate(timeout=timeout_sec)
        finally:
            kill()
    return subprocess.CompletedProcess(args, process.returncode, stdout, stderr)
