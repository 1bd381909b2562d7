"""`judge -m rules` against `replay`, on the second trial of a task. Meant for an engine on fuse-overlayfs.

python -m evals.scale.second_trial FIRST_TRIAL SECOND_TRIAL [--tasks DIR] [--rounds 2]
"""

import argparse
import shutil
import statistics
import sys
from pathlib import Path

from evals.scale.rig import Process, scratch_folder
from judge.runs.folder import RunFolder
from sandbox.docker.client import connect
from sandbox.docker.host import Host
from tests.support.cli import COMMAND

TARGET = 1.5


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("trials", nargs=2, type=lambda path: Path(path).resolve())
    parser.add_argument("--tasks", type=lambda path: Path(path).resolve())
    parser.add_argument("--rounds", type=int, default=2)
    options = parser.parse_args()
    (first, second), flags = options.trials, ["--offline", *(["--tasks", options.tasks] if options.tasks else [])]
    with connect() as api:
        print(f"storage driver: {Host.of(api).storage_driver}")
    ratios = []
    with scratch_folder() as root:
        # The first trial pays for the image, and for the gold solution's and doing nothing's results.
        Process([*COMMAND, "judge", first, "-m", "rules", "-o", root / "first", *flags], cwd=root).finish()
        for number in range(options.rounds):
            run = shutil.copytree(root / "first", root / f"run-{number}")
            replay = Process([*COMMAND, "replay", second, *flags], cwd=root).finish()
            judge = Process([*COMMAND, "judge", second, "-m", "rules", "-o", run, *flags], cwd=root).finish()
            verdicts = RunFolder(run).verdicts()
            assert len({verdict.task for verdict in verdicts}) == 1
            assert [verdict.replay for verdict in verdicts] == ["reproduced"] * 2
            print(f"replay {replay}\njudge  {judge}", flush=True)
            ratios.append(judge.seconds / replay.seconds)
    print(f"judge -m rules takes {statistics.median(ratios):.2f} times as long as replay (target {TARGET})")
    sys.exit(statistics.median(ratios) > TARGET)


if __name__ == "__main__":
    main()
