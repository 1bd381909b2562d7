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


def call(calls):
    printed = [run(["bash", "/app/visits.sh", str(gap)], log) for gap, log in calls]
    return [json.loads(text.strip()) for text in printed]


def check(group):
    cases = [case for case in json.loads((HERE / "cases.json").read_text()) if case["group"] == group]
    for case, got in zip(cases, call([case["input"] for case in cases]), strict=True):
        assert got == case["output"], f"{case['input']}: expected {case['output']}, got {got}"


def test_gaps():
    check("gaps")


def test_exact_gap():
    check("exact_gap")


def test_out_of_order():
    check("out_of_order")


def test_pings():
    check("pings")


def test_empty_log():
    check("empty_log")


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
