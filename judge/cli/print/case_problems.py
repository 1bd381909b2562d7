"""How cases are named and their faults told, in every command that lists them."""

from collections import Counter
from collections.abc import Sequence
from typing import TYPE_CHECKING

import typer

from judge.cli.print.console import EXIT_BAD_INPUT, count, fail, number, warn

if TYPE_CHECKING:
    from judge.records.case import Case, CaseRow

_MOST_PROBLEMS = 10


def reward_cell(row: "CaseRow") -> str:
    if row.reward is None:
        return "unscored"
    return number(row.reward) + ("" if row.reward_valid else " (void)")


def tell_problems(cases: Sequence["Case"]) -> None:
    problems = Counter(case.problem for case in cases if case.problem and not case.needs_reward_key)
    for problem, trials in problems.most_common(_MOST_PROBLEMS):
        warn(problem + (f" ({count(trials, 'trial')})" if trials > 1 else ""))
    if len(problems) > _MOST_PROBLEMS:
        warn(f"{len(problems) - _MOST_PROBLEMS} more like these; --json gives each trial's `error`.")


def exit_if_reward_unclear(cases: Sequence["Case"]) -> None:
    """Called last, so that trials with a clear reward are dealt with first."""
    problems = Counter(case.problem for case in cases if case.needs_reward_key)
    for problem, trials in problems.items():
        fail(f"{count(trials, 'trial')}: {problem}")
    if problems:
        raise typer.Exit(EXIT_BAD_INPUT)
