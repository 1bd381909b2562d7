"""The one gate for a task, with no model: its gold solution, doing nothing, the probes and its regression suite."""

import re
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Literal

from pydantic import BaseModel, computed_field

from judge.audit.findings import Finding, ProbeReport
from judge.audit.task_trials import TaskTrials
from judge.check.accepted import AcceptedFindings
from judge.common.redaction import redact
from judge.common.rewards import PassRule
from judge.common.storage import key_of
from judge.records.task import Task
from judge.regress.check import WRONG, Check, check_item, is_reworded
from judge.regress.suite import SuiteFolder, SuiteItem
from judge.runs.containers import Containers
from judge.runs.probing import probe_one
from sandbox.activity import doing

GateStatus = Literal["passed", "failed", "unchecked"]


class Problem(BaseModel):
    id: str  # what the file of accepted findings names
    kind: Literal["failed", "unchecked"]
    message: str
    accepted: str | None = None  # the owner's reason
    trial_id: str | None = None  # of the suite's item


class TaskCheck(BaseModel):
    """A line of `check --json`."""

    task: str
    task_path: str
    problems: list[Problem] = []
    submissions: list[Check] = []
    notes: list[str] = []

    @property
    def open_problems(self) -> list[Problem]:
        return [problem for problem in self.problems if problem.accepted is None]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> GateStatus:
        kinds = {problem.kind for problem in self.open_problems}
        if "failed" in kinds:
            return "failed"
        return "unchecked" if kinds else "passed"

    @computed_field  # type: ignore[prop-decorator]
    @property
    def reasons(self) -> list[str]:
        return [f"{problem.id}: {problem.message}" for problem in self.open_problems]


@dataclass(frozen=True)
class Gate:
    suite: SuiteFolder
    containers: Containers
    accepted: AcceptedFindings
    concurrency: int = 1  # of one task's submissions

    def check(self, subject: TaskTrials) -> TaskCheck:
        result = TaskCheck(task=subject.name, task_path=str(subject.path))
        items = self.suite.read().items_of(subject.task) if subject.task else []
        report = probe_one(subject, self.containers, rule=self.pass_rule(subject))
        result.problems += probe_problems(report)
        if subject.task and not report.error:
            self._hold_to_suite(subject.task, items, result)
        if not items:
            result.notes.append("The regression suite holds no work of this task, so none was tried.")
        _mark_accepted(result, self.accepted.reasons_for(subject.name))
        return result

    def pass_rule(self, subject: TaskTrials) -> PassRule:
        """The user's, or else the one by which the task's past work was judged."""
        own = self.containers.settings.pass_rule(subject.source)
        items = self.suite.read().items_of(subject.task) if subject.task else []
        return items[0].pass_rule if items and own == PassRule() else own

    def _hold_to_suite(self, task: Task, items: list[SuiteItem], result: TaskCheck) -> None:
        def check(item: SuiteItem) -> tuple[SuiteItem, Check]:
            with doing(subject=task.name, stage=f"past work {items.index(item) + 1} of {len(items)}"):
                return item, check_item(item, task, self.suite, self.containers)

        checked = sorted(self.containers.each(items, check, self.concurrency), key=lambda it: it[0].trial_name)
        for item, found in checked:
            if found.status == "rerun_agents":
                result.notes.append(f"{item.trial_name}: {found.detail}")
            # Stating what the tests demand is a repair too. Work that passed before gets no such excuse.
            if found.status == "remains" and item.must_pass and is_reworded(item, task):
                found.status = "rerun_agents"
                result.notes.append(f"{item.trial_name} still fails, but it answered the old instruction.")
            result.submissions.append(found)
            if found.status in (*WRONG, "unchecked"):
                kind: Literal["failed", "unchecked"] = "failed" if found.status in WRONG else "unchecked"
                problem_id = f"{'work' if kind == 'failed' else 'unchecked-work'}-{key_of(item.trial_id)[:8]}"
                message = f"{item.trial_name}: {found.detail}"
                result.problems.append(Problem(id=problem_id, kind=kind, message=message, trial_id=item.trial_id))
        if len(checked) < len(items):
            result.problems.append(Problem(id="stopped", kind="unchecked", message="The check was stopped."))


def finding_id(finding: Finding) -> str:
    """The same while the finding is, though counts and timings in its message may vary."""
    wording = re.sub(r"(?<![\w/.-])\d[\d.,]*", "", finding.message)
    return f"{finding.probe}-{key_of(wording)[:8]}"


def probe_problems(report: ProbeReport) -> list[Problem]:
    if report.error:
        return [Problem(id="unchecked-task", kind="unchecked", message=redact(report.error))]
    problems = [Problem(id=finding_id(each), kind="failed", message=each.message) for each in report.errors]
    skipped: dict[str, list[str]] = {}
    for probe, why in report.skipped.items():
        skipped.setdefault(why, []).append(probe)
    for why, probes in skipped.items():
        message = f"These probes could not run: {', '.join(probes)}. {why}"
        problems.append(Problem(id=f"unchecked-{'-'.join(probes)}", kind="unchecked", message=message))
    if "oracle" in report.not_applicable or (report.nop and report.oracle is None):
        message = "The task has no gold solution, so nothing shows that it can be solved. Add solution/solve.sh."
        problems.append(Problem(id="unchecked-gold", kind="unchecked", message=message))
    return problems


def _mark_accepted(result: TaskCheck, reasons: Mapping[str, str]) -> None:
    for problem in result.problems:
        problem.accepted = reasons.get(problem.id)
    gone = reasons.keys() - {problem.id for problem in result.problems}
    if result.status == "passed":
        result.notes += [f"{name} is accepted, but is no longer found. Remove its entry." for name in sorted(gone)]
