import json
import subprocess
import sys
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
from league import standings
results = []
for arguments in json.load(sys.stdin):
    results.append(standings(*arguments))
print(json.dumps(results))
"""


def call(calls):
    return json.loads(run([sys.executable, "-I", "-B", "-c", CALL], json.dumps(calls)))


def check(group):
    cases = [case for case in json.loads((HERE / "cases.json").read_text()) if case["group"] == group]
    for case, got in zip(cases, call([case["input"] for case in cases]), strict=True):
        assert got == case["output"], f"{case['input']}: expected {case['output']}, got {got}"


def test_wins_and_draws():
    check("wins_and_draws")


def test_team_without_points():
    check("team_without_points")


def test_head_to_head():
    check("head_to_head")


def test_three_level():
    check("three_level")


def test_still_level():
    drawn = {"Elm", "Ash"}
    expected = list(drawn)
    (got,) = call([[[["Elm", "Ash", 2, 2]]]])
    assert got == expected, f"expected {expected}, got {got}"


def outcomes():
    for name, test in list(globals().items()):
        if name.startswith("test_"):
            try:
                test()
            except Exception as error:
                yield name, f"{type(error).__name__}: {error}"[:400]
            else:
                yield name, None


if __name__ == "__main__":
    results = dict(outcomes())
    for name, error in results.items():
        print(f"FAILED test_outputs.py::{name} - {error}" if error else f"PASSED test_outputs.py::{name}")
    sys.exit(any(results.values()))
