"""Finds what a compose file asks of the host. A setting counts as harmless only if it is listed here."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import yaml

from sandbox.base import Blueprint, BuildFailed, Refused
from sandbox.compose.document import Document, is_inside, is_log_folder, literal, section
from sandbox.docker.build_context import COMPOSE_FILE

_HARMLESS = """
    attach build cap_drop command configs container_name cpu_count cpu_percent cpu_period cpu_quota cpu_shares cpus
    cpuset depends_on deploy develop dns dns_opt dns_search domainname entrypoint env_file environment expose
    extra_hosts gpus group_add healthcheck hostname image init labels links logging mac_address mem_limit
    mem_reservation mem_swappiness memswap_limit networks pids_limit platform ports profiles pull_policy read_only
    restart scale secrets shm_size stdin_open stop_grace_period stop_signal sysctls tmpfs tty ulimits user volumes
    working_dir
"""
_DEFAULT_CAPABILITIES = """
    AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE NET_RAW SETFCAP SETGID SETPCAP SETUID
    SYS_CHROOT
"""
_NAMESPACES = ("network_mode", "ipc", "pid", "cgroup")
_OWN_NAMESPACES = ("none", "bridge", "default", "private", "shareable")
_MAX_FILE_BYTES = 2**20


class _Loader(yaml.SafeLoader):
    """Reads through compose's own tags, such as !override."""

    def untagged(self, node: yaml.Node) -> Any:
        if isinstance(node, yaml.MappingNode):
            return self.construct_mapping(node, deep=True)
        return self.construct_sequence(node, deep=True) if isinstance(node, yaml.SequenceNode) else node.value


_Loader.add_constructor(None, _Loader.untagged)


def require_consent(blueprint: Blueprint, asks: Iterable[str]) -> None:
    if not blueprint.allow_host_access and (found := list(dict.fromkeys(asks))):
        raise Refused(
            f"{blueprint.context}/{COMPOSE_FILE} asks for access to the host: {'; '.join(found)}. "
            "If you trust the task, pass --allow-host-access."
        )


def files_read_outside(root: Path) -> Iterator[str]:
    """Files that compose itself would open on the host. To be asked before it runs."""
    waiting, seen = [(root / COMPOSE_FILE, root)], set()
    while waiting:
        file, base = waiting.pop()
        if (visit := (file.resolve(), base.resolve())) in seen:
            continue
        seen.add(visit)
        if outside := [path for path in (file, base, base / ".env") if not is_inside(path, root)]:
            yield f"{outside[0]} leads out of the task"
            continue
        for kind, written, own_base in _references(file):
            name = written.replace("${CONTEXT_DIR}", str(root))
            path = base / name
            if (
                set(name + (own_base or "")) & set("$:")
                or name.startswith(("~", "github.com"))
                or not is_inside(path, root)
            ):
                yield f"{kind}: {written}"
            elif kind in ("include", "extends"):
                waiting.append((path, path.parent if own_base is None else base / own_base))


def settings_that_reach_the_host(project: Document, root: Path) -> Iterator[str]:
    for name, service in section(project, "services").items():
        asks = [*_settings(service), *_mounts(service, root), *_build(service.get("build") or {}, root)]
        yield from (f"service {name} has {ask}" for ask in asks)
    for name, volume in section(project, "volumes").items():
        if volume.get("external") or volume.get("driver_opts") or volume.get("driver", "local") != "local":
            yield f"volume {name} is external or has its own driver options"
    for name, network in section(project, "networks").items():
        if is_foreign_network(network):
            yield f"network {name} is external or has its own driver options"
    for kind in ("secrets", "configs"):
        for name, item in section(project, kind).items():
            if item.get("external") or ("file" in item and not is_inside(root / literal(item["file"]), root)):
                yield f"{kind}: {name} is outside the task"


def is_foreign_network(network: Document) -> bool:
    return bool(network.get("external") or network.get("driver_opts") or network.get("driver", "bridge") != "bridge")


def _references(file: Path) -> Iterator[tuple[str, str, str | None]]:
    """Each file that this one names: how, its path, and the folder that its own paths start from if not its own."""
    for document in _load(file):
        for include in _as_list(document.get("include")):
            details = include if isinstance(include, dict) else {"path": include}
            paths = [str(path) for path in _as_list(details.get("path"))]
            for path in paths:
                yield "include", path, str(details.get("project_directory") or Path(paths[0]).parent)
            yield from (("env_file", str(path), None) for path in _as_list(details.get("env_file")))
        services = document.get("services")
        for service in services.values() if isinstance(services, dict) else ():
            yield from _service_references(service if isinstance(service, dict) else {})


def _service_references(service: Document) -> Iterator[tuple[str, str, None]]:
    if isinstance(extends := service.get("extends"), dict) and "file" in extends:
        yield "extends", str(extends["file"]), None
    for kind in ("env_file", "label_file"):
        for item in _as_list(service.get(kind)):
            yield kind, str(item.get("path") if isinstance(item, dict) else item), None


def _load(file: Path) -> list[Document]:
    try:
        if file.stat().st_size > _MAX_FILE_BYTES:
            raise BuildFailed(f"{file} is larger than the limit of {_MAX_FILE_BYTES:,} bytes for a compose file.")
        return [document for document in yaml.load_all(file.read_bytes(), _Loader) if isinstance(document, dict)]
    except (OSError, ValueError, RecursionError, yaml.YAMLError) as error:
        raise BuildFailed(f"Could not read {file}: {error}") from error


def _as_list(value: Any) -> list[Any]:
    return value if isinstance(value, list) else [] if value is None else [value]


def _settings(service: Document) -> Iterator[str]:
    for key, value in service.items():
        if value and key not in _HARMLESS.split() and not key.startswith("x-") and not _stays_inside(key, value):
            yield f"{key}: {value}"


def _stays_inside(key: str, value: Any) -> bool:
    if key in _NAMESPACES:
        return value in _OWN_NAMESPACES or str(value).startswith("service:")
    if key == "cap_add":
        return all(name.upper().removeprefix("CAP_") in _DEFAULT_CAPABILITIES.split() for name in value)
    if key == "security_opt":
        return all(option.startswith("no-new-privileges") for option in value)
    return key == "volumes_from" and not any(source.startswith("container:") for source in value)


def _mounts(service: Document, root: Path) -> Iterator[str]:
    for mount in service.get("volumes") or ():
        source = root / literal(mount.get("source", ""))
        is_own = mount["type"] == "bind" and (is_log_folder(source) or is_inside(source, root))
        if not is_own and mount["type"] not in ("volume", "tmpfs"):
            yield f"a mount of {'the Docker socket ' if source.name == 'docker.sock' else ''}{source}"
    for device in ((service.get("deploy") or {}).get("resources", {}).get("reservations") or {}).get("devices", ()):
        if "gpu" not in device.get("capabilities", ()):
            yield f"devices: {device}"


def _build(build: Document, root: Path) -> Iterator[str]:
    if build:
        context = root / literal(build.get("context", "."))
        for path in (context, context / literal(build.get("dockerfile", "."))):
            if not is_inside(path, root):
                yield f"a build context or Dockerfile outside the task, {path}"
                return
