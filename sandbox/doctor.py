"""Whether this machine can run sandboxes, and what to do where it cannot."""

import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from sandbox.base import SandboxError
from sandbox.cli import plugin_version
from sandbox.connection import INSTALL, connect, engine_errors, is_local
from sandbox.host import Host
from sandbox.images import CACHE_VARIABLE

_LOW_DISK_GB = 10
_NO_DISK_GB = 1
_PLUGINS = {"compose": "tasks with a docker-compose.yaml", "buildx": "Dockerfiles that use BuildKit features"}


@dataclass(frozen=True)
class Finding:
    check: str  # engine, disk, compose or buildx
    status: Literal["ok", "warning", "error"]
    detail: str
    remedy: str = ""


def diagnose() -> list[Finding]:
    """Never raises: a missing engine is a finding."""
    return [*_engine_and_disk(), *(_plugin(name, needed_by) for name, needed_by in _PLUGINS.items())]


def _engine_and_disk() -> list[Finding]:
    try:
        with connect() as api, engine_errors("ask the engine about itself"):
            host, local = Host.of(api), is_local(api)
    except SandboxError as error:
        return [Finding("engine", "error", str(error).removesuffix(INSTALL).strip(), INSTALL)]
    name = f"{'Podman' if host.is_podman else 'Docker'} {host.version}, {host.cpus} CPUs"
    if not host.is_linux:
        return [Finding("engine", "error", f"{name}, Windows containers", "Switch the engine to Linux containers.")]
    return [Finding("engine", "ok", name), _disk(Path(host.data_folder) if local else None)]


def _disk(folder: Path | None) -> Finding:
    try:
        free_gb = shutil.disk_usage(folder).free / 10**9 if folder else None
    except OSError:
        free_gb = None
    if free_gb is None:
        return Finding("disk", "ok", "not measured: the engine keeps its images on another machine")
    detail = f"{free_gb:.1f} GB free in {folder}"
    if free_gb >= _LOW_DISK_GB:
        return Finding("disk", "ok", detail)
    remedy = f"Free some space, or keep fewer task images by lowering {CACHE_VARIABLE}."
    return Finding("disk", "error" if free_gb < _NO_DISK_GB else "warning", detail, remedy)


def _plugin(name: str, needed_by: str) -> Finding:
    if version := plugin_version(name):
        return Finding(name, "ok", version.splitlines()[0])
    return Finding(name, "warning", f"not found; {needed_by} need it", f"Install the docker {name} plugin.")
