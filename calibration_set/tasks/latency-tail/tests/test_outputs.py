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


def test_percentiles():
    got = json.loads(run(["cat", "/app/p90.json"]))
    expected = json.loads((HERE / "figures.json").read_text())
    assert got == expected, f"expected {expected}, got {got}"


if __name__ == "__main__":
    test_percentiles()
    print("All checks hold.")
