"""Whether some tasks rank systems as all of them do. Rows are systems, columns are tasks, and NaN is a gap."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel

from judge.stats.shares import Floats

Indices = NDArray[np.intp]
MIN_RANKED = 3
_SPLITS = 10
_RANDOM_CHOICES = 200


class RankAgreement(BaseModel):
    """Spearman's ρ between the ranking by the chosen tasks and by all tasks, beside that of random choices."""

    systems: int
    rho: float | None
    random_rho: float | None
    held_out_rho: float | None  # choosing with half of the systems, and ranking the other half
    held_out_random_rho: float | None


def spearman(first: Floats, second: Floats) -> float | None:
    """Over the entries that both have. None when there are too few, or one side is constant."""
    shared = ~(np.isnan(first) | np.isnan(second))
    if shared.sum() < MIN_RANKED:
        return None
    # Rounded, so that two sums of the same scores in another order still tie.
    a, b = (_centred_ranks(side[shared].round(10)) for side in (first, second))
    return float(a @ b / np.sqrt((a @ a) * (b @ b))) if a.any() and b.any() else None


def _centred_ranks(values: Floats) -> Floats:
    """Written out because a suite takes tens of thousands of short rankings, and SciPy's overhead would dominate."""
    return np.asarray(np.sign(values[:, None] - values).sum(1))


def mean_known(matrix: Floats, axis: int) -> Floats:
    known = ~np.isnan(matrix)
    with np.errstate(invalid="ignore"):  # All gaps give a gap, of which np.nanmean would warn.
        return np.asarray(matrix.sum(axis, where=known) / known.sum(axis))


def centred(matrix: Floats) -> Floats:
    """Scores less each task's mean, so that a system which skipped the hard tasks gains nothing by it."""
    return matrix - mean_known(matrix, 0)


def discrimination(matrix: Floats) -> Floats:
    """For each task, the covariance over systems of its score with the score on all other tasks."""
    known, scores = ~np.isnan(matrix), np.nan_to_num(centred(matrix))
    rest = (scores.sum(1, keepdims=True) - scores) / np.maximum(known.sum(1, keepdims=True) - known, 1)
    return np.asarray((scores * rest).mean(0))


def telling_tasks(matrix: Floats, most: int) -> list[int]:
    """Best first. Fitting tasks one by one to the known systems' totals does worse on held-out ones: it fits noise."""
    return [int(at) for at in np.argsort(-discrimination(matrix), kind="stable")[:most]]


def halves(systems: int) -> list[tuple[Indices, Indices]]:
    """Random splits into systems to choose with and systems to hold out; none if a half would be too small to rank."""
    random = np.random.default_rng(0)
    orders = [random.permutation(systems) for _ in range(_SPLITS if systems >= 2 * MIN_RANKED else 0)]
    return [(order[: systems // 2], order[systems // 2 :]) for order in orders]


def mean_rho(matrix: Floats, choices: Iterable[tuple[Indices, Sequence[int] | Indices]]) -> float | None:
    """The mean ρ over choices of systems and tasks. Tasks that tie every system rank none, and score 0."""
    scores = centred(matrix)
    whole = mean_known(scores, 1)
    rhos = [
        spearman(whole[systems], mean_known(scores[np.ix_(systems, tasks)], 1)) or 0.0
        for systems, tasks in choices
        if spearman(whole[systems], whole[systems]) is not None
    ]
    return float(np.mean(rhos)) if rhos else None


def fidelity(matrix: Floats, choose: Callable[[Floats], Sequence[int]], candidates: Sequence[int]) -> RankAgreement:
    """`choose` picks columns given the rows of some systems. Random choices are drawn from `candidates`."""
    everyone, splits, chosen = np.arange(len(matrix)), halves(len(matrix)), choose(matrix)
    random = np.random.default_rng(0)
    draws = [random.choice(candidates, len(chosen), replace=False) for _ in range(_RANDOM_CHOICES)]
    held_out_draws = [(splits[at % len(splits)][1], draw) for at, draw in enumerate(draws)] if splits else []
    return RankAgreement(
        systems=len(matrix),
        rho=mean_rho(matrix, [(everyone, chosen)]),
        random_rho=mean_rho(matrix, [(everyone, draw) for draw in draws]),
        held_out_rho=mean_rho(matrix, [(held_out, choose(matrix[seen])) for seen, held_out in splits]),
        held_out_random_rho=mean_rho(matrix, held_out_draws),
    )
