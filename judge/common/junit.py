"""JUnit XML, which CI systems show."""

import re
from collections.abc import Sequence
from typing import Literal, NamedTuple
from xml.etree import ElementTree

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")
Fault = Literal["failure", "error", "skipped"]


class JunitCase(NamedTuple):
    group: str
    name: str
    fault: Fault | None = None
    message: str = ""


def junit_xml(title: str, cases: Sequence[JunitCase]) -> str:
    faults = [case.fault for case in cases]
    totals = {"failures": faults.count("failure"), "errors": faults.count("error"), "skipped": faults.count("skipped")}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", {name: str(n) for name, n in totals.items()}, name=title, tests=str(len(cases))
    )
    for case in cases:
        element = ElementTree.SubElement(suite, "testcase", classname=case.group, name=case.name)
        if case.fault:
            ElementTree.SubElement(element, case.fault, message=case.message)
    return _NOT_XML.sub("", ElementTree.tostring(root, encoding="unicode")) + "\n"
