from pathlib import Path
from typing import Annotated

import typer

from judge.cli.model_options import Limiting, OutRun, exit_if_unfinished
from judge.cli.options import AsJson, Sandboxing, TaskRoots
from judge.cli.print.console import note, print_json, warn
from judge.cli.print.verdicts import print_verdicts


def command(
    jobs: Annotated[list[Path], typer.Argument(metavar="JOB...", help="A Harbor job that ran exported tasks.")],
    output: OutRun = Path("rehear-run"),
    trials: Annotated[
        list[Path] | None, typer.Option(metavar="PATH", help="Where the judged trials are, if they have moved.")
    ] = None,
    tasks: TaskRoots = None,
    as_json: AsJson = False,
) -> None:
    """Check and store the verdicts of a Harbor job that ran exported tasks."""
    from judge.common.files import BadRecord
    from judge.common.settings import Settings
    from judge.harbor.import_verdicts import Importer
    from judge.records.case import load_trials

    hearings = list(load_trials(jobs))
    results = []
    with Limiting().open_run(output, Sandboxing(), Settings()) as run:
        importer = Importer(run, jobs, tasks or (), trials or ())
        for hearing in hearings:
            try:
                results.append(importer.take(hearing))
            except BadRecord as error:
                warn(f"{hearing.name} was not imported. {error}")
    stored = [result for result in results if result]
    if as_json:
        for result in stored:
            print_json(result)
    elif stored:
        print_verdicts(stored)
        note("These judges worked outside Rehear, which did not record their commands.")
    exit_if_unfinished(stored, len(hearings))
