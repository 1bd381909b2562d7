from pathlib import Path
from typing import Annotated

import typer

from judge.cli.options import Choosing, Scoring, TrialPaths, grouped
from judge.cli.print.console import EXIT_UNFINISHED, count, say, warn


@grouped
def command(
    paths: TrialPaths,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="A new folder for the tasks.")],
    choosing: Choosing,
    scoring: Scoring,
    prompts: Annotated[Path | None, typer.Option(metavar="DIR", help="Files that replace bundled prompts.")] = None,
    rubric: Annotated[Path | None, typer.Option(metavar="FILE", help="Further criteria, in Harbor's TOML.")] = None,
) -> None:
    """Write each case as a Harbor task, for any of Harbor's agents to judge."""
    from judge.common.files import BadRecord
    from judge.common.prompts import Prompts
    from judge.harbor.export_tasks import export_case, start_export
    from judge.hearing.rubric import read_rubric
    from judge.roles.judge import TrialJudge

    cases = choosing.cases(paths, scoring.settings(), fetch=True)
    role = TrialJudge(Prompts(prompts), read_rubric(rubric) if rubric else ())
    start_export(output, [*paths, *{case.task.path for case in cases if case.task}])
    exported = 0
    for case in cases:
        try:
            export_case(case, role, output)
            exported += 1
        except BadRecord as error:
            warn(f"{case.trial.name} was not exported. {error}")
    say(f"Exported {exported} of {count(len(cases), 'case')} to {output}.")
    if exported:
        say("Next: `harbor run -p DIR -a AGENT -m MODEL`, and then `rehear import-verdicts JOB -o RUN`.")
    if exported < len(cases):
        raise typer.Exit(EXIT_UNFINISHED)
