"""Reaches an engine at ssh://HOST as the docker command does: through the user's own ssh, with their keys and settings.

The SDK's ssh transport cannot carry the two-way streams that commands and terminals need. So it is given a local
socket, and each connection to that becomes the input and output of one `docker system dial-stdio` on the host.
"""

import atexit
import functools
import shutil
import socket
import subprocess
import tempfile
import threading
from pathlib import Path
from urllib.parse import unquote, urlsplit

from sandbox.base import EngineUnavailable


def ssh_command(address: str) -> list[str]:
    try:
        parts = urlsplit(address)
        port = parts.port
    except ValueError as error:
        raise EngineUnavailable(f"DOCKER_HOST={address} is malformed ({error}). Write ssh://USER@HOST:PORT.") from error
    if not parts.hostname or parts.password or parts.path.strip("/"):
        raise EngineUnavailable("DOCKER_HOST must have the form ssh://USER@HOST:PORT, with no password and no path.")
    program = shutil.which("ssh")
    if program is None:
        raise EngineUnavailable(f"DOCKER_HOST={address} needs the ssh command. Install OpenSSH's client.")
    options = ["-T", "-o", "ConnectTimeout=30"]
    if parts.username:
        options += ["-l", unquote(parts.username)]
    if port:
        options += ["-p", str(port)]
    return [program, *options, "--", parts.hostname, "docker", "system", "dial-stdio"]


@functools.cache
def local_socket(address: str) -> str:
    """A unix:// address that leads to the engine for as long as this process lives. Only this user can open it."""
    command = ssh_command(address)
    folder = tempfile.mkdtemp(prefix="rehear-ssh-")
    atexit.register(shutil.rmtree, folder, ignore_errors=True)
    path = Path(folder, "socket")
    listener = socket.socket(socket.AF_UNIX)
    listener.bind(str(path))
    listener.listen(256)
    threading.Thread(target=_serve, args=(listener, command), daemon=True).start()
    return f"unix://{path}"


def _serve(listener: socket.socket, command: list[str]) -> None:
    while True:
        connection, _ = listener.accept()
        with connection:
            # In a session of its own, so that Ctrl-C leaves the connections by which containers are then removed.
            process = subprocess.Popen(
                command, stdin=connection.fileno(), stdout=connection.fileno(), start_new_session=True
            )
        threading.Thread(target=process.wait, daemon=True).start()
