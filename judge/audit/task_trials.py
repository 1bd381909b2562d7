"""A task with all of its trials, as it is put before an auditor."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from judge.audit.findings import AuditedTrial, ProbeReport
from judge.common.files import BadRecord
from judge.common.rewards import PassRule
from judge.common.settings import Settings
from judge.hearing.evidence import Evidence
from judge.hearing.tools.execute import Commands
from judge.hearing.verdict import Base
from judge.records.case import Case, load_trials
from judge.records.find_task import TaskFinder, compare
from judge.records.task import Task, task_folders_under
from judge.records.trial import Trial
from judge.replay.task_states import State

MOUNT = "environment"


@dataclass
class TaskTrials:
    path: Path
    task: Task | None
    problem: str | None = None  # why there is no task
    cases: list[Case] = field(default_factory=list)

    @property
    def name(self) -> str:
        return self.task.name if self.task else self.path.name

    @property
    def source(self) -> str | None:
        return next((case.trial.source for case in self.cases if case.trial.source), None)

    @property
    def labelled(self) -> dict[str, Case]:
        ordered = sorted(self.cases, key=lambda case: case.trial.id)
        return {f"t{number}": case for number, case in enumerate(ordered, 1)}

    def trial_rows(self) -> list[AuditedTrial]:
        return [AuditedTrial(label=label, **dict(case.row())) for label, case in self.labelled.items()]


def gather(tasks: Sequence[Path], trials: Sequence[Path], settings: Settings) -> tuple[list[TaskTrials], list[Trial]]:
    """Each task with its trials, and the trials that could not be read or that fit several tasks."""
    finder = TaskFinder(tasks)
    tasks_with_trials = {}
    for folder in (folder for root in tasks for folder in task_folders_under(root)):
        task = finder.load(folder)
        tasks_with_trials[folder] = (
            TaskTrials(folder, task) if isinstance(task, Task) else TaskTrials(folder, None, str(task))
        )
    unplaced = []
    for trial in load_trials(trials) if trials else ():
        named = [tasks_with_trials[folder] for folder in dict.fromkeys(finder.named(trial))]
        try:
            matches = [(each, compare(trial, each.task)) for each in named if each.task]
        except BadRecord:
            matches = []
        same = [match for match in matches if match[1] == "same"]
        if trial.problem or (len(matches) > 1 and not same):
            unplaced.append(trial)
            continue
        rule = settings.pass_rule(trial.source)
        for task_trials, match in same or matches:
            task_trials.cases.append(Case(trial, task_trials.task, match, rule, rule.reward(trial.rewards)))
    return list(tasks_with_trials.values()), unplaced


@dataclass(frozen=True)
class TaskFacts:
    """What code has established about a task before any auditor is asked."""

    task_trials: TaskTrials
    task: Task
    rule: PassRule
    evidence: Evidence
    probes: ProbeReport
    states: Mapping[Base, State]
    no_sandbox: str | None = None  # why nothing could be run

    def open_commands(self) -> Commands:
        commands = Commands(self.evidence, self.states, "untouched", self.rule)
        if self.probes.oracle:
            commands.note_attempt("oracle", "oracle", self.probes.oracle)
        if self.probes.nop:
            commands.note_attempt("nop", "untouched", self.probes.nop)
        for number, finding in enumerate(self.probes.findings, 1):
            script = finding.script and f"Script, from `{finding.base}`:\n{finding.script}"
            parts = [f"{finding.severity} of probe {finding.probe}: {finding.message}", finding.evidence, script]
            commands.note_fact(f"probe{number}", finding.base or "untouched", "\n".join(filter(None, parts)))
        return commands
