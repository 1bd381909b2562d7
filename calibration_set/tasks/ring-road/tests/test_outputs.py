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
from traffic import simulate
results = []
for arguments in json.load(sys.stdin):
    results.append(simulate(*arguments))
print(json.dumps(results))
"""


def call(calls):
    return json.loads(run([sys.executable, "-I", "-B", "-c", CALL], json.dumps(calls)))


def check(group):
    cases = [case for case in json.loads((HERE / "cases.json").read_text()) if case["group"] == group]
    for case, got in zip(cases, call([case["input"] for case in cases]), strict=True):
        cells, cars, limit, _ = case["input"]
        assert len(got) == len(cars), f"{group}: cars were lost or added"
        assert len({position for position, _ in got}) == len(cars), f"{group}: two cars share a cell"
        assert all(0 <= position < cells and 0 <= speed <= limit for position, speed in got), f"{group}: out of range"
        assert all(isinstance(value, int) for car in got for value in car), f"{group}: not whole numbers"


def test_light_traffic():
    check("light_traffic")


def test_jam():
    check("jam")


def test_lone_car():
    check("lone_car")


def test_no_ticks():
    check("no_ticks")


if __name__ == "__main__":
    test_light_traffic()
    test_jam()
    test_lone_car()
    test_no_ticks()
    print("All checks hold.")
