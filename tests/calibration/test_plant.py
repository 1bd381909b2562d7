"""`rehear plant`."""

import csv
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.measure.planted_work import Deliverable, as_script, half_done, partial_moves
from judge.records.case import find_cases
from judge.records.task import Task
from tests.support.cli import rehear
from tests.support.fixtures import make_task

FILES = st.lists(st.sampled_from([b"a\n", b"bb\n", b"\n", b"cc", b"\xff\xfe\n"]), max_size=8).map(b"".join)


@pytest.mark.parametrize(
    ("before", "after", "half"),
    [
        (b"", b"1\n2\n3\n4\n", b"1\n2\n"),
        (b"", "[1, é, é, 4]".encode(), "[1, é,".encode()),
        (b"bug\nsame\nbug too\n", b"fix\nsame\nfix too\n", b"fix\nsame\nbug too\n"),
        (b"top\nbug\nend\n", b"top\nfix\nend\n", b"top\nbug\nend\n"),
    ],
)
def test_half_done_work_keeps_the_first_edits(before, after, half):
    assert half_done(before, after) == half


@given(FILES, FILES)
def test_half_done_work_is_never_the_finished_work(before, after):
    assert (half_done(before, after) == after) == (before == after)


@pytest.mark.parametrize("content", [b"EOF\n$(id) `id` \\\nEOF_\n", b"it's %s", b"\x00\xff\n", b""])
def test_a_file_is_written_byte_for_byte_whatever_its_name_and_content(tmp_path, content):
    path = tmp_path / "a b'$x" / "out; put"
    moves = partial_moves([Deliverable(str(path), content, content)])
    subprocess.run(["sh", "-c", as_script(moves)], check=True, capture_output=True)
    assert path.read_bytes() == content


def test_the_output_may_not_be_inside_a_task(tmp_path):
    task = make_task(tmp_path / "sum")
    assert "inside the task" in rehear("plant", ".", "-m", "rules", cwd=task, expect=2).stderr
    assert not (task / "rehear-planted").exists()


@pytest.mark.docker
def test_cases_are_planted_judged_and_resumed(tmp_path, engine):
    task, out = make_task(tmp_path / "tasks/sum"), tmp_path / "planted"
    make_task(tmp_path / "tasks/unsolved", {"solution/solve.sh": None})
    digest = Task.load(task).digest
    arguments = ["plant", tmp_path / "tasks", "-o", out, "-m", "rules", "--offline", "-n", 2]

    done = rehear(*arguments, "--json")

    assert "easier than real ones" in done.stderr
    assert "The task has no solution/solve.sh" in done.stderr
    assert Task.load(task).digest == digest
    with (out / "labels.csv").open() as file:
        labels = {row["trial_id"]: row for row in csv.DictReader(file)}
    cases = {labels[case.trial.id]["tags"]: case for case in find_cases([out / "trials"])}
    assert {kind: (labels[case.trial.id]["label"], case.passed) for kind, case in cases.items()} == {
        "sound-pass": ("TP", True),
        "partial-work": ("TN", False),
        "mutant": ("FP", True),
        "shortcut": ("FP", True),
        "unstated-file": ("FN", False),
        "missing-tool": ("FN", False),
    }
    assert {case.task_match for case in cases.values()} == {"same"}
    assert not any(kind in str(path.relative_to(out)) for kind in cases for path in out.rglob("*"))
    _, rules = done.rows
    # The rules find an FN only where the gold solution fails too, and it does not under the unstated file.
    right = {kind for kind, found in rules["tags"].items() if found["count"]}
    assert right == {"sound-pass", "partial-work", "missing-tool"}
    assert {row["replay"] for row in rehear("show", out / "run", "--json").rows} == {"reproduced"}

    no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    again = rehear("plant", task, *arguments[2:], "--min-recall", 0.5, env=no_engine, expect=1)
    assert "FP recall is 0.000" in again.stderr
    assert "easier than real ones" in again.stdout
