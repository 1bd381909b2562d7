"""What the page of one audit shows."""

from pathlib import PurePath

from judge.errors import RehearError
from judge.hearing.evidence import Evidence
from judge.hearing.verdict import Verdict
from judge.report.detail import NO_TASK, Detail, Hearing, citations_in, facts_only, hearing_of, read_workings
from judge.report.evidence_texts import file_texts, step_texts
from judge.runs.find_inputs import InputFinder
from judge.runs.results import HeardTask
from judge.runs.stored import AuditResult


def audit_detail(task: HeardTask, sources: InputFinder, *, hidden: bool = False, for_review: bool = False) -> Detail:
    result = task.hearings[0] if hidden else task.result
    detail = Detail(probes=result.findings)
    # A report is shared, and need not say where the trials were kept.
    detail.trials = [trial.model_copy(update={"trial": PurePath(trial.trial).name}) for trial in result.trials]
    if hidden:
        detail.hearings = [facts_only(read_workings(result, detail.notes))]
    else:
        detail.hearings = [_heard(each, detail.notes) for each in task.hearings]
        if len(task.hearings) > 1 or result.reviewed_by:
            detail.hearings.insert(0, _heard(result, detail.notes).model_copy(update={"title": "Counted"}))
    try:
        _add_evidence(detail, result, sources, for_review=for_review)
    except (RehearError, OSError):
        detail.excerpts_only = True
        detail.notes.append("Some files of the task or its trials cannot be read. Stored excerpts stand in for them.")
    detail.notes = list(dict.fromkeys(detail.notes))
    return detail


def _heard(result: AuditResult, notes: list[str]) -> Hearing:
    verdict = Verdict(**result.model_dump(include={"status", "reason", "confidence", "summary", "criteria"}))
    hearing = hearing_of(result, verdict, result.decision or result.status, notes)
    hearing.alignment, hearing.repair = result.alignment, result.repair
    hearing.flaws, hearing.first_phase = result.flaws, result.first_phase
    return hearing


def _add_evidence(detail: Detail, result: AuditResult, sources: InputFinder, *, for_review: bool) -> None:
    task, trials = sources.audited(result)
    if task is None or task.digest != result.task_digest:
        task, detail.excerpts_only = None, True
        detail.notes.append(NO_TASK)
    if gone := len(result.trials) - len(trials):
        detail.notes.append(f"{gone} of its trials are gone. If they have moved, name their new place with --trials.")
    evidence, citations = Evidence(task, dict(trials.items())), citations_in(detail.hearings)
    detail.files = file_texts(evidence, citations, for_review=for_review)
    # A shared report holds only the cited steps, or a task with many trials would outweigh all else.
    cited = {(citation.trial, citation.step) for citation in citations if citation.step is not None}
    for label in (label for label in trials if for_review or any(label == whose for whose, _ in cited)):
        steps = (step for step in evidence.steps(label) if for_review or (label, step.number) in cited)
        detail.steps += step_texts(steps, citations, label)
