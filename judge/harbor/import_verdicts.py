"""Verdicts from a Harbor job that ran exported cases.

Each is checked against the original trial and task. The copies in the judge's container, which it could have edited,
are never read.
"""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from harness_runners.atif import Exchange, Recorder
from harness_runners.base import Assignment
from harness_runners.budget import Usage
from judge.common.files import BadRecord, read_json
from judge.common.prompts import Prompts
from judge.common.storage import read_stored
from judge.common.text import one_line
from judge.harbor.export_tasks import EVIDENCE_FOLDER, MANIFEST, VERDICT_FILE, Manifest
from judge.hearing.evidence import Evidence
from judge.hearing.facts import Facts
from judge.hearing.judges import Heard, Judge
from judge.hearing.session import Session
from judge.hearing.verdict import Verdict
from judge.hearing.verdict_checks import decide
from judge.records.case import Case, load_trials
from judge.records.find_task import TaskFinder, compare
from judge.records.task import Task
from judge.records.trial import Trial
from judge.roles.judge import TrialJudge
from judge.runs.case_facts import facts_from_records
from judge.runs.pipeline import result_of_hearing
from judge.runs.run import NewResult, Run
from judge.runs.stored import CaseResult

_DEEPEST = 10


class Importer:
    def __init__(self, run: Run, jobs: Sequence[Path], tasks: Sequence[Path] = (), trials: Sequence[Path] = ()) -> None:
        """`tasks` and `trials` are folders to look under, for what has moved since the export."""
        self._run = run
        self._finder = TaskFinder(tasks, [*jobs, *trials])
        self._moved = {trial.id: trial.path for trial in load_trials(trials)} if trials else {}
        self._attempts: dict[tuple[str, str], int] = {}
        for result in run.folder.verdicts():
            key = (result.trial_id, result.judge_id)
            self._attempts[key] = max(self._attempts.get(key, 0), result.attempt)

    def take(self, hearing: Trial) -> CaseResult | None:
        """Stores the verdict of one trial of the job, once. Raises BadRecord if it cannot be checked."""
        manifest = self._manifest(hearing)
        case = self._original(manifest)
        judge = Judge(f"harbor/{hearing.agent}", hearing.model or "unnamed", manifest.prompt_digest, {})
        role = TrialJudge(Prompts(), manifest.criteria)
        subject = role.subject(case, self._run.containers.settings, self._run.containers.policy)
        slot = subject.slot(self._run.folder, judge.id, hearing.id)

        def produce(_: CaseResult | None) -> NewResult[CaseResult]:
            facts = facts_from_records(case, Evidence.of(case))
            heard = _check(hearing, manifest, facts, role, judge)
            earlier = slot.read_if_sound(CaseResult)
            product = result_of_hearing(subject, judge, earlier.attempt if earlier else self._next(case, judge), heard)
            trajectory = facts.evidence.trajectory()
            outside = {
                "commands_recorded": False,
                "replay_reason": facts.rebuild.reason,
                "agent_steps": len(trajectory.agent_steps) if trajectory else None,
            }
            workings = product.workings.model_copy(update={"rebuild": facts.rebuild})
            return replace(product, result=product.result.model_copy(update=outside), workings=workings)

        settled = self._run.settle(slot, CaseResult, produce)
        return settled.result if settled else None

    def _next(self, case: Case, judge: Judge) -> int:
        key = (case.trial.id, judge.id)
        self._attempts[key] = self._attempts.get(key, 0) + 1
        return self._attempts[key]

    def _manifest(self, hearing: Trial) -> Manifest:
        if hearing.problem:
            raise BadRecord(hearing.problem)
        if not (hearing.path / "result.json").exists():
            raise BadRecord(f"{hearing.path} has not finished. Import the job again once it has.")
        found = self._finder.find(hearing)
        if found.task is None:
            raise BadRecord(str(found.problem))
        if not (found.task.path / MANIFEST).exists():
            raise BadRecord(
                f"{found.task.path} was not made by `rehear export-tasks`. Name the job that ran the export."
            )
        return read_stored(found.task.path / MANIFEST, Manifest)

    def _original(self, manifest: Manifest) -> Case:
        folder = self._moved.get(manifest.trial_id, Path(manifest.trial))
        if not folder.is_dir():
            raise BadRecord(f"The trial that was judged is not at {folder}. Say where it is with --trials.")
        trial = Trial.load(folder)
        if trial.fingerprint != manifest.trial_digest:
            raise BadRecord(f"{folder} has changed since it was exported. Restore it, or export it again.")
        for path in (*self._finder.named(trial), Path(manifest.task_path)):
            task = self._finder.load(path)
            if isinstance(task, Task) and task.digest == manifest.task_digest:
                rule = manifest.pass_rule
                return Case(trial, task, compare(trial, task), rule, rule.reward_if_clear(trial.rewards))
        raise BadRecord(f"{manifest.task_path} has moved or changed since the export. Name a copy of it with --tasks.")


def _check(hearing: Trial, manifest: Manifest, facts: Facts, role: TrialJudge, judge: Judge) -> Heard[Verdict]:
    """No command was recorded, so a citation of a command or a proof is a fault like any other."""
    commands = facts.open_commands()
    session = Session(facts.evidence, commands, role.tools, lambda given: decide(given, facts, {}, role.criteria))
    assignment = Assignment(facts.case.trial.name, manifest.system, manifest.brief, role.tools, session.call)
    recorder = Recorder(judge.harness_name, judge.model, assignment)
    try:
        given = _read_verdict(hearing)
    except BadRecord as error:
        exchanges, failure = [], str(error)
    else:
        exchanges = [Exchange("submit", "submit", given, session.call("submit", given))]
        failure = "" if session.finding else f"The verdict has these faults:\n{session.last_faults}"
    spent = hearing.usage
    usage = Usage(spent.n_input_tokens or 0, spent.n_cache_tokens or 0, spent.n_output_tokens or 0, spent.cost_usd)
    recorder.agent(f"Judged in Harbor. Its own trace is in the trial {hearing.name}.", exchanges, usage=usage)
    transcript = recorder.finish("gave_up" if failure else "done", failure)
    return Heard(session.finding, failure, [], transcript, hearing.agent_seconds or 0)


def _read_verdict(hearing: Trial) -> dict[str, Any]:
    path = hearing.folder_of(hearing.phases[-1]) / "agent" / VERDICT_FILE
    if not path.exists():
        errors = [f" {each.exception_type}: {one_line(each.exception_message, 300)}" for each in hearing.exceptions]
        raise BadRecord(f"The judge wrote no {VERDICT_FILE} in {hearing.name}.{''.join(errors[:1])}")
    given = _with_evidence_names(read_json(path, hearing.path))
    if not isinstance(given, dict):
        raise BadRecord(f"{path} does not hold a JSON object.")
    return given


def _with_evidence_names(value: Any, depth: int = 0) -> Any:
    """A judge may cite a file by its path in the container."""
    if depth > _DEEPEST:
        raise BadRecord(f"The judge's {VERDICT_FILE} is nested more deeply than any verdict.")
    if isinstance(value, list):
        return [_with_evidence_names(item, depth + 1) for item in value]
    if not isinstance(value, dict):
        return value
    named = {key: _with_evidence_names(item, depth + 1) for key, item in value.items()}
    if isinstance(named.get("file"), str):
        named["file"] = named["file"].split(f"{EVIDENCE_FOLDER}/", 1)[-1]
    return named
