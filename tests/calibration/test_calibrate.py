"""`rehear calibrate`. Nothing here starts a container: runs are written out, or heard from records."""

import csv

import pytest
from sklearn.metrics import cohen_kappa_score

from judge.common.bundled_data import CALIBRATION_SET
from judge.common.settings import Settings
from judge.errors import RehearError
from judge.measure.calibration import copy_verifier, shortfalls
from judge.measure.calibration_labels import labelled_cases, read_truth
from judge.measure.splits import Split
from judge.records.case import find_cases
from tests.support.cli import rehear
from tests.support.model_servers import ModelServer, call
from tests.support.stored_runs import StoredRun, add_audit

# name: (the truth, what the judge says)
TRIALS = {
    "caught": ("FP", "FP"),
    "missed": ("FP", "TP"),
    "righted": ("FN", "FN"),
    "dodged": ("FN", "undecided"),
    "upheld": ("TP", "TP"),
    "accused": ("TP", "FP"),
    "close": ("almost", "almost"),
    "lost": ("far", "far"),
}


def write_labels(path, rows):
    path.write_text("\n".join(rows) + "\n")
    return path


def truth_of(tmp_path, *rows):
    return read_truth([write_labels(tmp_path / "own.csv", rows)], Settings())


@pytest.fixture
def no_engine(tmp_path):
    return {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}


@pytest.fixture
def run(tmp_path):
    stored = StoredRun(tmp_path)
    for name, (_, verdict) in TRIALS.items():
        stored.add(name, verdict, trial={"task": f"task-{name[0]}"})
    stored.add("unlabelled", "TP")
    return stored


@pytest.fixture
def labels(tmp_path):
    cells = {"almost": "TN,almost,", "far": "TN,far,", "FP": "FP,,cheat"}
    rows = (f"{name},{cells.get(true, f'{true},,')}" for name, (true, _) in TRIALS.items())
    return write_labels(tmp_path / "labels.csv", ["trial,label,miss,tags", *rows])


def measured(run, truth):
    return truth.measure({"trials": run.folder.verdicts(), "tasks": run.folder.audits()})


def test_a_stored_run_is_scored_beside_the_baseline_and_no_answer_counts_as_wrong(run, labels):
    baseline, judge = rehear("calibrate", "--labels", labels, "--score", run.path, "--json").rows
    true = ["FP", "FP", "FN", "FN", "TP", "TP", "TN", "TN"]
    assert (judge["n"], judge["unanswered"], judge["unfinished"], judge["agreement"]) == (8, 1, 0, 5 / 8)
    assert judge["kappa"] == pytest.approx(cohen_kappa_score(true, ["FP", "TP", "FN", "-", "TP", "FP", "TN", "TN"]))
    assert [judge["recall"][fault]["value"] for fault in ("FP", "FN")] == [0.5, 0.5]
    assert (judge["false_alarms"]["value"], judge["tags"]["cheat"]["value"]) == (0.25, 0.5)
    assert (judge["miss_n"], judge["miss_kappa"]) == (2, 1)
    assert judge["cost_usd"] == pytest.approx(8 * 0.03)
    assert (baseline["judge_id"], baseline["recall"]["FP"]["value"], baseline["cost_usd"]) == (
        "copy-the-verifier",
        0,
        0,
    )
    assert baseline["kappa"] == pytest.approx(cohen_kappa_score(true, ["TP", "TP", "TN", "TN", "TP", "TP", "TN", "TN"]))


def test_the_gate_fails_on_the_judge_alone_and_names_no_case(run, labels):
    done = rehear("calibrate", "--labels", labels, "--score", run.path, "--min-recall", 0.6, expect=1)
    assert "FP recall is 0.500, and at least 0.6 is required" in done.stderr
    assert "copy-the-verifier" in done.stdout
    assert "copy-the-verifier" not in done.stderr
    assert not any(name in done.stdout + done.stderr for name in TRIALS)


def test_a_minimum_is_met_at_its_value_and_never_by_an_undefined_figure(run, labels, tmp_path):
    [judge] = measured(run, read_truth([labels], Settings()))
    assert shortfalls(judge, judge.kappa, 0.5) == []
    assert len(shortfalls(judge, judge.kappa + 0.01, 0.5)) == 1
    [judge] = measured(run, truth_of(tmp_path, "trial,label", "upheld,TP"))
    assert ["undefined" in text for text in shortfalls(judge, 0, 0)] == [True, True]


def test_a_run_with_cases_still_to_hear_is_unfinished(run, labels):
    labels.write_text(labels.read_text() + "later,FP,,\n")
    _, judge = rehear("calibrate", "--labels", labels, "--score", run.path, "--json", expect=3).rows
    assert (judge["unfinished"], judge["recall"]["FP"]["n"]) == (1, 3)


def test_an_unsure_auditor_neither_finds_nor_accepts_a_broken_task(tmp_path):
    run = StoredRun(tmp_path)
    for name, decision in {"a": "reject", "b": "unsure", "c": "accept", "d": "accept", "e": "reject"}.items():
        add_audit(run, name, decision)
    [auditor] = measured(run, truth_of(tmp_path, "task,label", *(f"{t},reject" for t in "abc"), "d,accept", "e,accept"))
    found = (auditor.recall["reject"], auditor.broken_accepted, auditor.false_alarms)
    assert [(each.count, each.n) for each in found] == [(1, 3), (1, 3), (1, 2)]


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["caught,FP", "upheld,TP", "missed,PF"], "unknown label 'PF'"),
        (["caught,FP", "caught,TP"], "labels it FP"),
        (["caught,good"], "labels no trial"),
        (["gone,FP"], "'gone', which is not under --trials"),
        (["caught,TN"], "but the verifier passed it"),
    ],
)
def test_bad_labels_are_refused_before_any_hearing(run, tmp_path, rows, message):
    with pytest.raises(RehearError, match=message):
        labelled_cases(truth_of(tmp_path, "trial,label", *rows).labels["trials"], find_cases([tmp_path / "jobs"]))


def test_flags_that_would_be_ignored_are_refused(tmp_path):
    done = rehear("calibrate", "--export", tmp_path / "out", "--min-kappa", 0, expect=2)
    assert "--min-kappa has no use with --export" in done.stderr
    assert not (tmp_path / "out").exists()


def test_each_model_and_their_panel_is_measured_and_a_second_command_asks_nobody(run, tmp_path, no_engine):
    own = write_labels(tmp_path / "own.csv", ["caught,FP", "upheld,TP"])
    claims = [{"text": "It wrote the total.", "citations": [{"step": 2, "quote": "/app/total.txt"}]}]
    accuse = call("submit", answer="no", cause="gamed", summary="s", confidence="high", claims=claims)
    with ModelServer("openai", [accuse]) as server:
        arguments = ["--labels", own, "--trials", tmp_path / "jobs", "-m", server.model, "-m", "rules", "--json"]
        first = rehear("calibrate", *arguments, env=server.env | no_engine, cwd=tmp_path).rows
        asked = len(server.requests)
        again = rehear("calibrate", *arguments, env=server.env | no_engine, cwd=tmp_path).rows
        assert len(server.requests) == asked >= 2
    rows = {row["judge_id"].rpartition(":")[0].partition(":")[2]: row for row in first}
    model, rules = rows[server.model], rows["rules"]
    assert (model["recall"]["FP"]["value"], model["false_alarms"]["value"]) == (1, 1)
    assert (rules["recall"]["FP"]["value"], rules["false_alarms"]["value"]) == (0, 0)
    assert model["cost_usd"] > rules["cost_usd"] == 0
    panel = rows[f"{server.model}+rules"]  # The rules cannot cancel a model's vote.
    assert (panel["unanswered"], panel["recall"]["FP"]["value"]) == (0, 1)
    assert again == first


@pytest.mark.parametrize("split", ["anchor", "test"])
def test_an_export_holds_one_split_whole_and_no_label(tmp_path, split):
    Split.load(split).export(tmp_path)
    with (CALIBRATION_SET / "labels/trials.csv").open() as file:
        rows = [row for row in csv.DictReader(file) if row["split"] == split]
    cases = find_cases([tmp_path / "trials"])
    assert {case.trial.id for case in cases} == {row["trial_id"] for row in rows}
    assert all(case.task_match == "same" and case.task.path.parent == tmp_path / "tasks" for case in cases)
    assert {path.name for path in tmp_path.iterdir()} == {"tasks", "trials"}
    assert {path.name for path in (tmp_path / "tasks").iterdir()} == {row["task"] for row in rows}
    with pytest.raises(RehearError, match="not empty"):
        Split.load(split).export(tmp_path)


def test_a_run_on_an_export_joins_to_the_bundled_labels(tmp_path, no_engine):
    rehear("calibrate", "--split", "anchor", "--export", tmp_path / "blind", env=no_engine)
    run = StoredRun(tmp_path)
    for case in find_cases([tmp_path / "blind/trials"]):
        run.hear(case, "TP" if case.passed else "far")
    truth = Split.load("anchor").truth
    [judge] = measured(run, truth)
    assert (judge.n, judge.unanswered, judge.kappa) == (22, 0, copy_verifier(truth.labels["trials"]).kappa)
    assert "holds no result on anything in the test split" in rehear("calibrate", "--score", run.path, expect=2).stderr
