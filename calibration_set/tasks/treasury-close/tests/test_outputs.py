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


EXPECTED = json.loads((HERE / "figures.json").read_text())


def load(name):
    return json.loads(run(["cat", f"/app/{name}.json"]))


def test_accounts():
    assert sorted(load("closing")) == sorted(EXPECTED["closing"]), "wrong accounts"


def test_balances():
    assert load("closing") == EXPECTED["closing"], "wrong balances"


def test_refused_transfers():
    assert sorted(load("refused")) == sorted(EXPECTED["refused"]), "wrong transfers were refused"


def test_shortfalls():
    assert load("refused") == EXPECTED["refused"], "wrong shortfalls"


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
