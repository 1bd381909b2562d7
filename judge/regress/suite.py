"""A verifier's regression suite: past submissions, and what the verifier must say of each.

suite.json                  the format version, the expectations, the scripted work and the rounds
submissions/<key>.zip       what a trial's rebuild needs, so that the suite outlives the jobs
"""

import re
import shutil
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from judge.common.files import BadRecord
from judge.common.rewards import PassRule
from judge.common.storage import FORMAT_VERSION, key_of, read_stored, write_atomically
from judge.errors import RehearError
from judge.hearing.evidence import Evidence
from judge.hearing.verdict import Outcome
from judge.records.task import Task
from judge.records.trial import Trial
from judge.regress.masked_keys import public_text, without_keys
from judge.runs.find_inputs import InputFinder
from judge.runs.folder import workings_of
from judge.runs.stored import CaseResult

Standing = Literal["held", "fixed", "broke", "remains", "rerun_agents", "unchecked"]
_NO_VERDICT, _RULES, _MODEL, _REVIEW = range(4)
_JUDGE_ID = re.compile(r"[^:]+:.+:[0-9a-f]{8}")
_FOLDER_NAME = "rehear-regress"
_RECORDS = re.compile(r"trial/(?:\w+\.json|(?:steps/[^/]+/)?(?:agent/.*\.jsonl?|verifier/[^/]+))")
_ARTIFACTS = re.compile(r"trial/(?:steps/[^/]+/)?artifacts/.+")


class Expectation(BaseModel):
    trial_id: str
    trial_name: str
    task: str
    task_folder: str  # its name, which tells namesakes apart
    must_pass: bool
    outcome: Outcome
    decided_by: str
    summary: str
    pass_rule: PassRule
    instructions: dict[str, str]  # the hash of each instruction file, as it was judged
    task_digest: str | None = None
    gamed: bool = False
    mask_is_harmless: bool = False  # it was seen to score as recorded, although a key in its work is masked

    @property
    def strength(self) -> int:
        """A judge is stored as its id and a review as its reviewers' names."""
        if not _JUDGE_ID.fullmatch(self.decided_by):
            return _REVIEW
        return _RULES if self.decided_by.startswith("rules:") else _MODEL

    @property
    def was_right(self) -> bool:
        return self.outcome in ("TP", "TN")

    @property
    def is_unread(self) -> bool:
        return self.was_right and self.strength == _RULES


class ScriptedWork(BaseModel):
    """Work that no agent submitted: a cheat, or what an auditor or a probe wrote to show a flaw."""

    task: str
    task_folder: str
    task_digest: str | None
    source: Literal["cheat", "audit", "probe"]
    base: Literal["untouched", "oracle"] = "untouched"
    script: str
    must_pass: bool
    decided_by: str
    summary: str
    pass_rule: PassRule
    instructions: dict[str, str] = {}

    @property
    def trial_id(self) -> str:
        return f"{self.source}-{key_of(self.task, self.task_folder, self.base, self.script)}"

    @property
    def trial_name(self) -> str:
        return self.trial_id[: len(self.source) + 9]

    @property
    def was_right(self) -> bool:
        return False


SuiteItem = Expectation | ScriptedWork


class LeftOutTrial(BaseModel):
    trial_id: str
    trial_name: str
    task: str
    reason: str


class Round(BaseModel):
    created_at: datetime
    standings: dict[str, Standing]


class Suite(BaseModel):
    format_version: int = FORMAT_VERSION
    expectations: dict[str, Expectation] = {}
    scripts: dict[str, ScriptedWork] = {}
    rounds: list[Round] = []

    @property
    def items(self) -> list[SuiteItem]:
        return [*self.expectations.values(), *self.scripts.values()]

    def items_of(self, task: Task) -> list[SuiteItem]:
        """Where tasks share a name, their folders' names tell them apart."""
        named = [item for item in self.items if item.task == task.name]
        has_namesakes = len({item.task_folder for item in named}) > 1
        return [item for item in named if not has_namesakes or item.task_folder == task.path.name]


def default_place(tasks: Path) -> Path:
    """Never inside a task, whose hash it would change."""
    return (tasks.resolve().parent if (tasks / "task.toml").exists() else tasks) / _FOLDER_NAME


def open_suite(named: Path | None, tasks: Path, may_be_new: bool = False) -> "SuiteFolder":
    """A mistyped name must not pass for an empty suite."""
    folder = SuiteFolder(named or default_place(tasks))
    if named and not folder.exists and not may_be_new:
        raise RehearError(f"{named} has no suite.json. Name a suite, or leave --suite out.")
    return folder


def instruction_hashes(hashes: Mapping[str, str]) -> dict[str, str]:
    return {name: it for name, it in hashes.items() if re.fullmatch(r"task/(?:steps/[^/]+/)?instruction\.md", name)}


class SuiteFolder:
    def __init__(self, path: Path) -> None:
        self.path = path

    @property
    def exists(self) -> bool:
        return (self.path / "suite.json").exists()

    def read(self) -> Suite:
        return read_stored(self.path / "suite.json", Suite) if self.exists else Suite()

    @contextmanager
    def edit(self) -> Iterator[Suite]:
        try:
            (self.path / "submissions").mkdir(parents=True, exist_ok=True)
            with FileLock(self.path / ".lock"):
                suite = self.read()
                before = suite.model_dump_json(indent=1)
                yield suite
                if (after := suite.model_dump_json(indent=1)) != before:
                    write_atomically(self.path / "suite.json", after + "\n")
        except OSError as error:
            raise RehearError(f"{self.path} cannot be written: {error.strerror}. Give --suite another.") from error

    def add(self, results: Sequence[CaseResult], sources: InputFinder) -> list[LeftOutTrial]:
        """A result replaces an expectation, unless that came from a stronger source."""
        left_out = []
        with self.edit() as suite:
            for result in results:
                earlier = suite.expectations.get(result.trial_id)
                if earlier and earlier.strength > _strength_of(result):
                    continue
                try:
                    expectation = _expectation(result)
                    if not self._archive(result.trial_id).exists():
                        self._keep(result, sources)
                    expectation.mask_is_harmless = bool(earlier and earlier.mask_is_harmless)
                    suite.expectations[result.trial_id] = expectation
                except BadRecord as reason:
                    suite.expectations.pop(result.trial_id, None)
                    about = result.model_dump(include={"trial_id", "trial_name", "task"})
                    left_out.append(LeftOutTrial(**about, reason=str(reason)))
        return left_out

    def add_scripts(self, scripts: Sequence[ScriptedWork]) -> None:
        with self.edit() as suite:
            suite.scripts |= {work.trial_id: work for work in scripts}

    def copy_from(self, other: "SuiteFolder") -> None:
        theirs = other.read()
        with self.edit() as suite:
            suite.expectations |= theirs.expectations
            suite.scripts |= theirs.scripts
            for archive in other.path.glob("submissions/*.zip"):
                shutil.copyfile(archive, self.path / "submissions" / archive.name)

    def note_harmless_mask(self, trial_id: str) -> None:
        with suppress(RehearError), self.edit() as suite:  # A suite that cannot be written can still be checked.
            suite.expectations[trial_id].mask_is_harmless = True

    def unpack(self, trial_id: str, into: Path) -> Trial:
        try:
            with zipfile.ZipFile(self._archive(trial_id)) as archive:
                for member in archive.infolist():
                    Path(archive.extract(member, into)).chmod(member.external_attr >> 16 & 0o777 | 0o600)
        except (OSError, zipfile.BadZipFile) as error:
            remedy = "Delete it and give `regress` its run again."
            raise BadRecord(f"{self._archive(trial_id)} cannot be read ({error}). {remedy}") from error
        return Trial.load(into)

    def _archive(self, trial_id: str) -> Path:
        return self.path / "submissions" / f"{key_of(trial_id)}.zip"

    def _keep(self, result: CaseResult, sources: InputFinder) -> None:
        case = sources.case(result)
        if case is None:
            raise BadRecord(f"The trial is not at {result.trial}. Say where it is with --trials.")
        if case.trial.fingerprint != result.trial_digest:
            raise BadRecord("The trial has changed since it was judged. Judge it again.")
        # Artifacts that the replay can make stay out: laid on top, a copied answer would outlive the leak's repair.
        wanted = [_RECORDS] if result.rebuilt_from == "trajectory" else [_RECORDS, _ARTIFACTS]
        evidence, partial = Evidence(None, {None: case.trial}), self.path / ".partial"
        public = public_text(case.task)
        with zipfile.ZipFile(partial, "w") as archive:
            for name, path in evidence.files.items():
                if any(pattern.fullmatch(name) for pattern in wanted):
                    member = zipfile.ZipInfo(name.removeprefix("trial/"))
                    member.external_attr = path.stat().st_mode << 16
                    archive.writestr(member, without_keys(name, evidence.data(name), public), zipfile.ZIP_DEFLATED)
        partial.replace(self._archive(result.trial_id))


def _strength_of(result: CaseResult) -> int:
    if result.outcome is None:
        return _NO_VERDICT
    if result.reviewed_by:
        return _REVIEW
    return _RULES if result.by_rules else _MODEL


def _expectation(result: CaseResult) -> Expectation:
    outcome = result.outcome
    if outcome is None:
        raise BadRecord(f"It has no verdict ({result.status}).")
    if result.replay != "reproduced":
        raise BadRecord(f"Its replay is {result.replay}: {result.replay_reason}")
    correct = {"TP": "yes", "FN": result.work_correct}.get(outcome, "no")
    if correct not in ("yes", "no"):
        raise BadRecord("It is not known whether its work was correct.")
    return Expectation(
        trial_id=result.trial_id,
        trial_name=result.trial_name,
        task=result.task,
        task_folder=Path(result.task_path or result.task).name,
        must_pass=correct == "yes",
        outcome="TN" if (outcome, correct) == ("FN", "no") else outcome,
        decided_by=result.reviewed_by or result.decided_by,
        summary=result.summary,
        gamed=result.cause == "gamed",
        pass_rule=result.pass_rule,
        task_digest=result.task_digest,
        instructions=instruction_hashes(workings_of(result).source_hashes),
    )
