import shlex
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

from judge.cli.hear import hear_for_scoring
from judge.cli.model_options import Judging, Limiting, OutRun, tell_ending
from judge.cli.options import AsJson, Sandboxing, Scoring, flag_in, grouped
from judge.cli.print.calibrations import Gating, print_calibrations
from judge.cli.print.case_problems import exit_if_reward_unclear
from judge.cli.print.console import count, print_json, say, warn
from judge.errors import RehearError

if TYPE_CHECKING:
    from judge.audit.task_trials import TaskTrials
    from judge.common.settings import Settings
    from judge.measure.calibration_labels import Truth
    from judge.records.case import Case

_truth, _outside = flag_in("Which labels"), flag_in("An outside judge")


@grouped
def command(
    judging: Judging,
    gating: Gating,
    scoring: Scoring,
    sandboxing: Sandboxing,
    limiting: Limiting,
    output: OutRun = Path("rehear-calibration"),
    split: Annotated[
        Literal["test", "test-2", "hard", "anchor"] | None, _truth(help="Of the bundled set. Default: test.")
    ] = None,
    only: Annotated[Literal["trials", "tasks"] | None, _truth(help="Only judge trials, or only audit tasks.")] = None,
    labels: Annotated[list[Path] | None, _truth(metavar="FILE", help="Your own, in place of the bundled set.")] = None,
    trials: Annotated[list[Path] | None, _truth(metavar="PATH", help="The trials that --labels names.")] = None,
    tasks: Annotated[list[Path] | None, _truth(metavar="DIR", help="The tasks that --labels names.")] = None,
    export: Annotated[Path | None, _outside(metavar="DIR", help="Only copy the split there, without labels.")] = None,
    score: Annotated[list[Path] | None, _outside(metavar="RUN", help="Only score this run. No model is asked.")] = None,
    as_json: AsJson = False,
) -> None:
    """Measure judges and auditors against known truth, and show their quality beside their cost."""
    from judge.measure.calibration_labels import read_truth
    from judge.measure.splits import Split

    _refuse_together("--score", score, {"-m": judging.models, "--trials": trials, "--tasks": tasks})
    _refuse_together("--labels", labels, {"--split": split})
    unused = {"-m": judging.models, "--score": score, "--labels": labels, "--only": only}
    _refuse_together("--export", export, unused | {"--min-kappa": gating.min_kappa, "--min-recall": gating.min_recall})
    if not labels and (trials or tasks or {scoring.pass_at, scoring.pass_above, scoring.reward_key} != {None}):
        raise RehearError("--trials, --tasks and pass marks are for your own labels. Name those with --labels FILE.")
    if export:
        _export(split or "test", export, as_json=as_json)
        return
    settings = scoring.settings()
    if labels:
        truth = read_truth(labels, settings).only(only)
    else:
        bundled = Split.load(split or "test")
        truth, trials, tasks = bundled.truth.only(only), bundled.trials, bundled.tasks
        # The user's pass marks would change what the bundled labels mean.
        settings = replace(settings, data={name: settings.data.get(name, {}) for name in ("prices", "models")})
    for text in dict.fromkeys(text for rater in truth.labels.values() for text in rater.notes):
        warn(text)
    if score:
        _score(truth, score, gating, as_json=as_json)
        return
    cases, tasks_with_trials = _subjects(truth, trials or [], tasks or [], settings, fetch=not sandboxing.offline)
    choice = judging.choice(settings)
    judges, auditors = choice.for_trials(), choice.for_audits()
    if not labels:
        _prepare_base_image()
    with limiting.open_run(output, sandboxing, settings) as run:
        verdicts, left = hear_for_scoring(cases, judges, run)
        audits, tasks_left = hear_for_scoring(tasks_with_trials, auditors, run)
    results = truth.measure({"trials": verdicts, "tasks": audits})
    print_calibrations(results, truth, as_json=as_json)
    tell_ending(run, 0, left + tasks_left, as_json=as_json)
    gating.conclude(results, left + tasks_left)


def _refuse_together(flag: str, value: object, others: dict[str, object]) -> None:
    if value and (other := next((name for name, given in others.items() if given not in (None, [])), None)):
        raise RehearError(f"{other} has no use with {flag}. Give one of them.")


def _prepare_base_image() -> None:
    from sandbox.base import SandboxError
    from sandbox.base_image import ensure_base_image

    try:
        ensure_base_image()
    except SandboxError as error:
        warn(f"{error} Without their base image, the bundled cases can be heard only from their records.")


def _export(split: str, folder: Path, *, as_json: bool) -> None:
    from judge.measure.splits import Split

    bundled = Split.load(split)
    bundled.export(folder)
    tasks, trials = len(bundled.tasks), len(bundled.trials)
    _prepare_base_image()
    if as_json:
        print_json({"folder": str(folder), "split": split, "tasks": tasks, "trials": trials})
        return
    in_tasks, in_trials = (shlex.quote(str(folder / part)) for part in ("tasks", "trials"))
    say(f"Wrote {count(tasks, 'task')} and {count(trials, 'trial')} of the {split} split to {folder}, without labels.")
    say(f"Judge:  rehear seat open {in_trials} --tasks {in_tasks} -o RUN -m NAME")
    say(f"Audit:  rehear seat open --audit {in_tasks} --trials {in_trials} -o RUN -m NAME")
    say(f"Score:  rehear calibrate --split {split} --score RUN")


def _score(truth: "Truth", paths: Sequence[Path], gating: Gating, *, as_json: bool) -> None:
    from judge.runs.folder import RunFolder

    results = []
    for run in map(RunFolder, paths):
        found = truth.measure({"trials": run.verdicts(), "tasks": run.audits()})
        for text in run.unreadable:
            warn(text)
        if not found:
            raise RehearError(f"{run.path} holds no result on anything in {truth.name}. Check --split or --labels.")
        results += found
    print_calibrations(results, truth, as_json=as_json)
    gating.conclude(results)


def _subjects(
    truth: "Truth", trials: Sequence[Path], tasks: Sequence[Path], settings: "Settings", *, fetch: bool
) -> tuple[list["Case"], list["TaskTrials"]]:
    from judge.audit.task_trials import gather
    from judge.measure.calibration_labels import labelled_cases, labelled_tasks
    from judge.records.case import find_cases

    cases, tasks_with_trials = [], []
    for on, paths in (("trials", trials), ("tasks", tasks)):
        if on in truth.labels and not paths:
            raise RehearError(f"{truth.labels[on].name} labels {on}. Say where they are with --{on}.")
    if "trials" in truth.labels:
        cases = labelled_cases(truth.labels["trials"], find_cases(trials, tasks, settings, fetch=fetch))
        exit_if_reward_unclear(cases)
    if "tasks" in truth.labels:
        tasks_with_trials = labelled_tasks(truth.labels["tasks"], gather(tasks, trials, settings)[0])
    return cases, tasks_with_trials
