"""What the machine behind an engine can do, and the limits that a container gets there."""

from dataclasses import dataclass
from typing import Any

import docker
from docker.utils import version_gte

from sandbox.base import Blueprint, Refused

MAX_PROCESSES = 4096
KEEP_ALIVE = ("sh", "-c", "sleep infinity")
LOG_OPTIONS = {"max-size": "1m", "max-file": "1"}


@dataclass(frozen=True)
class Host:
    version: str
    cpus: int
    data_folder: str
    is_linux: bool
    is_podman: bool
    has_gpus: bool
    has_heredocs: bool
    storage_driver: str = ""

    @classmethod
    def of(cls, api: docker.APIClient) -> "Host":
        info = api.info()
        is_podman = "BuildahVersion" in info
        return cls(
            version=info["ServerVersion"],
            cpus=info["NCPU"],
            data_folder=info["DockerRootDir"],
            is_linux=info["OSType"] == "linux",
            is_podman=is_podman,
            has_gpus="nvidia" in (info.get("Runtimes") or {}),
            has_heredocs=not is_podman and version_gte(api.api_version, "1.42"),
            storage_driver=info.get("Driver") or "",
        )

    @property
    def shares_image_files(self) -> bool:
        """Whether a file that a container has not changed is the image's own, down to its ctime."""
        return "overlay" in self.storage_driver

    @property
    def commits_slowly(self) -> bool:
        """There the engine walks the whole image twice to find what a commit must hold."""
        return self.storage_driver == "fuse-overlayfs"

    def check(self, blueprint: Blueprint) -> None:
        if not self.is_linux:
            raise Refused("The engine runs Windows containers, which are not supported. Switch it to Linux containers.")
        if blueprint.gpus and not self.has_gpus:
            raise Refused(
                f"The task needs {blueprint.gpus} GPU(s) and the engine has no NVIDIA runtime. "
                "Install the NVIDIA Container Toolkit, or use another host."
            )

    def limits(self, blueprint: Blueprint) -> dict[str, Any]:
        """In the words of the engine's HostConfig."""
        gpus = [{"Driver": "nvidia", "Count": blueprint.gpus, "Capabilities": [["gpu"]]}]
        return {
            "PidsLimit": MAX_PROCESSES,
            "NanoCpus": int(min(blueprint.cpus or 0, self.cpus) * 1e9),
            "Memory": (blueprint.memory_mb or 0) * 2**20,
            "DeviceRequests": gpus if blueprint.gpus else [],
            "LogConfig": {"Type": "json-file", "Config": LOG_OPTIONS},
        }
