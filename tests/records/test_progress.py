"""A trial's folder at each stage of Harbor's work on it."""

import pytest

from judge.records.progress import has_finished
from judge.records.trial import Trial
from tests.support.fixtures import write_files

STARTED = {"config.json": {"trial_name": "t", "task": {"path": "tasks/sum"}}, "trial.log": ""}
VERIFIED = STARTED | {"verifier/reward.txt": "1"}


@pytest.mark.parametrize(
    ("files", "job_ended", "finished"),
    [
        (STARTED, None, False),
        (STARTED, "2026-05-01T00:00:00", False),
        (VERIFIED, None, False),
        (VERIFIED | {"result.json": ""}, None, False),
        (VERIFIED | {"result.json": {"trial_name": "t"}}, None, True),
        (VERIFIED, "2026-05-01T00:00:00", True),
    ],
)
def test_a_trial_has_finished_once_harbor_will_add_nothing(tmp_path, files, job_ended, finished):
    write_files(tmp_path, {"result.json": {"finished_at": job_ended}})
    write_files(tmp_path / "t", files)
    trial = Trial.load(tmp_path / "t")
    assert has_finished(trial.path) is trial.finished is finished
    assert ("has not finished" in (trial.problem or "")) is not finished
    assert trial.task_name == "sum"
