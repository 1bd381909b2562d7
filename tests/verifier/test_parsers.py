import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.records.config import TaskConfig
from judge.verifier.logs import LOG_FILES, read_logs
from judge.verifier.offline import lacked_network
from judge.verifier.per_test import read_results
from judge.verifier.results import Verification
from judge.verifier.steps import score_steps

NAMES = st.from_regex(r"test_[a-z]{1,8}(\[[a-z0-9 .-]{1,8}\])?", fullmatch=True)
SUITES = st.dictionaries(NAMES, st.sampled_from(["passed", "failed", "skipped"]), min_size=1, max_size=8)
JSON = st.recursive(
    st.none() | st.integers() | st.text(max_size=8),
    lambda inner: st.lists(inner) | st.dictionaries(st.sampled_from(["name", "status", "trace", "message"]), inner),
)
LINES = {
    "summary": "{status} ../tests/test_x.py::{name}",
    "verbose": "test_x.py::{name} {status}   [ 50%]",
    "coloured": "tests/test_x.py::{name} \x1b[32m{status}\x1b[0m\r",
    "xdist": "[gw1] [ 50%] {status} /tests/test_x.py::{name}",
}
SAMPLE = """
import unittest

class Sample(unittest.TestCase):
    def test_good(self):
        "A docstring moves the outcome to another line."
    def test_bad(self):
        raise ValueError("3 is not 4")
    @unittest.skip("later")
    def test_later(self):
        pass
"""


@given(SUITES, st.sampled_from(list(LINES.values())))
def test_every_way_that_pytest_prints_a_suite_reads_the_same(suite, line):
    printed = "\n".join(line.format(name=name, status=status.upper()) for name, status in suite.items())
    assert read_results(printed).statuses == {f"test_x.py::{name}": status for name, status in suite.items()}


@given(SUITES)
def test_a_ctrf_report_reads_as_the_printed_suite_would(suite):
    tests = [{"name": f"tests/test_x.py::{name}", "status": status} for name, status in suite.items()]
    results = read_results("", {"ctrf.json": json.dumps({"results": {"tests": tests}}).encode()})
    assert results.statuses == {f"test_x.py::{name}": status for name, status in suite.items()}


@given(JSON)
def test_a_report_of_another_shape_never_hides_what_was_printed(tests):
    results = read_results("FAILED a.py::test_a", {"ctrf.json": json.dumps({"results": {"tests": tests}}).encode()})
    assert len(results.statuses) >= 1


@given(st.dictionaries(st.sampled_from(LOG_FILES), st.binary(max_size=40) | st.floats().map(lambda x: b"%r" % x)))
def test_any_log_folder_gives_either_rewards_or_a_reason(logs):
    result = read_logs(logs)
    assert (result.rewards is None) == (result.error is not None)
    json.dumps(result.rewards, allow_nan=False)


@pytest.mark.parametrize("runner", ["pytest -v -rA -p no:cacheprovider", "unittest -v"])
def test_real_runners(runner, tmp_path):
    (tmp_path / "test_sample.py").write_text(SAMPLE)
    done = subprocess.run(
        [sys.executable, "-m", *runner.split()],
        cwd=tmp_path,
        env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    results = read_results(done.stdout + done.stderr)
    by_method = {name.rpartition("test_")[2]: status for name, status in results.statuses.items()}
    assert by_method == {"good": "passed", "bad": "failed", "later": "skipped"}
    assert list(results.failures.values()) == ["ValueError: 3 is not 4"]


def test_a_failure_in_teardown_outlasts_the_pass():
    assert read_results("ERROR a.py::test_a - OSError\nPASSED a.py::test_a").statuses == {"a.py::test_a": "failed"}


@pytest.mark.parametrize(
    ("output", "script", "lacked"),
    [
        ("curl: (6) Could not resolve host: tools.invalid", "", True),
        ("test.sh: line 3: uvx: command not found", "curl -s $URL | sh\nuvx pytest", True),
        ("test.sh: line 3: mytool: command not found", "mytool --check", False),
        ("FAILED a.py::test_a - FileNotFoundError: /app/out.json", "", False),
        ("Temporary failure in name resolution\nFAILED a.py::test_a - assert 1 == 2", "pip install x", False),
        ("Temporary failure in name resolution\nERROR a.py - No module named x", "pip install x", True),
    ],
)
def test_a_lack_of_network_is_told_from_a_failed_submission(output, script, lacked):
    assert lacked_network(read_logs({"test-stdout.txt": output.encode(), "reward.txt": b"0"}), script) == lacked


@pytest.mark.parametrize(
    ("strategy", "mark", "total"), [("mean", None, (0.2 + 1) / 2), ("final", None, 1), ("mean", 0.5, 0.2)]
)
def test_steps_are_scored_up_to_the_one_that_ends_the_trial(strategy, mark, total):
    config = TaskConfig(steps=[{"name": "a", "min_reward": mark}, {"name": "b"}], multi_step_reward_strategy=strategy)
    results = {"a": Verification(rewards={"reward": 0.2}), "b": Verification(rewards={"reward": 1})}
    assert score_steps(config, results).rewards == {"reward": total}
