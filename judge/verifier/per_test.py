"""Per-test results, from a CTRF report or from what pytest or unittest printed."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from judge.verifier.results import TestStatus

_MAX_MESSAGE = 600
_MAX_LINE = 2000
_STATUS: dict[str, TestStatus] = {
    **dict.fromkeys(("passed", "ok", "xpass"), "passed"),
    **dict.fromkeys(("failed", "fail", "error", "unexpected success"), "failed"),
    **dict.fromkeys(("skipped", "xfail", "expected failure", "pending"), "skipped"),
}
_COLOUR = re.compile(r"\x1b\[[0-9;]*[A-Za-z]")
_OUTCOME = "(?P<status>PASSED|FAILED|ERROR|SKIPPED|XFAIL|XPASS)"
_NODE = r"[^\s:]+::[^\s\[]+(?:\[.*?\])?"
_RESULT_LINES = (
    re.compile(rf"(?:\[gw\d+\] \[ *\d+%\] )?{_OUTCOME} (?P<name>{_NODE}|\S+\.py)(?: - (?P<message>.*))?$"),
    re.compile(rf"(?P<name>{_NODE})(?: <- \S+)? {_OUTCOME}(?: .*)?$"),
)
_PYTEST_SECTION = re.compile(r"_+ (?:ERROR (?:at \w+ of|collecting) )?(?P<name>[^_ ].*?|_\S+) _+$")
_UNITTEST_NAME = r"(?P<method>\w+) \((?P<owner>\w+(?:\.\w+)+)\)"
_UNITTEST_START = re.compile(rf"{_UNITTEST_NAME}(?: \.\.\.|$)")
_UNITTEST_END = re.compile(r"(?:^| \.\.\. )(ok|FAIL|ERROR|skipped|expected failure|unexpected success)(?: ['\"].*)?$")
_UNITTEST_SECTION = re.compile(rf"(?:FAIL|ERROR): {_UNITTEST_NAME}")
_EXCEPTION_LINE = re.compile(r"[\w.]*(?:Error|Exception)\b")


@dataclass
class PerTest:
    statuses: dict[str, TestStatus] = field(default_factory=dict)
    failures: dict[str, str] = field(default_factory=dict)

    def add(self, name: str, status: TestStatus, message: str = "") -> None:
        # Runners name a file from where they were started, which is no part of the test's identity.
        file, separator, rest = name.partition("::")
        name = file.rpartition("/")[2] + separator + rest if file.endswith(".py") else name
        if self.statuses.get(name) != "failed":
            self.statuses[name] = status
        if status == "failed" and message:
            self.failures.setdefault(name, message[:_MAX_MESSAGE])


def read_results(output: str, ctrf: bytes | None = None) -> PerTest:
    """Whichever of the two names more tests. On a tie the printed one wins, since every trial keeps it."""
    printed, reported = _from_output(output), _from_ctrf(ctrf)
    if len(printed.statuses) >= len(reported.statuses):
        return printed
    reported.failures |= {name: text for name, text in printed.failures.items() if name in reported.statuses}
    return reported


def _from_ctrf(data: bytes | None) -> PerTest:
    results = PerTest()
    try:
        for test in json.loads(data)["results"]["tests"] if data else ():
            status = _STATUS.get(str(test["status"]).lower(), "skipped")
            raised = _raised_lines(str(test.get("trace") or "").splitlines())
            results.add(str(test["name"]), status, raised or str(test.get("message") or ""))
    except (ValueError, KeyError, TypeError, RecursionError):
        return PerTest()  # A report that is cut short or of another shape costs only the per-test results.
    return results


def _from_output(output: str) -> PerTest:
    lines = [line[:_MAX_LINE].rstrip() for line in _COLOUR.sub("", output).splitlines()]
    results, raised = PerTest(), _pytest_failures(lines)
    for line in lines:
        if found := next(filter(None, (pattern.match(line) for pattern in _RESULT_LINES)), None):
            name = found["name"]
            heading = name.partition("::")[2].replace("::", ".") or name.rpartition("/")[2]
            message = raised.get(heading) or found.groupdict().get("message") or ""
            results.add(name, _STATUS[found["status"].lower()], message)
    for name, status, message in _unittest_results(lines):
        results.add(name, status, message)
    return results


def _raised_lines(lines: list[str]) -> str:
    return "\n".join(line[1:].strip() for line in lines if line.startswith("E  "))


def _pytest_failures(lines: list[str]) -> dict[str, str]:
    sections: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if found := _PYTEST_SECTION.match(line):
            name = found["name"]
            current = sections.setdefault(name.rpartition("/")[2] if name.endswith(".py") else name, [])
        current.append(line)
    return {name: _raised_lines(section) for name, section in sections.items()}


def _unittest_results(lines: list[str]) -> Iterator[tuple[str, TestStatus, str]]:
    """A docstring or the test's own printing can push its outcome onto a later line than its name."""
    running = explained = None
    for line in lines:
        if found := _UNITTEST_SECTION.match(line):
            running, explained = None, _unittest_name(found)
            yield explained, "failed", ""
        elif explained and _EXCEPTION_LINE.match(line):
            yield explained, "failed", line
        elif found := _UNITTEST_START.match(line):
            running, explained = _unittest_name(found), None
        if running and (ended := _UNITTEST_END.search(line)):
            yield running, _STATUS[ended[1].lower()], ""
            running = None


def _unittest_name(found: re.Match[str]) -> str:
    """Python 3.11 began to repeat the method in the brackets."""
    return f"{found['owner'].removesuffix('.' + found['method'])}.{found['method']}"
