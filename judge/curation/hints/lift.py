"""What the three arms of hint experiments show."""

from collections.abc import Sequence

from scipy.stats import fisher_exact
from statsmodels.stats.multitest import multipletests
from statsmodels.stats.proportion import confint_proportions_2indep

from judge.runs.stored_hints import Arm, HintExperiment

ALPHA = 0.05
# A hint that removes the cause of a failure should do at least this much. Ruling it out is what "not supported" means.
DECISIVE_LIFT = 0.5


def conclude(experiments: Sequence[HintExperiment]) -> None:
    """Fill in the results. `experiments` are all of a run's, since each one tried is a chance of a false lift."""
    tried = [each for each in experiments if each.arms and all(arm.trials for arm in each.arms.values())]
    for each in tried:
        hinted, controls = each.arms["hint"], [each.arms["placebo"], each.arms["none"]]
        # It must beat both controls, so the larger of the two p-values is an exact one for that claim.
        each.p_value = max(_p_value(hinted, control) for control in controls)
        better = max(controls, key=_rate)
        low, high = confint_proportions_2indep(
            hinted.passes, hinted.trials, better.passes, better.trials, method="newcomb", alpha=ALPHA
        )
        each.lift, each.lift_interval = _rate(hinted) - _rate(better), (float(low), float(high))
    adjusted = multipletests([each.p_value for each in tried], method="holm")[1] if tried else []
    for each, p_adjusted in zip(tried, adjusted, strict=True):
        each.p_adjusted, each.hypotheses = float(p_adjusted), len(tried)
        if p_adjusted <= ALPHA:
            each.result, each.reason = "supported", "The hint beat both no hint and the placebo."
        elif each.lift_interval and each.lift_interval[1] < DECISIVE_LIFT:
            each.result, each.reason = "not_supported", f"A lift of {DECISIVE_LIFT * 100:g} points is ruled out."
        else:
            each.result, each.reason = "too_few_runs", "The runs neither show a lift nor rule out a large one."


def _rate(arm: Arm) -> float:
    return arm.passes / arm.trials


def _p_value(hinted: Arm, control: Arm) -> float:
    table = [[arm.passes, arm.trials - arm.passes] for arm in (hinted, control)]
    return float(fisher_exact(table, alternative="greater").pvalue)
