"""What the user lets tasks and replays do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SandboxPolicy:
    offline: bool = False
    replay_network: bool = False
    allow_env: tuple[str, ...] = ()
    allow_host_access: bool = False
