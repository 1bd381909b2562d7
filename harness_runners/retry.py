"""The one retry policy. No wait outlasts the case's deadline or a stopped run."""

import logging
import random
import threading
import time
from collections.abc import Callable, Mapping
from concurrent.futures import Future, wait
from typing import TypeVar

import tenacity

from harness_runners.budget import Budget
from harness_runners.providers.faults import Kind, ProviderFault

T = TypeVar("T")

ATTEMPTS: Mapping[Kind, int] = {"unreachable": 4, "server": 8, "rate_limit": 14}
_BACKOFF = tenacity.wait_exponential_jitter(0.5, max=60, jitter=0.25)
_POLL_SEC = 0.2
_QUIET_SEC = 5  # many cases meet one fault together
_log = logging.getLogger(__name__)  # with no handler set, Python prints a warning on stderr


class GaveUpWaiting(Exception):
    """The deadline passed or the run stopped."""


class Retrier:
    """Shared by all threads of a run, so that a rate limit met by one holds back the rest."""

    def __init__(self, model: str) -> None:
        self._model = model
        self._held_until = 0.0
        self._told_until = 0.0
        self._lock = threading.Lock()

    def call(self, request: Callable[[], T], deadline: float, budget: Budget) -> T:
        """Raises the last ProviderFault when retries end. `deadline` is on time.monotonic's clock."""

        def attempt() -> T:
            self._wait_for_others(deadline, budget)
            return _within(request, deadline, budget)

        def stop(state: tenacity.RetryCallState) -> bool:
            too_late = time.monotonic() + state.upcoming_sleep >= deadline
            return too_late or state.attempt_number >= ATTEMPTS[_fault(state).kind]

        policy = tenacity.Retrying(
            retry=tenacity.retry_if_exception(
                lambda error: isinstance(error, ProviderFault) and error.kind in ATTEMPTS
            ),
            wait=self._delay,
            stop=stop,
            sleep=lambda seconds: _sleep(seconds, budget),
            before_sleep=self._announce,
            reraise=True,
        )
        return policy(attempt)

    def _delay(self, state: tenacity.RetryCallState) -> float:
        fault = _fault(state)
        delay = _BACKOFF(state) if fault.retry_after is None else fault.retry_after
        if fault.kind == "rate_limit":
            with self._lock:
                self._held_until = max(self._held_until, time.monotonic() + delay)
        return delay

    def _announce(self, state: tenacity.RetryCallState) -> None:
        """Tell of a wait, unless one that ends at about the same time has been told of."""
        fault, seconds = _fault(state), state.upcoming_sleep
        with self._lock:
            if time.monotonic() + seconds < self._told_until:
                return
            self._told_until = time.monotonic() + seconds + _QUIET_SEC
        attempt = f"attempt {state.attempt_number + 1} of {ATTEMPTS[fault.kind]}"
        _log.warning("Waiting %.1f s to retry %s (%s): %.200s", seconds, self._model, attempt, fault)

    def _wait_for_others(self, deadline: float, budget: Budget) -> None:
        while (hold := self._held_until - time.monotonic()) > 0:
            if self._held_until >= deadline:
                raise ProviderFault("rejected", f"a rate limit holds for {hold:.0f} s, past this case's time limit")
            spread = random.uniform(0, min(hold / 4, deadline - self._held_until))  # do not all return at once
            _sleep(hold + spread, budget)


def _fault(state: tenacity.RetryCallState) -> ProviderFault:
    error = state.outcome.exception() if state.outcome else None
    assert isinstance(error, ProviderFault)
    return error


def _sleep(seconds: float, budget: Budget) -> None:
    if budget.stopped.wait(seconds):
        raise GaveUpWaiting


def _within(request: Callable[[], T], deadline: float, budget: Budget) -> T:
    """Run a blocking request on a thread that can be left behind. HTTP timeouts bound each read, not the whole."""
    outcome: Future[T] = Future()

    def work() -> None:
        try:
            outcome.set_result(request())
        except BaseException as error:  # raised again in the caller
            outcome.set_exception(error)

    threading.Thread(target=work, name="model-call", daemon=True).start()
    while not wait([outcome], timeout=min(_POLL_SEC, deadline - time.monotonic())).done:
        if budget.interrupted.is_set() or time.monotonic() >= deadline:
            raise GaveUpWaiting
    return outcome.result()
