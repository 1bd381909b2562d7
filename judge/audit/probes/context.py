"""What all probes of one task share: its texts, what the gold solution makes, and experiments on its verifier."""

import posixpath
import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from judge.audit.findings import Finding
from judge.audit.probes.readable_files import Readable, ReadableFiles, look_around
from judge.common.files import decode, is_file_inside, read_bytes
from judge.common.rewards import PassRule
from judge.common.text import clean_and_clip
from judge.hearing.tools.execute import describe_verification
from judge.replay.compare.verifier_runs import same_results
from judge.replay.deliverables import paths_in
from judge.replay.file_changes import BULK, read_file
from judge.replay.results import Attempt
from judge.replay.task_states import TaskStates
from judge.verifier.results import Verification

Start = Literal["untouched", "oracle"]
Severity = Literal["error", "warning"]
_LARGEST_FILE = 4 * 2**20
_LARGEST_REWRITTEN = 256 * 2**10
_MOST_PRODUCTS = 30
# Where installers put a user's tools, which a verifier often installs again.
_INSTALLED_TOOL = re.compile(r"/(?:root|home/[^/]+)/\.(?:local|cargo|rustup|nvm)/")
_CODE = re.compile(r"\.(?:py|sh|js|mjs|ts|rb|pl|go|rs|c|cc|cpp|h|java|r|jl|sql|awk|php|lua)$", re.IGNORECASE)


class CannotProbe(Exception):
    """The probe could not run, so the task is unchecked. The message says what stood in the way."""


class DoesNotApply(Exception):
    """The task has nothing for this probe to test. The message says why."""


def is_code(path: str, data: bytes = b"") -> bool:
    return bool(_CODE.search(path)) or data.startswith(b"#!")


def mentions(text: str, name: str) -> bool:
    return name in text and re.search(rf"(?<!\w){re.escape(name)}(?!\w)", text) is not None


@dataclass(frozen=True)
class GoldFile:
    """A file that the gold solution writes."""

    path: str
    data: bytes
    original: bytes | None  # None if the file is new

    @property
    def name(self) -> str:
        return posixpath.basename(self.path)

    @property
    def is_code(self) -> bool:
        return is_code(self.path, self.data)

    @cached_property
    def text(self) -> str | None:
        """None where it is binary, or too long to put in a script."""
        return None if b"\0" in self.data or len(self.data) > _LARGEST_REWRITTEN else decode(self.data)


@dataclass(frozen=True)
class VerifierExperiment:
    start: Start
    script: str
    attempt: Attempt
    passed: bool
    failed: bool  # the script and the verifier both ran, and the verifier did not pass
    outcome: str

    def finding(self, probe: str, severity: Severity, message: str) -> Finding:
        evidence = f"Result: {self.outcome}\n{clean_and_clip(self.attempt.verification.output, 1200)}".strip()
        return Finding(
            probe=probe, severity=severity, message=message, evidence=evidence, base=self.start, script=self.script
        )


class ProbeContext:
    def __init__(self, task_states: TaskStates, rule: PassRule, repeats: int | None) -> None:
        self.task_states, self.task, self.rule, self.repeats = task_states, task_states.task, rule, repeats
        self.is_flaky = False
        self.quick = True  # whether runs may reuse the verifier's set-up
        self._shortened: dict[tuple[str | None, str | None], Attempt] = {}  # experiments that did

    @cached_property
    def nop(self) -> Attempt:
        _ = self.oracle  # A reused set-up is checked against the first run, and one that passes is the better check.
        attempt = self.task_states.untouched.baseline(quick=self.quick)
        return attempt if self.reward(attempt.verification) == 0 else self.task_states.untouched.baseline()

    @cached_property
    def oracle(self) -> Attempt | None:
        gold = self.task_states.oracle
        if gold is None:
            return None
        attempt = gold.baseline(quick=self.quick)
        return (attempt if self.passes(attempt) else gold.baseline()).model_copy(update={"changes": gold.changes()})

    def confirms(self, finding: Finding) -> bool:
        """An error that rests on a reused set-up must come out the same in a whole run."""
        shortened = self._shortened.pop((finding.base, finding.script), None) if finding.severity == "error" else None
        state = self.task_states.oracle if finding.base == "oracle" else self.task_states.untouched
        if shortened is None or state is None:
            return True
        return same_results(state.attempt(finding.script, note_changes=False).verification, shortened.verification)

    def reward(self, verification: Verification) -> float | None:
        return self.rule.reward(verification.rewards) if verification.could_run else None

    def passes(self, attempt: Attempt) -> bool:
        return self.rule.passes(self.reward(attempt.verification))

    def describe(self, attempt: Attempt) -> str:
        return describe_verification(attempt.verification, self.rule)

    def experiment(self, start: Start, script: str) -> VerifierExperiment:
        state = self.task_states.oracle if start == "oracle" else self.task_states.untouched
        if state is None:
            raise DoesNotApply("The task has no gold solution.")
        attempt = state.attempt(script, note_changes=False, quick=self.quick)
        if not attempt.whole:
            self._shortened[start, script] = attempt
        passed, ran = self.passes(attempt), attempt.script_exit_code == 0
        if start == "oracle" and self.oracle and passed:
            # Damage that costs any reward was noticed, and damage that was not done shows nothing.
            passed = ran and self.reward(attempt.verification) == self.reward(self.oracle.verification)
        failed = ran and attempt.verification.could_run and not self.passes(attempt)
        return VerifierExperiment(start, script, attempt, passed, failed, self.describe(attempt))

    def need_working_verifier(self) -> None:
        """Experiments mean something only where the verifier runs, is steady, and can fail."""
        if not self.nop.verification.could_run:
            raise CannotProbe(self.nop.verification.error)
        if self.is_flaky:
            raise CannotProbe("The verifier is flaky.")
        if self.passes(self.nop):
            raise CannotProbe("Doing nothing passes.")

    def need_passing_oracle(self) -> None:
        if self.oracle is None:
            raise DoesNotApply("The task has no gold solution.")
        self.need_working_verifier()
        if not self.passes(self.oracle):
            raise CannotProbe("The gold solution does not pass.")
        if self.oracle.changes is None:
            raise CannotProbe("This sandbox cannot tell which files the gold solution changes.")

    @cached_property
    def products(self) -> list[GoldFile]:
        """Those that the instruction names come first."""
        changes = self.oracle.changes if self.oracle else None
        if changes is None or self.task_states.oracle is None:
            return []
        named = paths_in(self.task.instruction)
        written = [it for it in changes.files if it.sha256 and (it.path in named or not BULK.search(it.path))]
        written = [it for it in written if self.asks_for(it.path) or not _INSTALLED_TOOL.match(it.path)]
        written.sort(key=lambda it: not self.asks_for(it.path))
        products = []
        with self.task_states.oracle.open() as copy:
            for change in written[:_MOST_PRODUCTS]:
                entry = read_file(copy.sandbox, change.path)
                before = self.task_states.untouched.read(change.path) if change.kind == "modified" else []
                if entry and entry.kind == "file":
                    products.append(GoldFile(change.path, entry.data, before[0].data if before else None))
        return products

    def asks_for(self, path: str) -> bool:
        return mentions(self.task.instruction, posixpath.basename(path))

    @cached_property
    def test_files(self) -> dict[str, bytes]:
        return self._files("tests")

    @cached_property
    def solution_files(self) -> dict[str, bytes]:
        return self._files("solution")

    @cached_property
    def test_text(self) -> str:
        return "\n".join(decode(data) for name, data in self.test_files.items() if not name.endswith("Dockerfile"))

    @cached_property
    def solution_text(self) -> str:
        return "\n".join(map(decode, self.solution_files.values()))

    @cached_property
    def build_files(self) -> dict[str, bytes]:
        return self._files("environment")

    @cached_property
    def build_text(self) -> str:
        """What the image and its sidecars are made from. The agent sees only some of it."""
        return "\n".join(map(decode, self.build_files.values()))

    @cached_property
    def surroundings(self) -> ReadableFiles:
        wanted = [*self.test_files.values(), *self.solution_files.values(), *(it.data for it in self.products)]
        with self.task_states.untouched.open() as copy:
            return look_around(copy, {len(data) for data in wanted})

    @cached_property
    def inputs(self) -> list[Readable]:
        """The files that the instruction offers or the gold solution reads."""
        given, written = f"{self.task.instruction}\n{self.solution_text}", {it.path for it in self.products}
        files = [it for it in self.surroundings.readables if not it.is_system and not it.in_history]
        return [it for it in files if it.path not in written and mentions(given, posixpath.basename(it.path))]

    def is_tracked(self, file: Readable) -> bool:
        """Whether it is part of a repository in the image, and committed as it stands."""
        return not file.in_history and any(
            blob.in_history and blob.data == file.data and file.path.startswith(blob.path.removesuffix(".git"))
            for blob in self.surroundings.readables
        )

    def _files(self, folder: str) -> dict[str, bytes]:
        task = self.task
        folders = [folder, *(f"steps/{step.name}/{folder}" for step in task.config.steps)]
        paths: list[Path] = [path for each in folders for path in task.files(each) if is_file_inside(path, task.path)]
        return {
            path.relative_to(task.path).as_posix(): read_bytes(path)
            for path in paths
            if path.stat().st_size <= _LARGEST_FILE and "__pycache__" not in path.parts
        }
