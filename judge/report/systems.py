"""Figures for each model under each harness."""

import itertools
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from statistics import fmean, median
from typing import Literal

from pydantic import BaseModel

from judge.report.rows import Shape, TrialRow, count_shapes
from judge.runs.results import credit
from judge.stats.frontier import pareto_frontier
from judge.stats.swap import Swap, compare_swap

Basis = Literal["verifier", "judged"]

# Whether a trial counts as solved; None leaves it out.
SOLVED: dict[Basis, Callable[[TrialRow], bool | None]] = {
    "verifier": lambda row: row.passed,
    "judged": lambda row: credit(row.outcome, row.work_correct) if row.outcome else row.passed,
}


class System(BaseModel):
    model: str | None
    agent: str | None
    trials: int
    passed: int
    timed_out: int
    shapes: dict[Shape, int]
    median_steps: float | None
    median_seconds: float | None
    costed: int  # trials whose cost is known
    mean_cost: float | None
    rates: dict[Basis, float | None]  # over scored trials


class HarnessSwap(BaseModel):
    model: str
    a: str
    b: str
    result: Swap


def _over_known(statistic: Callable[[list[float]], float], values: Iterable[float | None]) -> float | None:
    known = [value for value in values if value is not None]
    return statistic(known) if known else None


def _rate(rows: Iterable[TrialRow], basis: Basis) -> float | None:
    return _over_known(fmean, (SOLVED[basis](row) for row in rows if row.scored))


def _by_system(rows: Sequence[TrialRow]) -> dict[tuple[str | None, str | None], list[TrialRow]]:
    groups = defaultdict(list)
    for row in rows:
        groups[row.model, row.agent].append(row)
    return groups


def systems_of(rows: Sequence[TrialRow]) -> list[System]:
    """The highest pass rate first."""
    systems = [
        System(
            model=model,
            agent=agent,
            trials=len(own),
            passed=sum(row.passed for row in own),
            timed_out=sum(row.timed_out for row in own),
            shapes=count_shapes(own),
            median_steps=_over_known(median, (row.steps for row in own)),
            median_seconds=_over_known(median, (row.seconds for row in own)),
            costed=sum(row.cost is not None for row in own),
            mean_cost=_over_known(fmean, (row.cost for row in own)),
            rates={basis: _rate(own, basis) for basis in SOLVED},
        )
        for (model, agent), own in _by_system(rows).items()
    ]
    return sorted(systems, key=lambda system: (-system.passed / system.trials, str(system.model), str(system.agent)))


def frontier_of(systems: Sequence[System], basis: Basis) -> list[int]:
    """Indexes into `systems`. A cost that is unknown or zero has no place on a log scale."""
    points = {
        at: (system.mean_cost, rate)
        for at, system in enumerate(systems)
        if system.mean_cost and (rate := system.rates[basis]) is not None
    }
    return [list(points)[at] for at in pareto_frontier(list(points.values()))]


def swaps_of(rows: Sequence[TrialRow], basis: Basis) -> list[HarnessSwap]:
    rates: dict[str, dict[str, dict[str, float]]] = defaultdict(dict)
    for (model, agent), own in _by_system(rows).items():
        if model and agent:
            rates[model][agent] = _task_rates(own, basis)
    return [
        HarnessSwap(model=model, a=a, b=b, result=result)
        for model, harnesses in sorted(rates.items())
        for a, b in itertools.combinations(sorted(harnesses), 2)
        if (result := compare_swap(harnesses[a], harnesses[b]))
    ]


def _task_rates(rows: Sequence[TrialRow], basis: Basis) -> dict[str, float]:
    tasks = defaultdict(list)
    for row in rows:
        tasks[f"{row.source}\0{row.task}"].append(row)
    return {task: rate for task, own in tasks.items() if (rate := _rate(own, basis)) is not None}
