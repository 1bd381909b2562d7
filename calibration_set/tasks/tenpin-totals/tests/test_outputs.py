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
from bowling import score
results = []
for arguments in json.load(sys.stdin):
    results.append(score(*arguments))
print(json.dumps(results))
"""


def call(calls):
    return json.loads(run([sys.executable, "-I", "-B", "-c", CALL], json.dumps(calls)))


def check(group):
    cases = [case for case in json.loads((HERE / "cases.json").read_text()) if case["group"] == group]
    for case, got in zip(cases, call([case["input"] for case in cases]), strict=True):
        assert got == case["output"], f"{case['input']}: expected {case['output']}, got {got}"


class Outputs(unittest.TestCase):
    def test_open_frames(self):
        check("open_frames")

    def test_spares(self):
        check("spares")

    def test_strikes(self):
        check("strikes")

    def test_last_frame(self):
        check("last_frame")


if __name__ == "__main__":
    unittest.main(verbosity=2)
