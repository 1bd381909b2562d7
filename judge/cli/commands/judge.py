from pathlib import Path
from typing import Annotated

import typer

from judge.cli.gates import exit_if_unchecked
from judge.cli.hear import hear_and_tell, print_dry_run
from judge.cli.model_options import (
    Judging,
    Limiting,
    OutRun,
    exit_if_unfinished,
    gates_of,
)
from judge.cli.options import AsJson, Choosing, DryRun, Reruns, Sandboxing, Scoring, TrialPaths, flag_in, grouped
from judge.cli.owner_summary import OwnerSummary
from judge.cli.print.case_problems import exit_if_reward_unclear, tell_problems
from judge.cli.print.console import EXIT_GATE_FAILED
from judge.cli.print.verdicts import print_judged
from judge.cli.shared_proofs import tell_of_shared_proofs
from judge.errors import RehearError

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
    watch: Annotated[
        bool, typer.Option("--watch", help="Follow a growing job, and print a JSON line as each trial is heard.")
    ] = False,
    dry_run: DryRun = False,
    as_json: AsJson = False,
) -> None:
    """Rebuild each trial, hear it, and store a checked, cited verdict."""
    from judge.runs.chosen_trials import store_chosen
    from judge.runs.unchecked import why_unchecked

    gates = gates_of(fail_on, _GATES)
    settings = scoring.settings()
    if watch:
        from judge.cli.watch import arrivals_of, watch_and_print

        if dry_run or limiting.only_next:
            raise RehearError("--watch cannot go with --dry-run or a seat. Leave it out to take the finished trials.")
        arrivals = arrivals_of(paths, choosing, settings, fetch=not sandboxing.offline)
        panel = judging.choice(settings).for_trials(attempts, cascade, reruns)
        with limiting.open_run(output, sandboxing, settings) as run:
            watch_and_print(arrivals, panel, run, gates)
        return
    cases = choosing.cases(paths, settings, fetch=not sandboxing.offline)
    clear = [case for case in cases if not case.needs_reward_key]
    if not clear:
        exit_if_reward_unclear(cases)
    tell_problems([case for case in clear if not case.trial.problem])
    panel = judging.choice(settings).for_trials(attempts, cascade, reruns)
    if dry_run:
        print_dry_run(clear, panel, output, settings, sandboxing, limiting, as_json=as_json)
        return
    with limiting.open_run(output, sandboxing, settings) as run:
        store_chosen(run.folder, (case.trial for case in clear))
        summary = OwnerSummary(output, scoring, sandboxing, as_json=as_json)
        finals = hear_and_tell(
            clear, panel, run, lambda heard: print_judged(heard, panel, as_json), as_json=as_json, summary=summary
        )
        if not run.only_next:
            tell_of_shared_proofs(clear, finals, run)
    if run.only_next:
        return
    summary.print_end()
    exit_if_reward_unclear(cases)
    if any(gates & {result.outcome, result.miss, result.status} for result in finals):
        raise typer.Exit(EXIT_GATE_FAILED)
    exit_if_unchecked([why_unchecked(result, gates) for result in finals])
    exit_if_unfinished(finals, len(clear))
