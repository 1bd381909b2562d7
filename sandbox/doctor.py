"""Whether this machine can run sandboxes, and what to do where it cannot."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sandbox.base import SandboxError
from sandbox.docker.client import INSTALL, connect, engine_errors, is_local
from sandbox.docker.command_line import plugin_version
from sandbox.docker.host import Host
from sandbox.docker.images import CACHE_VARIABLE

_LOW_DISK_GB = 10
_NO_DISK_GB = 1
_PLUGINS = {"compose": "tasks with a docker-compose.yaml", "buildx": "builds that match Harbor's"}


@dataclass(frozen=True)
class Diagnosis:
    check: str  # engine, disk, compose or buildx
    status: Literal["ok", "warning", "error"]
    detail: str
    remedy: str = ""


def diagnose() -> list[Diagnosis]:
    """Never raises: a missing engine is a finding."""
    return [*_engine_and_disk(), *(_plugin(name, needed_by) for name, needed_by in _PLUGINS.items())]


def _engine_and_disk() -> list[Diagnosis]:
    try:
        with connect() as api, engine_errors("ask the engine about itself"):
            host, local = Host.of(api), is_local(api)
    except SandboxError as error:
        return [Diagnosis("engine", "error", str(error).removesuffix(INSTALL).strip(), INSTALL)]
    name = f"{'Podman' if host.is_podman else 'Docker'} {host.version}, {host.cpus} CPUs"
    if not host.is_linux:
        return [Diagnosis("engine", "error", f"{name}, Windows containers", "Switch the engine to Linux containers.")]
    return [Diagnosis("engine", "ok", name), _disk(Path(host.data_folder) if local else None)]


def _disk(folder: Path | None) -> Diagnosis:
    try:
        free_gb = shutil.disk_usage(folder).free / 10**9 if folder else None
    except OSError:
        free_gb = None
    if free_gb is None:
        return Diagnosis("disk", "ok", "not measured: the engine keeps its images on another machine")
    detail = f"{free_gb:.1f} GB free in {folder}"
    if free_gb >= _LOW_DISK_GB:
        return Diagnosis("disk", "ok", detail)
    remedy = f"Free some space, or keep fewer task images by lowering {CACHE_VARIABLE}."
    return Diagnosis("disk", "error" if free_gb < _NO_DISK_GB else "warning", detail, remedy)


def _plugin(name: str, needed_by: str) -> Diagnosis:
    if version := plugin_version(name):
        return Diagnosis(name, "ok", version.splitlines()[0])
    return Diagnosis(name, "warning", f"not found; {needed_by} need it", f"Install the docker {name} plugin.")
