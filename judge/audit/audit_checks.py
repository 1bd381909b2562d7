"""The auditor's `submit`: its schema, and the checks that its decision follows from its findings."""

from collections.abc import Mapping, Sequence
from typing import Any, get_args

from harness_runners.base import Tool
from judge.audit.findings import AlignmentRow, Audit, Link
from judge.audit.flaws import Decision
from judge.common.prompts import Prompts
from judge.hearing.citations import check_citations
from judge.hearing.evidence import Evidence
from judge.hearing.rubric import Criterion, check_answers
from judge.hearing.session import Faults
from judge.hearing.tools import schemas
from judge.hearing.tools.schemas import fields, list_of, one_of, text
from judge.hearing.verdict import Confidence, Record

ALIGNMENT = "test_instruction_alignment"
DIFFICULTY = "essential_difficulty"
_ROW = fields(
    {"link": one_of(get_args(Link)), "citations": schemas.citations(several_trials=True)},
    requirement=text(500),
    check=text(500),
)
_AUDIT = fields(
    {
        "alignment": list_of(_ROW, 0, 80),
        "criteria": schemas.criterion_answers(several_trials=True),
        "summary": text(1500),
        "decision": one_of(get_args(Decision)),
        "confidence": one_of(get_args(Confidence)),
    },
    repair=text(3000),
)
_SIDES = {"unstated": ["check"], "untested": ["requirement"]}


def audit_tools(prompts: Prompts) -> list[Tool]:
    return schemas.tools(prompts, "audit", _AUDIT, ["untouched", "oracle"], several_trials=True)


def decide(
    given: Mapping[str, Any], evidence: Evidence, records: Mapping[str, Record], criteria: Sequence[Criterion]
) -> Audit:
    faults: list[str] = []
    rows = []
    for index, row in enumerate(given["alignment"]):
        where = f"alignment[{index}]"
        missing = [side for side in _SIDES.get(row["link"], ["requirement", "check"]) if side not in row]
        faults += [f"{where}: a row marked {row['link']} needs its `{side}`" for side in missing]
        citations = check_citations(row["citations"], where, evidence, records, faults)
        rows.append(AlignmentRow(**row | {"citations": citations}))
    answers = check_answers(given["criteria"], criteria, evidence, records, faults)
    audit = Audit(status="judged", **dict(given) | {"alignment": rows, "criteria": answers})
    if faults := faults + _inconsistencies(audit):
        raise Faults(faults)
    return audit


def _inconsistencies(audit: Audit) -> list[str]:
    failed = [name for name, answer in audit.criteria.items() if answer.outcome == "fail"]
    alignment = audit.criteria.get(ALIGNMENT)
    broken = {
        f"decision: a task that fails {', '.join(failed)} cannot be accepted": audit.decision == "accept" and failed,
        "decision: a rejection needs a criterion that fails": audit.decision == "reject" and not failed,
        "decision: acceptance needs a criterion that passes": audit.decision == "accept"
        and not any(answer.outcome == "pass" for answer in audit.criteria.values()),
        "repair: say how to repair the task": audit.decision == "reject" and not audit.repair,
        "alignment: give the table of requirements and checks": alignment
        and audit.decision != "unsure"
        and not audit.alignment,
        f"criteria: {ALIGNMENT} cannot pass while a row is `contradicted`": alignment
        and alignment.outcome == "pass"
        and any(row.link == "contradicted" for row in audit.alignment),
    }
    return [fault for fault, applies in broken.items() if applies]
