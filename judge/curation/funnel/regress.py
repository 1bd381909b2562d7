"""Holding a repaired task to the verdicts on its old trials, once for each repair and set of verdicts."""

from pathlib import Path

from pydantic import BaseModel

from judge.common.storage import FORMAT_VERSION, key_of, read_stored, write_atomically
from judge.curation.funnel.state import FunnelTask
from judge.regress.check import WRONG, Check, check_suite
from judge.regress.suite import SuiteFolder
from judge.runs.find_inputs import InputFinder
from judge.runs.run import Run


class _Checked(BaseModel):
    format_version: int = FORMAT_VERSION
    checks: list[Check]


def hold_to_verdicts(entry: FunnelTask, run: Run, folder: Path) -> None:
    suite, task = SuiteFolder(folder / key_of(entry.state.source, entry.state.task)), entry.task_trials.task
    suite.add(entry.verdicts, InputFinder())
    stored = (
        suite.path
        / f"checked-{key_of(task and task.digest, suite.read().model_dump(), run.containers.policy.key)}.json"
    )
    if stored.exists():
        checks = read_stored(stored, _Checked).checks
    else:
        checks = list(check_suite(suite, [entry.task_trials.path], run.containers, run.concurrency))
    if unchecked := [check for check in checks if check.status == "unchecked"]:
        entry.stop("unfinished", f"{unchecked[0].trial_name} could not be checked: {unchecked[0].detail}")
        return
    write_atomically(stored, _Checked(checks=checks).model_dump_json(indent=1))
    if wrong := [check for check in checks if check.status in WRONG]:
        how_many = f"The repair is wrong about {len(wrong)} of {len(checks)} past submissions."
        entry.stop("dropped", f"{how_many} {wrong[0].trial_name}: {wrong[0].detail}")
