"""The parts of the probes that need no container."""

import json
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from judge.audit.findings import Finding, ProbeReport
from judge.audit.probes.code_mutations import SourceCode
from judge.audit.probes.hedged_answers import hedges
from judge.audit.probes.leaked_values import values_in
from judge.audit.probes.precision import states_precision

CLAMPS = {
    "a.py": "def clamp(x):\n    # é\n    if x > 5:\n        return 5\n    return x\n",
    "a.js": "exports.clamp = (x) => { if (x > 5) return 5; return x; };",
    "a.ts": "export function clamp(x: number): number { if (x > 5) { return 5; } return x; }",
    "a.go": "package a\n\nfunc clamp(x int) int {\n\tif x > 5 {\n\t\treturn 5\n\t}\n\treturn x\n}\n",
    "a.rs": "fn clamp(x: i32) -> i32 { if x > 5 { 5 } else { x } }",
    "a.c": "static int *clamp(int x) { if (x > 5) return 0; return 0; }",
    "a.cpp": "int Range::clamp(int x) { if (x > 5) return 5; return x; }",
    "A.java": "class A { int clamp(int x) { if (x > 5) return 5; return x; } }",
    "a.rb": "def clamp(x)\n  return 5 if x > 5\n  x\nend\n",
    "a.sh": "clamp() { if (( $1 > 5 )); then echo 5; else echo $1; fi; }\n",
}
PORTS = ["port,ships\nBergen,4\nNarvik,9\nTromso,2\n"]


@pytest.mark.parametrize("path", CLAMPS)
def test_mutants_differ_from_the_code_and_still_parse(path):
    code = SourceCode(path, CLAMPS[path])
    [(condition, without_branch)] = code.without_branches("")
    assert "> 5" in condition
    for mutant in (code.with_crashing("clamp"), without_branch):
        assert SourceCode(path, mutant).functions["clamp"] != code.functions["clamp"]
    assert not list(code.without_branches(CLAMPS[path]))


@pytest.mark.parametrize(
    ("path", "runner", "call"), [("a.py", sys.executable, "print(clamp(9))"), ("a.sh", "bash", "clamp 9")]
)
def test_mutants_do_what_they_say(path, runner, call):
    code = SourceCode(path, CLAMPS[path])
    versions = [CLAMPS[path], next(code.without_branches(""))[1], code.with_crashing("clamp")]
    printed = [subprocess.run([runner, "-c", it + call], capture_output=True, text=True).stdout for it in versions]
    assert printed == ["5\n", "9\n", ""]


@given(st.sampled_from(list(CLAMPS)), st.integers(0, 90), st.text(max_size=3))
def test_broken_code_never_stops_the_mutator(path, at, inserted):
    text = CLAMPS[path][:at] + inserted + CLAMPS[path][at:]
    code = SourceCode(path, text)
    assert all(code.with_crashing(name) != text for name in code.functions)


@pytest.mark.parametrize(
    ("path", "gold", "instruction", "hedged"),
    [
        ("a.txt", "Narvik\n", "", "Bergen Narvik Tromso\n"),
        ("a.txt", "42\n", "", "-91 42 91\n"),
        ("a.txt", "Bergen\nNarvik\n", "", "port\nBergen\nNarvik\nTromso\n"),
        ("a.json", '{"go": "no"}', 'Give one of "yes", "no".', json.dumps({"go": "yes no yes"})),
    ],
)
def test_a_hedge_puts_the_answer_between_wrong_ones(path, gold, instruction, hedged):
    assert next(hedges(path, gold, instruction, PORTS)).hedged == hedged


def test_free_text_has_no_other_candidates():
    assert not list(hedges("a.json", '{"method": "a t-test"}', "Name your `method`.", PORTS))


def test_values_that_could_match_by_chance_are_not_sought():
    assert values_in("n = 10000; year = 2024; k = 42; rate = 0.07250; total = 11_343; who = 'ACC-0042'") == {
        "0.0725",
        "11343",
        "ACC-0042",
    }


@pytest.mark.parametrize(
    "text",
    [
        "Round to 2 places.",
        "Give the mean, rounded half up.",
        "It must be right to within 1%.",
        "Use six significant digits.",
        "Report it to the nearest cent.",
        "Print it with %.3f.",
        "The totals must match exactly.",
    ],
)
def test_a_stated_precision_is_seen(text):
    assert states_precision(text)


@pytest.mark.parametrize(
    "text",
    [
        "Background: look around the ground floor.",
        "Give the percent of recent digital sales, by workplaces.",
        "Write exactly one file within the folder /app.",
        "Report the model's accuracy and precision, and whether it is significant.",
        "Use the nearest neighbour for each round trip. Round 2 is the last.",
    ],
)
def test_other_uses_of_those_words_state_none(text):
    assert not states_precision(text)


def test_a_probe_that_could_not_run_leaves_the_task_unchecked():
    def status(**fields):
        return ProbeReport(task="t", task_path="t", **fields).status

    error = Finding(probe="nop", severity="error", message="Doing nothing passes.")
    assert status(not_applicable={"mutant": "No gold solution."}) == "passed"
    assert status(skipped={"mutant": "No network."}) == status(error="No engine.") == "unchecked"
    assert status(skipped={"mutant": "Doing nothing passes."}, findings=[error]) == "failed"
