"""The network that a task grants one of its phases, and how much of it Rehear gives."""

from collections.abc import Sequence
from dataclasses import dataclass

from judge.records.config import AgentConfig, EnvironmentConfig, VerifierConfig


@dataclass(frozen=True)
class Network:
    on: bool  # the container is joined to a network, besides having the proxy for downloads
    cut: bool  # the task grants one, and Rehear does not
    hosts: tuple[str, ...] | None = None  # the task's allowlist; empty for no network, and None for any host


def network_of(
    nearest_first: Sequence[AgentConfig | VerifierConfig | EnvironmentConfig],
    extra_hosts: Sequence[str],
    *,
    proxy_only: bool,
) -> Network:
    """As in Harbor, the first section that names a mode decides, and a trial's extra hosts widen a limited network."""
    section = next(it for it in nearest_first if it.network_mode)
    if section.network_mode == "public":
        return Network(on=not proxy_only, cut=proxy_only)
    own = section.allowed_hosts if section.network_mode == "allowlist" else None
    hosts = (*(own or ()), *extra_hosts)
    return Network(on=False, cut=bool(hosts), hosts=hosts)
