"""Each gate, on stored results that leave something unchecked. None of it needs an engine."""

import json
import subprocess

import pytest

from judge.audit.cheat.cheats import Cheat
from judge.records.case import Selection, find_cases
from judge.replay.results import Rebuild
from judge.runs.stored import CheatResult
from judge.runs.unchecked import why_unchecked
from tests.support.fixtures import make_task, make_trial
from tests.support.in_process import invoke
from tests.support.stored_runs import StoredRun, add_audit, judge_fields

SKIPPED = {"mutant": "The gold solution timed out."}
CHECKED = {"provisional": False, "no_sandbox": None, "status": "judged", "reason": None, "decision": "accept"}
NOT_REBUILT = Rebuild(replay="unavailable", reason="No command was recorded.")


@pytest.fixture(autouse=True)
def without_engine(monkeypatch, tmp_path):
    monkeypatch.setenv("DOCKER_HOST", f"unix://{tmp_path}/none.sock")


def amend(run, kind, **fields):
    """Changes what is stored, so that the next command resumes from it."""
    paths = list(run.glob(f"{kind}/*/*/verdict.json"))
    assert paths
    for path in paths:
        path.write_text(json.dumps(json.loads(path.read_text()) | fields))


@pytest.mark.parametrize(
    ("label", "fields", "blocked"),
    [
        ("TP", {}, set()),
        ("TP", {"rebuild": NOT_REBUILT}, set()),
        ("TP", {"rebuild": NOT_REBUILT, "judge": "rules"}, {"FP"}),
        ("far", {"rebuild": NOT_REBUILT, "judge": "rules"}, {"FN"}),
        ("TP", {"provisional": True}, {"FP", "FN"}),
        ("undecided", {}, {"FN"}),
        ("undecided", {"reviewed_by": "ann"}, set()),
    ],
)
def test_a_trial_blocks_the_gates_that_it_could_fail(tmp_path, label, fields, blocked):
    result = StoredRun(tmp_path).add("one", label, **fields)
    assert {gate for gate in ("FP", "FN", "judge_failed") if why_unchecked(result, {gate})} == blocked


def test_a_search_for_cheats_clears_a_task_only_if_it_came_to_an_answer(tmp_path):
    about = add_audit(StoredRun(tmp_path), "sum", "accept")
    shared = {name: getattr(about, name) for name in ("task", "source", "task_path", "task_digest", "pass_rule")}
    clean = CheatResult(**shared, **judge_fields("acme/judge"), status="judged")
    script = Cheat(kind="weak_tests", summary="Any number passes.", script="true", reward=1, needs="tests", proof=None)
    unproved = clean.model_copy(update={"unproved": [script]})
    undecided = clean.model_copy(update={"status": "undecided", "reason": "It ran out of turns."})
    assert why_unchecked(clean, {"tests"}) is None
    assert "Any number passes." in why_unchecked(unproved, {"tests"})
    assert why_unchecked(unproved, {"agent_view"}) is None
    assert "ran out of turns" in why_unchecked(undecided, {"agent_view"})


def test_an_accepted_task_with_a_probe_that_did_not_run_is_told_and_passes_no_gate(tmp_path):
    run = tmp_path / "run"
    command = ["audit", make_task(tmp_path / "tasks/sum"), "-o", run, "-m", "rules", "--fail-on", "reject"]
    invoke(*command, expect=3)
    amend(run, "audits", **CHECKED, probes_not_run=SKIPPED)
    done = invoke(*command, expect=3)
    assert "some probes could not run: 1" in done.stdout
    assert "mutant" in done.stderr
    assert SKIPPED["mutant"] in invoke("show", run, "sum").stdout
    amend(run, "audits", probes_not_run={})
    invoke(*command)


def test_a_replay_that_was_not_made_does_not_count_as_faithful(tmp_path):
    make_trial(tmp_path / "job/one", make_task(tmp_path / "sum"), [])
    assert "The gate cannot pass" in invoke("replay", tmp_path / "job", "--fail-on", "diverged", expect=3).stderr


@pytest.mark.parametrize("selection", [Selection(passing=True), Selection(failing=True)])
def test_a_trial_with_an_unreadable_result_is_not_filtered_out_by_its_result(tmp_path, selection):
    trial = make_trial(tmp_path / "job/one", make_task(tmp_path / "sum"), [])
    (trial / "result.json").write_text("{")
    [case] = find_cases([tmp_path / "job"], selection=selection)
    assert "result.json" in case.problem


def test_the_funnel_selects_no_task_that_was_not_checked_in_full(tmp_path):
    stored = StoredRun(tmp_path)
    stored.trial("one", passed=False)
    settings, run = tmp_path / "rehear.toml", tmp_path / "funnel/run"
    settings.write_text('[filter]\nmin_trials = 1\n[funnel]\ntrials = ["jobs"]\ntasks = ["tasks"]\nmodel = "rules"\n')

    def place(expect):
        [row] = invoke("funnel", "--settings", settings, "--json", expect=expect).rows
        return row["stage"], row["status"]

    assert place(3) == ("probe", "unfinished")
    amend(run, "audits", **CHECKED, probes_not_run=SKIPPED)
    assert place(3) == ("review", "waiting")
    assert "sum is selected, but was not checked" in invoke("select", run, "--trials", tmp_path / "jobs").stderr
    amend(run, "audits", probes_not_run={})
    assert place(3) == ("judge", "unfinished")
    amend(run, "cases", provisional=False, status="undecided", outcome=None, miss=None)
    assert place(3) == ("judge", "waiting")
    amend(run, "cases", status="judged", outcome="TN", miss="far")
    assert place(0) == ("select", "selected")


def test_check_does_not_pass_on_a_run_whose_verdicts_it_cannot_read(tmp_path):
    stored = StoredRun(tmp_path)
    stored.add("cheat", "FP")
    for git in (["init"], ["add", "tasks"], ["-c", "user.name=a", "-c", "user.email=a@example.org", "commit", "-m."]):
        subprocess.run(["git", *git], cwd=tmp_path, check=True, capture_output=True)
    [verdict] = stored.path.glob("cases/*/*/verdict.json")
    verdict.write_text("{")
    command = ["check", tmp_path / "tasks", "--since", "HEAD"]
    invoke(*command)
    done = invoke(*command, "--from", stored.path, expect=3)
    assert "The gate cannot pass" in done.stderr
    assert "verdict.json" in done.stderr
