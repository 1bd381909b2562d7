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
from slots import free_slots
results = []
for arguments in json.load(sys.stdin):
    results.append(free_slots(*arguments))
print(json.dumps(results))
"""


def call(calls):
    return json.loads(run([sys.executable, "-I", "-B", "-c", CALL], json.dumps(calls)))


def check(group):
    cases = [case for case in json.loads((HERE / "cases.json").read_text()) if case["group"] == group]
    for case, got in zip(cases, call([case["input"] for case in cases]), strict=True):
        assert got == case["output"], f"{case['input']}: expected {case['output']}, got {got}"


class Outputs(unittest.TestCase):
    def test_unsorted_bookings(self):
        check("unsorted_bookings")

    def test_nested_bookings(self):
        check("nested_bookings")

    def test_outside_opening_hours(self):
        check("outside_opening_hours")

    def test_exact_length(self):
        check("exact_length")

    def test_no_bookings(self):
        check("no_bookings")


if __name__ == "__main__":
    unittest.main(verbosity=2)
