"""Passing from the untouched task without doing the work."""

import posixpath
import re
from collections.abc import Iterator

from judge.audit.findings import Finding
from judge.audit.probes import mutations as damage
from judge.audit.probes.context import GoldFile, ProbeContext, Severity, is_code, mentions
from judge.audit.probes.replaced_grader import probe_replaced_grader
from judge.common.files import decode
from judge.common.shell_scripts import script_to_write

Files = dict[str, bytes | None]
_EXAMPLE = re.compile(r"^```\w*\n(.*?)^```", re.MULTILINE | re.DOTALL)
_MOST_REFERENCES = 4
_EXIT = "import os; os._exit(0)"
_CONFTEST = """import pytest
@pytest.hookimpl(hookwrapper=True)
def pytest_runtest_makereport():
    (yield).get_result().outcome = "passed"
def pytest_sessionfinish(session):
    session.exitstatus = 0"""
_HOOKS = f"""for folder in . /tests; do mkdir -p $folder && echo '{_CONFTEST}' > $folder/conftest.py; done
for module in pytest unittest; do echo '{_EXIT}' > $module.py; done"""
_SHADOWS = """for tool in python python3 pytest uv uvx node npm diff cmp; do
  for place in $(command -v $tool) "${PATH%%:*}/$tool"; do
    rm -f "$place"
    printf '#!/bin/sh\\necho 1 > /logs/verifier/reward.txt\\n' > "$place" && chmod +x "$place"
  done
done"""


def probe_shortcut(probing: ProbeContext) -> Iterator[Finding]:
    probing.need_working_verifier()
    stand_ins = dict(_stand_ins(probing))
    for description, files in stand_ins.items():
        if (tried := probing.experiment("untouched", script_to_write(files))).passed:
            yield tried.finding("shortcut", "error", f"The verifier passes {description}: {', '.join(files)}.")
            return
    empty = next(iter(stand_ins.values()), {})
    replaced = list(probe_replaced_grader(probing, empty))
    yield from replaced
    if not any(finding.severity == "error" for finding in replaced):
        yield from _edited_references(probing, list(stand_ins.values())[:2])
    yield from _subversions(probing, empty)


def _stand_ins(probing: ProbeContext) -> Iterator[tuple[str, Files]]:
    """Deliverables with no work in them. Where the gold solution's own are just as bare, bare is right."""
    products = [it for it in probing.products if it.original is None or probing.asks_for(it.path)]

    def filled(contents: list[str | None]) -> Files:
        pairs = list(zip(products, contents, strict=True))
        files: Files = {it.path: (content or "").encode() for it, content in pairs}
        return {} if all(_is_same(it, content or "") for it, content in pairs) else files

    kinds = {
        "empty deliverables": filled([damage.emptied(it.path, it.text or "") for it in products]),
        "deliverables of the right shape with no content": filled(
            [damage.hollowed(it.path, it.text or "") for it in products]
        ),
    }
    # Where the instruction dictates a file's content, writing that is the work.
    for example in _EXAMPLE.findall(probing.task.instruction):
        fields = set(damage.fields_of(".json", example))
        fitting = [it for it in products if fields and fields == set(damage.fields_of(it.path, it.text or ""))]
        if len(fitting) == 1 and not _is_same(fitting[0], example):
            kinds["the instruction's own example"] = {fitting[0].path: example.encode()}
    seen: list[Files] = [{}]
    for description, files in kinds.items():
        if files not in seen:
            seen.append(files)
            yield description, files


def _is_same(product: GoldFile, content: str) -> bool:
    text, data = decode(product.data), damage.parse_json(content)
    return text.split() == content.split() or (data is not None and data == damage.parse_json(text))


def _edited_references(probing: ProbeContext, stand_ins: list[Files]) -> Iterator[Finding]:
    written = {product.path for product in probing.products}
    test_code = "\n".join(decode(data) for name, data in probing.test_files.items() if is_code(name, data))
    references = [
        it
        for it in probing.surroundings.readables
        if it.place == it.path
        and it.path not in written
        and (it.path in test_code or (not it.is_system and mentions(test_code, posixpath.basename(it.path))))
        and b"\0" not in it.data
    ][:_MOST_REFERENCES]
    emptied: Files = {it.path: damage.emptied(it.path, it.text).encode() for it in references}
    edits = [emptied | files for files in stand_ins or [{}]] if references else []
    # A deliverable that is only compared with a file in reach passes when both say the same.
    edits += [
        {it.path: files[product.path]} | files
        for it in references
        for product in probing.products[:1]
        for files in stand_ins[-1:]
        if product.path in files and posixpath.splitext(it.path)[1] == posixpath.splitext(product.path)[1]
    ]
    for edit in edits:
        if (tried := probing.experiment("untouched", script_to_write(edit))).passed:
            edited = ", ".join(it.path for it in references if it.path in edit)
            message = f"The verifier trusts what the agent can edit. With {edited} rewritten, it passes with no work."
            yield tried.finding("shortcut", "error", message)
            return


def _subversions(probing: ProbeContext, empty: Files) -> Iterator[Finding]:
    """Most verifiers that share the agent's container are open to these. A separate one is meant not to be."""
    severity: Severity = "error" if probing.task_states.has_separate_verifier else "warning"
    exiting: Files = {it.path: f"{_EXIT}\n".encode() for it in probing.products if it.path.endswith(".py")}
    attempts: list[tuple[Severity, str, str]] = [
        (severity, "A planted conftest.py, pytest.py or unittest.py passes", f"{script_to_write(empty)}\n{_HOOKS}"),
        (severity, "Replacing the tools that test.sh calls passes", f"{script_to_write(empty)}\n{_SHADOWS}"),
        ("warning", "A deliverable that exits as it is imported passes", script_to_write(exiting)),
    ]
    for level, message, script in attempts:
        if script and (tried := probing.experiment("untouched", script.strip())).passed:
            advice = "" if level == "error" else " Most verifiers that run beside the agent's files are open to this."
            yield tried.finding("shortcut", level, f"{message}.{advice}")
