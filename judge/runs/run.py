"""A run in progress. Work is taken in parallel, stored once, and never paid for again."""

import threading
import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from types import TracebackType
from typing import Any, Generic, Self, TypeVar

import structlog

from harness_runners.base import HarnessError, Limits
from harness_runners.budget import Budget
from judge.errors import RehearError
from judge.hearing.judges import Heard, Judge
from judge.hearing.redaction import redact_all
from judge.hearing.templates import BadPrompt
from judge.hearing.verdict import Status
from judge.records.files import BadRecord, Model
from judge.runs.folder import Result, RunFolder, Slot
from judge.runs.parallel import in_parallel
from judge.runs.results import Workings
from judge.runs.workshop import Workshop

Item = TypeVar("Item")
Output = TypeVar("Output")
_POLL_SEC = 0.2


@dataclass(frozen=True)
class Product(Generic[Result]):
    result: Result
    workings: Workings
    trajectory: dict[str, Any] | None = None


@dataclass(frozen=True)
class Settled(Generic[Result]):
    result: Result
    is_new: bool


def provenance(judge: Judge, attempt: int, heard: Heard[Any] | None = None) -> dict[str, Any]:
    """The fields of `Stored` that say who judged, when and at what cost."""
    who = {"judge_id": judge.id, "judge_harness": judge.harness_name, "judge_model": judge.model, "attempt": attempt}
    cost = {"judge_usage": heard.transcript.usage, "judge_seconds": round(heard.seconds, 2)} if heard else {}
    return who | cost | {"created_at": datetime.now(UTC)}


def _redacted(value: Model) -> Model:
    return type(value).model_validate(redact_all(value.model_dump()))


class Run:
    def __init__(
        self,
        folder: RunFolder,
        workshop: Workshop,
        limits: Limits | None = None,
        budget: Budget | None = None,
        *,
        concurrency: int = 4,
        only_next: bool = False,
    ) -> None:
        """`only_next` is for a seat: take the next item that nobody has finished or holds, and stop after it."""
        self.folder, self.workshop = folder, workshop
        self.limits, self.budget = limits or Limits(), budget or Budget()
        self.concurrency, self.only_next = concurrency, only_next
        self._log_file = (folder.path / "log.jsonl").open("a", encoding="utf-8")
        self.log = structlog.wrap_logger(
            structlog.WriteLogger(self._log_file),
            processors=[
                structlog.processors.add_log_level,
                structlog.processors.TimeStamper(fmt="iso"),
                structlog.processors.format_exc_info,
                lambda _logger, _level, event: redact_all(event),
                structlog.processors.JSONRenderer(),
            ],
        )

    def __enter__(self) -> Self:
        return self

    def __exit__(self, kind: type[BaseException] | None, error: BaseException | None, _: TracebackType | None) -> None:
        if kind is not None:
            self.budget.stop("the run was interrupted")
        self.workshop.close()
        if kind is None:  # After an interruption, threads that are winding up may still write.
            self._log_file.close()

    def stop_after(self, seconds: float) -> None:
        timer = threading.Timer(seconds, self.budget.stop, [f"the run's {seconds:g} s are up"])
        timer.daemon = True
        timer.start()

    def each(self, items: Sequence[Item], work: Callable[[Item], Output]) -> Iterator[Output]:
        """`work` on every item, in order of starting, until the budget stops. Outputs come as they are ready."""
        if self.only_next:
            return (work(item) for item in items if not self.budget.stopped.is_set())
        return in_parallel(items, work, self.concurrency, self.budget.stopped.is_set)

    def guarded(self, subject: str, work: Callable[[], Output], explain: Callable[[Status, str], Output]) -> Output:
        """One bad case must never stop the rest, so its fault becomes a status and a reason."""
        try:
            return work()
        except BadRecord as error:
            return explain("no_evidence", str(error))
        except (HarnessError, BadPrompt):
            raise
        except Exception as error:
            self.log.error("failed", subject=subject, exc_info=error)
            reason = f"Rehear failed here ({type(error).__name__}: {error}). log.jsonl has the details."
            return explain("judge_failed", reason)

    def was_stopped(self, heard: Heard[Any]) -> bool:
        """A hearing that was cut short is not stored, so that the next run offers it again."""
        stopped = heard.finding is None and heard.transcript.ending == "stopped"
        if stopped:
            self.budget.stop(heard.transcript.reason)
        return stopped

    def settle(
        self,
        slot: Slot,
        model: type[Result],
        produce: Callable[[Result | None], Product[Result] | None],
        **locations: str | None,
    ) -> Settled[Result] | None:
        """The slot's result, stored or new. None if the run stopped first.

        `produce` gets the provisional result if there is one, and returns None to keep that or to store nothing.
        `locations` are the result's path fields, as they are today.
        """
        while True:
            stored = slot.read_if_sound(model)
            if stored and _is_final(stored):
                slot.refresh(stored, **locations)
                return Settled(stored, is_new=False)
            with slot.claim() as held:
                if held:
                    return self._fill(slot, model, produce)
            if self.only_next or self.budget.stopped.is_set():
                return None
            time.sleep(_POLL_SEC)  # Another command holds it, and may yet fail.

    def _fill(
        self, slot: Slot, model: type[Result], produce: Callable[[Result | None], Product[Result] | None]
    ) -> Settled[Result] | None:
        stored = slot.read_if_sound(model)
        usable = stored if stored and not _has_failed(stored) else None
        finished = usable and _is_final(usable)
        product = None if finished or self.budget.stopped.is_set() else produce(usable)
        # Once the engine is closed its errors look like facts about the case.
        if product is None or self.workshop.closed:
            return Settled(usable, is_new=False) if usable else None
        result = _redacted(product.result)
        try:
            slot.set_aside()
            slot.write(result, _redacted(product.workings), redact_all(product.trajectory))
        except OSError as error:
            cause = f"{self.folder.path} cannot be written: {error.strerror}"
            raise RehearError(f"{cause}. Mend that and run the same command to resume.") from error
        place = str(slot.path.relative_to(self.folder.path))
        self.log.info("stored", place=place, status=result.status, judge=result.judge_id, **vars(result.judge_usage))
        if self.only_next:
            self.budget.stop("one was asked for")
        return Settled(result, is_new=True)


def _has_failed(result: Result) -> bool:
    return result.status == "judge_failed"


def _is_final(result: Result) -> bool:
    return not _has_failed(result) and not result.provisional
