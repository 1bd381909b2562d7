"""Turns a checked project into one that can run many times side by side, cut off, with the task's folder unmounted."""

import copy
import posixpath
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path

from sandbox.archive import read_tree
from sandbox.base import MAIN, Blueprint, Entry
from sandbox.compose.access import is_foreign_network
from sandbox.compose.document import Document, escaped, is_inside, is_log_folder, literal, section
from sandbox.docker.host import LOG_OPTIONS, MAX_PROCESSES, Host

SEED_ROOT = "/.rehear-volumes"
_DROPPED = ("build", "container_name", "develop", "env_file", "platform", "ports", "profiles")


@dataclass
class ComposePlan:
    document: Document
    files: defaultdict[str, list[Entry]] = field(default_factory=lambda: defaultdict(list))  # by service
    seeds: dict[str, list[Entry]] = field(default_factory=dict)  # by volume, placed under SEED_ROOT/volume
    own_subnets: list[str] = field(default_factory=list)  # networks whose addresses we choose
    outward: set[str] = field(default_factory=set)  # services that are to reach the outside when the sandbox may
    uncuttable: list[str] = field(default_factory=list)  # services on a network that is not ours


class Rewriter:
    def __init__(
        self, project: Document, blueprint: Blueprint, root: Path, host: Host, labels: Mapping[str, str]
    ) -> None:
        self._blueprint, self._root, self._host, self._labels = blueprint, root, host, dict(labels)
        self._project = copy.deepcopy(project)
        self._networks, self._volumes = section(self._project, "networks"), section(self._project, "volumes")
        self._volume_of: dict[Path, str] = {}
        self._exclude = [(root / path).resolve() for path in blueprint.exclude]
        self._plan = ComposePlan({})

    def plan(self, images: Mapping[str, str]) -> ComposePlan:
        services = section(self._project, "services")
        self._share_logs_with_main(services)
        for name, service in services.items():
            self._join_networks(name, service)
            self._replace_mounts(name, service)
            self._copy_secrets(name, service)
            self._limit(name, service)
            self._finish(name, service, images[name])
        for name, network in self._networks.items():
            self._cut_off(name, network)
        for volume in self._volumes.values():
            if not volume.get("external"):
                volume.pop("name", None)
                volume["labels"] = self._labels
        self._plan.document = {"services": services, "networks": self._networks, "volumes": self._volumes}
        return self._plan

    def _share_logs_with_main(self, services: Mapping[str, Document]) -> None:
        """Harbor mounts each log folder in `main`. That matters only where a sidecar mounts it too."""

        def logs_of(service: Document) -> set[Path]:
            return set(filter(is_log_folder, (Path(mount.get("source", "")) for mount in service.get("volumes", ()))))

        main = services[MAIN]
        shared = {log for name, service in services.items() if name != MAIN for log in logs_of(service)}
        usual = {f"/logs/{log.name}": log for log in shared | logs_of(main)}
        main["volumes"] = [mount for mount in main.get("volumes", ()) if mount["target"] not in usual]
        shared |= logs_of(main)
        main["volumes"] += [{"type": "bind", "source": str(log), "target": f"/logs/{log.name}"} for log in shared]

    def _join_networks(self, name: str, service: Document) -> None:
        if service.get("network_mode") in ("bridge", "default"):
            del service["network_mode"]
            self._networks.setdefault("default", {})
            service["networks"] = {"default": {}}
        mode = service.get("network_mode", "none")
        joined = section(service, "networks")
        if any(is_foreign_network(self._networks[it]) for it in joined) or mode.split(":")[0] not in (
            "none",
            "service",
        ):
            self._plan.uncuttable.append(name)
        elif any(not self._networks[it].get("internal") for it in joined):
            self._plan.outward.add(name)
        if joined and (alias := service.get("container_name")):
            service["networks"] = {
                it: {**how, "aliases": [*how.get("aliases", ()), alias]} for it, how in joined.items()
            }

    def _cut_off(self, name: str, network: Document) -> None:
        if not network.get("external"):
            network.pop("name", None)
            network["labels"] = self._labels
        if is_foreign_network(network):
            return
        network["internal"] = True
        if not self._host.is_podman:  # with no address on the bridge, the host's own servers are out of reach too
            network["driver_opts"] = {"com.docker.network.bridge.inhibit_ipv4": "true"}
        if not (network.get("ipam") or {}).get("config"):
            self._plan.own_subnets.append(name)

    def _replace_mounts(self, name: str, service: Document) -> None:
        mounts = []
        for mount in service.get("volumes", ()):
            source = self._root / literal(mount.get("source", ""))
            if mount["type"] != "bind" or not (is_log_folder(source) or is_inside(source, self._root)):
                mounts.append(mount)
            elif source.is_file():
                self._plan.files[name] += read_tree(source.resolve(), literal(mount["target"]))
            else:
                place = {"target": mount["target"], "read_only": mount.get("read_only", False)}
                mounts.append({"type": "volume", "source": self._volume(source), "volume": {"nocopy": True}, **place})
        service["volumes"] = mounts

    def _volume(self, folder: Path) -> str:
        folder = folder.resolve()
        if folder not in self._volume_of:
            name = self._volume_of[folder] = f"rehear-{len(self._volume_of)}"
            self._volumes[name] = {}
            place = f"{SEED_ROOT}/{name}"
            has_content = folder.is_dir() and not any(map(folder.is_relative_to, self._exclude))
            empty = [Entry(place, "dir", mode=0o777)]
            self._plan.seeds[name] = read_tree(folder, place, self._exclude) if has_content else empty
        return self._volume_of[folder]

    def _copy_secrets(self, name: str, service: Document) -> None:
        for kind, folder in (("secrets", "/run/secrets"), ("configs", "/")):
            for use in service.pop(kind, ()):
                item = section(self._project, kind)[use["source"]]
                if "file" in item:
                    data = (self._root / literal(item["file"])).read_bytes()
                else:
                    data = self._blueprint.env.get(
                        item.get("environment", ""), literal(item.get("content", ""))
                    ).encode()
                target = posixpath.join(folder, literal(use.get("target") or use["source"]))
                self._plan.files[name].append(Entry(target, data=data, mode=0o444))

    def _limit(self, name: str, service: Document) -> None:
        resources = service.setdefault("deploy", {}).setdefault("resources", {})
        asked = resources.pop("limits", None) or {}
        task = self._blueprint if name == MAIN else Blueprint()
        cpus = float(asked.get("cpus") or service.get("cpus") or task.cpus or 0)
        processes = int(asked.get("pids") or service.get("pids_limit") or 0)
        service["cpus"] = min(cpus, self._host.cpus)
        service["mem_limit"] = asked.get("memory") or service.get("mem_limit") or (task.memory_mb or 0) * 2**20
        service["pids_limit"] = processes if 0 < processes < MAX_PROCESSES else MAX_PROCESSES
        if task.gpus:
            resources["reservations"] = {"devices": [{"driver": "nvidia", "count": task.gpus, "capabilities": ["gpu"]}]}

    def _finish(self, name: str, service: Document, image: str) -> None:
        for key in _DROPPED:
            service.pop(key, None)
        # A variable with no value would be filled from the host's.
        env = {key: value for key, value in (service.get("environment") or {}).items() if value is not None}
        if name == MAIN:
            env |= {key: escaped(value) for key, value in self._blueprint.env.items()}
        service |= {"image": image, "pull_policy": "never", "environment": env}
        service |= {"labels": self._labels, "logging": {"driver": "json-file", "options": LOG_OPTIONS}}
