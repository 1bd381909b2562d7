"""Rebuilding trials and rerunning their verifiers, with no judge and nothing stored."""

from collections.abc import Iterator, Sequence

from judge.hearing.redaction import redact_all
from judge.records.case import Case
from judge.records.files import BadRecord
from judge.records.trajectory_files import load_trajectory
from judge.replay.facts import Rebuild
from judge.replay.workbench import not_rebuilt
from judge.runs.results import ReplayRow
from judge.runs.workshop import Workshop


class Replay(ReplayRow):
    """A line of `replay --json`."""

    notes: list[str]
    unfinished: bool  # a fault of the input or of the engine left nothing to compare


def replay_cases(cases: Sequence[Case], workshop: Workshop, reruns: int, concurrency: int) -> Iterator[Replay]:
    def replay(case: Case) -> Replay:
        try:
            rebuild, unreadable = _rebuild(case, workshop, reruns), False
        except BadRecord as error:
            rebuild, unreadable = not_rebuilt(str(error)), True
        row = ReplayRow.of(case.row(), case.rule, rebuild)
        return Replay(**redact_all(dict(row) | {"notes": rebuild.notes}), unfinished=unreadable or rebuild.retryable)

    return workshop.each(sorted(cases, key=lambda case: str(case.task and case.task.path)), replay, concurrency)


def _rebuild(case: Case, workshop: Workshop, reruns: int) -> Rebuild:
    if case.problem:
        raise BadRecord(case.problem)
    with workshop.rebuilt(case, load_trajectory(case.trial), reruns=reruns, keep=False) as rebuilt:
        return rebuilt.rebuild
