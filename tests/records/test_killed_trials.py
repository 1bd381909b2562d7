"""A trial with no result.json is either running or was killed. In a fresh copy, only the job's dates tell which."""

import json
from datetime import UTC, datetime, timedelta
from pathlib import Path

import pytest

from judge.records.progress import has_finished

NOW = datetime.now(UTC)
LONG_AGO = NOW - timedelta(days=30)


def trial_without_result(job: Path) -> Path:
    (job / "sum__a" / "agent").mkdir(parents=True)
    (job / "sum__a" / "agent" / "log.txt").write_text("ls /app\n")
    return job / "sum__a"


@pytest.mark.parametrize(
    ("dates", "was_killed"),
    [
        ({"started_at": LONG_AGO, "updated_at": LONG_AGO}, True),
        ({"started_at": LONG_AGO.replace(tzinfo=None)}, True),
        ({"started_at": LONG_AGO, "updated_at": NOW}, False),  # resumed
        ({"started_at": NOW}, False),
        ({"started_at": "soon"}, False),
        ({}, False),
    ],
)
def test_the_dates_in_the_job_decide(tmp_path, dates, was_killed):
    trial = trial_without_result(tmp_path)
    (tmp_path / "result.json").write_text(json.dumps(dates | {"finished_at": None}, default=str))

    assert has_finished(trial) == was_killed


@pytest.mark.parametrize(("started", "was_killed"), [(LONG_AGO, True), (NOW, False)])
def test_a_job_with_no_result_is_dated_by_its_name(tmp_path, started, was_killed):
    assert has_finished(trial_without_result(tmp_path / f"{started:%Y-%m-%d__%H-%M-%S}")) == was_killed


def test_a_resumed_job_whose_result_is_being_written_is_not_dated_by_its_name(tmp_path):
    trial = trial_without_result(tmp_path / f"{LONG_AGO:%Y-%m-%d__%H-%M-%S}")
    (trial.parent / "result.json").touch()

    assert not has_finished(trial)
