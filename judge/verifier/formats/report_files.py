"""Reports that a verifier leaves among its logs: CTRF, JUnit XML and Jest's JSON."""

import json
from collections.abc import Iterator
from typing import Any
from xml.etree import ElementTree as ET

from judge.verifier.formats.one_result import OneResult, status_of
from judge.verifier.formats.other_runners import jest_name
from judge.verifier.formats.python_runners import raised_lines


def reported_results(name: str, data: bytes) -> list[OneResult]:
    """A report that is cut short or of another shape costs only its own results."""
    try:
        if name.endswith(".xml"):
            return list(_junit(ET.fromstring(data)))
        report = json.loads(data)
        return list(_jest(report) if "testResults" in report else _ctrf(report))
    except (ValueError, LookupError, TypeError, AttributeError, RecursionError, ET.ParseError):
        return []


def _ctrf(report: Any) -> Iterator[OneResult]:
    for test in report["results"]["tests"]:
        raised = raised_lines(str(test.get("trace") or "").splitlines())
        yield OneResult(str(test["name"]), status_of(str(test["status"])), raised or str(test.get("message") or ""))


def _jest(report: Any) -> Iterator[OneResult]:
    for file in report["testResults"]:
        for test in file["assertionResults"]:
            message = "\n".join(test.get("failureMessages") or ()).partition("\n    at ")[0]
            name = jest_name(file["name"], [*test["ancestorTitles"], test["title"]])
            yield OneResult(name, status_of(test["status"]), message)


def _junit(root: ET.Element) -> Iterator[OneResult]:
    is_pytest = any(suite.get("name") == "pytest" for suite in root.iter("testsuite"))
    for case in root.iter("testcase"):
        owner, title = case.get("classname", ""), case.get("name", "")
        name = _pytest_name(owner, title) if is_pytest else f"{owner}.{title}".strip(".")
        faults = [child for child in case if child.tag in ("failure", "error")]
        if faults:
            text = faults[0].text or ""
            yield OneResult(name, "failed", raised_lines(text.splitlines()) or faults[0].get("message") or text.strip())
        else:
            yield OneResult(name, "passed" if case.find("skipped") is None else "skipped")


def _pytest_name(owner: str, title: str) -> str:
    """As pytest prints it, so that a run with the report compares with one without."""
    if not owner:  # a file that could not be collected
        return f"{title.rpartition('.')[2]}.py"
    parts, inner = owner.split("."), [title]
    while len(parts) > 1 and parts[-1][:1].isupper():
        inner.insert(0, parts.pop())
    return "::".join([f"{parts[-1]}.py", *inner])
