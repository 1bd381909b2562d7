"""Statistics as text, the same in every command."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from judge.stats.shares import Share


def figure(value: float | None, interval: tuple[float, float] | None = None, style: str = ".3f") -> str:
    if value is None:
        return "undefined"
    return f"{value:{style}}" + (f" ({interval[0]:{style}} to {interval[1]:{style}})" if interval else "")


def percent(value: float | None, interval: tuple[float, float] | None = None) -> str:
    return figure(value, interval, ".1%")


def fraction(share: "Share") -> str:
    return f"{share.count}/{share.n} = {percent(share.value, share.interval)}" if share.n else "undefined"
