import json
import subprocess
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


EXPECTED = json.loads((HERE / "figures.json").read_text())


def check(client):
    got = json.loads(run(["cat", "/app/invoices.json"]))
    assert sorted(got) == sorted(EXPECTED), "wrong clients"
    assert got[client] == EXPECTED[client], f"expected {EXPECTED[client]}, got {got[client]}"


def test_alder():
    check("alder")


def test_birch():
    check("birch")


def test_cedar():
    check("cedar")


def test_elm():
    check("elm")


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
    Path("/logs/verifier/reward.txt").write_text(f"{passed / len(tests):.2f}\n")
