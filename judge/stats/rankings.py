"""Whether some tasks rank systems as all of them do. A matrix has a row per system, a column per task, NaN for a gap."""

from collections.abc import Callable, Iterable, Sequence

import numpy as np
from numpy.typing import NDArray
from pydantic import BaseModel
from scipy.stats import rankdata

from judge.stats.shares import Floats

Indices = NDArray[np.intp]
MIN_RANKED = 3
_SPLITS = 10
_RANDOM_CHOICES = 200


class Fidelity(BaseModel):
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
    ranks = rankdata(np.round([first[shared], second[shared]], 10), axis=1)
    return float(np.corrcoef(ranks)[0, 1]) if np.ptp(ranks, axis=1).all() else None


def mean_known(matrix: Floats, axis: int) -> Floats:
    return np.asarray(np.ma.masked_invalid(matrix).mean(axis).filled(np.nan))


def centred(matrix: Floats) -> Floats:
    """Scores less each task's mean, so that a system which skipped the hard tasks gains nothing by it."""
    return matrix - mean_known(matrix, 0)


def discrimination(matrix: Floats) -> Floats:
    """For each task, the covariance over systems of its score with the score on all other tasks."""
    known, scores = ~np.isnan(matrix), np.nan_to_num(centred(matrix))
    rest = (scores.sum(1, keepdims=True) - scores) / np.maximum(known.sum(1, keepdims=True) - known, 1)
    return np.asarray((scores * rest).mean(0))


def telling_tasks(matrix: Floats, most: int) -> list[int]:
    """Add, one at a time, the task that brings the systems' totals closest in shape to their totals on all tasks."""
    scores = np.nan_to_num(centred(matrix))
    target, total = scores.mean(1), np.zeros(len(scores))
    chosen: list[int] = []
    for _ in range(min(most, scores.shape[1])):
        totals = total[:, None] + scores
        fit = target @ totals / np.maximum(np.linalg.norm(totals, axis=0), 1e-12)
        fit[chosen] = -np.inf
        chosen.append(int(fit.argmax()))
        total = totals[:, chosen[-1]]
    return chosen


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


def fidelity(matrix: Floats, choose: Callable[[Floats], Sequence[int]], candidates: Sequence[int]) -> Fidelity:
    """`choose` picks columns given the rows of some systems. Random choices are drawn from `candidates`."""
    everyone, splits, chosen = np.arange(len(matrix)), halves(len(matrix)), choose(matrix)
    random = np.random.default_rng(0)
    draws = [random.choice(candidates, len(chosen), replace=False) for _ in range(_RANDOM_CHOICES)]
    held_out_draws = [(splits[at % len(splits)][1], draw) for at, draw in enumerate(draws)] if splits else []
    return Fidelity(
        systems=len(matrix),
        rho=mean_rho(matrix, [(everyone, chosen)]),
        random_rho=mean_rho(matrix, [(everyone, draw) for draw in draws]),
        held_out_rho=mean_rho(matrix, [(held_out, choose(matrix[seen])) for seen, held_out in splits]),
        held_out_random_rho=mean_rho(matrix, held_out_draws),
    )
