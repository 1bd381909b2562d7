"""Runners that print each test's name and outcome on one line, and Mocha."""

import re
from collections.abc import Iterator
from itertools import takewhile

from judge.verifier.formats.one_result import OneResult
from judge.verifier.results import TestStatus

# Each has a group `name`, and `passed` or `failed` unless the test did not count.
_LINES = {
    "GoogleTest": r"\[ +(?:(?P<passed>OK)|(?P<failed>FAILED)|SKIPPED) +\] "
    r"(?P<name>[\w/]+\.[\w/]+)(?:, where .*)? \(\d+ ms\)",
    "CTest": r" *\d+/\d+ +Test +#\d+: (?P<name>\S+) \.* *(?:(?P<passed>Passed)|\*\*\*(?:Skipped|Not Run \(Disabled\))"
    r"|(?P<failed>(?:\*\*\*|Subprocess|Child).*?)) +[\d.]+ sec",
    "Gradle": r"(?P<name>[\w.$]+ > .+) (?:(?P<passed>PASSED)|(?P<failed>FAILED)|SKIPPED)",
    "Minitest": r"(?P<name>[\w:]+#test_.+) = [\d.]+ s = (?:(?P<passed>\.)|(?P<failed>[FE])|S)",
    "dotnet test": r"  (?:(?P<passed>Passed)|(?P<failed>Failed)|Skipped) (?P<name>\S.*) \[(?:< )?\d[\d msh]*\]",
    "Vitest": r" +(?:(?P<passed>✓)|(?P<failed>\u00d7)|↓) (?P<name>\S+\.[cm]?[jt]sx? > .+?)(?: \d+ms)?",
}
_PATTERNS = [re.compile(pattern) for pattern in _LINES.values()]
_MOCHA_TOTAL = re.compile(r"  \d+ passing \(\d+(?:ms|s|m)\)$")
_MOCHA_RESULT = re.compile(r"(?:(?P<passed>[✓✔√])|(?P<failed>\d+\))|-) (?P<name>.+?)(?: \(\d+ms\))?")


def line_results(lines: list[str]) -> Iterator[OneResult]:
    for line in lines:
        if found := next(filter(None, (pattern.fullmatch(line) for pattern in _PATTERNS)), None):
            yield OneResult(found["name"], _status(found))


def mocha_results(lines: list[str]) -> Iterator[OneResult]:
    """A tree of suites and tests ends with the total, after which the failures are told again."""
    if not any(map(_MOCHA_TOTAL.match, lines)):
        return
    suites: list[str] = []
    for line in takewhile(lambda it: not _MOCHA_TOTAL.match(it), lines):
        text = line.lstrip()
        depth = (len(line) - len(text)) // 2
        if depth and (found := _MOCHA_RESULT.fullmatch(text)):
            yield OneResult(" ".join([*suites[: depth - 1], found["name"]]), _status(found))
        elif depth:
            suites = [*suites[: depth - 1], text]


def _status(found: re.Match[str]) -> TestStatus:
    return "passed" if found["passed"] else "failed" if found["failed"] else "skipped"
