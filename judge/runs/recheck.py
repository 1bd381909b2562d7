"""Checking a stored verdict again, with no model: its sources, its citations and its proof."""

from collections.abc import Iterable, Iterator, Mapping
from contextlib import ExitStack, contextmanager
from dataclasses import replace
from typing import Literal

from pydantic import BaseModel, computed_field

from judge.common.files import BadRecord
from judge.hearing.citations import BadCitation, check_citation
from judge.hearing.evidence import Evidence
from judge.hearing.verdict import Base, Citation, Proof, Record
from judge.records.case import Case
from judge.records.task import Task
from judge.replay.task_states import State
from judge.runs.containers import Containers
from judge.runs.find_inputs import InputFinder
from judge.runs.folder import workings_of
from judge.runs.stored import CaseResult
from sandbox.base import SandboxError

# A verifier that fails half the time would miss all of these once in a thousand checks.
_TRIES_WHEN_FLAKY = 10


class Recheck(BaseModel):
    subject: str
    judge_id: str
    trial_id: str | None = None
    citations_matched: int = 0
    proofs_rerun: int = 0
    changed: list[str] = []
    cannot_check: list[str] = []
    downloads_changed: list[str] = []  # no change by itself: package indexes change daily

    @computed_field  # type: ignore[prop-decorator]
    @property
    def status(self) -> Literal["holds", "changed", "cannot_check"]:
        return "changed" if self.changed else "cannot_check" if self.cannot_check else "holds"

    def compare_sources(self, stored: Mapping[str, str], evidence: Evidence) -> None:
        now = evidence.hashes()
        for name in sorted(stored.keys() | now.keys()):
            if stored.get(name) != now.get(name):
                how = "is new" if name not in stored else "is gone" if name not in now else "has been edited"
                self.changed.append(f"{name} {how}")

    def match(self, citations: Iterable[Citation], evidence: Evidence, records: Mapping[str, Record]) -> None:
        for citation in citations:
            # A rebuilt file may differ in a timestamp, so for those only the quote must hold.
            rebuilt = evidence.is_in_container(citation.file or "")
            if rebuilt and evidence.state is None:
                self.cannot_check.append(f"the quote from {citation.place} needs the container")
                continue
            try:
                found = check_citation(citation, evidence, records)
            except BadCitation as error:
                self.changed.append(f"the citation of {citation.place} ({citation.quote[:60]!r}): {error}")
                continue
            if found.source_sha256 != citation.source_sha256 and not rebuilt:
                self.changed.append(f"the source of the citation of {citation.place} has been edited")
            elif found.excerpt != citation.excerpt and not rebuilt:
                self.changed.append(f"the quote or the excerpt of {citation.place} has been edited")
            else:
                self.citations_matched += 1


def recheck_verdict(result: CaseResult, sources: InputFinder, containers: Containers) -> Recheck:
    check = Recheck(subject=result.trial_name, trial_id=result.trial_id, judge_id=result.judge_id)
    case = sources.case(result)
    if case is None:
        check.cannot_check.append(f"the trial is not at {result.trial}; say where it is with --trials")
    elif result.task_missing and not case.problem:
        with reporting_faults(check) as stack:
            _recheck(result, replace(case, task=None), None, containers, check, stack)
    elif case.task is None and not case.problem:
        check.cannot_check.append(f"the task {result.task} was not found; say where it is with --tasks")
    elif case.task is None or case.problem:
        check.changed.append(str(case.problem))
    else:
        with reporting_faults(check) as stack:
            _recheck(result, case, case.task, containers, check, stack)
    return check


@contextmanager
def reporting_faults(check: Recheck) -> Iterator[ExitStack]:
    try:
        with ExitStack() as stack:
            yield stack
    except BadRecord as error:
        check.changed.append(str(error))
    except SandboxError as error:
        check.cannot_check.append(f"the sandbox failed: {error}")


def _recheck(
    result: CaseResult, case: Case, task: Task | None, containers: Containers, check: Recheck, stack: ExitStack
) -> None:
    workings, evidence = workings_of(result), Evidence.of(case)
    records = {record.id: record for record in workings.records}
    check.compare_sources(workings.source_hashes, evidence)
    if (case.reward, case.passed) != (result.reward, result.passed):
        check.changed.append(f"the verdict has reward {result.reward}, but the trial has {case.reward}")
    citations = [citation for claim in result.claims for citation in claim.citations]
    citations += [citation for answer in result.criteria.values() for citation in answer.citations]
    in_container = [citation for citation in citations if evidence.is_in_container(citation.file or "")]
    check.match([citation for citation in citations if citation not in in_container], evidence, records)
    proof = result.proof
    if proof and not _is_as_recorded(proof, records.get(proof.record)):
        check.changed.append(f"the proof differs from its record {proof.record}")
    if task is None or not (proof or in_container):
        return
    task_states = stack.enter_context(containers.task_states(task, case.trial.config))
    states: dict[Base, State | None] = {
        "untouched": task_states.untouched,
        "oracle": task_states.oracle,
        "submission": None,
    }
    if in_container or (proof and proof.base == "submission"):
        rebuild, submission = task_states.rebuild(case, evidence.trajectory())
        if submission:
            stack.callback(submission.close)
        if submission is None or (rebuild.replay == "diverged" != result.replay and not _is_by_chance(proof)):
            check.cannot_check.append(f"the submission could not be rebuilt as before: {rebuild.reason}")
        else:
            evidence.state = states["submission"] = submission
    check.match(in_container, evidence, records)
    if proof:
        _rerun(proof, states[proof.base], result, check)


def _is_as_recorded(proof: Proof, record: Record | None) -> bool:
    recorded = record and (record.base, record.command, record.reward, record.passed)
    return recorded == (proof.base, proof.script, proof.reward, proof.passed)


def _is_by_chance(proof: Proof | None) -> bool:
    """A proof that the unchanged submission passes is a proof that the verifier is flaky."""
    return proof is not None and proof.base == "submission" and not proof.script


def _rerun(proof: Proof, state: State | None, result: CaseResult, check: Recheck) -> None:
    if state is None:
        check.cannot_check.append(f"the proof {proof.record} needs the {proof.base} container")
        return
    for _ in range(_TRIES_WHEN_FLAKY if result.replay == "flaky" or _is_by_chance(proof) or not proof.passed else 1):
        verification = state.attempt(proof.script or None).verification
        if not verification.could_run:
            check.cannot_check.append(f"the verifier of proof {proof.record} cannot run here: {verification.error}")
            return
        reward = result.pass_rule.reward_if_clear(verification.rewards)
        if result.pass_rule.passes(reward) == proof.passed:
            check.proofs_rerun += 1
            return
    check.changed.append(f"the proof {proof.record} now gives reward {reward}, not {proof.reward}")
