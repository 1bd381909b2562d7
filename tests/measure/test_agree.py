from pathlib import Path

import pytest

from judge.errors import RehearError
from tests.support.in_process import invoke
from tests.support.stored_runs import StoredRun, add_audit, mixed_run


def label_file(path, labels):
    path.write_text("item,label\n" + "".join(f"i{at},{label}\n" for at, label in enumerate(labels)))
    return path


def test_a_run_against_labels(tmp_path):
    run, truth = mixed_run(tmp_path), tmp_path / "truth.csv"
    truth.write_text(
        "trial,label,miss,note\ncheat,FP,,\nhonest,FP,,It copied the answer.\nwronged,FN,,\nswapped,TP,,\n"
        "close,TN,almost,\ncloser,TN,far,\nlost,TN,far,\nunclear,FN,,\nstranger,TP,,\n"
    )
    (pair,) = invoke("agree", run.path, truth, "--json").rows
    assert pair["raters"][0] == str(truth)
    # 6 of 7 agree. By chance: TP 1 × 2, FP 2 × 1, TN 3 × 3 and FN 1 × 1, of 49.
    assert (pair["n"], pair["agreement"], pair["kappa"]) == pytest.approx((7, 6 / 7, (42 - 14) / (49 - 14)))
    trials = pair["trials"]
    assert [trials[label][of]["value"] for label in ("fp", "fn") for of in ("recall", "precision")] == [0.5, 1, 1, 1]
    assert (trials["within_passes"]["kappa"], trials["within_fails"]["kappa"]) == pytest.approx((0.4, 1))
    assert trials["copy_verifier"]["kappa"] == pytest.approx((28 - 15) / (49 - 15))
    assert trials["miss"]["confusion"] == [[1, 0, 0], [1, 1, 0], [0, 0, 0]]
    left_out = {left["name"]: left["reason"] for left in pair["left_out"]}
    assert left_out == {"unclear": "undecided", "stranger": "absent", "stalled": "absent"}
    shown = invoke("agree", run.path, truth).stdout
    assert "honest: A FP, B TP\n    A: It copied the answer.\n    B: The judge's view of honest." in shown
    assert invoke("agree", run.path, truth, "--on", "miss", "--json").rows[0]["weighted_kappa"] == pytest.approx(0.4)


def test_copying_the_verifier_scores_well_and_finds_nothing(tmp_path):
    truth = ["TP"] * 130 + ["FP"] * 9 + ["FN"] * 39 + ["TN"] * 1259
    copy = ["TP"] * 139 + ["TN"] * 1298
    (pair,) = invoke("agree", label_file(tmp_path / "a", truth), label_file(tmp_path / "b", copy), "--json").rows
    assert pair["kappa"] == pair["trials"]["copy_verifier"]["kappa"] > 0.8
    assert pair["trials"]["within_fails"]["kappa"] == pytest.approx(0)
    assert (pair["trials"]["fn"]["recall"]["value"], pair["trials"]["fn"]["precision"]["value"]) == (0, None)


def test_numbers_as_pandas_writes_them(tmp_path):
    (tmp_path / "a.csv").write_text("id,grade\n101,1\n102,2\n103,3\n")
    (tmp_path / "b.csv").write_text("id,grade\n101.0,1.0\n102.0,2.0\n103.0,3.0\n")
    (pair,) = invoke("agree", tmp_path / "a.csv", tmp_path / "b.csv", "--json").rows
    assert (pair["n"], pair["weighted_kappa"]) == (3, 1)


def test_an_undefined_kappa_is_called_undefined(tmp_path):
    same = label_file(tmp_path / "same.csv", ["yes"] * 3)
    assert invoke("agree", same, same, "--json").rows[0]["kappa"] is None
    assert "undefined" in invoke("agree", same, same).stdout


def test_which_auditor_is_the_more_conservative(tmp_path):
    run = StoredRun(tmp_path)
    for task, decisions in {"x": "accept accept", "y": "accept reject", "z": "unsure reject"}.items():
        for judge, decision in zip(("mild", "stern"), decisions.split(), strict=True):
            add_audit(run, task, decision, judge=judge)
    with pytest.raises(RehearError, match=r"one rater.*repeat --judge"):
        invoke("agree", run.path)
    shown = invoke("agree", run.path, "--judge", "mild", "--judge", "stern").stdout
    assert "B is the more conservative: A is stricter on 0 tasks, B on 2." in shown
    assert "A accepts 1 task that B rejects: y.\nB never accepts what A rejects." in shown


def test_three_columns_are_three_raters(tmp_path):
    sheet = tmp_path / "sheet.csv"
    sheet.write_text("bench,n,p,q,r\nx,1,ok,ok,ok\ny,1,bad,bad,bad\nx,2,ok,ok,bad\ny,2,ok,bad,bad\nx,3,ok,,\n")
    flags = ["--item-column=bench", "--item-column=n", *(f"--label-column={name}" for name in "pqr")]
    (panel,) = invoke("agree", sheet, *flags, "--json").rows
    assert (panel["n"], panel["agreement"], panel["kappa"]) == pytest.approx((4, 2 / 3, 1 / 3))
    assert (panel["alpha"], len(panel["pairs"])) == pytest.approx((7 / 18, 3))
    assert "Fleiss' κ" in invoke("agree", sheet, *flags).stdout
    with pytest.raises(RehearError, match="No label file has a column named 's'"):
        invoke("agree", sheet, *flags, "--label-column=s")


def test_each_criterion_of_a_rubric_has_its_own_kappa(tmp_path):
    run, sheet = StoredRun(tmp_path), tmp_path / "sheet.csv"
    for at, answer in enumerate(["pass", "pass", "fail", "fail"]):
        run.add(f"t{at}", "far", criteria={"gave_up": answer, "looped": answer})
    sheet.write_text("trial,label,Gave up,Looped\nt0,TN,pass,pass\nt1,TN,Pass,fail\nt2,TN,fail,pass\nt3,TN,fail,fail\n")
    (pair,) = invoke("agree", run.path, sheet, "--json").rows
    assert {name: score["kappa"] for name, score in pair["criteria"].items()} == {"gave_up": 1, "looped": 0}
    assert len(invoke("agree", run.path, sheet, "--on", "Looped", "--json").rows[0]["disagreements"]) == 2


def test_an_attempt_at_an_older_task_has_no_vote(tmp_path):
    run = StoredRun(tmp_path)
    case = run.trial("i0", True)
    run.hear(case, "FP", attempt=2, task_digest="sha256:old")
    run.hear(case, "TP", attempt=1)
    assert invoke("agree", run.path, label_file(tmp_path / "a", ["TP"]), "--json").rows[0]["agreement"] == 1


def test_items_that_cannot_be_matched(tmp_path):
    run, labels = StoredRun(tmp_path), label_file(tmp_path / "labels.csv", ["TP"])
    run.add("a/t", "TP", trial={"task": "one"})
    run.add("b/t", "FP", trial={"task": "two"})
    with pytest.raises(RehearError, match="No item has a label from two raters"):
        invoke("agree", run.path, labels)
    labels.write_text("trial,label\nt,TP\n")
    with pytest.raises(RehearError, match="row 2: 't' could be"):
        invoke("agree", run.path, labels)
    labels.write_text("trial,task,label\nt,one,TP\nt,tow,FP\n")
    assert "such as 't', but under another task" in invoke("agree", run.path, labels).stderr
    labels.write_text("trial,task,label\nt,one,TP\nt,two,FP\n")
    assert invoke("agree", run.path, labels, "--json").rows[0]["kappa"] == 1


@pytest.mark.parametrize(("labels", "on", "items"), [("trials", "outcome", 94), ("tasks", "decision", 24)])
@pytest.mark.parametrize("flags", [(), ("--judge", "claude")])
def test_a_run_with_one_judge_and_one_auditor_is_one_rater(labels, on, items, flags):
    root = Path(__file__).parents[2]
    paths = root / f"calibration_set/labels/{labels}.csv", root / "evals/runs/seat"
    [agreement] = invoke("agree", *paths, *flags, "--json").rows
    assert (agreement["on"], agreement["n"]) == (on, items)
