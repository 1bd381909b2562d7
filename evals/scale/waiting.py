"""Many cases that wait on a slow model at once, against one case and the bare docker SDK.

python -m evals.scale.waiting [--cases 64] [--turn-sec 5]
"""

import argparse
import os
import sys

from evals.scale.drill import LOOK, Drill
from evals.scale.rig import bare_sdk, container_events, made_by, scratch_folder
from tests.support.model_servers import call

# With the verdict, ten turns. They need two containers beside the replay's: a terminal and a fresh copy.
TURNS = (
    call("steps"),
    call("read", path="task/tests/test.sh"),
    LOOK,
    call("search", pattern="total"),
    call("read", path="task/solution/solve.sh"),
    call("run", command="ls -l /app"),
    call("verify", base="submission"),
    call("read", path="trial/verifier/test-stdout.txt"),
    call("read", path="records/changes"),
)


def judge(root, cases, turn_sec):
    with Drill(root, cases, TURNS, turn_sec=turn_sec) as drill, container_events("create") as events:
        process = drill.start("-n", cases)
        cost = process.finish()
        drill.conclude()
    assert len(drill.server.requests) == cases * (len(TURNS) + 1)
    return cost, made_by(process, events)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=64)
    parser.add_argument("--turn-sec", type=float, default=5)
    options = parser.parse_args()
    with scratch_folder() as root:
        judge(root / "warm-up", 1, 0)
        one, _ = judge(root / "one", 1, options.turn_sec)
        print(f"1 case   {one}", flush=True)
        many, containers = judge(root / "many", options.cases, options.turn_sec)
        print(f"{options.cases} cases {many}; {containers} containers, peak memory {many.peak_mb:.0f} MB", flush=True)
        bare = bare_sdk(root / "one/sum0", containers, 2 * os.cpu_count())
        print(f"bare SDK {bare}; as many containers")
    allowed = 1.5 * one.seconds + bare.seconds
    print(f"{many.seconds:.1f} s against a target of 1.5 x {one.seconds:.1f} + {bare.seconds:.1f} = {allowed:.1f} s")
    sys.exit(many.seconds > allowed)


if __name__ == "__main__":
    main()
