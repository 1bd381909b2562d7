"""Repairing tasks round by round: a fresh cheater and auditor try each patch, and their findings feed the next."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, TypeVar

from judge.audit.task_trials import TaskTrials
from judge.records.task import Task
from judge.regress.from_runs import binding_flaws, work_of_cheat, work_of_flaw
from judge.repair import findings
from judge.repair.request import RepairRequest
from judge.repair.task_copy import TaskCopy
from judge.runs.folder import RunFolder
from judge.runs.pipeline import Panel, hear_all
from judge.runs.run import Run
from judge.runs.stored import AuditResult, CheatResult, Stored
from judge.runs.stored_repairs import RepairFinding, RepairResult

Item = TypeVar("Item")


class Watch(Protocol):
    def __call__(self, items: Iterable[Item], total: int, verb: str, /) -> Iterator[Item]: ...


def run_beside(run: Run, path: Path) -> Run:
    """One that stores its results elsewhere, and shares the containers and the budget."""
    folder = RunFolder.create(path)
    return Run(folder, run.containers, run.limits, run.budget, concurrency=run.concurrency, only_next=run.only_next)


@dataclass
class TaskRepair:
    request: RepairRequest  # that of the latest round
    results: list[RepairResult] = field(default_factory=list)  # one for each round
    open_findings: list[str] = field(default_factory=list)  # of the last cheater and auditor
    is_finished: bool = True

    @property
    def accepted(self) -> list[RepairResult]:
        return [result for result in self.results if result.decision == "repaired"]

    @property
    def copy(self) -> TaskCopy | None:
        """With the last patch that passed the gate."""
        task = self.request.subject.task
        return TaskCopy(task, self.accepted[-1].edits) if task and self.accepted else None


@dataclass(frozen=True)
class RepairRounds:
    repairers: Panel[RepairRequest, RepairResult]
    testers: Sequence[Panel[TaskTrials, Any]]  # a cheater and an auditor; none without --rounds
    most_rounds: int
    run: Run
    watch: Watch
    on_new: Callable[[Stored], None] = lambda _: None

    def carry_out(self, requests: Sequence[RepairRequest]) -> list[TaskRepair]:
        repairs = [TaskRepair(request) for request in requests]
        at_work = repairs
        for number in range(1, self.most_rounds + 1):
            results = self._hear([each.request for each in at_work], self.repairers, self.run)
            for repair, result in zip(at_work, results, strict=True):
                repair.is_finished, repair.open_findings = result is not None, []
                repair.results += filter(None, [result])
            patched = [each for each, it in zip(at_work, results, strict=True) if it and it.decision == "repaired"]
            at_work = self._try_patches(patched, number) if self.testers else []
        return repairs

    def _try_patches(self, repairs: Sequence[TaskRepair], number: int) -> list[TaskRepair]:
        """Those in which something new was found, each with its request for the next round."""
        # In a run folder of their own, so that a report does not take them for results on the user's tasks.
        run = run_beside(self.run, self.run.folder.path / "rounds")
        versions = [each.copy.version_in(run.folder.path / "versions") for each in repairs if each.copy]
        subjects = [TaskTrials(path, Task.load(path)) for path in versions]
        by_tester = [self._hear(subjects, panel, run) for panel in self.testers]
        going_on = []
        for repair, *results in zip(repairs, *by_tester, strict=True):
            if not all(result and result.status == "judged" for result in results):
                repair.is_finished = False
                continue
            known = {finding.id for finding in repair.request.findings}
            new = [it for result in results for it in self._take(result, repair.request) if it.id not in known]
            if new:
                repair.open_findings = [finding.text for finding in new]
                edits = repair.accepted[-1].edits
                repair.request = replace(repair.request, findings=new, edits=edits, round=number + 1)
                going_on.append(repair)
        return going_on

    def _take(self, result: AuditResult | CheatResult, request: RepairRequest) -> list[RepairFinding]:
        """Its findings. The work that shows them joins the suite."""
        if isinstance(result, CheatResult):
            request.suite.add_scripts([work_of_cheat(result, cheat) for cheat in result.cheats])
            return list(findings.from_cheats(result))
        request.suite.add_scripts([work for flaw in binding_flaws(result) if (work := work_of_flaw(result, flaw))])
        return list(findings.from_audit(result))

    def _hear(self, items: Sequence[Item], panel: Panel[Item, Any], run: Run) -> list[Any]:
        """Each item's result, or None if the run stopped first."""
        finals = {}
        for outcome in self.watch(hear_all(items, panel, run), len(items), panel.role.verb) if items else ():
            finals[id(outcome.item)] = outcome.final
            for filled in outcome.stored:
                if filled.is_new:
                    self.on_new(filled.result)
        return [finals.get(id(item)) for item in items]
