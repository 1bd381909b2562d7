"""Time `rehear filter` against merely parsing the same result.json files, and measure its memory.

python evals/filter_speed.py [--tasks 6627] [--rounds 3] [--dir FOLDER]
"""

import argparse
import hashlib
import json
import os
import random
import subprocess
import sys
import tempfile
import time
import uuid
from pathlib import Path

SYSTEMS = [(harness, f"lab/model-{n}") for harness in ("terminus-2", "codex") for n in range(3)]
ATTEMPTS = 3
# The baseline is handed the paths, so it pays for no search.
PARSE = """
import json, sys
for line in open(sys.argv[1]):
    with open(line[:-1], "rb") as file:
        json.loads(file.read())
"""


def result(task: str, name: str, harness: str, model: str, reward: int | None, job: Path) -> str:
    """With the fields, the layout and the size of what Harbor writes."""
    path, source = f"/home/runner/datasets/pool/{task}", f"bench-{int(task[5:]) % 54}"
    span = {"started_at": "2026-05-15T23:28:17.146381Z", "finished_at": "2026-05-15T23:30:25.952456Z"}
    limits = dict.fromkeys(["override_timeout_sec", "max_timeout_sec"])
    phases = ("agent", "verifier", "agent_setup", "environment_build")
    overrides = dict.fromkeys(f"override_{each}" for each in ("cpus", "memory_mb", "storage_mb", "gpus"))
    config = {
        "task": {"path": path, "overwrite": False, "source": source}
        | dict.fromkeys(["git_url", "git_commit_id", "name", "ref", "download_dir"]),
        "trial_name": name,
        "trials_dir": str(job),
        "timeout_multiplier": 1.0,
        **{f"{phase}_timeout_multiplier": None for phase in phases},
        "agent": {"name": harness, "import_path": None, "model_name": model, "override_setup_timeout_sec": None}
        | {"kwargs": {}, "env": {"API_KEY": "${API_KEY}"}, **limits},
        "environment": {"type": "docker", "import_path": None, "force_build": False, "delete": True, **overrides}
        | {"suppress_override_warnings": False, "mounts": None, "env": {}, "kwargs": {}},
        "verifier": {"env": {}, "disable": False, **limits},
        "artifacts": [],
        "job_id": str(uuid.uuid5(uuid.NAMESPACE_URL, job.name)),
    }
    crash = {"exception_type": "ApiError", "exception_message": "502", "exception_traceback": "  File x\n" * 200}
    record = {
        "id": str(uuid.uuid4()),
        "task_name": task,
        "trial_name": name,
        "trial_uri": (job / name).as_uri(),
        "task_id": {"path": path},
        "source": source,
        "task_checksum": hashlib.sha256(task.encode()).hexdigest(),
        "config": config,
        "agent_info": {"name": harness, "version": "1.2.0", "model_info": {"name": model[4:], "provider": "lab"}},
        "agent_result": {"n_input_tokens": 408248, "n_cache_tokens": 290873, "n_output_tokens": 7809}
        | {"cost_usd": 0.0966, "rollout_details": None, "metadata": None},
        "verifier_result": None if reward is None else {"rewards": {"reward": float(reward)}},
        "exception_info": crash if reward is None else None,
        **span,
        **dict.fromkeys(["environment_setup", "agent_setup", "agent_execution", "verifier"], span),
        "step_results": None,
    }
    return json.dumps(record, indent=4)


def generate(root: Path, tasks: int) -> int:
    """Returns how many tasks the filter should keep."""
    draw, paths, kept = random.Random(0), [], 0
    for number in range(tasks):
        task, ease, rewards = f"task-{number}", draw.random(), []
        for harness, model in SYSTEMS:
            job = root / "jobs" / f"{harness}-{model[4:]}"
            for _ in range(ATTEMPTS):
                name = f"{task}__{uuid.uuid4().hex[:7]}"
                rewards.append(None if draw.random() < 0.02 else int(draw.random() < ease))
                (job / name).mkdir(parents=True)
                (job / name / "trial.log").touch()
                (job / name / "result.json").write_text(result(task, name, harness, model, rewards[-1], job))
                paths.append(job / name / "result.json")
        scored = [reward for reward in rewards if reward is not None]
        kept += 3 * sum(scored) <= len(scored)
    (root / "paths.txt").write_text("".join(f"{path}\n" for path in sorted(paths)))
    return kept


def measure(*arguments: object) -> tuple[float, float, float]:
    """Seconds by the clock, seconds of processor time, and peak megabytes."""
    start = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"{arguments} failed")
    megabytes = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return time.perf_counter() - start, usage.ru_utime + usage.ru_stime, megabytes


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--tasks", type=int, default=6627)
    parser.add_argument("--rounds", type=int, default=3)
    parser.add_argument("--dir", help="Where to put the generated trials, which are deleted afterwards.")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory(dir=options.dir) as folder:
        root = Path(folder).resolve()
        expected = generate(root, options.tasks)
        command = ["-m", "judge.cli.main", "filter", root / "jobs", "-o", root / "kept.jsonl"]
        rounds = [(measure("-c", PARSE, root / "paths.txt"), measure(*command)) for _ in range(options.rounds)]
        kept = sum(json.loads(line)["kept"] for line in (root / "kept.jsonl").read_text().splitlines())
    print(f"{options.tasks * len(SYSTEMS) * ATTEMPTS:,} trials; kept {kept:,} tasks, expected {expected:,}")
    ratios = []
    for at, name in enumerate(["clock", "processor"]):
        parsing, filtering = (min(each[side][at] for each in rounds) for side in (0, 1))
        ratios.append(filtering / parsing)
        print(
            f"{name} time, best of {options.rounds}: parse {parsing:.1f} s, filter {filtering:.1f} s, {ratios[-1]:.2f}x"
        )
    memory = max(each[1][2] for each in rounds)
    print(f"peak memory {memory:.0f} MB")
    sys.exit(kept != expected or max(ratios) > 2 or memory > 500)


if __name__ == "__main__":
    main()
