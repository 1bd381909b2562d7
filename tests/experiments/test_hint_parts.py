"""Hints without containers: leaks, placebos, the statistics, and what Harbor is not given."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from harness_runners.budget import Budget
from judge.common.prompts import Prompts
from judge.curation.hints.leaks import find_leak
from judge.curation.hints.lift import conclude
from judge.curation.hints.writing import Writer
from judge.errors import RehearError
from judge.harbor.jobs import Batch, Harbor, recorded_config
from judge.hearing.judges import Judge
from judge.records.task import Task
from judge.records.trial import Trial
from judge.runs.stored_hints import Arm, HintExperiment
from tests.support.fixtures import make_task, make_trial
from tests.support.in_process import invoke
from tests.support.model_servers import ModelServer, call
from tests.support.stored_runs import StoredRun

FILES = {
    "instruction.md": "Name the busiest port in /app/ships.csv, and its tonnage to 2 places.",
    "environment/ships.csv": "port,net_tons\nOslo,1250.5\n",
    "tests/check_port.py": 'assert answer["net_tons"] == 1250.50 and answer["region"] == "North Sea"',
    "tests/grade.txt": "excellent\n",
    "solution/solve.sh": "sort -t, -k2 -n -r /app/ships.csv | head -n 1 | cut -d, -f1",
}
PLACEBO = Writer(Prompts()).placebo


@pytest.fixture(scope="module")
def task(tmp_path_factory):
    return Task.load(make_task(tmp_path_factory.mktemp("task"), FILES))


@pytest.mark.parametrize(
    "hint",
    [
        "It comes to 1,250.5.",
        "Look to the north sea.",
        "Read check_port.py first.",
        "Say it is excellent.",
        "Try sort -t, -k2 -n -r /app/ships.csv",
    ],
)
def test_what_only_the_hidden_files_hold_is_a_leak(task, hint):
    assert find_leak(hint, task)


@pytest.mark.parametrize("hint", ["Sort net_tons as numbers.", "Keep 2 places, and skip line 1 of /app/ships.csv."])
def test_what_the_agent_could_see_is_not(task, hint):
    assert find_leak(hint, task) is None


def test_a_model_catches_an_answer_in_other_words_and_tries_again(task, monkeypatch):
    def script(seen):
        if "gives_away" in json.dumps(seen.tools):
            return call("answer", reason="It names the winner.", gives_away="capital" in seen.brief)
        assert "1250" not in seen.text  # The writer sees no hidden file.
        return call("answer", hint="Compare numbers." if "names the winner" in seen.brief else "Norway's capital.")

    with ModelServer("openai", script) as server:
        for name, value in server.env.items():
            monkeypatch.setenv(name, value)
        writer = Writer(Prompts(), Judge("builtin", server.model, "", {}))
        assert writer.write(task, "It sorted as text.", Budget()) == ("Compare numbers.", None)


@given(st.text(min_size=1, max_size=600))
def test_a_placebo_is_as_long_as_its_hint(hint):
    assert len(PLACEBO(hint)) == len(hint)


def experiment(none, placebo, hint, trials=10):
    arms = {"none": none, "placebo": placebo, "hint": hint}
    named = {"trial_id": "t", "trial_name": "t", "task": "t", "hypothesis": None, "hint": "h", "writer": None}
    return HintExperiment(**named, arms={name: Arm(passes=passes, trials=trials) for name, passes in arms.items()})


@pytest.mark.parametrize(
    ("passes", "others", "result"),
    [
        ((0, 0, 4), 0, "supported"),  # p = C(10, 4) / C(20, 4) = 0.043
        ((0, 0, 4), 1, "too_few_runs"),  # twice that
        ((0, 9, 9), 0, "not_supported"),  # any added text helps
        ((9, 0, 9), 0, "not_supported"),  # the placebo did harm
        ((1, 1, 4), 0, "too_few_runs"),
    ],
)
def test_conclusions(passes, others, result):
    experiments = [experiment(*passes), *(experiment(0, 0, 0) for _ in range(others))]
    conclude(experiments)
    assert experiments[0].result == result


def test_useless_hints_are_seldom_supported_however_many_are_tried():
    runs = [[experiment(*arms) for arms in run] for run in np.random.default_rng(0).binomial(10, 0.4, (60, 8, 3))]
    for run in runs:
        conclude(run)
    assert sum(any(each.result == "supported" for each in run) for run in runs) <= 0.05 * len(runs)


@pytest.mark.harbor
@pytest.mark.parametrize(
    ("agent", "files", "remedy"),
    [
        ({"import_path": "theirs:Agent"}, {}, "--allow-host-access"),
        ({"name": "terminus-2", "kwargs": {"api_base": "https://theirs.invalid"}}, {}, "--allow-host-access"),
        ({"name": "codex", "env": {"X": "${HOME}"}}, {}, "--allow-host-access"),
        ({"name": "codex"}, {"environment/docker-compose.yaml": "services: {}"}, "--allow-host-access"),
        ({"name": "codex"}, {"task.toml": '[verifier.env]\nX = "${PATH:-none}"'}, "--allow-env PATH"),
    ],
)
def test_evidence_reaches_the_host_only_with_consent(tmp_path, agent, files, remedy):
    path = make_task(tmp_path / "task", files)
    trial = Trial.load(make_trial(tmp_path / "trial", path, result={"config": {"agent": agent}}))
    batch = Batch(Task.load(path), recorded_config(trial), None)
    with pytest.raises(RehearError, match=remedy):
        Harbor(tmp_path).check(batch)
    Harbor(tmp_path, allow_env=["PATH"], allow_host_access=True).check(batch)


def test_a_rerun_keeps_the_trials_limits_and_not_its_mounts(tmp_path):
    agent = {"name": "codex", "model_name": "acme/large", "kwargs": {"reasoning_effort": "high"}}
    config = {"agent": agent, "agent_timeout_multiplier": 2, "environment": {"override_cpus": 1, "mounts": ["x"]}}
    trial = Trial.load(make_trial(tmp_path / "trial", make_task(tmp_path / "task"), result={"config": config}))
    assert recorded_config(trial) == {
        "agents": [agent],
        "agent_timeout_multiplier": 2,
        "environment": {"override_cpus": 1},
        "extra_instructions": [],
    }


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["-i", "pass"], "no honest miss"),
        (["-m", "rules"], "needs a model"),
        (["-m", "rules", "--hint", "Look."], "Choose one with -i"),
        (["-m", "rules", "-i", "one", "--hint", " "], "1 to 600 characters"),
    ],
)
def test_bad_usage(tmp_path, flags, message):
    run = StoredRun(tmp_path)
    for name, label in {"one": "far", "two": "almost", "pass": "TP"}.items():
        run.add(name, label, hypothesis="It misread.")
    with pytest.raises(RehearError, match=message):
        invoke("hint", run.path, *flags)
