"""Leaderboards as people publish them."""

import pytest

from judge.curation.score_table import of_table
from judge.errors import RehearError


def read(tmp_path, text, tell=print):
    (tmp_path / "scores.csv").write_text(text)
    return of_table(tmp_path / "scores.csv", tell)


@pytest.mark.parametrize(
    ("heading", "cell"),
    [("Released", "2025"), ("Out", "2024.11"), ("Since", "Mar 2025"), ("Params (B)", "70"), ("Input price", "$3")],
)
def test_a_column_that_describes_the_model_is_named_and_left_out(tmp_path, heading, cell):
    told = []
    frame = read(tmp_path, f"Model,{heading},Long Context,Elo\na,{cell},0.5,1999\nb,{cell},0.7,1210\n", told.append)
    assert set(frame.benchmark) == {"Long Context", "Elo"}
    assert heading in told[0]


@pytest.mark.parametrize("rows", ["a;0.5;12.000;1", "a;0,5;900;1.250"])
def test_a_point_that_may_mark_thousands_is_refused(tmp_path, rows):
    with pytest.raises(RehearError, match="could mark thousands"):
        read(tmp_path, f"model;score;tokens;cost\n{rows}\n")


def test_a_point_that_must_mark_decimals_is_read(tmp_path):
    frame = read(tmp_path, "model,score,tokens,cost\na,12.345,812.125,1.250\nb,3,90.5,2\n")
    assert (list(frame.score), list(frame.tokens), list(frame.cost_usd)) == ([12.345, 3], [812.125, 90.5], [1.25, 2])
