"""Steps 2 and 3 of a case: rebuild the submission, and rerun the verifier on it, on the oracle and on nop."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from filelock import FileLock
from pydantic import BaseModel

from judge.hearing.evidence import Evidence
from judge.hearing.facts import Facts
from judge.hearing.redaction import redact_all
from judge.hearing.verdict import Base
from judge.records.case import Case
from judge.records.task import Task
from judge.replay.facts import Attempt, Rebuild
from judge.replay.workbench import State, Workbench
from judge.runs.folder import key_of, read_stored, write_atomically
from judge.runs.results import FORMAT_VERSION
from judge.runs.run import Run
from judge.verifier.recorded import recorded_verification
from sandbox.base import SandboxError


class _Baselines(BaseModel):
    format_version: int = FORMAT_VERSION
    oracle: Attempt | None
    nop: Attempt | None


@contextmanager
def establish(case: Case, task: Task, evidence: Evidence, run: Run, reruns: int) -> Iterator[Facts]:
    recorded = recorded_verification(case.trial)
    with run.workshop.rebuilt(case, evidence.trajectory(), reruns=reruns) as rebuilt:
        rebuild, bench, submission = rebuilt.rebuild, rebuilt.bench, rebuilt.submission
        if bench is None or submission is None:
            yield Facts(case, evidence, recorded, rebuild)
            return
        evidence.state = submission
        states: dict[Base, State] = {"submission": submission, "untouched": bench.untouched}
        if bench.oracle:
            states["oracle"] = bench.oracle
        baselines = _baselines(case, task, bench, rebuild, run)
        yield Facts(case, evidence, recorded, rebuild, baselines.oracle, baselines.nop, states)


def _baselines(case: Case, task: Task, bench: Workbench, rebuild: Rebuild, run: Run) -> _Baselines:
    """Kept in the run folder, so that they run once per task across resumes and seats too."""
    key = key_of(task.digest, case.trial.config.model_dump(), run.workshop.policy, rebuild.image_id)
    path = run.folder.path / "baselines" / f"{key}.json"

    def attempt(how: Callable[[], Attempt]) -> Attempt | None:
        try:
            with run.workshop.container_slot:
                return how()
        except SandboxError as error:
            run.log.warning("baseline failed", task=task.name, error=str(error))
            return None

    path.parent.mkdir(exist_ok=True)
    # The other cases of the task wait here, where they hold no container slot.
    with FileLock(path.with_name(f".{key}.lock")):
        if path.exists():
            return read_stored(path, _Baselines)
        gold = bench.oracle
        oracle = gold and attempt(lambda: gold.baseline().model_copy(update={"changes": gold.changes()}))
        baselines = _Baselines(oracle=oracle, nop=attempt(bench.untouched.baseline))
        if baselines.nop and (oracle or not gold) and not run.workshop.closed:
            write_atomically(path, _Baselines(**redact_all(baselines.model_dump())).model_dump_json())
        return baselines
