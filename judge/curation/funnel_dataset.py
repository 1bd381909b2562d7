"""The funnel's last stage: choosing among the tasks that are left, and writing them as a dataset."""

from collections.abc import Sequence
from itertools import count
from pathlib import Path

from judge.curation.funnel_ledger import Entry
from judge.curation.observations import of_trials
from judge.curation.select import Candidate, Selection, SelectRules, select_tasks
from judge.curation.select_dataset import MANIFEST, write_dataset
from judge.records.folders import find_task_folders
from judge.records.settings import Settings
from judge.records.task import Task


def select_dataset(entries: Sequence[Entry], settings: Settings, output: Path) -> Path:
    """A repaired task counts by its rerun. A dataset that differs from the new one is moved aside, never removed."""
    rules = settings.section("select", SelectRules)
    scored = {(entry.fate.source, entry.fate.task): entry for entry in entries if entry.scores}
    candidates = [_candidate(entry, rules.domain_key) for entry in scored.values()]
    selection = select_tasks(candidates, of_trials([score for entry in entries for score in entry.scores]), rules)
    choices = {choice.path: choice for choice in selection.tasks}
    for entry in (entry for entry in entries if entry.fate.status == "pending"):
        choice = choices[entry.dossier.path.resolve()]
        entry.stop("selected" if choice.selected else "dropped", f"{choice.reason[:1].upper()}{choice.reason[1:]}.")
    dataset = output / "dataset"
    if dataset.exists() and not _holds(dataset, selection):
        dataset.rename(next(path for n in count(1) if not (path := output / f"dataset-earlier-{n}").exists()))
    if not dataset.exists():
        write_dataset(selection, dataset)
    return dataset


def _candidate(entry: Entry, domain_key: str) -> Candidate:
    fate = entry.fate
    if fate.status != "pending" or entry.dossier.task is None:
        return Candidate(fate.task, fate.source, barred=f"it left at {fate.stage}")
    domain = entry.dossier.task.config.metadata.get(domain_key)
    domain = domain[0] if isinstance(domain, list) and domain else domain
    return Candidate(fate.task, fate.source, str(domain) if domain else None, entry.dossier.task.path)


def _holds(dataset: Path, selection: Selection) -> bool:
    wanted = sorted(Task.load(choice.path).digest for choice in selection.selected if choice.path)
    written = sorted(Task.load(folder).digest for folder in find_task_folders(dataset))
    return written == wanted and (dataset / MANIFEST).exists()
