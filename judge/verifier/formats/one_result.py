"""One test's result, whichever runner gave it."""

from typing import NamedTuple

from judge.verifier.results import TestStatus

_PASSED = ("passed", "pass", "ok", "xpass")
_FAILED = ("failed", "fail", "error", "unexpected success")


class OneResult(NamedTuple):
    name: str
    status: TestStatus
    message: str = ""


def status_of(word: str) -> TestStatus:
    """Runners have many words for a test that did not count: ignored, pending, todo, xfail."""
    if word.lower() in _PASSED:
        return "passed"
    return "failed" if word.lower() in _FAILED else "skipped"
