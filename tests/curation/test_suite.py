import pytest

from evals.simulated_pools import effect_pool, factor_pool
from judge.curation.score_table import of_table
from judge.curation.suite import analyse_suite
from judge.errors import RehearError
from tests.support.in_process import invoke

LONG = "model,benchmark,score\na,X,0.1\na,Y,0.25\nb,X,0.5\nb,Y,0.75\nc,X,1\n"


def test_planted_factors_and_redundant_benchmarks_are_found():
    suite = analyse_suite(factor_pool(1, copies=2))
    assert [component.explained > 1 / 6 for component in suite.components] == [True] * 3 + [False] * 3
    assert sorted(name[:2] for name in suite.chosen) == ["f0", "f1", "f2"]
    assert [each.benchmark[:2] == each.covered_by[:2] for each in suite.redundant] == [True] * 3
    assert all(each.fidelity.held_out_rho > each.fidelity.held_out_random_rho for each in suite.few_tasks)
    easiest, *_, hardest = suite.deciles
    assert (easiest.tasks, easiest.score > hardest.score, easiest.tokens < hardest.tokens) == (24, True, True)


def test_planted_effects_are_found():
    planted = effect_pool(1)
    fit = analyse_suite(planted.frame).mixed_model
    assert {each.name: each.value for each in fit.models + fit.harnesses} == pytest.approx(planted.effects, abs=0.015)
    assert fit.icc == pytest.approx(planted.icc, abs=0.1)


def test_effects_that_cannot_be_told_apart_are_not_reported():
    frame = effect_pool(1, benchmarks=5).frame
    suite = analyse_suite(frame[frame["model"].str[1] == frame["harness"].str[1]])
    assert suite.mixed_model is None
    assert "cannot be told apart" in suite.notes[-1]


def test_from_trials(record, tmp_path):
    for strength in range(3):
        for source, rewards in {"rising": [0, 0, 1, 1], "falling": [1, 1, 0, 0], "flat": [0] * 4}.items():
            record("task", [*rewards[strength : strength + 2], None], system=f"codex:lab/m{strength}", source=source)
    (suite,) = invoke("suite", tmp_path, "--json").rows
    assert (suite["scores"][0], suite["unscored"], len(suite["chosen"])) == ([1, 0, 0], 9, 1)
    assert suite["redundant"][0]["rho"] == pytest.approx(-1)
    assert "No ranking comes from flat" in invoke("suite", tmp_path).stderr


@pytest.mark.parametrize(
    "text",
    [
        LONG,
        "model,maker,X,Y\na,Acme,0.1,0.25\nb,Acme,0.5,0.75\nc,,1,\n",
        LONG.replace(",", ";").replace(".", ","),
        "Leaderboard\n\nModel,X,Y,Average\na,10%,25%,17.5%\nb,50 %,75%,62.5%\nc,100%,n/a,100%\nMean,53%,50%,\n",
    ],
)
def test_tables_as_people_keep_them(tmp_path, text):
    (tmp_path / "scores.csv").write_text(text)
    assert analyse_suite(of_table(tmp_path / "scores.csv")).scores == [[0.1, 0.25], [0.5, 0.75], [1, None]]


@pytest.mark.parametrize(
    ("row", "message"),
    [
        ("d,X,high", "row 7 has 'high'"),
        ('d,X,"1,234"', "thousands or decimals"),
        (",X,1", "row 7 has no model"),
        ("C,Y,1", "row 7 has 'C' where an earlier row has 'c'"),
    ],
)
def test_a_fault_in_a_table_is_named(tmp_path, row, message):
    (tmp_path / "scores.csv").write_text(LONG + row)
    with pytest.raises(RehearError, match=message):
        of_table(tmp_path / "scores.csv")
