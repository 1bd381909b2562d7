import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import binomtest

from evals.interval_coverage import rate_coverage
from judge.stats.shares import corrected_rate, share


@given(st.lists(st.booleans(), min_size=1, max_size=40))
def test_with_one_trial_a_task_the_interval_is_wilsons(hits):
    expected = binomtest(sum(hits), len(hits)).proportion_ci(method="wilson")
    assert share(hits, range(len(hits))).interval == pytest.approx(tuple(expected), abs=1e-9)


def test_trials_that_only_repeat_their_task_count_once():
    solved = [True] * 6 + [False] * 14
    assert share(solved * 9, [*range(20)] * 9).interval == pytest.approx(share(solved, range(20)).interval, abs=0.01)
    assert share([], []).value is None


def test_the_correction_takes_away_the_judges_error():
    # The judge credits 50 of 100. Of 20 labelled, 3 were credited wrongly and 1 denied wrongly: 0.5 - 2/20.
    sample = [(True, False)] * 3 + [(False, True)] + [(True, True)] * 7 + [(False, False)] * 9
    corrected = corrected_rate([True, False] * 50, range(100), sample)
    assert corrected.value == pytest.approx(0.4)
    assert corrected.interval[0] < share([True] * 40 + [False] * 60, range(100)).interval[0]


@given(st.lists(st.tuples(*[st.sampled_from([True, False, None])] * 2), min_size=1, max_size=30))
def test_with_every_trial_labelled_the_corrected_rate_is_the_labels(pairs):
    judged, truth = [guess for guess, _ in pairs], [label for _, label in pairs if label is not None]
    corrected = corrected_rate(judged, range(len(pairs)), pairs)
    if truth and set(judged) != {None}:
        assert corrected.value == pytest.approx(sum(truth) / len(truth))
    else:
        assert corrected is None


@pytest.mark.parametrize("labelled", [0, 100])
def test_the_intervals_cover_the_truth(labelled):
    assert 0.92 <= rate_coverage(400, tasks=100, each=4, level=-1, labelled=labelled) <= 0.98
