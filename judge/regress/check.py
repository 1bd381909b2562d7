"""Holding today's verifiers to a regression suite, round by round."""

import re
import tempfile
from collections.abc import Iterator, Sequence
from datetime import UTC, datetime
from pathlib import Path
from xml.etree import ElementTree

from pydantic import BaseModel

from judge.common.files import BadRecord
from judge.common.redaction import redact
from judge.hearing.evidence import Evidence
from judge.hearing.tools.execute import describe_verification
from judge.records.case import Case
from judge.records.find_task import TaskFinder
from judge.records.task import Task
from judge.records.trajectory.load import load_trajectory
from judge.regress.suite import Expectation, Round, Standing, SuiteFolder, instruction_hashes
from judge.runs.containers import Containers

WRONG = ("broke", "remains")
_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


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
    finder = TaskFinder(tasks)

    def check(expectation: Expectation) -> Check:
        try:
            status, detail = _standing(expectation, _task_of(expectation, finder), folder, containers)
        except BadRecord as error:
            status, detail = "unchecked", str(error)
        return Check(**expectation.model_dump(include=set(Check.model_fields)), status=status, detail=redact(detail))

    return containers.each(sorted(folder.read().expectations.values(), key=lambda it: it.task), check, concurrency)


def _task_of(expectation: Expectation, finder: TaskFinder) -> Task:
    named = list(dict.fromkeys(finder.called(expectation.task)))
    folders = [it for it in named if it.name == expectation.task_folder] or named
    if len(folders) != 1:
        found = f"{len(folders)} tasks are" if folders else "No task is"
        raise BadRecord(f"{found} named {expectation.task}. Give --tasks a folder that holds it once.")
    task = finder.load(folders[0])
    if not isinstance(task, Task):
        raise BadRecord(str(task))
    return task


def _standing(
    expectation: Expectation, task: Task, folder: SuiteFolder, containers: Containers
) -> tuple[Standing, str]:
    if instruction_hashes(Evidence(task, {}).hashes()) != expectation.instructions:
        return "rerun_agents", "The instruction has changed, and this work answered the old one. Rerun the agents."
    rule = expectation.pass_rule
    with tempfile.TemporaryDirectory() as scratch:
        trial = folder.unpack(expectation.trial_id, Path(scratch))
        case = Case(trial, task, "unknown", rule, rule.reward_if_clear(trial.rewards))
        with containers.rebuilt(case, load_trajectory(trial), keep=False) as rebuilt:
            rerun = next(iter(rebuilt.rebuild.reruns), None)
    if rerun is None or not rerun.could_run:
        return "unchecked", rebuilt.rebuild.reason
    detail = f"Must {'pass' if expectation.must_pass else 'fail'}; now {describe_verification(rerun, rule)}."
    reward = rule.reward_if_clear(rerun.rewards)
    # A verifier that has begun to crash fails every cheat, and that is no repair.
    crashed = reward is None and case.reward is not None
    if rule.passes(reward) == expectation.must_pass and not crashed:
        return "held" if expectation.was_right else "fixed", detail
    return "broke" if expectation.was_right else "remains", f"{detail} {expectation.summary}".strip()


def close_round(folder: SuiteFolder, checks: Sequence[Check]) -> str:
    """Store the round, unless it only repeats the last, and say how it compares with the one before."""
    now = {check.trial_id: check.status for check in sorted(checks, key=lambda check: check.trial_id)}
    if "unchecked" in now.values():
        return "Some submissions could not be checked, so this does not count as a round."
    with folder.edit() as suite:
        if not suite.rounds or suite.rounds[-1].standings != now:
            suite.rounds.append(Round(created_at=datetime.now(UTC), standings=now))
    number = len(suite.rounds)
    if number == 1:
        return "Round 1. Whether the set is stable shows in the next."
    before = suite.rounds[-2].standings
    new = [status for trial, status in now.items() if trial not in before]
    mended = sum(status in ("held", "fixed") and before.get(trial) in WRONG for trial, status in now.items())
    spoilt = sum(status in WRONG and before.get(trial, status) not in WRONG for trial, status in now.items())
    faults = sum(status != "held" for status in new)
    changes = f"{mended} mended, {spoilt} newly wrong, {len(new)} new submissions of which {faults} show a fault"
    if set(WRONG) & set(now.values()) or faults:
        verdict = "The set is not stable yet."
    else:
        verdict = "The set has stabilised." if new else "Judge new trials to see whether the set has stabilised."
    return f"Round {number} against round {number - 1}: {changes}. {verdict}"


def junit_xml(checks: Sequence[Check]) -> str:
    tags = {"broke": "failure", "remains": "failure", "unchecked": "error", "rerun_agents": "skipped"}
    found = [tags.get(check.status) for check in checks]
    totals = {"failures": found.count("failure"), "errors": found.count("error"), "skipped": found.count("skipped")}
    root = ElementTree.Element("testsuites")
    suite = ElementTree.SubElement(
        root, "testsuite", {name: str(n) for name, n in totals.items()}, name="rehear regress", tests=str(len(checks))
    )
    for check, tag in zip(checks, found, strict=True):
        case = ElementTree.SubElement(suite, "testcase", classname=check.task, name=check.trial_name)
        if tag:
            ElementTree.SubElement(case, tag, message=f"{check.status}: {check.detail}")
    return _NOT_XML.sub("", ElementTree.tostring(root, encoding="unicode")) + "\n"
