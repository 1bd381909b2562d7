"""How a replay compared with the record."""

from dataclasses import dataclass

from judge.replay.actions import Untranslated


@dataclass(frozen=True)
class Comparison:
    """One output against its record."""

    difference: str | None = None
    hard: bool = False
    offline: bool = False


AGREED = Comparison()


@dataclass(frozen=True)
class Mismatch:
    step: int
    detail: str
    hard: bool  # another exit code, a new error or a failed edit, rather than text alone


@dataclass(frozen=True)
class Playback:
    played: int = 0
    compared: int = 0
    agreed: int = 0
    mismatches: tuple[Mismatch, ...] = ()
    unknown: tuple[Untranslated, ...] = ()
    offline: tuple[int, ...] = ()  # steps that failed for lack of the network; each is also a mismatch
    notes: tuple[str, ...] = ()
