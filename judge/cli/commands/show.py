from pathlib import Path
from typing import Annotated

import typer

from judge.cli.options import AsJson, JudgeName, RunPath
from judge.cli.output import print_json, say, warn
from judge.cli.verdicts import print_verdict, print_verdicts
from judge.errors import RehearError


def command(
    run: RunPath,
    trial: Annotated[str | None, typer.Argument(help="A trial's name, path or id, or a part of one.")] = None,
    judge: JudgeName = None,
    as_json: AsJson = False,
) -> None:
    """Read a run's verdicts, or one of them with its claims and its proof."""
    from judge.runs.folder import RunFolder
    from judge.runs.panel import final_verdicts

    folder = RunFolder(run)
    results = final_verdicts(folder, judge)
    for problem in folder.unreadable:
        warn(problem)
    if not results:
        raise RehearError(f"{run} holds no verdict yet. `rehear judge PATH -o {run}` adds some.")
    if trial is not None:
        path = str(Path(trial).resolve())
        exact = [result for result in results if trial in (result.trial_id, result.trial_name) or path == result.trial]
        results = exact or [r for r in results if any(trial in name for name in (r.trial_id, r.trial_name, r.trial))]
        if not results:
            raise RehearError(f"{run} has no trial like '{trial}'. `rehear show {run}` lists them.")
    if as_json:
        for result in results:
            print_json(result)
    elif trial is None:
        print_verdicts(results, everything=True)
    else:
        for result in results:
            print_verdict(result)
            say()
