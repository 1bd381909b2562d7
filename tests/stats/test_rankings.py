import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import spearmanr

from judge.stats.rankings import spearman
from judge.stats.structure import cover

SCORE = st.sampled_from([0, 0.25, 0.5, 1, np.nan])


@given(st.lists(st.tuples(SCORE, SCORE), min_size=1, max_size=20))
def test_spearman_is_scipys_over_the_scores_that_both_have(pairs):
    matrix = np.array(pairs, dtype=float)
    first, second = matrix[~np.isnan(matrix).any(1)].T
    defined = len(first) >= 3 and len(set(first)) > 1 and len(set(second)) > 1
    assert spearman(*matrix.T) == (pytest.approx(spearmanr(first, second).statistic) if defined else None)


@given(st.integers(0, 1000))
def test_every_benchmark_is_chosen_or_close_to_a_chosen_one(seed):
    correlations = np.corrcoef(np.random.default_rng(seed).normal(size=(8, 5)))
    chosen = cover(correlations, 0.7)
    assert (np.abs(correlations[chosen]).max(0) >= 0.7).all()
    assert (np.abs(correlations[chosen[:-1]]).max(0, initial=0) < 0.7).any()
