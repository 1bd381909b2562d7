"""The flags that one command of a run hands on to the next, so that a suggested command scores and isolates alike."""

from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from judge.cli.options import Sandboxing, Scoring
from judge.common.storage import FORMAT_VERSION, read_stored, write_atomically
from judge.errors import RehearError

_FILE = "flags.json"


class CarriedFlags(BaseModel):
    """No consent is among them, since a run folder may come from someone else."""

    format_version: int = FORMAT_VERSION
    pass_at: float | None = None
    pass_above: float | None = None
    reward_key: str | None = None
    settings: Path | None = None
    env: str = "docker"
    offline: bool = False
    downloads: Path | None = None
    force_build: bool = False

    @classmethod
    def of(cls, scoring: Scoring, sandboxing: Sandboxing) -> "CarriedFlags":
        return cls(
            pass_at=scoring.pass_at,
            pass_above=scoring.pass_above,
            reward_key=scoring.reward_key,
            settings=scoring.settings_file and scoring.settings_file.absolute(),
            env=sandboxing.environment,
            offline=sandboxing.offline,
            downloads=sandboxing.downloads and sandboxing.downloads.absolute(),
            force_build=sandboxing.force_build,
        )

    @classmethod
    def read(cls, run: Path) -> "CarriedFlags | None":
        try:
            return read_stored(run / _FILE, cls)
        except RehearError:
            return None

    def store(self, run: Path) -> None:
        with suppress(OSError):  # A folder that cannot be written still gives what is finished.
            write_atomically(run / _FILE, self.model_dump_json(indent=1))

    @property
    def words(self) -> list[str]:
        words = []
        for name, value in self.model_dump(exclude={"format_version"}, exclude_defaults=True).items():
            words += [f"--{name.replace('_', '-')}", *([] if value is True else [str(value)])]
        return words


def consents(sandboxing: Sandboxing) -> list[str]:
    """What the user has just allowed. These are repeated, and never stored."""
    names = ("replay_network", "replay_downloads", "allow_host_access")
    words = [f"--{name.replace('_', '-')}" for name in names if getattr(sandboxing, name)]
    return words + [word for name in sandboxing.allow_env or () for word in ("--allow-env", name)]
