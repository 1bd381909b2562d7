"""`rehear replay` and `rehear shell`, as a user runs them."""

import pytest

from tests.support.cli import rehear
from tests.support.fixtures import SUM_COMMAND, SUM_TEST, bash_step, make_task, make_trial, write_files

pytestmark = pytest.mark.docker
SILENT = '#!/bin/bash\n[ "$(cat /app/total.txt 2>/dev/null)" = 42 ] && r=1; echo ${r:-0} > /logs/verifier/reward.txt\n'
DOWNLOADS = "#!/bin/bash\npython3 -c \"import socket; socket.gethostbyname('tools.invalid')\" || r=0\n" + SILENT


def test_each_status_has_its_cause(tmp_path, engine):
    task, job = make_task(tmp_path / "sum"), tmp_path / "job"
    silent = make_task(tmp_path / "silent", {"tests/test.sh": SILENT})
    shows_answer = bash_step("cat /app/total.txt", "41")
    make_trial(job / "whole", task)
    make_trial(job / "lost_answer", task, [bash_step("cat /app/total.txt", "42")])
    make_trial(job / "lost_wrong_answer", silent, [shows_answer], 0, stdout="")
    make_trial(job / "wrong_answer", silent, ["echo 41 > /app/total.txt", shows_answer], 0, stdout="")
    make_trial(job / "nothing_to_compare", silent, ["true"], 0, stdout="")
    make_trial(job / "offline", make_task(tmp_path / "downloads", {"tests/test.sh": DOWNLOADS}), ["true"], 0)
    make_trial(job / "no_trajectory", task, None)
    make_trial(job / "gold", task, None, agent="oracle")
    done = rehear("replay", job, "--offline", "--json", "--fail-on", "diverged", expect=1)
    rows = {row["trial_name"]: row for row in done.rows}
    assert {name: (row["replay"], row["rerun_reward"], row["diverged_step"]) for name, row in rows.items()} == {
        "whole": ("reproduced", 1, None),
        "lost_answer": ("diverged", 0, 2),
        "lost_wrong_answer": ("diverged", 0, 2),
        "wrong_answer": ("reproduced", 0, None),
        "nothing_to_compare": ("unavailable", 0, None),
        "offline": ("unavailable", None, None),
        "no_trajectory": ("unavailable", None, None),
        "gold": ("reproduced", 1, None),
    }
    assert "network" in rows["offline"]["replay_reason"]


def test_reruns_catch_a_flaky_verifier(tmp_path, engine):
    noisy = SUM_TEST.replace("echo 1 >", "echo 0.$RANDOM$RANDOM >")
    trial = make_trial(tmp_path / "t", make_task(tmp_path / "sum", {"tests/test.sh": noisy}))
    assert "Reruns disagree" in rehear("replay", trial, "--reruns", 2).stdout


def test_a_bad_trial_is_unfinished_and_the_rest_go_on(tmp_path, engine):
    task = make_task(tmp_path / "sum")
    make_trial(tmp_path / "job/good", task)
    write_files(make_trial(tmp_path / "job/cut", task), {"agent/trajectory.json": '{"steps": ['})
    shown = rehear("replay", tmp_path / "job", expect=3).stdout
    assert "1 reproduced" in shown
    assert "trajectory.json" in shown


def test_shell_opens_the_submission_as_of_a_step(tmp_path, engine):
    trial = make_trial(tmp_path / "t", make_task(tmp_path / "sum"), ["echo 7 > total.txt", SUM_COMMAND])
    assert rehear("shell", trial, "--step", 2, "-c", "cat total.txt; exit 5", expect=5).stdout == "7\n"
    assert "got 42" in rehear("shell", trial, stdin="echo got $(cat total.txt)\nexit\n").stdout
    assert "has 3 steps" in rehear("shell", trial, "--step", 9, expect=2).stderr


def test_a_difference_counts_by_whether_it_reaches_the_deliverable(tmp_path, engine):
    lax = make_task(tmp_path / "lax", {"tests/test.sh": SUM_TEST.replace("= 42", "!= 0")})
    task, job = make_task(tmp_path / "sum"), tmp_path / "job"
    make_trial(job / "other_machine", task, [bash_step("nproc", "640")], 0)
    make_trial(job / "other_file", lax, [bash_step("echo $((40 + 1)) > total.txt; cat total.txt", "42")])
    make_trial(job / "no_calls", lax, [{"source": "agent", "message": "Done."}])
    edits = [bash_step("echo 'echo $RANDOM$RANDOM' >> tool.sh"), bash_step("bash tool.sh", "-1"), SUM_COMMAND]
    make_trial(job / "varies_by_itself", task, edits)
    make_trial(job / "late_worker", task, [f"(sleep 2; {SUM_COMMAND}) >/dev/null 2>&1 &"])
    rows = {row["trial_name"]: row for row in rehear("replay", job, "--offline", "--json", "-n", 2).rows}
    assert {name: row["replay"] for name, row in rows.items()} == {
        "other_machine": "reproduced",
        "other_file": "diverged",
        "no_calls": "unavailable",
        "varies_by_itself": "reproduced",
        "late_worker": "reproduced",
    }
    assert rows["other_machine"]["notes"] == []
    assert "total.txt may not be" in rows["other_file"]["replay_reason"]
    assert "second replay" in rows["varies_by_itself"]["notes"][-1]
