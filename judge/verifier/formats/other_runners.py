"""What go test, cargo, Jest and producers of TAP print."""

import json
import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from itertools import takewhile

from judge.verifier.formats.one_result import OneResult, status_of
from judge.verifier.results import TestStatus

_MOST_MESSAGE_LINES = 30
_GO_RESULT = re.compile(r"\s*--- (?P<status>PASS|FAIL|SKIP): (?P<name>\S+) \([\d.]+m?s\)")
_GO_RUNNING = re.compile(r"=== (?:RUN|CONT|NAME) +(?P<name>\S+)")
_GO_LOG = re.compile(r"\s+[\w./-]+\.go:\d+: (.*)")
_GO_UNBUILT = re.compile(r"FAIL\s+(\S+) \[((?:build|setup) failed)\]")
_CARGO_RESULT = re.compile(r"test (?P<name>\S.*?)(?: - should panic)? \.\.\. (?P<status>ok|FAILED|ignored)\b")
_CARGO_SECTION = re.compile(r"---- (.+) stdout ----$")
_NEXTEST_RESULT = re.compile(r"\s+(?P<status>PASS|FAIL|SKIP) \[[ \d.s]+\] (?:\([ \d/]+\) )?\S+ (?P<name>\S+)$")
_TAP_PLAN = re.compile(r"\s*(?:1\.\.\d+(?: #.*)?|TAP version \d+)$")
_TAP_RESULT = re.compile(r"\s*(?P<failed>not )?ok(?: (?P<number>\d+))?(?: -)?(?: (?P<rest>.*))?$")
_TAP_DETAIL = re.compile(r"\s*(?:# +)?((?:error|message|expected|actual|got|found|wanted): +[^|>\s].*)")
_JEST_TOTAL = re.compile(r"Tests: +.*\d+ total$")
_JEST_FILE = re.compile(r" ?(?:PASS|FAIL) +(?:\S+ +)??(\S+\.[cm]?[jt]sx?)\b")
_JEST_RESULT = re.compile(
    r"(?P<sign>[✓√✕\u00d7○✎]) (?:(?<=○ )skipped |(?<=✎ )todo )?(?P<name>.*?)(?: \([\d.]+ ?m?s\))?$"
)
_JEST_SIGNS: dict[str, TestStatus] = {"✓": "passed", "√": "passed", "✕": "failed", "\u00d7": "failed"}
_JEST_SOURCE = re.compile(r"\s*(?:>? *\d+ \||at |● )|\S")
_JEST_JOINT = " \u203a "


def go_results(lines: list[str]) -> Iterator[OneResult]:
    """With -v a test's log comes before its result, and without it after."""
    statuses: dict[str, TestStatus] = {}
    logs: dict[str, list[str]] = defaultdict(list)
    current = ""
    for line in map(_go_event_text, lines):
        if found := _GO_RESULT.match(line):
            current = found["name"]
            if statuses.get(current) != "failed":  # Two packages may have a test of one name.
                statuses[current] = status_of(found["status"])
        elif found := _GO_RUNNING.match(line):
            current = found["name"]
        elif found := _GO_LOG.match(line):
            logs[current].append(found[1])
        elif found := _GO_UNBUILT.match(line):
            yield OneResult(found[1], "failed", found[2])
    for name, status in statuses.items():
        yield OneResult(name, status, "\n".join(logs[name]))


def _go_event_text(line: str) -> str:
    """`go test -json` wraps each line that it would have printed."""
    if not line.startswith("{") or '"Action"' not in line:
        return line
    try:
        return str(json.loads(line).get("Output", "")).rstrip()
    except (ValueError, RecursionError):
        return ""


def cargo_results(lines: list[str]) -> Iterator[OneResult]:
    for at, line in enumerate(lines):
        if found := _CARGO_RESULT.match(line) or _NEXTEST_RESULT.match(line):
            yield OneResult(found["name"], status_of(found["status"]))
        elif found := _CARGO_SECTION.match(line):
            section = takewhile(
                lambda it: not it.startswith(("---- ", "failures:", "stack backtrace:")), _after(lines, at)
            )
            # The line that names the thread holds its id, and only the first failure gets the note.
            said = [it for it in section if it and not re.match(r"thread '.*:$|note: run with", it)]
            yield OneResult(found[1], "failed", "\n".join(said))


def tap_results(lines: list[str]) -> Iterator[OneResult]:
    """Without a plan, a line that starts with `ok` is only a word."""
    if not any(map(_TAP_PLAN.match, lines)):
        return
    times_seen: Counter[str] = Counter()
    for at, line in enumerate(lines):
        found = _TAP_RESULT.match(line)
        if not found or (found["rest"] or "").startswith(" "):  # go test's line for a package
            continue
        description, _, directive = f" {found['rest'] or ''}".partition(" # ")
        name = re.sub(r" in \d+ms$", "", description.strip()) or f"test {found['number'] or times_seen.total() + 1}"
        times_seen[name] += 1
        if times_seen[name] > 1:
            name = f"{name} ({times_seen[name]})"
        if directive.lower().startswith(("skip", "todo")):
            yield OneResult(name, "skipped")
        elif found["failed"]:
            details = map(_TAP_DETAIL.match, takewhile(lambda it: not _TAP_RESULT.match(it), _after(lines, at)))
            yield OneResult(name, "failed", "\n".join(detail[1] for detail in details if detail))
        else:
            yield OneResult(name, "passed")


def jest_results(lines: list[str]) -> Iterator[OneResult]:
    """A file's heading is followed by a tree of its tests, if Jest is verbose, and then by its failures."""
    if not any(map(_JEST_TOTAL.match, lines)):
        return
    file, is_in_tree = "", False
    groups: list[str] = []
    for at, line in enumerate(lines):
        text = line.lstrip()
        depth = (len(line) - len(text)) // 2
        if found := _JEST_FILE.match(line):
            file, is_in_tree, groups = found[1], True, []
        elif line.startswith("  ● ") and text != "● Console":
            is_in_tree = False
            said = takewhile(lambda it: not _JEST_SOURCE.match(it), _after(lines, at))
            yield OneResult(jest_name(file, [text[2:]]), "failed", "\n".join(it.strip() for it in said if it))
        elif not depth:
            is_in_tree = False
        elif is_in_tree and (found := _JEST_RESULT.match(text)):
            name = jest_name(file, [*groups[: depth - 1], found["name"]])
            yield OneResult(name, _JEST_SIGNS.get(found["sign"], "skipped"))
        else:
            groups = [*groups[: depth - 1], text]


def jest_name(file: str, titles: list[str]) -> str:
    return f"{file.rpartition('/')[2]}::{_JEST_JOINT.join(titles)}"


def _after(lines: list[str], at: int) -> Iterator[str]:
    return iter(lines[at + 1 : at + 1 + _MOST_MESSAGE_LINES])
