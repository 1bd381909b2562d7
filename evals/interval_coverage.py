"""How often the 95% intervals of `agree` and `rates` hold the truth, in seeded simulation.

python evals/interval_coverage.py [--repeats 1000]
"""

import argparse
import sys
from collections.abc import Callable
from functools import partial

import numpy as np
from scipy.special import expit
from sklearn.metrics import cohen_kappa_score

from judge.stats.kappa import cohen_kappa
from judge.stats.shares import corrected_rate, share

Random = np.random.Generator
POPULATION = 200_000  # tasks; the truth is the figure over all of them


def ratings(random: Random, tasks: int, each: int, shares: list[float], error: float) -> tuple[list[int], ...]:
    """Tasks differ in their mix of labels and in how often the second rater slips, so their trials are alike."""
    mixes = random.dirichlet(np.array(shares) * 4, tasks).cumsum(1).repeat(each, 0)
    first = (random.random((tasks * each, 1)) > mixes[:, :-1]).sum(1)
    slips = random.random(tasks * each) < random.beta(4 * error, 4 * (1 - error), tasks).repeat(each)
    second = np.where(slips, random.choice(len(shares), tasks * each, p=shares), first)
    return first.tolist(), second.tolist(), np.arange(tasks).repeat(each).tolist()


def kappa_coverage(
    repeats: int, tasks: int, each: int, shares: list[float], error: float, weighted: bool = False
) -> float:
    random = np.random.default_rng(1)
    first, second, _ = ratings(random, POPULATION, 2, shares, error)
    truth = cohen_kappa_score(first, second, weights="linear" if weighted else None)
    held = 0
    for _ in range(repeats):
        first, second, clusters = ratings(random, tasks, each, shares, error)
        _, interval = cohen_kappa(first, second, len(shares), clusters, weighted=weighted)
        held += bool(interval and interval[0] <= truth <= interval[1])
    return held / repeats


def trials(random: Random, tasks: int, each: int, level: float) -> tuple[np.ndarray, np.ndarray, list[int]]:
    """True and judged credit, NaN where masked. The judge credits 12% of failures and denies 4% of solves."""
    solved = random.random(tasks * each) < expit(random.normal(level, 1.5, tasks)).repeat(each)
    masked = random.random(tasks * each) < 0.04
    judged = solved ^ (random.random(tasks * each) < np.where(solved, 0.04, 0.12))
    noticed = masked & (random.random(tasks * each) < 0.7)
    return np.where(masked, np.nan, solved), np.where(noticed, np.nan, judged), np.arange(tasks).repeat(each).tolist()


def rate_coverage(repeats: int, tasks: int, each: int, level: float, labelled: int = 0) -> float:
    """Of the corrected rate when there are labels, else of a plain share, as the verifier's and judged rates are."""
    random = np.random.default_rng(2)
    truth = np.nanmean(trials(random, POPULATION, 2, level)[0])
    held = 0
    for _ in range(repeats):
        real, judged, clusters = trials(random, tasks, each, level)
        real, judged = ([None if np.isnan(x) else bool(x) for x in column] for column in (real, judged))
        if labelled:
            sample = [(judged[at], real[at]) for at in random.choice(len(real), labelled, replace=False)]
            low, high = corrected_rate(judged, clusters, sample).interval
        else:
            low, high = share(
                *zip(*(p for p in zip(real, clusters, strict=True) if p[0] is not None), strict=True)
            ).interval
        held += low <= truth <= high
    return held / repeats


SCENARIOS: dict[str, Callable[[int], float]] = {
    "κ, 2 labels, 106 single items": partial(kappa_coverage, tasks=106, each=1, shares=[0.6, 0.4], error=0.26),
    "κ, 2 labels, 15 tasks of 6": partial(kappa_coverage, tasks=15, each=6, shares=[0.5, 0.5], error=0.3),
    "κ, 4 labels, 30 tasks of 5": partial(kappa_coverage, tasks=30, each=5, shares=[0.3, 0.4, 0.15, 0.15], error=0.2),
    "κ, 4 labels, 2 rare, 80 tasks of 18": partial(
        kappa_coverage, tasks=80, each=18, shares=[0.07, 0.89, 0.01, 0.03], error=0.15
    ),
    "κ near 1, 40 tasks of 3": partial(kappa_coverage, tasks=40, each=3, shares=[0.5, 0.5], error=0.06),
    "weighted κ, 40 tasks of 4": partial(
        kappa_coverage, tasks=40, each=4, shares=[0.3, 0.35, 0.35], error=0.3, weighted=True
    ),
    "rate near 50%, 60 tasks of 3": partial(rate_coverage, tasks=60, each=3, level=0),
    "rate near 12%, 80 tasks of 5": partial(rate_coverage, tasks=80, each=5, level=-2.7),
    "rate, 12 tasks of 6": partial(rate_coverage, tasks=12, each=6, level=-1),
    "corrected rate, 100 tasks of 4, 100 labels": partial(rate_coverage, tasks=100, each=4, level=-1, labelled=100),
    "corrected rate, 200 tasks of 5, 40 labels": partial(rate_coverage, tasks=200, each=5, level=0, labelled=40),
    "corrected rate, 40 tasks of 3, 60 labels": partial(rate_coverage, tasks=40, each=3, level=-2, labelled=60),
}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--repeats", type=int, default=1000)
    repeats, coverages = parser.parse_args().repeats, []
    for name, scenario in SCENARIOS.items():
        coverages.append(scenario(repeats))
        print(f"{coverages[-1]:.1%}  {name}", flush=True)
    sys.exit(not all(0.92 <= coverage <= 0.98 for coverage in coverages))


if __name__ == "__main__":
    main()
