"""A verifier's regression suite: past submissions, and what the verifier must say of each.

suite.json                  the format version, the expectations and the rounds
submissions/<key>.zip       what a trial's rebuild needs, so that the suite outlives the jobs
"""

import json
import re
import zipfile
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from datetime import datetime
from pathlib import Path
from typing import Literal

from filelock import FileLock
from pydantic import BaseModel

from judge.common.files import BadRecord, decode
from judge.common.redaction import redact
from judge.common.rewards import PassRule
from judge.common.storage import FORMAT_VERSION, key_of, read_stored, write_atomically
from judge.errors import RehearError
from judge.hearing.evidence import Evidence
from judge.hearing.verdict import Outcome
from judge.records.trial import Trial
from judge.runs.find_inputs import InputFinder
from judge.runs.folder import workings_of
from judge.runs.reviews import Label
from judge.runs.stored import CaseResult

Standing = Literal["held", "fixed", "broke", "remains", "rerun_agents", "unchecked"]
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

    @property
    def was_right(self) -> bool:
        return self.outcome in ("TP", "TN")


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
    rounds: list[Round] = []


def default_place(tasks: Path) -> Path:
    """Never inside a task, whose hash it would change."""
    return (tasks.resolve().parent if (tasks / "task.toml").exists() else tasks) / _FOLDER_NAME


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

    def add(self, results: Sequence[CaseResult], reviews: Sequence[Label], sources: InputFinder) -> list[LeftOutTrial]:
        """A settled review outranks the judge, and a newer verdict replaces an older expectation."""
        reviewed, left_out = {label.trial_id: label for label in reviews}, []
        with self.edit() as suite:
            for result in results:
                try:
                    expectation = _expectation(result, reviewed.get(result.trial_id))
                    if not self._archive(result.trial_id).exists():
                        self._keep(result, sources)
                    suite.expectations[result.trial_id] = expectation
                except BadRecord as reason:
                    suite.expectations.pop(result.trial_id, None)
                    left_out.append(
                        LeftOutTrial(
                            **result.model_dump(include=set(LeftOutTrial.model_fields)) | {"reason": str(reason)}
                        )
                    )
        return left_out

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
        with zipfile.ZipFile(partial, "w") as archive:
            for name, path in evidence.files.items():
                if any(pattern.fullmatch(name) for pattern in wanted):
                    member = zipfile.ZipInfo(name.removeprefix("trial/"))
                    member.external_attr = path.stat().st_mode << 16
                    archive.writestr(member, _without_keys(name, evidence.data(name)), zipfile.ZIP_DEFLATED)
        partial.replace(self._archive(result.trial_id))


def _without_keys(name: str, data: bytes) -> bytes:
    """A suite is made to be committed. JSON is redacted string by string, so that it stays JSON."""
    text = decode(data)
    if name.endswith((".json", ".jsonl")):
        masked = re.sub(r'"(?:[^"\\\n]|\\.)*+"', lambda found: _redact_literal(found[0]), text)
    else:
        masked = text if b"\0" in data else redact(text)
    return data if masked == text else masked.encode(errors="replace")


def _redact_literal(literal: str) -> str:
    try:
        value = json.loads(literal)
    except ValueError:
        return literal
    return literal if redact(value) == value else json.dumps(redact(value))


def _expectation(result: CaseResult, review: Label | None) -> Expectation:
    outcome = review.outcome if review else result.outcome
    if outcome is None:
        raise BadRecord(f"It has no verdict ({result.status}).")
    if result.replay != "reproduced":
        raise BadRecord(f"Its replay is {result.replay}: {result.replay_reason}")
    correct = {"TP": "yes", "FN": (review or result).work_correct}.get(outcome, "no")
    if correct not in ("yes", "no"):
        raise BadRecord("It is not known whether its work was correct.")
    return Expectation(
        trial_id=result.trial_id,
        trial_name=result.trial_name,
        task=result.task,
        task_folder=Path(result.task_path or result.task).name,
        must_pass=correct == "yes",
        outcome="TN" if (outcome, correct) == ("FN", "no") else outcome,
        decided_by=review.reviewer if review else result.judge_id,
        summary=review.note if review else result.summary,
        pass_rule=result.pass_rule,
        instructions=instruction_hashes(workings_of(result).source_hashes),
    )
