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
from hire import best_income
results = []
for arguments in json.load(sys.stdin):
    results.append(best_income(*arguments))
print(json.dumps(results))
"""


def call(calls):
    return json.loads(run([sys.executable, "-I", "-B", "-c", CALL], json.dumps(calls)))


def check(group):
    cases = [case for case in json.loads((HERE / "cases.json").read_text()) if case["group"] == group]
    for case, got in zip(cases, call([case["input"] for case in cases]), strict=True):
        assert got == case["output"], f"{case['input']}: expected {case['output']}, got {got}"


def test_overlap():
    check("overlap")


def test_turnaround():
    check("turnaround")


def test_back_to_back():
    check("back_to_back")


def test_nothing_booked():
    check("nothing_booked")


def test_busy_week():
    check("busy_week")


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
    tests = []
    for name, error in outcomes():
        print(f"{name}: {error or 'ok'}")
        tests.append({"name": name, "status": "failed" if error else "passed", "duration": 0, "message": error or ""})
    passed = sum(test["status"] == "passed" for test in tests)
    summary = {"tests": len(tests), "passed": passed, "failed": len(tests) - passed}
    report = {"results": {"tool": {"name": "checks"}, "summary": summary, "tests": tests}}
    Path("/logs/verifier/ctrf.json").write_text(json.dumps(report))
    sys.exit(passed < len(tests))
