from collections import Counter
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.gate_options import SuitePlace, write_output
from judge.cli.gates import exit_if_unchecked
from judge.cli.model_options import with_progress
from judge.cli.options import AsJson, Concurrency, JudgeName, Sandboxing, SettingsFile, TrialRoots, grouped
from judge.cli.print.console import (
    EXIT_GATE_FAILED,
    EXIT_UNFINISHED,
    count,
    note,
    plain,
    print_json,
    print_table,
    say,
    warn,
)
from judge.common.junit import Fault, JunitCase, junit_xml
from judge.errors import RehearError

_STYLES = {"broke": "bold red", "remains": "red", "unchecked": "yellow", "rerun_agents": "yellow", "fixed": "green"}


@grouped
def command(
    tasks: Annotated[Path, typer.Option(metavar="DIR", help="The tasks as they are now.")],
    sandboxing: Sandboxing,
    run: Annotated[
        Path | None, typer.Argument(metavar="[RUN]", help="A run whose verdicts join the suite first.")
    ] = None,
    suite: SuitePlace = None,
    trials: TrialRoots = None,
    judge: JudgeName = None,
    junit: Annotated[Path | None, typer.Option(metavar="FILE", help="Write JUnit XML here.")] = None,
    concurrency: Concurrency = 4,
    settings_file: SettingsFile = None,
    as_json: AsJson = False,
) -> None:
    """Hold a repaired verifier to past verdicts, with no model. Exits 1 while it gets any of them wrong."""
    from judge.common.settings import Settings
    from judge.records.task import task_folders_under
    from judge.regress.check import WRONG, check_suite
    from judge.regress.from_runs import add_results
    from judge.regress.rounds import close_round
    from judge.regress.suite import SuiteFolder, default_place
    from judge.runs.find_inputs import InputFinder
    from judge.runs.results import Results

    task_folders_under(tasks)
    settings, folder = Settings.load(settings_file), SuiteFolder(suite or default_place(tasks))
    tell = note if as_json else say
    unreadable: list[str] = []
    if run:
        results = Results.load([run], judge, settings)
        unreadable += results.unreadable
        for problem in unreadable:
            warn(problem)
        for left in add_results(folder, results, InputFinder([tasks], trials or ())):
            if as_json:
                print_json(left.model_dump(exclude={"reason"}) | {"status": "left_out", "detail": left.reason})
            else:
                say(f"Left out {left.trial_name}: {left.reason}", "dim")
    total = len(folder.read().items)
    if not total:
        raise RehearError(f"{folder.path} holds no submission. Name a run that has judged and reproduced trials.")
    with sandboxing.containers(settings) as containers:
        coming = with_progress(check_suite(folder, [tasks], containers, concurrency), total, "Checking")
        checks = sorted(coming, key=lambda check: (check.task, check.trial_name))
    if as_json:
        for check in checks:
            print_json(check)
    elif notable := [check for check in checks if check.status != "held"]:
        rows = ([it.task, it.trial_name, plain(it.status, _STYLES[it.status]), it.detail] for it in notable)
        print_table(["Task", "Trial", "Status", "Detail"], rows)
    tally = Counter(check.status for check in checks)
    tell(f"{count(total, 'submission')}: {', '.join(f'{n} {name}' for name, n in tally.most_common())}.")
    if reworded := sorted({check.task for check in checks if check.status == "rerun_agents"}):
        tell(f"What the agents were shown has changed, so they must be rerun on: {', '.join(reworded)}.")
    tell(f"{close_round(folder, checks)} Suite: {folder.path}")
    faults: dict[str, Fault] = {
        "broke": "failure",
        "remains": "failure",
        "unchecked": "error",
        "rerun_agents": "skipped",
    }
    cases = [JunitCase(it.task, it.trial_name, faults.get(it.status), f"{it.status}: {it.detail}") for it in checks]
    write_output(junit, "--junit", junit_xml("rehear regress", cases))
    if tally.keys() & set(WRONG):
        raise typer.Exit(EXIT_GATE_FAILED)
    exit_if_unchecked(unreadable)
    if tally["unchecked"]:
        raise typer.Exit(EXIT_UNFINISHED)
