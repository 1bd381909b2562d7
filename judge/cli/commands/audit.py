from collections.abc import Sequence
from fnmatch import fnmatchcase
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judge.cli.model_options import Judging, Limiting, OutRun, exit_if_unfinished, gates_of, tell_ending, with_progress
from judge.cli.options import AsJson, DryRun, Sandboxing, Scoring, TaskPaths, flag_in, grouped
from judge.cli.print.audits import RULES_NOTE, print_audits
from judge.cli.print.console import EXIT_GATE_FAILED, note, print_json, say, warn
from judge.errors import RehearError

if TYPE_CHECKING:
    from judge.audit.charge import AuditCharge
    from judge.audit.task_trials import TaskTrials
    from judge.hearing.judges import Judge
    from judge.runs.run import Run
    from judge.runs.stored import AuditResult

_who, _which = flag_in("Who judges"), flag_in("Which tasks")


@grouped
def command(
    tasks: TaskPaths,
    scoring: Scoring,
    judging: Judging,
    sandboxing: Sandboxing,
    limiting: Limiting,
    trials: Annotated[list[Path] | None, typer.Option(metavar="PATH", help="The tasks' recorded trials.")] = None,
    output: OutRun = Path("rehear-run"),
    kept: Annotated[Path | None, _which("--from", metavar="FILE", help="Only what `filter -o FILE` kept.")] = None,
    include: Annotated[list[str] | None, _which("-i", "--include", help="A glob on task names.")] = None,
    exclude: Annotated[list[str] | None, _which("-x", "--exclude", help="A glob on task names.")] = None,
    limit: Annotated[int | None, _which("-l", "--limit", min=1, help="Only the first N.")] = None,
    replace_rubric: Annotated[bool, _who("--replace-rubric", help="Use only the criteria of --rubric.")] = False,
    anchors: Annotated[
        Path | None, _who(metavar="FILE", help="Your own decided tasks: a table of task, label and note.")
    ] = None,
    fail_on: Annotated[str, typer.Option(metavar="LIST", help="Exit 1 on any of these, such as reject,unsure.")] = "",
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Decide whether each task is hard or broken, with cited findings and a repair."""
    from judge.audit.task_trials import gather

    gates = gates_of(fail_on, ("accept", "reject", "unsure", "no_evidence", "judge_failed"))
    settings = scoring.settings()
    charge = audit_charge(judging, anchors, replace_rubric=replace_rubric)
    tasks_with_trials, unplaced = gather(tasks, trials or (), settings)
    for trial in unplaced:
        warn(trial.problem or f"{trial.path} fits several tasks and is the same as none, so it is left out.")
    if trials and not any(task_trials.cases for task_trials in tasks_with_trials):
        warn("No trial under --trials is of these tasks. `rehear ls` shows which tasks they name.")
    chosen = [
        task_trials
        for task_trials in _kept_by_filter(tasks_with_trials, kept)
        if (not include or _is_named(task_trials, include)) and not _is_named(task_trials, exclude or ())
    ][:limit]
    if not chosen:
        raise RehearError("The flags leave no task to audit. Loosen --from, -i or -x.")
    judges = [charge.judge(judging.harness, model, settings.prices) for model in judging.chosen_models()]
    if dry_run:
        from judge.cli.print.estimates import print_estimates
        from judge.runs.cost_estimate import estimate_audits
        from judge.runs.folder import RunFolder

        folder = RunFolder(output) if (output / "run.json").exists() else None
        estimates = estimate_audits(chosen, charge, judges, folder, sandboxing.policy(), settings, limiting.limits())
        print_estimates(estimates, cascade=False, as_json=as_json)
        return
    with limiting.open_run(output, sandboxing, settings) as run:
        results = hear_tasks(chosen, charge, judges, run, as_json=as_json)
    if run.only_next:
        return
    if any(gates & {result.decision, result.status} for result in results):
        raise typer.Exit(EXIT_GATE_FAILED)
    exit_if_unfinished(results, len(chosen) * len(judges))


def _is_named(task_trials: "TaskTrials", patterns: Sequence[str]) -> bool:
    return any(fnmatchcase(name, pattern) for name in (task_trials.name, task_trials.path.name) for pattern in patterns)


def _kept_by_filter(tasks_with_trials: list["TaskTrials"], path: Path | None) -> list["TaskTrials"]:
    if path is None:
        return tasks_with_trials
    from judge.curation.filter import read_kept

    kept = read_kept(path)
    sources: dict[str, set[str | None]] = {}
    for source, task in kept:
        sources.setdefault(task, set()).add(source)
    return [
        each
        for each in tasks_with_trials
        if each.name in sources and (not each.cases or each.source in sources[each.name])
    ]


def audit_charge(judging: Judging, anchors: Path | None = None, *, replace_rubric: bool = False) -> "AuditCharge":
    from judge.audit.anchors import BUNDLED_ANCHORS, read_anchors
    from judge.audit.charge import AuditCharge, audit_criteria
    from judge.common.prompts import Prompts
    from judge.hearing.rubric import read_rubric

    if replace_rubric and not judging.rubric:
        raise RehearError("--replace-rubric leaves no criterion. Give your own with --rubric FILE.")
    prompts = Prompts(judging.prompts)
    criteria = audit_criteria(prompts, read_rubric(judging.rubric) if judging.rubric else (), replace=replace_rubric)
    return AuditCharge(prompts, criteria, read_anchors(anchors or BUNDLED_ANCHORS))


def hear_tasks(
    tasks_with_trials: Sequence["TaskTrials"],
    charge: "AuditCharge",
    judges: Sequence["Judge"],
    run: "Run",
    *,
    as_json: bool = False,
) -> list["AuditResult"]:
    from judge.runs.auditing import audit_tasks

    settled = []
    coming = audit_tasks(tasks_with_trials, charge, judges, run)
    for of_task in coming if run.only_next else with_progress(coming, len(tasks_with_trials), "Auditing", run.budget):
        settled += of_task
        for each in of_task:
            if as_json and (each.is_new or not run.only_next):
                print_json(each.result)
    results = [each.result for each in settled]
    if run.only_next:
        return results
    for judge in judges:
        if not as_json:
            say(judge.id, "bold")
            print_audits([result for result in results if result.judge_id == judge.id])
        elif judge.model == "rules":
            note(RULES_NOTE)
    resumed = sum(not each.is_new for each in settled)
    tell_ending(run, resumed, len(tasks_with_trials) * len(judges) - len(results), as_json=as_json)
    return results
