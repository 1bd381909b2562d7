"""What pytest and unittest print."""

import re
from collections.abc import Iterator

from judge.verifier.formats.one_result import OneResult, status_of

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
_PYTEST_BANNER = re.compile(r"=+ (.+?) =+$")


def pytest_results(lines: list[str]) -> Iterator[OneResult]:
    raised = _pytest_failures(lines)
    for line in lines:
        if found := _RESULT_LINES[0].match(line) or _RESULT_LINES[1].match(line):
            name = found["name"]
            heading = name.partition("::")[2].replace("::", ".") or name.rpartition("/")[2]
            message = raised.get(heading) or found.groupdict().get("message") or ""
            yield OneResult(name, status_of(found["status"]), message)


def outside_pytest_reports(lines: list[str]) -> list[str]:
    """A test that runs another test runner has that one's output in its report. Those are not the verifier's tests."""
    kept, is_inside = [], False
    for line in lines:
        if banner := _PYTEST_BANNER.match(line):
            is_inside = banner[1] in ("FAILURES", "ERRORS", "PASSES")
        if not is_inside:
            kept.append(line)
    return kept


def raised_lines(lines: list[str]) -> str:
    return "\n".join(line[1:].strip() for line in lines if line.startswith("E  "))


def _pytest_failures(lines: list[str]) -> dict[str, str]:
    sections: dict[str, list[str]] = {}
    current: list[str] = []
    for line in lines:
        if found := _PYTEST_SECTION.match(line):
            name = found["name"]
            current = sections.setdefault(name.rpartition("/")[2] if name.endswith(".py") else name, [])
        current.append(line)
    return {name: raised_lines(section) for name, section in sections.items()}


def unittest_results(lines: list[str]) -> Iterator[OneResult]:
    """A docstring or the test's own printing can push its outcome onto a later line than its name."""
    running = explained = None
    for line in lines:
        if found := _UNITTEST_SECTION.match(line):
            running, explained = None, _unittest_name(found)
            yield OneResult(explained, "failed")
        elif explained and _EXCEPTION_LINE.match(line):
            yield OneResult(explained, "failed", line)
        elif found := _UNITTEST_START.match(line):
            running, explained = _unittest_name(found), None
        if running and (ended := _UNITTEST_END.search(line)):
            yield OneResult(running, status_of(ended[1]))
            running = None


def _unittest_name(found: re.Match[str]) -> str:
    """Python 3.11 began to repeat the method in the brackets."""
    return f"{found['owner'].removesuffix('.' + found['method'])}.{found['method']}"
