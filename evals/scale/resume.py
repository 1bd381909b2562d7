"""Resuming a finished run against `rehear ls`, and memory against the number of trajectories.

python -m evals.scale.resume [--cases 1500] [--kilobytes 200]

The tasks ask for Windows, so they are heard from the records: that fills the run without 1,500 containers.
"""

import argparse
import sys

from evals.scale.rig import Process, container_events, made_by, make_case, right_verdict, scratch_folder, start_judge
from tests.support.cli import COMMAND
from tests.support.fixtures import bash_step, make_task
from tests.support.model_servers import ModelServer

_TRIALS_OF_A_TASK, _STEPS, _ROUNDS = 18, 20, 3
MOST_TIMES_LS = 4


def make_job(root, cases, kilobytes):
    line = "worker 7 wrote a block of the table\n"
    steps = [bash_step("cat worker.log", line * (kilobytes * 1000 // _STEPS // len(line))) for _ in range(_STEPS)]
    for number in range(cases):
        task = root / f"tasks/sum{number // _TRIALS_OF_A_TASK}"
        if not task.exists():
            make_task(task, {"task.toml": "[environment]\nos = 'windows'\n"})
        make_case(root / "job", task, number, steps)
    return root / "job"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--cases", type=int, default=1500)
    parser.add_argument("--kilobytes", type=int, default=200, help="The size of each trajectory.")
    options = parser.parse_args()
    cases, few = options.cases, options.cases // 10
    with scratch_folder() as root, ModelServer("openai", right_verdict) as server:
        small = start_judge(make_job(root / "few", few, options.kilobytes), root / "few/run", server).finish()
        job = make_job(root, cases, options.kilobytes)
        large = start_judge(job, root / "run", server).finish()
        print(f"judge {few:5} {small}; peak memory {small.peak_mb:.0f} MB")
        print(f"judge {cases:5} {large}; peak memory {large.peak_mb:.0f} MB")
        growth = (large.peak_mb - small.peak_mb) * 1000 / (cases - few)
        print(f"each further case, with its {options.kilobytes} kB trajectory, holds {growth:.0f} kB", flush=True)
        assert len(server.requests) == few + cases

        listings, resumes, containers = [], [], 0
        for _ in range(_ROUNDS):
            listings.append(Process([*COMMAND, "ls", job, "--json"]).finish())
            with container_events("create") as events:
                process = start_judge(job, root / "run", server, "--json")
                resumes.append(process.finish())
            containers += made_by(process, events)
        calls = len(server.requests) - few - cases
    listing, resume = (min(costs, key=lambda cost: cost.seconds) for costs in (listings, resumes))
    print(f"ls          {listing}\nresume      {resume}; {containers} containers, {calls} model calls")
    ratio = resume.seconds / listing.seconds
    print(f"best of {_ROUNDS}: {ratio:.1f} times as long as ls, {resume.own_cpu / listing.own_cpu:.1f} times the CPU")
    sys.exit(bool(containers or calls or ratio > MOST_TIMES_LS))


if __name__ == "__main__":
    main()
