from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from judge.cli.model_options import (
    RULES_NOTE,
    Judging,
    Limiting,
    OutRun,
    exit_if_unfinished,
    gates_of,
    tell_ending,
    with_progress,
)
from judge.cli.options import AsJson, Choosing, DryRun, Reruns, Sandboxing, Scoring, TrialPaths, flag_in, grouped
from judge.cli.print.case_problems import exit_if_reward_unclear
from judge.cli.print.console import EXIT_GATE_FAILED, count, dollars, note, print_json, say
from judge.cli.print.verdicts import print_verdicts
from judge.errors import RehearError

if TYPE_CHECKING:
    from judge.common.settings import Settings
    from judge.records.case import Case
    from judge.runs.judging import CaseOutcome, Court
    from judge.runs.run import Run
    from judge.runs.stored import CaseResult

_GATES = ("TP", "TN", "FP", "FN", "almost", "far", "timeout", "undecided", "not_run", "no_evidence", "judge_failed")
_who = flag_in("Who judges")


@grouped
def command(
    paths: TrialPaths,
    choosing: Choosing,
    scoring: Scoring,
    judging: Judging,
    sandboxing: Sandboxing,
    limiting: Limiting,
    output: OutRun = Path("rehear-run"),
    attempts: Annotated[int, _who("-k", "--n-attempts", min=1, help="Hear each case this often; majority wins.")] = 1,
    cascade: Annotated[
        str | None, _who(metavar="MODEL", help="Hears only the cases that -m is unsure of or overturns.")
    ] = None,
    reruns: Reruns = 1,
    fail_on: Annotated[str, typer.Option(metavar="LIST", help="Exit 1 on any of these, such as FP,FN.")] = "",
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Rebuild each trial, hear it, and store a checked, cited verdict."""
    gates = gates_of(fail_on, _GATES)
    settings = scoring.settings()
    cases = choosing.cases(paths, settings, fetch=not sandboxing.offline)
    clear = [case for case in cases if not case.needs_reward_key]
    if not clear:
        exit_if_reward_unclear(cases)
    court = convene(judging, settings, attempts=attempts, cascade=cascade, reruns=reruns)
    if dry_run:
        from judge.cli.print.estimates import print_estimates
        from judge.runs.cost_estimate import estimate_cases
        from judge.runs.folder import RunFolder

        folder = RunFolder(output) if (output / "run.json").exists() else None
        estimates = estimate_cases(clear, court, folder, sandboxing.policy(), settings, limiting.limits())
        print_estimates(estimates, cascade=bool(cascade), as_json=as_json)
        return
    with limiting.open_run(output, sandboxing, settings) as run:
        finals = hear_cases(clear, court, run, as_json=as_json)
    if run.only_next:
        return
    exit_if_reward_unclear(cases)
    if any(gates & {result.outcome, result.miss, result.status} for result in finals):
        raise typer.Exit(EXIT_GATE_FAILED)
    exit_if_unfinished(finals, len(clear))


def convene(
    judging: Judging, settings: "Settings", *, attempts: int = 1, cascade: str | None = None, reruns: int = 1
) -> "Court":
    from judge.common.prompts import Prompts
    from judge.hearing.judges import Charge
    from judge.hearing.rubric import read_rubric
    from judge.runs.judging import Court

    charge = Charge(Prompts(judging.prompts), read_rubric(judging.rubric) if judging.rubric else ())
    models = judging.chosen_models()
    if cascade in models:
        raise RehearError(f"--cascade {cascade} is also given to -m. Give -m the cheap model, --cascade the dear one.")
    judges = [charge.judge(judging.harness, model, settings.prices) for model in models]
    senior = charge.judge(judging.harness, cascade, settings.prices) if cascade else None
    return Court(charge, judges, attempts, senior, reruns)


def hear_cases(cases: Sequence["Case"], court: "Court", run: "Run", *, as_json: bool = False) -> list["CaseResult"]:
    from judge.runs.judging import judge_cases

    outcomes = []
    coming = judge_cases(cases, court, run)
    for outcome in coming if run.only_next else with_progress(coming, len(cases), "Judging", run.budget):
        outcomes.append(outcome)
        for settled in outcome.stored:
            if as_json and (settled.is_new or not run.only_next):
                print_json(settled.result)
    finals = [outcome.final for outcome in outcomes if outcome.final]
    if run.only_next:
        return finals
    tell = note if as_json else say
    if not as_json:
        print_verdicts(finals)
    elif any(judge.model == "rules" for judge in court.judges):
        note(RULES_NOTE)
    if court.senior:
        tell(_saving(outcomes, court.senior.id))
    resumed = sum(not any(each.is_new for each in outcome.stored) for outcome in outcomes if outcome.final)
    tell_ending(run, resumed, len(cases) - len(finals), as_json=as_json)
    return finals


def _saving(outcomes: Sequence["CaseOutcome"], senior_id: str) -> str:
    from harness_runners.budget import Usage

    results = [each.result for outcome in outcomes for each in outcome.stored if each.result.judge_harness != "cascade"]
    dear = [result.judge_usage for result in results if result.judge_id == senior_id]
    heard = sum(1 for outcome in outcomes if outcome.final and outcome.final.status not in ("not_run", "no_evidence"))
    sent = f"The cascade sent {len(dear)} of {count(heard, 'case')} to {senior_id}"
    spent, on_dear = sum((result.judge_usage for result in results), Usage()).cost_usd, sum(dear, Usage()).cost_usd
    if not dear or spent is None or on_dear is None:
        return f"{sent}. With no priced case of that model to go by, the saving in dollars is unknown."
    alone = on_dear / len(dear) * heard
    gain = f"a {'saving' if alone >= spent else 'loss'} of {dollars(abs(alone - spent))}"
    return f"{sent}, for {dollars(spent)} in all against about {dollars(alone)} for that model alone: {gain}."
