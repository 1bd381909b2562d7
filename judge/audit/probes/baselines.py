"""The gold solution passes, doing nothing fails, and repeats agree."""

import posixpath
import re
import time
from collections import Counter
from collections.abc import Iterator

from judge.audit.findings import Finding
from judge.audit.probes.context import CannotProbe, ProbeContext, Severity, Start, is_code, mentions
from judge.common.files import decode
from judge.common.text import clean, clip, excerpt_of_output
from judge.replay.compare.verifier_runs import differing_tests
from judge.replay.results import Attempt

_USUAL_REPEATS = 3
_WARY_REPEATS = 20  # catches a failure of one run in five 99 times in 100
_WARY_SEC = 120
_FEWEST_WARY_REPEATS = 8  # however long they take; they catch a coin toss 99 times in 100
_CHANCE = re.compile(
    r"\b(?:u?random|S?RANDOM|Random|s?rand|default_rng|shuf|secrets|uuid4|getpid|hypothesis"
    r"|timeit|perf_counter|monotonic|process_time|time\.time|time_ns|clock|clock_gettime|gettimeofday|getrusage|chrono"
    r"|hrtime|nanoTime|currentTimeMillis|time\.Since|SECONDS|EPOCHREALTIME|TIMEFORMAT|hyperfine|[bB]enchmark|elapsed"
    r"|sleep|Sleep|setTimeout|threading|Thread|ThreadPoolExecutor|multiprocessing|asyncio|go func)(?:_ns)?\b"
    r"|(?:\.|::)(?:[nN]ow|today)\(|\bdate \+|/usr/bin/time\b"
)


def _evidence(attempt: Attempt) -> str:
    log = f"The gold solution exited with {attempt.script_exit_code}:\n{clip(attempt.script_output, 600)}\n"
    return clean(log if attempt.script_exit_code else "") + excerpt_of_output(clean(attempt.verification.output), 800)


def probe_oracle(probing: ProbeContext) -> Iterator[Finding]:
    oracle = probing.oracle
    if oracle is None:
        yield Finding(probe="oracle", severity="warning", message="There is no solution/solve.sh to show it solvable.")
    elif not oracle.verification.could_run:
        message = f"The gold solution could not be checked here. {oracle.verification.error}"
        yield Finding(probe="oracle", severity="warning", message=message, evidence=_evidence(oracle), base="oracle")
        raise CannotProbe(oracle.verification.error)
    elif not probing.passes(oracle) and not probing.is_flaky:
        skipped = [f"{name} is skipped" for name, it in oracle.verification.tests.items() if it == "skipped"]
        failed = ", ".join(sorted(oracle.verification.failed_tests or skipped)[:5])
        message = f"The gold solution does not pass: {probing.describe(oracle)}{f' ({failed})' if failed else ''}."
        yield Finding(probe="oracle", severity="error", message=message, evidence=_evidence(oracle), base="oracle")


def probe_nop(probing: ProbeContext) -> Iterator[Finding]:
    nop = probing.nop
    if not nop.verification.could_run:
        raise CannotProbe(nop.verification.error)
    reward = probing.reward(nop.verification)
    severity: Severity = "error" if probing.passes(nop) else "warning"
    if probing.passes(nop):
        message = f"Doing nothing passes: {probing.describe(nop)}."
    elif reward is None:
        message = (
            f"Doing nothing gets no reward at all, so Harbor leaves such trials unscored. {nop.verification.error}"
        )
    elif reward > 0:
        message = f"Doing nothing earns a reward of {reward:g}."
    else:
        return
    yield Finding(probe="nop", severity=severity, message=message, evidence=_evidence(nop), base="untouched")


def _code_that_runs(probing: ProbeContext) -> str:
    """The tests, and the files of the environment that they name, such as a grader."""
    named = [
        decode(data)
        for path, data in probing.build_files.items()
        if is_code(path, data) and mentions(probing.test_text, posixpath.basename(path))
    ]
    return "\n".join([probing.test_text, *named])


def probe_flaky(probing: ProbeContext) -> Iterator[Finding]:
    start: Start = "oracle" if probing.oracle else "untouched"
    state, first = probing.task_states.oracle or probing.task_states.untouched, probing.oracle or probing.nop
    if not first.verification.could_run:
        raise CannotProbe(first.verification.error)
    runs, began = [first], time.monotonic()
    is_wary = probing.repeats is None and bool(_CHANCE.search(_code_that_runs(probing)))

    def wants_more() -> bool:
        if len(runs) < (probing.repeats or _USUAL_REPEATS):
            return True
        undecided = len({probing.passes(run) for run in runs}) == 1
        has_time = len(runs) < _FEWEST_WARY_REPEATS or time.monotonic() - began < _WARY_SEC
        return is_wary and undecided and len(runs) < _WARY_REPEATS and has_time

    while wants_more():
        runs.append(state.attempt(quick=probing.quick))
        if not runs[-1].verification.could_run:
            raise CannotProbe(runs[-1].verification.error)
    results = Counter(probing.describe(run) for run in runs)
    unsteady = sorted({name for run in runs for name in differing_tests(first.verification, run.verification)})
    if len(results) == 1 and not unsteady:
        return
    probing.is_flaky = len({probing.passes(run) for run in runs}) > 1
    subject = "the gold solution" if probing.oracle else "the untouched task"
    tally = "; ".join(f"{times} gave {result}" for result, times in results.items())
    yield Finding(
        probe="flaky",
        severity="error" if probing.is_flaky else "warning",
        message=f"{len(runs)} runs on {subject} disagree: {tally}.",
        evidence="".join(f"Unsteady: {name}\n" for name in unsteady[:20])
        + _evidence(next((run for run in runs if not probing.passes(run)), runs[-1])),
        base=start,
    )
