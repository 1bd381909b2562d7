"""Small blueprints, and ways to see what a sandbox does."""

import time

from sandbox.base import Blueprint
from sandbox.base_image import BASE_IMAGE
from sandbox.docker.client import connect

BASE = Blueprint(image=BASE_IMAGE)


def write_files(folder, files):
    for name, text in files.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


def read_until(terminal, wanted):
    seen, deadline = b"", time.monotonic() + 120
    while wanted not in seen:
        assert time.monotonic() < deadline, seen
        seen += terminal.read(1)
    return seen


def eventually(condition):
    deadline = time.monotonic() + 120
    while not (value := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return value


def owned_by(owner):
    """The containers, snapshots, volumes and networks with this owner's label."""
    filters = {"label": f"rehear.owner={owner}"}
    with connect() as api:
        volumes = api.volumes(filters=filters)["Volumes"] or []
        images = api.images(all=True, filters=filters)
        return [*api.containers(all=True, filters=filters), *images, *volumes, *api.networks(filters=filters)]


def serve(sandbox):
    """Start a server on port 8000 in a sandbox that has the network, and return its address."""
    script = """
        python3 -Sc 'import socket; s = socket.create_server(("", 8000)); [s.accept() for _ in range(99)]' &
        until (: </dev/tcp/127.0.0.1/8000) 2>/dev/null; do sleep 0.05; done
        grep -B1 '32 host' /proc/net/fib_trie | grep -o '[0-9.]\\{7,\\}' | grep -v '^127' | head -n 1
    """
    return sandbox.exec(script).output.strip()


def reaches(sandbox, address, service="main"):
    return sandbox.exec(f": </dev/tcp/{address}/8000", timeout_sec=10, service=service).exit_code == 0
