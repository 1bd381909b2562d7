"""How a report's cost grows with its trials, and how soon a large one is usable.

    python -m evals.report_scale [--trials 1500] [--factor 10]

Trials are generated: 30 steps and about 55 kB of text each, drawn from Python's standard library so that it compresses
as real output does. To keep the set-up short, the verdicts share 120 trial folders; each is read and packed afresh.
Exits 1 if a target is missed.
"""

import argparse
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from judge.runs.stored import CaseResult
from tests.support.browser import chromium
from tests.support.cli import COMMAND
from tests.support.fixtures import bash_step
from tests.support.stored_runs import StoredRun, judge_trajectory

USABLE_WITHIN_SEC = 2
SLACK = 1.2  # "about" as many times the cost as there are times the trials
_LABELS = {"TP": 30, "far": 30, "almost": 22, "timeout": 10, "FN": 4, "FP": 3, "undecided": 1}
_TEXT = "".join(path.read_text(encoding="utf-8") for path in sorted(Path(json.__file__).parents[1].glob("*.py")))


@dataclass(frozen=True)
class Build:
    seconds: float
    cpu_seconds: float
    peak_mb: float


def text(length: int, draw: random.Random) -> str:
    start = draw.randrange(len(_TEXT) - length)
    return _TEXT[start : start + length]


def make_original(run: StoredRun, number: int) -> CaseResult:
    draw = random.Random(number)
    steps = [bash_step(f"python step_{at}.py", text(1300, draw)) | {"message": text(200, draw)} for at in range(30)]
    trial = {"model": f"acme/m{number % 3}", "agent": f"h{number % 2}", "steps": steps, "stdout": text(2000, draw)}
    label = draw.choices(list(_LABELS), list(_LABELS.values()))[0]
    result = run.add(f"trial-{number}", label, trial=trial, cite=[{"step": 20, "quote": "python step_18.py"}])
    (result.folder / "trajectory.json").write_text(json.dumps(judge_trajectory(text(8000, draw))))
    return result


def add_trials(run: StoredRun, originals: list[CaseResult], numbers: range) -> None:
    for number in numbers:
        draw, original = random.Random(number), originals[number % len(originals)]
        own = {"trial_id": f"id-{number}", "trial_name": f"trial-{number}", "task": f"task-{number // 18}"}
        own |= {"summary": text(300, draw), "hypothesis": None if original.outcome == "TP" else text(150, draw)}
        folder = shutil.copytree(original.folder, run.path / "cases" / own["trial_id"] / "heard")
        (folder / "verdict.json").write_text(original.model_copy(update=own).model_dump_json())


def build(run: Path, out: Path) -> Build:
    started = time.monotonic()
    process = subprocess.Popen([*COMMAND, "report", str(run), "-o", str(out)], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        raise SystemExit("rehear report failed")
    peak_mb = usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3)
    return Build(time.monotonic() - started, usage.ru_utime + usage.ru_stime, peak_mb)


def time_to_use(report: Path, trial_id: str) -> list[tuple[float, float]]:
    """Until the overview is drawn, and until a linked quote is marked: medians of three, by the clock and of CPU."""
    seen = """window.usable = new Promise((done) => new MutationObserver(() => {
        if (document.querySelector("canvas[width], mark")) requestAnimationFrame(() => done(performance.now()));
    }).observe(document, {childList: true, subtree: true}));"""
    with chromium() as browser:

        def opening(address: str) -> tuple[float, float]:
            with browser.new_context() as context:
                page = context.new_page()
                page.set_default_timeout(120_000)
                page.add_init_script(seen)
                session = context.new_cdp_session(page)
                session.send("Performance.enable")
                page.goto(report.as_uri() + address, wait_until="commit")
                seconds = page.evaluate("() => window.usable") / 1000
                metrics = {each["name"]: each["value"] for each in session.send("Performance.getMetrics")["metrics"]}
                return seconds, metrics["ProcessTime"]

        tries = [[opening(address) for _ in range(3)] for address in ("", f"#/trial/{trial_id}?cite=1")]
    return [tuple(map(statistics.median, zip(*each, strict=True))) for each in tries]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--trials", type=int, default=1500)
    parser.add_argument("--factor", type=int, default=10)
    options = parser.parse_args()
    builds, waits = [], []
    with tempfile.TemporaryDirectory() as folder:
        run, made = StoredRun(Path(folder)), 0
        source = StoredRun(Path(folder), "originals")
        originals = [make_original(source, number) for number in range(120)]
        for trials in (options.trials, options.trials * options.factor):
            add_trials(run, originals, range(made, trials))
            made, out = trials, run.root / str(trials) / "report.html"
            builds.append(build(run.path, out))
            size_mb = sum(path.stat().st_size for path in out.parent.rglob("*") if path.is_file()) / 1e6
            opened = next(out.parent.glob("*/index.html"), out)
            waits.append(time_to_use(opened, "id-0"))
            print(
                f"{trials:,} trials: {'one file' if opened == out else 'a folder'} of {size_mb:.0f} MB, built in "
                f"{builds[-1].seconds:.1f} s ({builds[-1].cpu_seconds:.1f} s of CPU) and {builds[-1].peak_mb:.0f} MB; "
                + ", ".join(
                    f"{view} in {seconds:.2f} s ({cpu:.2f} s of the page's CPU)"
                    for view, (seconds, cpu) in zip(("overview", "a linked citation"), waits[-1], strict=True)
                ),
                flush=True,
            )
    ratios = builds[1].cpu_seconds / builds[0].cpu_seconds, builds[1].peak_mb / builds[0].peak_mb
    print(f"{options.factor} times the trials: {ratios[0]:.1f} times the CPU time, {ratios[1]:.1f} times the memory")
    sys.exit(max(seconds for seconds, _ in waits[0]) > USABLE_WITHIN_SEC or max(ratios) > options.factor * SLACK)


if __name__ == "__main__":
    main()
