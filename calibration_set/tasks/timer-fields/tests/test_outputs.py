import json
import subprocess
import sys
import unittest
from pathlib import Path

HERE = Path(__file__).parent


def run(command, stdin=""):
    done = subprocess.run(
        command,
        input=stdin,
        capture_output=True,
        text=True,
        timeout=20,
        user=1000,
        group=1000,
        extra_groups=[],
        cwd="/",
    )
    assert done.returncode == 0, done.stderr[-300:]
    return done.stdout


CALL = """
import json, sys
sys.path.insert(0, "/app")
from cronfield import expand
results = []
for arguments in json.load(sys.stdin):
    try:
        results.append(list(expand(*arguments)))
    except ValueError as error:
        results.append(str(error))
print(json.dumps(results))
"""


def call(calls):
    return json.loads(run([sys.executable, "-I", "-B", "-c", CALL], json.dumps(calls)))


def check(group):
    cases = [case for case in json.loads((HERE / "cases.json").read_text()) if case["group"] == group]
    for case, got in zip(cases, call([case["input"] for case in cases]), strict=True):
        assert got == case["output"], f"{case['input']}: expected {case['output']}, got {got}"


class Outputs(unittest.TestCase):
    def test_lists_and_ranges(self):
        check("lists_and_ranges")

    def test_steps(self):
        check("steps")

    def test_step_from_a_number(self):
        check("step_from_a_number")

    def test_wrapping(self):
        check("wrapping")

    def test_wrapping_with_step(self):
        check("wrapping_with_step")

    def test_bad_form(self):
        got = call([[field, 0, 59] for field in ["", "1,,2", "x", "1-2-3", "*-4", "5/"]])
        assert got == ["malformed item"] * 6, got

    def test_out_of_bounds(self):
        got = call([["13", 1, 12], ["0-4", 1, 12], ["5-24", 0, 23]])
        assert got == ["value outside field"] * 3, got

    def test_step_of_zero(self):
        got = call([["*/0", 0, 59]])
        assert got == ["zero step"], got


if __name__ == "__main__":
    unittest.main(verbosity=2)
