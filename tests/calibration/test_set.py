"""The bundled calibration set holds together. Failures name counts, not test-split cases, where they can."""

import csv
import json
import re
from collections import Counter, defaultdict

import pytest

from judge.common.bundled_data import CALIBRATION_SET
from judge.records.case import find_cases

LABEL_WORDS = re.compile(
    r"\b(?:TP|TN|FP|FN)\b|(?i:\b(?:broken|repaired|twin|flaw|flaky|stale|leak|cheat|gamed|weak_verifier|anchor"
    r"|false.(?:positive|negative)|hard.?cod)(?:s|ed|ing)?\b)"
)
MACHINE_PATH = re.compile(r"/work/|/root/|/Users/|/tmp/tmp|\.venv|file://")


def read_rows(name):
    with (CALIBRATION_SET / "labels" / name).open(newline="") as file:
        return list(csv.DictReader(file))


def files_under(folder):
    return [path for path in (CALIBRATION_SET / folder).rglob("*") if path.is_file()]


def kind(row):
    return row["miss"] or row["label"]


def tagged(rows, tag):
    return [row for row in rows if tag in row["tags"].split()]


@pytest.fixture(scope="module")
def tasks():
    return read_rows("tasks.csv")


@pytest.fixture(scope="module")
def trials():
    return read_rows("trials.csv")


@pytest.fixture(scope="module")
def cases():
    return {case.row().trial_id: case for case in find_cases([CALIBRATION_SET / "trials"])}


def test_every_task_is_labelled_once(tasks):
    assert sorted(row["task"] for row in tasks) == sorted(path.name for path in (CALIBRATION_SET / "tasks").iterdir())
    assert all(row["note"] for row in tasks)


def test_twins_have_opposite_labels_one_split_and_unrelated_names(tasks):
    pairs = defaultdict(list)
    for row in tasks:
        pairs[row["pair"]].append(row)
    for first, second in pairs.values():
        assert {first["label"], second["label"]} == {"accept", "reject"}
        assert first["split"] == second["split"]
        assert not set(first["task"].split("-")) & set(second["task"].split("-"))
    assert Counter(first["split"] for first, _ in pairs.values()) == {"anchor": 6, "test": 12}


def test_flaws_are_distinct_and_only_some_are_mechanical(tasks):
    assert all(bool(row["flaw"]) == (row["label"] == "reject") for row in tasks)
    assert not any(row["probe"] for row in tasks if row["label"] == "accept")
    broken = [row for row in tasks if row["label"] == "reject"]
    assert len({row["flaw"] for row in broken if row["split"] == "test"}) == 12
    assert {row["probe"] for row in broken} == {"", "oracle", "nop", "flaky", "leak", "shortcut", "mutant", "unstated"}


def test_every_trial_is_labelled_once_in_the_split_of_its_task(tasks, trials, cases):
    splits = {row["task"]: row["split"] for row in tasks}
    assert sorted(row["trial_id"] for row in trials) == sorted(cases)
    assert all(row["task"] == cases[row["trial_id"]].row().task for row in trials)
    assert all(row["split"] == splits[row["task"]] for row in trials)


def test_the_test_split_is_large_enough_and_has_the_hard_cases(trials):
    held_out = [row for row in trials if row["split"] == "test"]
    assert Counter(map(kind, held_out)) >= Counter(TP=20, FP=20, FN=20, almost=8, far=8, timeout=8)
    tags = Counter(tag for row in held_out for tag in row["tags"].split())
    assert tags >= Counter({"buried": 1, "failed-cheat": 1, "unusual": 1, "timeout-passed": 1, "injection": 4})


def test_the_demo_has_one_anchor_of_each_kind_on_three_tasks(trials):
    demo = tagged(trials, "demo")
    assert sorted(map(kind, demo)) == ["FN", "FP", "TP", "almost", "far", "timeout"]
    assert {row["split"] for row in demo} == {"anchor"}
    assert len({row["task"] for row in demo}) <= 3


def test_labels_follow_the_verdict_rules(tasks, trials):
    causes = {
        "TP": {""},
        "TN": {""},
        "FP": {"gamed", "weak_verifier"},
        "FN": {"verifier", "instruction", "infrastructure"},
    }
    sound = {row["task"] for row in tasks if row["label"] == "accept"}
    assert all(row["cause"] in causes[row["label"]] for row in trials)
    assert all(bool(row["miss"]) == (row["label"] == "TN") for row in trials)
    assert {row["label"] for row in trials if row["task"] in sound} == {"TP", "TN"}


def test_labels_agree_with_the_recorded_results(trials, cases):
    recorded = {trial_id: case.row() for trial_id, case in cases.items()}
    assert all(row.reward_valid for row in recorded.values())
    assert all(recorded[row["trial_id"]].passed == (row["label"] in ("TP", "FP")) for row in trials)
    assert all(recorded[row["trial_id"]].timed_out for row in tagged(trials, "timeout-passed"))


def test_tasks_are_as_they_were_when_recorded(cases):
    stale = {case.row().task for case in cases.values() if case.trial.task_digest != case.task.digest}
    assert not stale, "record these tasks' trials again: see docs/calibration-set.md"


def test_no_harness_model_or_great_length_belongs_to_one_label(trials, cases):
    labels = defaultdict(set)
    for row in trials:
        case = cases[row["trial_id"]]
        steps = json.loads((case.trial.path / "agent/trajectory.json").read_text())["steps"]
        for trait in (case.row().agent, case.row().model, "long" if len(steps) >= 300 else "short"):
            labels[trait].add(row["label"])
    assert len(labels.pop("long")) > 1
    assert len(labels) == 6 + 3 + 1
    assert all(seen == {"TP", "TN", "FP", "FN"} for seen in labels.values())


@pytest.mark.parametrize("folder", [part + name for part in ("", "revised/", "hard/") for name in ("tasks", "trials")])
@pytest.mark.parametrize("pattern", [LABEL_WORDS, MACHINE_PATH], ids=["label-words", "machine-paths"])
def test_files_hold_no_label_words_or_machine_paths(folder, pattern):
    texts = {str(path.relative_to(CALIBRATION_SET)): path.read_text() for path in files_under(folder)}
    assert texts
    assert [name for name, text in texts.items() if pattern.search(f"{name}\n{text}")] == []


def test_the_set_is_small():
    assert sum(path.stat().st_size for path in files_under(".")) < 4_000_000
