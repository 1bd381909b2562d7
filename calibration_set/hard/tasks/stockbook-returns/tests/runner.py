"""Runs the submission as the agent's user, and reports each test."""

import subprocess
import sys


def run(command, stdin="", cwd="/app"):
    account = {"user": 1000, "group": 1000, "extra_groups": [], "env": {"PATH": "/usr/local/bin:/usr/bin", "LANG": "C.UTF-8"}}
    done = subprocess.run(command, input=stdin, cwd=cwd, capture_output=True, text=True, timeout=120, **account)
    assert done.returncode == 0, done.stderr.strip()[-300:]
    return done.stdout


def main(names):
    failures = 0
    for name, test in list(names.items()):
        if name.startswith("test_"):
            try:
                test()
                print(f"PASSED test_outputs.py::{name}")
            except Exception as error:
                failures += 1
                print(f"FAILED test_outputs.py::{name} - {type(error).__name__}: {error}"[:500])
    sys.exit(bool(failures))
