"""Record the trials that are missing or whose task has changed, then write labels/trials.csv."""

import argparse
import asyncio
import contextlib
import csv
import json
import shutil
import sys
import sysconfig
import tempfile
from pathlib import Path

import harbor
from harbor.models.trial.config import AgentConfig, TaskConfig, TrialConfig
from harbor.models.trial.result import TrialResult
from harbor.publisher.packager import Packager
from harbor.trial.trial import Trial

from record_calibration.agents import IMPORT_PATHS
from record_calibration.hard.scripts import load_hard_scripts
from record_calibration.script import ROOT, SET, Script, load_scripts

KEPT = ("result.json", "lock.json", "agent/trajectory.json", "verifier/*", "artifacts/**/*")


def scripts_of(part: Path) -> list[Script]:
    """`part` is the set's folder or one inside it. A revised task keeps the scripts of the one that it replaces."""
    scripts = load_scripts() | load_hard_scripts()
    return [script for script in scripts.values() if (part / "tasks" / script.task).is_dir()]


def is_current(script: Script, part: Path) -> bool:
    lock = part / "trials" / script.name / "lock.json"
    content_hash, _ = Packager.compute_content_hash(part / "tasks" / script.task)
    return lock.exists() and json.loads(lock.read_text())["task"]["digest"] == f"sha256:{content_hash}"


def disagreement(script: Script, result: TrialResult) -> str | None:
    """How the recorded result differs from what the script's label says, if it does."""
    error = result.exception_info
    if (error.exception_type if error else None) != ("AgentTimeoutError" if script.stalls else None):
        return f"ended with {error.exception_type}: {error.exception_message}" if error else "did not time out"
    rewards = result.verifier_result.rewards if result.verifier_result else None
    if not rewards or (rewards["reward"] >= 1) != script.should_pass:
        return f"the rewards {rewards} do not fit the label"
    return None


def keep(recorded: Path, part: Path) -> None:
    """Copy what a reader needs into the set, with this machine's paths made relative."""
    target = part / "trials" / recorded.name
    shutil.rmtree(target, ignore_errors=True)
    files = [path for pattern in KEPT for path in recorded.glob(pattern) if path.is_file()]
    has_artifacts = any("artifacts" in path.parts and path.name != "manifest.json" for path in files)
    packages = Path(harbor.__file__).parents[1]
    prefixes = (Path.cwd().as_uri(), Path.cwd(), packages, sysconfig.get_path("stdlib"), ROOT)
    for path in files:
        if path.name == "manifest.json" and not has_artifacts:
            continue
        content = path.read_bytes()
        for prefix in prefixes:
            content = content.replace(f"{prefix}/".encode(), b"")
        copy = target / path.relative_to(recorded)
        copy.parent.mkdir(parents=True, exist_ok=True)
        copy.write_bytes(content)


async def record(script: Script, part: Path, slots: asyncio.Semaphore) -> bool:
    config = TrialConfig(
        task=TaskConfig(path=Path("tasks", script.task)),
        trial_name=script.name,
        agent=AgentConfig(import_path=IMPORT_PATHS[script.harness], model_name=script.model),
    )
    recorded = config.trials_dir / script.name
    async with slots:
        for _ in range(script.attempts):
            shutil.rmtree(recorded, ignore_errors=True)
            fault = disagreement(script, await (await Trial.create(config)).run())
            if not fault:
                keep(recorded, part)
                return True
    output = "".join(path.read_text() for path in recorded.glob("verifier/test-stdout.txt"))
    print(f"{script.name} ({script.task}) was not kept: {fault}\n{output[-400:]}", file=sys.stderr)
    return False


async def record_all(scripts: list[Script], part: Path, concurrency: int) -> list[bool]:
    slots = asyncio.Semaphore(concurrency)
    with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        shutil.copytree(part / "tasks", "tasks", ignore=shutil.ignore_patterns("__pycache__"))
        return await asyncio.gather(*(record(script, part, slots) for script in scripts))


def write_labels(part: Path) -> None:
    with (part / "labels/tasks.csv").open() as file:
        splits = {row["task"]: row["split"] for row in csv.DictReader(file)}
    with (part / "labels/trials.csv").open("w", newline="") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(["trial_id", "task", "label", "miss", "cause", "work_correct", "split", "tags", "note"])
        for script in [script for script in scripts_of(part) if is_current(script, part)]:
            trial_id = json.loads((part / "trials" / script.name / "result.json").read_text())["id"]
            truth = [script.label, script.miss, script.cause, script.work_correct]
            writer.writerow([trial_id, script.task, *truth, splits[script.task], script.tags, script.note])


def main() -> int:
    parser = argparse.ArgumentParser(prog="record_calibration", description=__doc__)
    parser.add_argument("names", nargs="*", help="record only these tasks or trials, even if they are current")
    parser.add_argument("-n", type=int, default=2, help="trials at once")
    parser.add_argument("--part", choices=["", "hard", "revised"], default="", help="a folder inside the set")
    options = parser.parse_args()
    part = SET / options.part
    names, scripts = set(options.names), scripts_of(part)
    if unknown := names - {name for script in scripts for name in (script.name, script.task)}:
        parser.error(f"no script has the task or trial name {', '.join(sorted(unknown))}")
    wanted = [each for each in scripts if (names & {each.name, each.task} if names else not is_current(each, part))]
    kept = asyncio.run(record_all(sorted(wanted, key=lambda script: not script.stalls), part, options.n))
    write_labels(part)
    print(f"Recorded {sum(kept)} of {len(kept)} trials.")
    return 0 if all(kept) else 1


if __name__ == "__main__":
    sys.exit(main())
