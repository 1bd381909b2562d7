"""Consent to spend on agents, for the commands that run them."""

import sys
from typing import TYPE_CHECKING, Annotated

import typer

from judge.cli.print.console import count, dollars, err, plain

if TYPE_CHECKING:
    from judge.harbor.jobs import RerunEstimate

Yes = Annotated[bool, typer.Option("-y", "--yes", help="Run the agents without asking, once the cost is shown.")]


def agrees_to(estimate: "RerunEstimate", yes: bool) -> bool:
    """Show the cost, and ask where there is a person to ask."""
    if not estimate.trials:
        return True
    cost = f"about {dollars(estimate.cost_usd)}, going by the recorded trials"
    if estimate.unpriced:
        unknown = "unknown, since no recorded trial gives one"
        cost = unknown if estimate.unpriced == estimate.trials else f"{cost}; for {estimate.unpriced:,} it is {unknown}"
    err.print(plain(f"Harbor will run up to {count(estimate.trials, 'trial')}. The cost is {cost}."), soft_wrap=True)
    return yes or (sys.stdin.isatty() and typer.confirm("Run them?", err=True))
