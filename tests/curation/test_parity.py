import statistics

import pytest
from scipy.stats import ttest_rel

from judge.errors import RehearError
from tests.support.in_process import invoke

BEFORE = {"steady": [1, 1, 1], "repaired": [0, 0, 0], "noisy": [1, 0, 0], "hard": [0, 0, 0]}
AFTER = {"steady": [1, 1, 1], "repaired": [1, 1, 1], "noisy": [0, 0, 1], "hard": [0, 1, 0]}


def test_repeated_runs_of_a_benchmark_and_of_its_adapter(record, tmp_path):
    for task in BEFORE:
        for run in range(3):
            record(task, [BEFORE[task][run]], job=f"a/{run}", source="original")
            record(f"org/{task}", [AFTER[task][run]], job=f"b/{run}", source="adapter")
    record("dropped", [1], job="a/0", source="original")
    done = invoke("parity", tmp_path / "a", tmp_path / "b", "--json")
    (parity,) = done.rows
    assert (parity["a"]["mean"], parity["b"]["mean"], parity["difference"]) == pytest.approx((4 / 12, 8 / 12, 4 / 12))
    assert parity["a"]["sem"] == pytest.approx(statistics.stdev([2 / 4, 1 / 4, 1 / 4]) / 3**0.5)
    assert parity["p_value"] == pytest.approx(ttest_rel([1, 0, 1 / 3, 0], [1, 1, 1 / 3, 1 / 3]).pvalue)
    assert [(flip["task"], flip["p_value"]) for flip in parity["flips"]] == [("repaired", pytest.approx(2 / 20))]
    assert "1 task scored only in A, such as dropped" in done.stderr
    assert "33.3% ± 8.3%" in invoke("parity", tmp_path / "a", tmp_path / "b").stdout


def test_a_table_against_trials_of_which_some_crashed(record, tmp_path):
    record("x", [1, None])
    record("y", [0, 0])
    table = tmp_path / "original.csv"
    table.write_text("task,passed\nx,TRUE\ny,FALSE\n")
    (parity,) = invoke("parity", table, tmp_path / "jobs", "--json").rows
    assert (parity["difference"], parity["p_value"], parity["a"]["sem"]) == (0, None, None)
    assert (parity["b"]["unscored"], parity["b"]["mean_of_all"]) == (1, 0.25)
    table.write_text("task,passed\nz,TRUE\n")
    with pytest.raises(RehearError, match="No task has a score on both sides"):
        invoke("parity", table, tmp_path / "jobs")
