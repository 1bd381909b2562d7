"""What the user lets tasks and replays do."""

from dataclasses import dataclass


@dataclass(frozen=True)
class SandboxPolicy:
    offline: bool = False
    replay_network: bool = False
    allow_env: tuple[str, ...] = ()
    allow_host_access: bool = False

    @property
    def key(self) -> str:
        """Its part in the key of a stored result. A new field may add to this text only when it is set."""
        return (
            f"SandboxPolicy(offline={self.offline}, replay_network={self.replay_network}, "
            f"allow_env={self.allow_env!r}, allow_host_access={self.allow_host_access})"
        )

    @property
    def flags(self) -> list[str]:
        """Those of the command line that give this policy."""
        switches = {
            "--offline": self.offline,
            "--replay-network": self.replay_network,
            "--allow-host-access": self.allow_host_access,
        }
        return [flag for flag, is_on in switches.items() if is_on] + [f"--allow-env={it}" for it in self.allow_env]
