"""Break runs, and check that no stored verdict is lost, wrong or paid for again, and that no container is left.

python -m evals.scale.faults [--kills 50] [--seed 0] [NAME ...]
"""

import argparse
import random
import resource
import signal
import sys
import time
from contextlib import suppress

from docker.errors import APIError

from evals.scale.drill import LOOK, Drill, tool_results
from evals.scale.rig import containers_of, scratch_folder
from sandbox.docker.client import connect
from tests.support.fixtures import bash_step
from tests.support.model_servers import call, disconnect, http_error, rate_limit

_SIGNALS = [signal.SIGKILL] * 4 + [signal.SIGTERM]


def kills(root, draw, times=50, cases=8):
    """Each comes up to two seconds after the start, or after one of the first requests. A finished job is replaced."""
    done = stored = unstored = 0
    while done < times:
        with Drill(root / f"from-{stored}", cases) as drill:
            while done < times and len(drill.inspect()) < cases:
                done += _kill_at_random(drill, draw)
            drill.start().finish()
            stored += len(drill.conclude(each_answered_once=False))
            unstored += drill.answers.total() - cases
    return f"{done} kills, {stored} verdicts; {unstored} answers were given but not yet stored, and asked again"


def _kill_at_random(drill, draw) -> bool:
    due, delay = len(drill.server.requests) + draw.randrange(5), draw.uniform(0, 2)
    process = drill.start()
    process.until(lambda: len(drill.server.requests) >= due)
    moment = time.monotonic() + delay
    was_running = process.until(lambda: time.monotonic() > moment)
    process.send(draw.choice(_SIGNALS))
    process.until(lambda: False)
    return was_running


def two_commands(root, draw):
    with Drill(root, 4) as drill:
        for process in [drill.start("-n", 1), drill.start("-n", 1)]:
            process.finish()
        drill.conclude()
    return "two commands on one run folder paid for each of 4 cases once"


def full_disk(root, draw):
    """From the first request, no file of the command can grow past 100 bytes."""

    def set_limit(size):
        resource.prlimit(drill.processes[0].pid, resource.RLIMIT_FSIZE, (size, resource.RLIM_INFINITY))

    def meddle(seen):
        if len(drill.server.requests) == 1:
            set_limit(100)

    with Drill(root, 2, (), meddle=meddle) as drill:
        process = drill.start("-n", 1)
        assert process.until(lambda: "held in memory" in process.output), process.output
        assert not drill.inspect()
        set_limit(resource.RLIM_INFINITY)
        process.finish()
        drill.conclude()
    return "the paid verdict was held until there was room"


def dying_containers(root, draw):
    """The first replay's container is killed. In the first hearing all are removed, the task's shared one too."""

    def remove_all(seen):
        if drill.answers.total() == 0:
            for container in containers_of(process.pid):
                with suppress(APIError):
                    api.remove_container(container, force=True)
        return LOOK

    turns = (LOOK, remove_all, LOOK, call("verify", base="submission"), call("read", path="records/changes"))
    with Drill(root, 2, turns, more_steps=["echo 0 >> /app/numbers.txt; sleep 2"]) as drill, connect() as api:
        process = drill.start("-n", 1)
        assert process.until(lambda: containers_of(process.pid, stopped_too=False))
        api.kill(containers_of(process.pid, stopped_too=False)[0])
        process.finish()
        first, second = map(tool_results, drill.conclude())
    assert "says nothing about the case" in first[1] and "42" in first[2] and "reward 1" in first[3], first
    assert "+0" in second[4], second
    return "the replay was done again, and the judge got a new copy"


def endless_commands(root, draw, flood_sec=5):
    turns = (
        call("run", command="trap '' TERM; sleep infinity", timeout_sec=1),
        call("run", command="yes", timeout_sec=flood_sec),
        call("verify", base="submission", script="yes | head -c 50000000"),
    )
    with Drill(root, 1, turns) as drill:
        cost = drill.start().finish()
        [result] = drill.conclude()
    endless, flood, verified, _ = tool_results(result)
    assert "killed after" in endless and "killed after" in flood and "reward 1" in verified
    size = sum(path.stat().st_size for path in result.folder.iterdir())
    assert size < 2**20
    return f"both were killed at their limits; {size // 1024} KiB stored, peak memory {cost.peak_mb:.0f} MB"


def failing_provider(root, draw, cases=4):
    """Each turn of each case fails two to four times before it is answered."""
    faults = [rate_limit(), http_error(500, retry_after=0), http_error(503, retry_after=0), disconnect()]
    plans = [draw.choices(faults, [3, 3, 3, 1], k=draw.randint(2, 4)) for _ in range(2 * cases)]
    failures, due = sum(map(len, plans)), {}

    def meddle(seen):
        key = (seen.brief, seen.turn)
        plan = due[key] = due[key] if key in due else plans.pop()
        return plan.pop() if plan else None

    with Drill(root, cases, meddle=meddle) as drill:
        drill.start().finish()
        drill.conclude()
    assert len(drill.server.requests) == failures + 2 * cases
    return f"{failures} of {len(drill.server.requests)} requests failed, and every case was finished"


def huge_trajectory(root, draw, megabytes=200):
    line = "2026-01-01 worker 7 wrote block 1234 of the table\n"
    thought = {"source": "agent", "message": line * (10**6 // len(line))}
    steps = [*[thought] * megabytes, bash_step("echo the-last-needle", "the-last-needle")]
    turns = (call("search", pattern="last-needle"), call("steps", start=3))
    with Drill(root, 1, turns, more_steps=steps) as drill:
        cost = drill.start().finish()
        [result] = drill.conclude()
    assert "the-last-needle" in tool_results(result)[0], tool_results(result)[0]
    return f"{megabytes} MB judged and searched with {cost.own_cpu:.0f} s of CPU, peak memory {cost.peak_mb:.0f} MB"


FAULTS = [kills, two_commands, full_disk, dying_containers, endless_commands, failing_provider, huge_trajectory]


def main():
    named = {fault.__name__: fault for fault in FAULTS}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("names", nargs="*", metavar="NAME", help=f"Only these: {', '.join(named)}.")
    parser.add_argument("--kills", type=int, default=50)
    parser.add_argument("--seed", type=int, default=0)
    options, failed = parser.parse_args(), False
    with scratch_folder() as root:
        for name in options.names or named:
            size = {"times": options.kills} if name == "kills" else {}
            try:
                print(f"ok      {name}: {named[name](root / name, random.Random(options.seed), **size)}", flush=True)
            except AssertionError as error:
                print(f"FAILED  {name}: {error}", flush=True)
                failed = True
    sys.exit(failed)


if __name__ == "__main__":
    main()
