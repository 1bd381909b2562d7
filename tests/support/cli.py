"""Runs the real `rehear` command."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass

COMMAND = [sys.executable, "-P", "-m", "judge.cli.main"]


@dataclass
class Finished:
    code: int
    stdout: str
    stderr: str

    @property
    def rows(self):
        return [json.loads(line) for line in self.stdout.splitlines()]


def clean_env(extra=None):
    """No key or base URL of the developer's reaches a test."""
    kept = {k: v for k, v in os.environ.items() if not k.endswith(("_API_KEY", "_BASE_URL", "_AUTH_TOKEN"))}
    return kept | (extra or {})


def rehear(*arguments, expect=0, env=None, cwd=None, stdin=None):
    done = subprocess.run(
        [*COMMAND, *map(str, arguments)], capture_output=True, text=True, env=clean_env(env), cwd=cwd, input=stdin
    )
    assert "Traceback" not in done.stderr, done.stderr
    assert expect is None or done.returncode == expect, f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
    return Finished(done.returncode, done.stdout, done.stderr)
