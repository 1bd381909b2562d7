"""The connection to a Docker-compatible engine, and locks shared by the processes of one user."""

import getpass
import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import docker
from docker.context import ContextAPI
from docker.errors import DockerException
from docker.transport.unixconn import UnixHTTPAdapter
from filelock import FileLock
from urllib3.exceptions import HTTPError

from sandbox.base import EngineUnavailable, SandboxError
from sandbox.docker.ssh import local_socket

_LOCAL = "http+docker://localhost"
POOL_SIZE = 256
API_TIMEOUT_SEC = 600
INSTALL = "Install Docker and start it, or point DOCKER_HOST at a Docker or Podman socket."


class _OnePoolAdapter(UnixHTTPAdapter):
    """The SDK keeps a pool per URL and closes the oldest, even while another thread is taking a connection from it."""

    def get_connection(self, url: Any, proxies: Any = None) -> Any:
        return super().get_connection(_LOCAL, proxies)


def connect() -> docker.APIClient:
    address = _ssh_address()
    environment = {"DOCKER_HOST": local_socket(address)} if address else None
    try:
        api = docker.from_env(timeout=API_TIMEOUT_SEC, max_pool_size=POOL_SIZE, environment=environment).api
    except DockerException as error:
        remedy = (
            f"Check that `docker -H {address} version` works without asking for a password." if address else INSTALL
        )
        raise EngineUnavailable(f"No container engine answers ({error}). {remedy}") from error
    if isinstance(adapter := api.adapters.get("http+docker://"), UnixHTTPAdapter):
        api.mount("http+docker://", _OnePoolAdapter(adapter.socket_path, API_TIMEOUT_SEC, max_pool_size=POOL_SIZE))
        api.trust_env = False  # looking for proxies costs more than a call over a local socket
        adapter.close()
    return api


def _ssh_address() -> str | None:
    address = os.environ.get("DOCKER_HOST", "")
    if not address:
        with suppress(DockerException):  # connecting meets the same fault, and reports it
            address = str(ContextAPI.kwargs_from_context().get("base_url", ""))
    return address if address.startswith("ssh://") else None


def create_container(api: docker.APIClient, config: dict[str, Any]) -> str:
    """From the engine's own form of the settings: the SDK's would add the host's proxy variables."""
    name = f"rehear-{uuid.uuid4().hex[:16]}"
    return str(api.create_container_from_config(config, name)["Id"])  # type: ignore[no-untyped-call]


def is_local(api: docker.APIClient) -> bool:
    return api.base_url == _LOCAL and not _ssh_address()


@contextmanager
def engine_errors(doing: str) -> Iterator[None]:
    """Turn the SDK's and the socket's failures into SandboxError."""
    try:
        yield
    except (DockerException, HTTPError, OSError) as error:
        raise SandboxError(f"Could not {doing}: {getattr(error, 'explanation', None) or error}") from error


def state_dir() -> Path:
    folder = Path(tempfile.gettempdir()) / f"rehear-{getpass.getuser()}"
    folder.mkdir(mode=0o700, exist_ok=True)
    return folder


def host_lock(name: str) -> FileLock:
    return FileLock(state_dir() / f"{name}.lock")
