"""One model under two harnesses, compared on the tasks that both tried."""

from collections.abc import Mapping
from dataclasses import dataclass


@dataclass(frozen=True)
class Swap:
    tasks: int
    rate_a: float
    rate_b: float
    a_better: int  # tasks
    b_better: int
    p_value: float
    kept_a_to_b: float | None  # the share of A's solves that B has too; None if A has none
    kept_b_to_a: float | None


def compare_swap(a: Mapping[str, float], b: Mapping[str, float]) -> Swap | None:
    """`a` and `b` hold each task's solve rate. None if they share no task.

    The task is the unit, because trials of one task are not independent. The test is the exact sign test, which with
    one trial a task is the exact McNemar test.
    """
    pairs = [(a[task], b[task]) for task in sorted(a.keys() & b.keys())]
    if not pairs:
        return None
    from scipy.stats import binomtest

    a_better, b_better = sum(x > y for x, y in pairs), sum(x < y for x, y in pairs)
    solved_a, solved_b, both = sum(x for x, _ in pairs), sum(y for _, y in pairs), sum(map(min, pairs))
    return Swap(
        tasks=len(pairs),
        rate_a=solved_a / len(pairs),
        rate_b=solved_b / len(pairs),
        a_better=a_better,
        b_better=b_better,
        p_value=float(binomtest(a_better, a_better + b_better).pvalue) if a_better + b_better else 1.0,
        kept_a_to_b=both / solved_a if solved_a else None,
        kept_b_to_a=both / solved_b if solved_b else None,
    )
