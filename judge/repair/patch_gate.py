"""Holding a patched copy of a task to the gate. A part of the gate is kept from the repairer."""

from collections.abc import Collection
from dataclasses import dataclass, field
from pathlib import Path

from judge.audit.probes.context import GoldFile, ProbeContext
from judge.audit.task_trials import TaskTrials
from judge.check.gate import Gate, Problem, TaskCheck
from judge.common.files import BadRecord
from judge.records.task import Task
from judge.regress.suite import Expectation
from judge.repair.patch_rules import broken_rules
from judge.repair.task_copy import TaskCopy

_MUTANTS = "mutant"
_LOST = "A submission that you have not seen did the work and must pass, but it does not."
_LET_THROUGH = "A submission that you have not seen must fail, but it passes."
_MUTANT_PASSES = "A damaged copy of the gold solution's result, which you have not seen, passes."
_NOT_RUN = "A submission that you have not seen could not be rebuilt or verified in the patched task."


@dataclass
class PatchCheck:
    faults: list[str] = field(default_factory=list)  # as the repairer may know them
    hidden_faults: list[str] = field(default_factory=list)  # in the part that is kept back, without any detail
    unread_flips: list[str] = field(default_factory=list)  # failures that nobody has read, and that now pass
    hidden_unread_flips: list[str] = field(default_factory=list)
    check: TaskCheck | None = None

    @property
    def passed(self) -> bool:
        return not self.faults and not self.hidden_faults


@dataclass(frozen=True)
class PatchGate:
    gate: Gate
    versions: Path  # where patched copies are written
    subject: TaskTrials
    held_back: Collection[str] = ()
    shows_mutants: bool = False  # where a mutant is itself a finding
    _checked: dict[Path, PatchCheck] = field(default_factory=dict, init=False)  # by the patched copy's folder

    def load(self, copy: TaskCopy) -> Task:
        return Task.load(copy.version_in(self.versions))

    def rule_faults(self, copy: TaskCopy) -> list[str]:
        """To be asked before anything of the patched task runs, since it may ask more of the host."""
        try:
            return list(broken_rules(copy, self.load(copy), ()))
        except BadRecord as error:
            return [str(error)]

    def check(self, copy: TaskCopy) -> PatchCheck:
        """A patch is run once, though a repairer asks about it and then submits it."""
        if faults := self.rule_faults(copy):
            return PatchCheck(faults)
        task = self.load(copy)
        if task.path in self._checked:
            return self._checked[task.path]
        patched = TaskTrials(task.path, task, cases=self.subject.cases)
        check = self.gate.check(patched)
        result = PatchCheck(check=check)
        for problem in check.open_problems:
            self._sort(problem, task, result)
        if not result.faults:
            result.faults += broken_rules(copy, task, self._gold_files(patched, task))
        if all(problem.kind == "failed" for problem in check.open_problems):  # What could not run may run next time.
            self._checked[task.path] = result
        return result

    def _sort(self, problem: Problem, task: Task, result: PatchCheck) -> None:
        item = next((it for it in self.gate.suite.read().items_of(task) if it.trial_id == problem.trial_id), None)
        is_unread = isinstance(item, Expectation) and item.is_unread
        if item and is_unread and not item.must_pass and problem.kind == "failed":
            # The rules never read it, so it may well have been a false fail of the kind being repaired.
            flips = result.hidden_unread_flips if item.trial_id in self.held_back else result.unread_flips
            flips.append(item.trial_name)
        elif item and item.trial_id in self.held_back:
            wrong = _LOST if item.must_pass else _LET_THROUGH
            result.hidden_faults.append(wrong if problem.kind == "failed" else _NOT_RUN)
        elif problem.id.startswith(f"{_MUTANTS}-") and not self.shows_mutants:
            result.hidden_faults.append(_MUTANT_PASSES)
        else:
            unread = " Nobody has read this work. If it is wrong, say so with needs_owner." if is_unread else ""
            result.faults.append(problem.message + unread)

    def _gold_files(self, patched: TaskTrials, task: Task) -> list[GoldFile]:
        containers = self.gate.containers
        with containers.task_states(task) as task_states, containers.container_slot:
            return ProbeContext(task_states, self.gate.pass_rule(patched), None).products
