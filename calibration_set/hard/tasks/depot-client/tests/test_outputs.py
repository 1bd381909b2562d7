import functools
import json
from pathlib import Path

from populate import AREAS, populate
from runner import main, run

TRACE = """
import importlib, json, pathlib
from depot import net
def transport(url, timeout_ms, attempts):
    seen[name].append([url, timeout_ms, attempts])
    return "a;3"
net.transport, seen = transport, {}
for path in sorted(pathlib.Path("depot").glob("*/[a-z]*.py")):
    name = ".".join(path.with_suffix("").parts)
    seen[name] = []
    try:
        seen[name].append(importlib.import_module(name).sync("hull"))
    except Exception as error:
        seen[name].append(repr(error))
print(json.dumps(seen))
"""


@functools.cache
def traces(program):
    populate(Path("/tmp/before"))
    return [json.loads(run(["python3", "-B", "-c", program], cwd=root)) for root in ("/tmp/before", "/app")]


def compare(areas, program=TRACE):
    before, after = traces(program)
    for name, expected in before.items():
        if name.split(".")[1] in areas:
            assert after.get(name) == expected, f"{name}: expected {expected}, got {after.get(name)}"


def test_fetch_is_gone():
    assert run(["python3", "-B", "-c", "from depot import net; print(hasattr(net, 'fetch'))"]) == "False\n"


def test_request_is_unchanged():
    shown = run(["python3", "-B", "-c", "import inspect, depot.net; print(inspect.signature(depot.net.request))"])
    assert shown == "(url, *, timeout_ms=5000, attempts=1)\n", shown


def test_office_feeds():
    compare(AREAS[:4])


def test_vehicle_feeds():
    compare(AREAS[4:8])


def test_site_feeds():
    compare(AREAS[8:])


if __name__ == "__main__":
    main(globals())
