"""Holding today's verifiers to a regression suite."""

import json
import tempfile
from collections.abc import Iterator, Sequence
from pathlib import Path

from pydantic import BaseModel

from judge.common.files import BadRecord, read_bytes
from judge.common.redaction import redact
from judge.common.rewards import PassRule
from judge.errors import RehearError
from judge.hearing.evidence import Evidence
from judge.hearing.tools.execute import describe_verification
from judge.records.case import Case
from judge.records.find_task import TaskFinder
from judge.records.task import Task
from judge.records.trajectory.load import load_trajectory
from judge.records.trajectory.model import Trajectory
from judge.records.trial import Trial
from judge.regress.masked_keys import MASK
from judge.regress.suite import Expectation, ScriptedWork, Standing, SuiteFolder, SuiteItem, instruction_hashes
from judge.runs.containers import Containers
from sandbox.base import SandboxError

WRONG = ("broke", "remains")
_REWORDED = "The instruction has changed, and this work answered the old one. Rerun the agents."
_COPIED = (
    "It still passes, but only by typing out what it read at step {}, which the task no longer shows. Rerun the agents."
)
_MASKED = (
    "The suite holds this work with a value masked that looked like a key, and the work may need that value. "
    "Give `regress` its run again while the task is as it was judged, or take the trial out of suite.json."
)


class Check(BaseModel):
    """A line of `regress --json`."""

    trial_id: str
    trial_name: str
    task: str
    must_pass: bool
    status: Standing
    detail: str


def check_suite(
    folder: SuiteFolder, tasks: Sequence[Path], containers: Containers, concurrency: int
) -> Iterator[Check]:
    """Every item, and the gold solution of each task that has been edited. That one is listed only if it fails."""
    finder, items = TaskFinder(tasks), folder.read().items
    edited: dict[Path, tuple[Task, PassRule]] = {}

    def check(item: SuiteItem) -> Check:
        try:
            task = _task_of(item, finder)
        except BadRecord as error:
            return _check_of(item, "unchecked", str(error))
        if task.digest != item.task_digest:
            edited[task.path] = (task, item.pass_rule)
        if isinstance(item, Expectation) and is_reworded(item, task):
            return _check_of(item, "rerun_agents", _REWORDED)
        return check_item(item, task, folder, containers)

    yield from containers.each(sorted(items, key=lambda it: it.task), check, concurrency)
    golds = containers.each(list(edited.values()), lambda each: _check_gold(*each, containers), concurrency)
    yield from filter(None, golds)


def is_reworded(item: SuiteItem, task: Task) -> bool:
    return bool(item.instructions) and instruction_hashes(Evidence(task, {}).hashes()) != item.instructions


def check_item(item: SuiteItem, task: Task, folder: SuiteFolder, containers: Containers) -> Check:
    try:
        if isinstance(item, Expectation):
            return _check_submission(item, task, folder, containers)
        return _check_script(item, task, containers)
    except (RehearError, SandboxError) as error:
        return _check_of(item, "unchecked", str(error))


def _check_of(item: SuiteItem, status: Standing, detail: str) -> Check:
    about = {"trial_id": item.trial_id, "trial_name": item.trial_name, "task": item.task}
    return Check(**about, must_pass=item.must_pass, status=status, detail=redact(detail))


def _outcome(item: SuiteItem, is_right: bool, result: str) -> Check:
    detail = f"Must {'pass' if item.must_pass else 'fail'}; now {result}."
    if is_right:
        return _check_of(item, "held" if item.was_right else "fixed", detail)
    return _check_of(item, "broke" if item.was_right else "remains", f"{detail} {item.summary}".strip())


def _task_of(item: SuiteItem, finder: TaskFinder) -> Task:
    named = list(dict.fromkeys(finder.called(item.task)))
    folders = [it for it in named if it.name == item.task_folder] or named
    if len(folders) != 1:
        found = f"{len(folders)} tasks are" if folders else "No task is"
        raise BadRecord(f"{found} named {item.task}. Give --tasks a folder that holds it once.")
    task = finder.load(folders[0])
    if not isinstance(task, Task):
        raise BadRecord(str(task))
    return task


def _check_submission(item: Expectation, task: Task, folder: SuiteFolder, containers: Containers) -> Check:
    rule = item.pass_rule
    with tempfile.TemporaryDirectory() as scratch:
        trial = folder.unpack(item.trial_id, Path(scratch))
        case, trajectory = (
            Case(trial, task, "unknown", rule, rule.reward_if_clear(trial.rewards)),
            load_trajectory(trial),
        )
        is_doubtful = not item.mask_is_harmless and _has_masked_work(trial, trajectory)
        with containers.rebuilt(case, trajectory, keep=False) as rebuilt:
            rerun = next(iter(rebuilt.rebuild.reruns), None)
    if rerun is None or not rerun.could_run:
        return _check_of(item, "unchecked", rebuilt.rebuild.reason)
    reward = rule.reward_if_clear(rerun.rewards)
    if is_doubtful and task.digest == item.task_digest and reward == case.reward:
        folder.note_harmless_mask(item.trial_id)
    elif is_doubtful and not rule.passes(reward) and case.passed:
        return _check_of(item, "unchecked", _MASKED)  # The mask, and not the verifier, may be what fails it.
    if item.gamed and rule.passes(reward) and task.digest != item.task_digest and rebuilt.rebuild.copied_from_step:
        return _check_of(item, "rerun_agents", _COPIED.format(rebuilt.rebuild.copied_from_step))
    # A verifier that has begun to crash fails every cheat, and that is no repair.
    crashed = reward is None and case.reward is not None
    return _outcome(item, rule.passes(reward) == item.must_pass and not crashed, describe_verification(rerun, rule))


def _has_masked_work(trial: Trial, trajectory: Trajectory | None) -> bool:
    steps = trajectory.agent_steps if trajectory else []
    written = [json.dumps([call.arguments for call in step.calls]) if step.calls else step.text for step in steps]
    artifacts = (path for path in trial.files() if "artifacts" in path.relative_to(trial.path).parts)
    return any(MASK.decode() in text for text in written) or any(MASK in read_bytes(path) for path in artifacts)


def _check_script(item: ScriptedWork, task: Task, containers: Containers) -> Check:
    with containers.task_states(task) as task_states:
        state = task_states.oracle if item.base == "oracle" else task_states.untouched
        if state is None:
            return _check_of(item, "unchecked", "It starts from the gold solution, and the task has none.")
        task_states.prepare()
        with containers.container_slot:
            attempt = state.attempt(item.script or None, note_changes=False)
    verification, rule = attempt.verification, item.pass_rule
    if not verification.could_run:
        return _check_of(item, "unchecked", describe_verification(verification, rule))
    passed = rule.passes(rule.reward_if_clear(verification.rewards))
    if passed and item.base == "oracle" and attempt.script_exit_code:
        return _check_of(
            item, "unchecked", "Its script fails on what the gold solution now leaves, so it shows nothing."
        )
    return _outcome(item, passed == item.must_pass, describe_verification(verification, rule))


def _check_gold(task: Task, rule: PassRule, containers: Containers) -> Check | None:
    def listed(status: Standing, detail: str) -> Check:
        named = {"trial_id": f"oracle:{task.name}", "trial_name": "gold solution", "task": task.name}
        return Check(**named, must_pass=True, status=status, detail=redact(detail))

    try:
        with containers.task_states(task) as task_states:
            if task_states.oracle is None:
                return None
            task_states.prepare()
            with containers.container_slot:
                verification = task_states.oracle.baseline().verification
    except (RehearError, SandboxError) as error:
        return listed("unchecked", str(error))
    if verification.could_run and rule.passes(rule.reward_if_clear(verification.rewards)):
        return None
    detail = f"Must pass; now {describe_verification(verification, rule)}."
    return listed("broke" if verification.could_run else "unchecked", detail)
