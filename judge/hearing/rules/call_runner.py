"""A program that runs in a task's container, where it records or repeats calls of a Python file's functions.

Its text is sent there whole, so it imports only the standard library.
"""

from __future__ import annotations

import ast
import contextlib
import functools
import inspect
import io
import json
import os
import runpy
import signal
import sys
from typing import Any

CALLS_FILE = "/tmp/calls-of-the-verifier"
_SECONDS_A_CALL = 3


def record_calls(namespace: dict[str, Any], names: list[str]) -> None:
    """Wrap these functions, so that each call from outside is noted."""
    running: list[str] = []

    def recording(name: str, function: Any) -> Any:
        @functools.wraps(function)
        def wrapper(*args: Any, **named: Any) -> Any:
            if not running:
                with contextlib.suppress(OSError, TypeError), open(CALLS_FILE, "a") as file:  # noqa: PTH123
                    given = inspect.signature(function).bind(*args, **named)
                    file.write(f"called {(name, list(given.args))!r}\n" * (not given.kwargs))
            running.append(name)
            try:
                return function(*args, **named)
            finally:
                running.pop()

        return wrapper

    for name in names:
        namespace[name] = recording(name, namespace[name])


def plain(value: Any) -> Any:
    """Results are equal whatever kind of sequence holds them, and to six digits."""
    if isinstance(value, dict):
        return sorted([str(key), plain(item)] for key, item in value.items())
    if isinstance(value, (set, frozenset)):
        return sorted(map(str, value))
    if isinstance(value, bool) or value is None or isinstance(value, str):
        return value
    if hasattr(value, "__iter__"):
        return [plain(item) for item in value]
    return f"{float(value):.6g}" if hasattr(value, "__float__") else str(value)


def _out_of_time(*_: object) -> None:
    raise TimeoutError


def results_of(path: str, calls: str) -> list[list[Any]]:
    """For each call, ["returned", the value] or ["raised", the exception's name]."""
    sys.path.insert(0, os.path.dirname(path))  # noqa: PTH120
    signal.signal(signal.SIGALRM, _out_of_time)
    results = []
    with contextlib.redirect_stdout(io.StringIO()):
        namespace = runpy.run_path(path, run_name="work")
        for name, arguments in ast.literal_eval(calls):
            signal.alarm(_SECONDS_A_CALL)
            try:
                results.append(["returned", plain(namespace[name](*arguments))])
            except Exception as error:
                results.append(["raised", type(error).__name__])
            signal.alarm(0)
    return results


def print_results(path: str, calls: str) -> None:
    sys.stdout.write(f"\n{json.dumps(results_of(path, calls))}\n")


def check_results(path: str, calls: str, expected: list[list[Any]]) -> None:
    results = results_of(path, calls)
    sys.stdout.write(f"calls: {calls}\nexpected: {expected}\ngot: {results}\n")
    sys.exit(results != expected)
