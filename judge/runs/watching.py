"""Hears the trials of a growing job as they finish."""

import queue
import threading
import time
from collections.abc import Iterator

from judge.records.arrivals import Arrivals
from judge.records.case import Case
from judge.runs.containers import IDLE_TASKS_WHEN_LIVE
from judge.runs.pipeline import ItemOutcome, Panel, hear_one
from judge.runs.run import Run
from judge.runs.stored import CaseResult

_POLL_SEC = 1.0
_REST_FOR_EACH_SECOND_OF_LOOKING = 10  # so that a huge job is not listed without pause


def watch(arrivals: Arrivals, panel: Panel[Case, CaseResult], run: Run) -> Iterator[ItemOutcome[Case, CaseResult]]:
    """Each case's outcome as soon as it is ready, until the job ends or the run stops. One not heard has no `final`."""
    run.containers.idle_tasks = IDLE_TASKS_WHEN_LIVE
    waiting: queue.SimpleQueue[Case | None] = queue.SimpleQueue()
    finished: queue.SimpleQueue[ItemOutcome[Case, CaseResult] | BaseException] = queue.SimpleQueue()

    def work() -> None:
        while (case := waiting.get()) is not None:
            try:
                is_skipped = run.is_over or case.needs_reward_key
                finished.put(ItemOutcome(case) if is_skipped else hear_one(case, panel, run))
            except BaseException as error:  # raised again by the caller's thread
                finished.put(error)

    for _ in range(run.concurrency):
        threading.Thread(target=work, daemon=True).start()
    under_way, next_look = 0, 0.0
    try:
        while (is_looking := not (arrivals.is_over or run.is_over)) or under_way:
            if is_looking and (started := time.monotonic()) >= next_look:
                for case in arrivals.look():
                    waiting.put(case)
                    under_way += 1
                took = time.monotonic() - started
                next_look = time.monotonic() + max(_POLL_SEC, took * _REST_FOR_EACH_SECOND_OF_LOOKING)
            try:
                outcome = finished.get(timeout=_POLL_SEC / 4)
            except queue.Empty:
                continue
            if isinstance(outcome, BaseException):
                raise outcome
            under_way -= 1
            yield outcome
    finally:
        for _ in range(run.concurrency):
            waiting.put(None)
