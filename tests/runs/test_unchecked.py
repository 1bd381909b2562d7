"""Unfinished and unreadable trials, and gates that could not check. None of it needs an engine."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from judge.report.audits import AuditRow, funnel_of
from judge.runs.results import Results
from tests.support.cli import clean_env, rehear
from tests.support.fixtures import make_task, make_trial

RULES = ("-m", "rules", "--offline", "-n", "1")


@pytest.fixture
def task(tmp_path):
    return make_task(tmp_path / "tasks/sum")


@pytest.fixture
def no_engine(tmp_path):
    return {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}


def without_privilege(*arguments, env):
    """Root reads closed folders too, unless it gives up the right to."""
    prefix = ["setpriv", "--bounding-set=-dac_override,-dac_read_search"] if os.getuid() == 0 else []
    command = [*prefix, Path(sys.executable).with_name("rehear"), *arguments]
    return subprocess.run(command, env=clean_env(env), capture_output=True, text=True)


def test_a_running_trial_gets_no_outcome_and_is_counted_once_when_it_ends(tmp_path, task, no_engine):
    result = make_trial(tmp_path / "job/live", task) / "result.json"
    record = result.read_text()
    result.write_text("")
    rehear("judge", tmp_path / "job", "-o", tmp_path / "run", *RULES, env=no_engine, expect=3)
    [early] = Results.load([tmp_path / "run"]).verdicts
    assert early.outcome is None
    assert "has not finished" in early.reason
    result.write_text(record)
    rehear("judge", tmp_path / "job", "-o", tmp_path / "run", *RULES, env=no_engine)
    assert [each.outcome for each in Results.load([tmp_path / "run"]).verdicts] == ["TP"]


def test_closed_folders_cost_only_their_own_trials_and_are_named(tmp_path, task, no_engine):
    for name in ("open", "whole", "agent", "verifier"):
        make_trial(tmp_path / "job" / name, task)
    closed = [tmp_path / "job" / name for name in ("whole", "agent/agent", "verifier/verifier")]
    for folder in closed:
        folder.mkdir(exist_ok=True)
        folder.chmod(0)
    judged = without_privilege("judge", tmp_path / "job", "-o", tmp_path / "run", "--json", *RULES, env=no_engine)
    audited = without_privilege(
        "audit", task, "--trials", tmp_path / "job", "-o", tmp_path / "run", "--json", *RULES, env=no_engine
    )
    for folder in closed:
        folder.chmod(0o755)
    rows = [json.loads(line) for line in judged.stdout.splitlines()]
    assert judged.returncode == 3
    assert sorted(row["status"] for row in rows) == ["judged", *["no_evidence"] * 3]
    assert all(any(f"{folder} cannot be read" in (row["reason"] or "") for row in rows) for folder in closed)
    assert [Path(trial["trial"]).name for trial in json.loads(audited.stdout)["trials"]] == ["open"]
    rehear("judge", tmp_path / "job", "-o", tmp_path / "run", *RULES, env=no_engine)
    assert [each.outcome for each in Results.load([tmp_path / "run"]).verdicts] == ["TP"] * 4


def test_a_closed_task_does_not_vanish_from_an_audit(tmp_path, task, no_engine):
    closed = make_task(tmp_path / "tasks/closed")
    closed.chmod(0)
    done = without_privilege("audit", tmp_path / "tasks", "-o", tmp_path / "run", "--json", *RULES, env=no_engine)
    closed.chmod(0o755)
    assert done.returncode == 3
    assert sorted(json.loads(line)["status"] for line in done.stdout.splitlines()) == ["judged", "no_evidence"]


def test_no_gate_passes_without_an_engine(tmp_path, task, no_engine):
    make_trial(tmp_path / "job/one", task)
    for command in (["judge", tmp_path / "job", "--fail-on", "FP"], ["audit", task, "--fail-on", "reject"]):
        done = rehear(*command, "-o", tmp_path / "run", *RULES, env=no_engine, expect=3)
        assert "The gate cannot pass" in done.stderr


def test_a_criterion_that_was_not_weighed_is_not_counted_as_without_fault():
    shared = {"key": "k", "task": "t", "source": None, "probe_errors": None, "trials": 0, "passes": 0}
    unweighed = AuditRow(**shared, decision="unsure", criteria=["fair"])
    passed = AuditRow(**shared, decision="unsure", criteria=["fair"], passed_criteria=["fair"])
    assert {stage.name: stage.tasks for stage in funnel_of([unweighed, passed])}["No fault in fair"] == 1
