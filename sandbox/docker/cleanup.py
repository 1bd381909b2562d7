"""Labels say which process made a container, snapshot, volume or network. Only a provably dead owner's are swept."""

import os
import socket
import sys
import time
import uuid
from collections.abc import Callable, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from pathlib import Path
from typing import Any

import docker
from docker.errors import APIError

from sandbox.docker.client import is_local

OWNER = "rehear.owner"
SANDBOX = "rehear.sandbox"
HOST = "rehear.host"
BOOT = "rehear.boot"
PID_SPACE = "rehear.pid-space"
PID = "rehear.pid"
STARTED = "rehear.started"

Labels = Mapping[str, str]


def new_owner() -> dict[str, str]:
    return {OWNER: uuid.uuid4().hex, PID: str(os.getpid()), STARTED: str(int(time.time())), **_this_machine()}


def sweep(api: docker.APIClient) -> None:
    """Remove what killed processes left behind."""
    remove_labelled(api, OWNER, lambda labels: owner_is_dead(labels, local_engine=is_local(api)))


def owner_is_dead(labels: Labels, *, local_engine: bool) -> bool:
    here = _this_machine()
    if labels.get(HOST) != here[HOST] or not labels.get(PID, "").isdigit() or sys.platform == "win32":
        return False
    if labels.get(BOOT) != here[BOOT]:
        return local_engine and _before_boot(labels.get(STARTED, ""))
    return labels.get(PID_SPACE) == here[PID_SPACE] and not _is_running(int(labels[PID]))


def remove_labelled(api: docker.APIClient, label: str, chosen: Callable[[Labels], bool] = lambda _: True) -> None:
    """Remove by force all that carries `label` (NAME or NAME=VALUE). What another process removes first is no error."""
    filters: dict[str, Any] = {"label": label}

    def pick(found: Any) -> list[dict[str, Any]]:
        return [item for item in found or () if chosen(item.get("Labels") or {})]

    _remove_containers(api, [item["Id"] for item in pick(api.containers(all=True, filters=filters))])
    for network in pick(api.networks(filters=filters)):
        with suppress(APIError):
            api.remove_network(network["Id"])
    for volume in pick(api.volumes(filters=filters)["Volumes"]):
        with suppress(APIError):
            api.remove_volume(volume["Name"], force=True)
    remove_snapshots(api, [item["Id"] for item in pick(api.images(all=True, filters=filters))])


def remove_container(api: docker.APIClient, container: str) -> None:
    with suppress(APIError):
        api.remove_container(container, force=True, v=True)


def remove_snapshots(api: docker.APIClient, images: list[str]) -> list[str]:
    """Remove images in whatever order their ancestry allows, and return those still in use."""
    while images:
        kept = [image for image in images if not _remove_image(api, image)]
        if len(kept) == len(images):
            break
        images = kept
    return images


def _remove_image(api: docker.APIClient, image: str) -> bool:
    try:
        api.remove_image(image, noprune=True)
    except APIError as error:
        return error.status_code == 404
    return True


def _remove_containers(api: docker.APIClient, containers: list[str]) -> None:
    with suppress(RuntimeError), ThreadPoolExecutor(8) as pool:  # no thread can start once Python is exiting
        list(pool.map(lambda container: remove_container(api, container), containers))
        return
    for container in containers:
        remove_container(api, container)


def _this_machine() -> dict[str, str]:
    boot = space = ""
    if sys.platform == "linux":
        boot = Path("/proc/sys/kernel/random/boot_id").read_text().strip()
        space = str(Path("/proc/self/ns/pid").readlink())
    return {HOST: socket.gethostname(), BOOT: boot, PID_SPACE: space}


def _before_boot(started: str) -> bool:
    if sys.platform != "linux" or not started.isdigit():
        return False
    return int(started) < time.time() - time.clock_gettime(time.CLOCK_BOOTTIME)


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
