"""One line for each audited task, and how many tasks are left at each stage."""

from collections.abc import Sequence

from pydantic import BaseModel

from judge.runs.results import HeardTask
from judge.runs.reviews import State
from judge.runs.unchecked import why_task_unchecked


class AuditRow(BaseModel):
    """The defaults are those of a task whose audit is hidden."""

    key: str
    task: str
    source: str | None
    probe_errors: int | None  # None if no probe could run
    trials: int
    passes: int
    decision: str = "hidden"  # or the status, when there is none
    summary: str = ""
    criteria: list[str] = []
    failed_criteria: list[str] = []
    passed_criteria: list[str] = []
    unchecked: str | None = None  # why a fault could have gone unseen
    by_rules: bool = False
    decided_by: str = ""
    review: State | None = None
    settled: str | None = None


class AuditStage(BaseModel):
    name: str
    tasks: int
    decision: str | None = None  # where a click on it leads


def audit_row(task: HeardTask, *, hidden: bool = False) -> AuditRow:
    result = task.result
    errors = sum(finding.severity == "error" for finding in result.findings)
    row = AuditRow(
        key=task.key,
        task=result.task,
        source=result.source,
        probe_errors=errors if errors or (result.was_heard and not result.no_sandbox) else None,
        trials=len(result.trials),
        passes=sum(trial.passed for trial in result.trials),
    )
    if hidden:
        return row
    row.decision, row.summary = result.decision or result.status, result.summary or result.reason or ""
    row.criteria, row.by_rules = list(result.criteria), result.by_rules
    row.decided_by = result.decided_by
    row.failed_criteria = [name for name, answer in result.criteria.items() if answer.outcome == "fail"]
    row.passed_criteria = [name for name, answer in result.criteria.items() if answer.outcome == "pass"]
    row.unchecked = why_task_unchecked(result)
    if not row.unchecked and result.by_rules and result.decision == "accept":
        row.unchecked = "No model has compared the instruction with the tests."
    if standing := task.review:
        row.review, row.settled = standing.state, standing.label.decision if standing.label else None
    return row


def funnel_of(audits: Sequence[AuditRow]) -> list[AuditStage]:
    """Each stage keeps some of the one before. A criterion that could not be weighed is not one with no fault."""
    left = [audit for audit in audits if audit.decision in ("accept", "unsure", "reject") and not audit.unchecked]
    stages = [AuditStage(name="Audited", tasks=len(audits)), AuditStage(name="Checked and decided", tasks=len(left))]
    for criterion in dict.fromkeys(name for audit in left for name in audit.criteria):
        left = [audit for audit in left if audit.decision == "accept" or criterion in audit.passed_criteria]
        stages.append(AuditStage(name=f"No fault in {criterion.replace('_', ' ')}", tasks=len(left)))
    left = [audit for audit in left if audit.decision == "accept"]
    stages.append(AuditStage(name="Accepted", tasks=len(left), decision="accept"))
    if any(audit.review for audit in audits):
        confirmed = sum(audit.settled == "accept" for audit in left)
        stages.append(AuditStage(name="Accepted by reviewers too", tasks=confirmed, decision="accept"))
    return stages
