import json
import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.common.rewards import PassRule, parse_reward_files
from judge.common.settings import Settings
from judge.errors import RehearError
from judge.records.case import Selection, find_cases
from judge.records.task import Task
from tests.support.cli import rehear
from tests.support.fixtures import make_task, make_trial, write_files

ELSEWHERE = {"config": {"task": {"path": "/Users/someone/bench/tasks/sum"}}}


@pytest.fixture
def task(tmp_path):
    return make_task(tmp_path / "tasks/sum")


def only_case(path, *tasks, **options):
    [case] = find_cases([path], tasks, **options)
    return case


def test_a_job_is_not_a_trial_and_renamed_trials_are_found(tmp_path, task):
    write_files(tmp_path / "job", {"result.json": {"n_total_trials": 2}, "config.json": {"job_name": "job"}})
    make_trial(tmp_path / "job/first", task)
    make_trial(tmp_path / "job/deeper/second", task, reward=0)
    write_files(task, {"tests/decoy/agent/trajectory.json": "{}"})
    rows = rehear("ls", tmp_path, "--json").rows
    assert {(row["trial_name"], row["passed"]) for row in rows} == {("first", True), ("second", False)}


def test_an_edited_task_is_changed_and_one_with_no_hash_unknown(tmp_path, task):
    trial = make_trial(tmp_path / "t", task)
    assert only_case(trial).task_match == "same"
    write_files(task, {"tests/__pycache__/x.pyc": "cache", "notes.txt": "not packaged"})
    assert only_case(trial).task_match == "same"
    write_files(task, {"tests/test.sh": "exit 1"})
    assert only_case(trial).task_match == "changed"
    (trial / "lock.json").unlink()
    assert only_case(trial).task_match == "unknown"


@pytest.mark.harbor
@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_both_hashes_are_harbors(task):
    from harbor.models.task.task import Task as HarborTask
    from harbor.publisher.packager import Packager

    ignored = {"tests/.harborignore": "*.log\n!keep.log\n", "tests/a/x.log": "x", "tests/keep.log": "k"}
    write_files(task, ignored | {"README.md": "é", "notes/a b.txt": "n", "solution/x.pyc": "c"})
    assert Task.load(task).digest == "sha256:" + Packager.compute_content_hash(task)[0]
    assert Task.load(task).checksum == HarborTask(task).checksum


@pytest.mark.harbor
def test_errors_void_a_reward_as_in_harbor():
    from harbor.models.trial.error_policy import ERROR_POLICIES

    from judge.common.rewards import voids_reward

    assert {name: not voids_reward({"exception_type": name}) for name in ERROR_POLICIES} == {
        name: policy.has_valid_reward for name, policy in ERROR_POLICIES.items()
    }


def test_a_project_copied_from_another_machine_finds_its_tasks(tmp_path, task):
    assert only_case(make_trial(tmp_path / "jobs/j/t", task, result=ELSEWHERE)).task.path == task


def test_of_tasks_with_one_name_the_unchanged_wins_and_a_tie_is_not_guessed(tmp_path):
    ran = make_task(tmp_path / "shelf/b/sum")
    make_task(tmp_path / "shelf/a/sum", {"instruction.md": "Another task."})
    trial = make_trial(tmp_path / "t", ran, result=ELSEWHERE)
    assert only_case(trial, tmp_path / "shelf").task.path == ran
    (trial / "lock.json").unlink()
    case = only_case(trial, tmp_path / "shelf")
    assert case.task is None
    assert "Several tasks" in case.problem


def test_a_task_named_by_git_url_is_fetched_at_its_commit(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_CACHE_HOME", str(tmp_path / "cache"))
    task = make_task(tmp_path / "origin/deep/suite/sum")
    git = ["git", "-C", tmp_path / "origin", "-c", "user.name=t", "-c", "user.email=t@example.com"]
    for arguments in (["init", "-q"], ["add", "."], ["commit", "-qm", "one"]):
        subprocess.run([*git, *arguments], check=True)
    commit = subprocess.check_output([*git, "rev-parse", "HEAD"], text=True).strip()
    ref = {"git_url": f"file://{tmp_path}/origin", "git_commit_id": commit, "path": "deep/suite/sum"}
    trial = make_trial(tmp_path / "jobs/t", task, result={"config": {"task": ref}})
    write_files(task, {"instruction.md": "Edited after the commit."})
    assert only_case(trial).task is None
    assert only_case(trial, fetch=True).task_match == "same"
    lock = json.loads((trial / "lock.json").read_text())
    lock["task"]["git_commit_id"] = commit
    result = {"config": {"task": ref | {"git_commit_id": None}}}
    unpinned = make_trial(tmp_path / "jobs/u", task, result=result, files={"lock.json": lock})
    assert only_case(unpinned, fetch=True).task_match == "same"


def test_jobs_inside_a_task_are_no_part_of_it(task):
    before = Task.load(task).checksum
    write_files(task / "jobs/j", {"config.json": {}, "job.log": ""})
    trial = make_trial(task / "jobs/j/t", task, result=ELSEWHERE)
    assert only_case(trial).task_match == "same"
    assert Task.load(task).checksum == before


def test_no_reward_is_invented(tmp_path, task):
    make_trial(tmp_path / "j/none", task, reward=None)
    make_trial(tmp_path / "j/void", task, result={"exception_info": {"exception_type": "ApiOverloadedError"}})
    make_trial(tmp_path / "j/late", task, result={"exception_info": {"exception_type": "AgentTimeoutError"}})
    make_trial(tmp_path / "j/cut", task, files={"result.json": '{"trial_name": "cut", "verif'})
    both = {"result.json": None, "verifier/reward.txt": "1", "verifier/reward.json": {"reward": 0.5}}
    make_trial(tmp_path / "j/bare", task, files=both)
    done = rehear("ls", tmp_path / "j", "--json")
    assert {row["trial_name"]: (row["reward"], row["reward_valid"], row["passed"]) for row in done.rows} == {
        "none": (None, False, False),
        "void": (1, False, False),
        "late": (1, True, True),
        "cut": (None, False, False),
        "bare": (0.5, True, False),
    }
    assert "cut/result.json is not valid JSON" in done.stderr
    assert done.stderr.count("--pass-at") == 1


def test_several_reward_keys_need_a_choice(tmp_path, task):
    trial = make_trial(tmp_path / "t", task, reward={"style": 1, "overall": 0.4})
    assert "overall, style" in rehear("ls", trial, expect=2).stderr
    [row] = rehear("ls", trial, "--json", "--reward-key", "overall", "--pass-above", "0").rows
    assert (row["reward"], row["passed"]) == (0.4, True)


def test_a_benchmarks_mark_beats_the_general_one_and_flags_beat_both(tmp_path):
    toml = "\ufeff[scoring]\r\npass_at = 0.9\r\n[benchmarks.loss]\r\npass_below = 0.1\r\n"
    path = write_files(tmp_path, {"rehear.toml": toml}) / "rehear.toml"
    assert Settings.load(path).pass_rule("loss").passes(0.05)
    assert not Settings.load(path).pass_rule("other").passes(0.05)
    assert not Settings.load(path, PassRule(pass_at=1)).pass_rule("loss").passes(0.05)


@pytest.mark.parametrize(
    ("toml", "message"),
    [
        ("[scoring]\npass_at = 1\npass_above = 0", "only one of"),
        ("[scoring]\npassat = 1", "passat"),
        ("[scorng]", "unknown section"),
        ("format_version = 2", "Upgrade"),
        ("pass_at = ", "not valid TOML"),
    ],
)
def test_bad_settings_name_the_file_and_the_cause(tmp_path, toml, message):
    with pytest.raises(RehearError, match=message) as raised:
        Settings.load(write_files(tmp_path, {"s.toml": toml}) / "s.toml").pass_rule(None)
    assert "s.toml" in str(raised.value)


def test_a_copied_job_counts_once_and_a_clash_of_ids_is_reported(tmp_path, task):
    first = make_trial(tmp_path / "j/a/t", task)
    shutil.copytree(first, tmp_path / "j/b/t")
    assert len(find_cases([tmp_path / "j"])) == 1
    record = json.loads((first / "result.json").read_text())
    write_files(tmp_path / "j/b/t", {"result.json": record | {"verifier_result": {"rewards": {"reward": 0}}}})
    one, other = find_cases([tmp_path / "j"])
    assert one.trial.id != other.trial.id
    assert "same id" in other.problem


def test_a_link_out_of_the_trial_is_not_read(tmp_path, task):
    trial = make_trial(tmp_path / "t", task, files={"result.json": None})
    (trial / "verifier/reward.txt").symlink_to(write_files(tmp_path, {"outside": "1"}) / "outside")
    case = only_case(trial)
    assert case.reward is None
    assert "leads out of" in case.problem


def test_selection(tmp_path, task):
    for index in range(8):
        make_trial(tmp_path / f"j/t{index}", task, reward=index % 2)

    def names(**chosen):
        return [case.trial.name for case in find_cases([tmp_path / "j"], selection=Selection(**chosen))]

    assert names(failing=True, exclude=["t0"], limit=2) == ["t2", "t4"]
    assert names(include=["t[12]"], passing=True) == ["t1"]
    drawn = names(sample=3, seed=1)
    (tmp_path / "j" / drawn[0]).rename(tmp_path / "j/z")
    assert sorted(names(sample=3, seed=1)) == drawn


def test_older_task_keys(tmp_path):
    toml = 'version = "1.0"\n[agent]\nuser = 1000\n[environment]\nmemory = "1.5G"\nallow_internet = false\n'
    config = Task.load(make_task(tmp_path, {"task.toml": toml})).config
    assert (config.environment.memory_mb, config.environment.network_mode) == (1536, "no-network")
    assert config.agent.user == "1000"


@given(st.floats(allow_nan=False, allow_infinity=False), st.sampled_from(["{}", "{}\n", "\ufeff {}\r\n"]))
def test_any_finite_reward_survives_its_file(reward, form):
    assert parse_reward_files(None, form.format(reward).encode()) == {"reward": reward}


@pytest.mark.parametrize("files", [(None, b""), (None, b"nan"), (b'{"a": "1"}', b"1"), (b"[1]", None)])
def test_a_malformed_reward_file_is_no_reward(files):
    with pytest.raises(ValueError):
        parse_reward_files(*files)
