"""Per-test results from runners other than Python's, and from report files."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.records.trial import Trial
from judge.verifier.per_test import read_results
from judge.verifier.recorded import recorded_verification
from tests.support.fixtures import make_task, make_trial
from tests.verifier.test_parsers import SAMPLE

GO = """=== RUN   good
--- PASS: good (0.00s)
=== RUN   bad
    sum_test.go:12: 3 is not 4
--- FAIL: bad (0.01s)
=== RUN   later
    sum_test.go:20: too slow
--- SKIP: later (0.00s)
FAIL
ok  \texample.test/other\t0.2s
"""
CARGO = """running 3 tests
test good ... ok
test later ... ignored, slow
test bad ... FAILED

failures:

---- bad stdout ----

thread 'bad' (16832) panicked at t.rs:1:38:
3 is not 4
note: run with `RUST_BACKTRACE=1` environment variable to display a backtrace

failures:
    bad
"""
TAP = "1..3\nok 1 - good\nnot ok 2 - bad\n  ---\n  error: 3 is not 4\n  ...\nok 3 - later # SKIP slow\n"
JEST = """FAIL src/sum.test.js (5.1 s)
  sums
    ✓ good (2 ms)
    ✕ bad (3 ms)
    ○ skipped later

  ● sums \u203a bad

    3 is not 4

    > 4 |   expect(3).toBe(4);
      at Object.toBe (src/sum.test.js:4:13)

Tests:       1 failed, 1 skipped, 1 passed, 3 total
"""
JUNIT = """<testsuites><testsuite name="sums"><testcase classname="a.Sums" name="good"/>
<testcase classname="a.Sums" name="bad"><failure message="3 is not 4">at a.Sums</failure></testcase>
<testcase classname="a.Sums" name="later"><skipped/></testcase></testsuite></testsuites>"""
JEST_TESTS = [
    {"ancestorTitles": ["sums"], "title": title, "status": status, "failureMessages": ["3 is not 4\n    at x"]}
    for title, status in {"good": "passed", "bad": "failed", "later": "pending"}.items()
]
JEST_JSON = json.dumps({"testResults": [{"name": "/app/src/sum.test.js", "assertionResults": JEST_TESTS}]})
GO_JSON = "\n".join(json.dumps({"Action": "output", "Output": f"{line}\n"}) for line in GO.splitlines())


@pytest.mark.parametrize(
    ("output", "logs"),
    [
        *((printed, {}) for printed in (GO, GO_JSON, CARGO, TAP, JEST)),
        ("", {"reports/TEST-a.xml": JUNIT}),
        ("", {"results.tap": TAP}),
        ("", {"jest.json": JEST_JSON, "reward.json": '{"reward": 0}'}),
    ],
    ids=["go", "go -json", "cargo", "tap", "jest", "junit", "tap file", "jest --json"],
)
def test_each_format_gives_statuses_and_the_failure(output, logs):
    results = read_results(output, {name: text.encode() for name, text in logs.items()})
    ends = {end: status for name, status in results.statuses.items() for end in ("good", "bad", "later") if end in name}
    assert (len(results.statuses), ends) == (3, {"good": "passed", "bad": "failed", "later": "skipped"})
    assert [text.removeprefix("error: ") for text in results.failures.values()] == ["3 is not 4"]


@pytest.mark.parametrize(
    "output",
    [
        "[       OK ] S.good (0 ms)\n[  FAILED  ] S.bad (1 ms)\n[  SKIPPED ] S.later (0 ms)\n[  FAILED  ] S.bad",
        "1/3 Test #1: good .....   Passed    0.01 sec\n2/3 Test #2: bad ......***Failed    0.00 sec\n"
        "3/3 Test #3: later ....***Skipped   0.00 sec",
        "Sums > good() PASSED\n\nSums > bad() FAILED\n\nSums > later() SKIPPED\n> Task :test FAILED",
        "Sums#test_good = 0.00 s = .\nSums#test_bad = 0.01 s = F\nSums#test_later = 0.00 s = S",
        "  Passed Sums.good [< 1 ms]\n  Failed Sums.bad [12 ms]\n  Skipped Sums.later [1 ms]",
        " ✓ a.test.ts > sums > good 1ms\n \u00d7 a.test.ts > sums > bad 4ms\n ↓ a.test.ts > sums > later",
        "  sums\n    ✔ good (41ms)\n    1) bad\n    - later\n\n  1 passing (9ms)\n\n  1) sums\n       bad:",
    ],
    ids=["googletest", "ctest", "gradle", "minitest", "dotnet", "vitest", "mocha"],
)
def test_runners_with_a_line_for_each_test(output):
    statuses = read_results(output).statuses
    found = [(end, status) for name, status in statuses.items() for end in ("good", "bad", "later") if end in name]
    assert (len(statuses), found) == (3, [("good", "passed"), ("bad", "failed"), ("later", "skipped")])


def test_jest_names_a_test_alike_in_print_and_in_its_report():
    assert read_results(JEST).statuses == read_results("", {"jest.json": JEST_JSON.encode()}).statuses


def test_pytest_names_a_test_alike_in_print_and_in_its_junit_report(tmp_path):
    (tmp_path / "test_sample.py").write_text(SAMPLE)
    argv = [sys.executable, "-m", "pytest", "-v", "-p", "no:cacheprovider", "--junitxml=junit.xml"]
    done = subprocess.run(argv, cwd=tmp_path, env={"PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"}, capture_output=True)
    reported = read_results("", {"junit.xml": (tmp_path / "junit.xml").read_bytes()})
    assert len(reported.statuses) == 3
    assert reported == read_results(done.stdout.decode())


def test_a_recorded_report_is_found_under_any_name(tmp_path):
    files = {"verifier/surefire/TEST-a.xml": JUNIT, "verifier/cut.xml": JUNIT[:90]}
    trial = make_trial(tmp_path / "t", make_task(tmp_path / "task"), reward=0, stdout="", files=files)
    assert recorded_verification(Trial.load(trial)).failed_tests == {"a.Sums.bad"}


def test_words_that_only_look_like_results_are_not_read():
    assert read_results("ok\nok 1 file copied\n  ✓ installed").statuses == {}
    nested = f"=== FAILURES ===\n{GO}=== short test summary info ===\nFAILED a.py::test_go"
    assert read_results(nested).statuses == {"a.py::test_go": "failed"}


@given(st.lists(st.booleans(), min_size=1, max_size=12), st.sampled_from(["", " - same"]))
def test_tap_keeps_tests_without_names_of_their_own_apart(passes, name):
    lines = [f"{'ok' if passed else 'not ok'} {number}{name}" for number, passed in enumerate(passes, 1)]
    statuses = read_results("\n".join([*lines, f"1..{len(passes)}"])).statuses
    assert [status == "passed" for status in statuses.values()] == passes


@given(st.lists(st.sampled_from((GO + GO_JSON + CARGO + TAP + JEST).splitlines())), st.integers(0, len(JUNIT)))
def test_shuffled_output_and_a_cut_report_give_messages_only_for_failures(lines, length):
    results = read_results("\n".join(lines), {"a.xml": JUNIT[:length].encode()})
    assert all(results.statuses[name] == "failed" for name in results.failures)
