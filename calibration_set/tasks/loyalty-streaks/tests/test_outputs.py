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


QUERY = """
import json, sqlite3, sys
results = []
for (rows,) in json.load(sys.stdin):
    db = sqlite3.connect(":memory:")
    db.execute("CREATE TABLE orders (customer TEXT NOT NULL, day TEXT NOT NULL, status TEXT NOT NULL);")
    db.executemany("INSERT INTO orders VALUES (?, ?, ?)", rows)
    results.append(db.execute(open("/app/streaks.sql").read()).fetchall())
print(json.dumps(results))
"""


def call(calls):
    return json.loads(run([sys.executable, "-I", "-c", QUERY], json.dumps(calls)))


def check(group):
    cases = [case for case in json.loads((HERE / "cases.json").read_text()) if case["group"] == group]
    for case, got in zip(cases, call([case["input"] for case in cases]), strict=True):
        assert got == case["output"], f"{case['input']}: expected {case['output']}, got {got}"


def test_gaps():
    check("gaps")


def test_several_in_one_week():
    check("several_in_one_week")


def test_only_paid():
    check("only_paid")


def test_across_new_year():
    check("across_new_year")


def test_week_edges():
    check("week_edges")


def test_customers_in_order():
    check("customers_in_order")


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
