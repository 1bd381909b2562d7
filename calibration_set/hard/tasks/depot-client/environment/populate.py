"""Writes the depot repository into the given folder."""

import random
import sys
from pathlib import Path

AREAS = "billing carriers customs dispatch fleet fuel labels pallets returns rosters tolls yards".split()
FEEDS = """alerts archive balances bookings claims contacts contracts events forecasts holds invoices limits manifests
notes permits quotes rates slots status zones""".split()

NET = '''"""The one way out to the network."""


class Unavailable(Exception):
    pass


def transport(url, timeout_ms, attempts):
    """Replaced at start-up by the deployment's own."""
    raise Unavailable(url)


def request(url, *, timeout_ms=5000, attempts=1):
    if not isinstance(timeout_ms, int):
        raise TypeError("timeout_ms must be a whole number")
    return transport(url, timeout_ms, attempts)


def fetch(url, timeout=30, retries=0):
    """Deprecated. `timeout` is in seconds, and `retries` come after the first attempt."""
    return request(url, timeout_ms=round(timeout * 1000), attempts=retries + 1)
'''
CACHE = '''"""Answers kept for the life of the process."""

_KEPT = {}


def fetch(key, default=None):
    return _KEPT.get(key, default)


def store(key, value):
    _KEPT[key] = value
    return value
'''
SETTINGS = '''"""Values that operations may change at run time. Times are in seconds."""

VALUES = {"customs.timeout": 7.5, "fuel.timeout": 0.25, "tolls.timeout": 1.005}


def get(key, default):
    return VALUES.get(key, default)
'''
SMOKE = '''"""Runs every feed against a transport that always answers. Usage: python3 smoke.py"""

import importlib
from pathlib import Path

from depot import net

net.transport = lambda url, timeout_ms, attempts: "a;1"
paths = sorted(Path("depot").glob("*/[a-z]*.py"))
errors = 0
for path in paths:
    try:
        importlib.import_module(".".join(path.with_suffix("").parts)).sync("leeds")
    except Exception as error:
        errors += 1
        print(f"{path}: {type(error).__name__}: {error}")
print(f"{len(paths)} feeds, {errors} errors")
'''
MODULE = '''"""{title} for the {area} desk."""

{imports}

HOST = "https://{area}.depot.example"
{constants}

def parse(body):
    rows = []
    for line in body.splitlines():
        if not line or line.startswith("#"):
            continue
        name, _, amount = line.partition(";")
        rows.append({{"name": name.strip(), "{field}": int(amount or {default})}})
    return rows


def total(rows):
    return sum(row["{field}"] for row in rows if row["{field}"] {test})


def sync(site):
    path = f"/v{version}/{{site}}/{feed}"
{body}
'''


def module(area, feed, draw):
    seconds, retries = draw.choice([2, 3, 8, 12, 20, 45, 1.5, 2.5]), draw.choice([1, 2, 4])
    imports, constants, name = ["from depot import net"], "", "net.fetch"
    form = draw.choices(range(8), [30, 14, 14, 14, 5, 12, 3, 8])[0]
    if form in (3, 4):
        name = "fetch" if form == 3 else "download"
        imports.append("from depot.net import fetch" + (" as download" if form == 4 else ""))
    call = [
        f"{name}(HOST + path, timeout={seconds})",
        f"{name}(HOST + path, {seconds})",
        f"{name}(HOST + path)",
        f"{name}(HOST + path, timeout=TIMEOUT, retries={retries})",
        f"{name}(HOST + path, {seconds}, {retries})",
        f'{name}(\n    HOST + path,\n    timeout=settings.get("{area}.timeout", {seconds}),\n)',
        "_get(HOST + path)",
        f"cache.fetch(HOST + path) or cache.store(HOST + path, {name}(HOST + path, retries={retries}))",
    ][form]
    if form == 3:
        constants = f"TIMEOUT = {seconds}\n"
    if form == 6:
        imports.insert(0, "from functools import partial\n")
        constants = f"_get = partial(net.fetch, timeout={seconds})\n"
    if form in (5, 7):
        imports[0] = "from depot import net, settings" if form == 5 else "from depot import cache, net"
    lines = f"body = {call}".splitlines()
    if draw.random() < 0.08:
        constants += f'MIRROR = "https://mirror.depot.example/{area}"\n'
        second = draw.choice(["net.fetch(MIRROR + path)", "net.fetch(MIRROR + path, timeout=90, retries=3)"])
        lines = ["try:", *(f"    {line}" for line in lines), "except net.Unavailable:", f"    body = {second}"]
    return MODULE.format(
        title=feed.title(),
        area=area,
        feed=feed,
        imports="\n".join(imports),
        constants=constants,
        field=draw.choice(["pence", "count", "grams", "minutes"]),
        default=draw.choice([0, 1]),
        test=draw.choice(["> 0", ">= 0", "< 10_000"]),
        version=draw.choice([1, 2, 3]),
        body="\n".join(f"    {line}" for line in [*lines, "return total(parse(body))"]),
    )


def populate(root):
    draw = random.Random(41)
    files = {"depot/__init__.py": "", "depot/net.py": NET, "depot/cache.py": CACHE, "depot/settings.py": SETTINGS}
    files |= {"smoke.py": SMOKE, ".gitignore": "__pycache__/\n"}
    for area in AREAS:
        files[f"depot/{area}/__init__.py"] = ""
        files |= {f"depot/{area}/{feed}.py": module(area, feed, draw) for feed in FEEDS}
    for name, text in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_text(text)


if __name__ == "__main__":
    populate(Path(sys.argv[1]))
