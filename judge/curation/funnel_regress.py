"""Holding a repaired task to the verdicts on its old trials, once for each repair and set of verdicts."""

from collections.abc import Sequence
from pathlib import Path

from pydantic import BaseModel

from judge.curation.funnel_ledger import Entry
from judge.runs.folder import key_of, read_stored, write_atomically
from judge.runs.regression import WRONG, Check, check_suite
from judge.runs.regression_suite import SuiteFolder
from judge.runs.results import FORMAT_VERSION
from judge.runs.reviews import Label
from judge.runs.run import Run
from judge.runs.sources import Sources


class _Checked(BaseModel):
    format_version: int = FORMAT_VERSION
    checks: list[Check]


def hold_to_verdicts(entry: Entry, reviews: Sequence[Label], run: Run, folder: Path) -> None:
    suite, task = SuiteFolder(folder / key_of(entry.fate.source, entry.fate.task)), entry.dossier.task
    suite.add(entry.verdicts, reviews, Sources())
    stored = suite.path / f"checked-{key_of(task and task.digest, suite.read().model_dump(), run.workshop.policy)}.json"
    if stored.exists():
        checks = read_stored(stored, _Checked).checks
    else:
        checks = list(check_suite(suite, [entry.dossier.path], run.workshop, run.concurrency))
    if unchecked := [check for check in checks if check.status == "unchecked"]:
        entry.stop("unfinished", f"{unchecked[0].trial_name} could not be checked: {unchecked[0].detail}")
        return
    write_atomically(stored, _Checked(checks=checks).model_dump_json(indent=1))
    if wrong := [check for check in checks if check.status in WRONG]:
        how_many = f"The repair is wrong about {len(wrong)} of {len(checks)} past submissions."
        entry.stop("dropped", f"{how_many} {wrong[0].trial_name}: {wrong[0].detail}")
