"""The connection to a Docker-compatible engine, and locks shared by the processes of one user."""

import getpass
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import docker
from docker.errors import DockerException
from filelock import FileLock

from sandbox.base import EngineUnavailable, SandboxError

POOL_SIZE = 256
API_TIMEOUT_SEC = 600
INSTALL = "Install Docker and start it, or point DOCKER_HOST at a Docker or Podman socket."


def connect() -> docker.APIClient:
    try:
        return docker.from_env(timeout=API_TIMEOUT_SEC, max_pool_size=POOL_SIZE).api
    except DockerException as error:
        raise EngineUnavailable(f"No container engine answers ({error}). {INSTALL}") from error


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    """Turn the SDK's and the socket's failures into SandboxError."""
    try:
        yield
    except (DockerException, OSError) as error:
        raise SandboxError(f"Could not {doing}: {getattr(error, 'explanation', None) or error}") from error


def state_dir() -> Path:
    folder = Path(tempfile.gettempdir()) / f"rehear-{getpass.getuser()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def host_lock(name: str) -> FileLock:
    return FileLock(state_dir() / f"{name}.lock")
