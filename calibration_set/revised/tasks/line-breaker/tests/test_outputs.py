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
from wrap import raggedness
results = []
for arguments in json.load(sys.stdin):
    results.append(raggedness(*arguments))
print(json.dumps(results))
"""


def call(calls):
    return json.loads(run([sys.executable, "-I", "-B", "-c", CALL], json.dumps(calls)))


def check(group):
    cases = [case for case in json.loads((HERE / "cases.json").read_text()) if case["group"] == group]
    for case, got in zip(cases, call([case["input"] for case in cases]), strict=True):
        assert got == case["output"], f"{case['input']}: expected {case['output']}, got {got}"


def test_one_line():
    check("one_line")


def test_last_line_is_free():
    check("last_line_is_free")


def test_full_lines():
    check("full_lines")


def test_early_break_pays():
    check("early_break_pays")


def test_paragraphs():
    check("paragraphs")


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
