from pathlib import Path
from typing import Annotated

from typer import Argument, Option

from judge.cli.options import JudgeName, SettingsFile, TaskRoots, TrialRoots
from judge.cli.print.console import count, note, say, warn


def command(
    runs: Annotated[list[Path], Argument(metavar="RUN...", help="Run folders, and those of `repair`.")],
    out: Annotated[Path, Option("-o", "--output", metavar="FILE", help="The HTML file to write.")] = Path(
        "report.html"
    ),
    labels: Annotated[list[Path] | None, Option(metavar="FILE", help="Labels to measure the judges against.")] = None,
    model: Annotated[str | None, Option("-m", "--model", help="A model to name the failure families.")] = None,
    judge: JudgeName = None,
    tasks: TaskRoots = None,
    trials: TrialRoots = None,
    settings_file: SettingsFile = None,
) -> None:
    """Write the findings as one HTML file that opens offline."""
    from harness_runners.registry import make_harness
    from judge.common.settings import Settings
    from judge.report.build import build_report
    from judge.report.page import MAX_FILE_MB

    settings = Settings.load(settings_file)
    namer = None
    if model and model != "rules":
        namer = make_harness("builtin", model, settings.prices, settings.options_for(model))
    report = build_report(
        runs,
        out,
        judge=judge,
        labels=labels or (),
        tasks=tasks or (),
        trials=trials or (),
        settings=settings,
        namer=namer,
    )
    for warning in report.warnings:
        warn(warning)
    if report.path != out:
        note(f"It is over {MAX_FILE_MB} MB, so it is a folder. Share all of {report.path.parent}.")
    tasks_shown = report.index.front.tasks if report.index.front else []
    held = [
        count(len(items), noun)
        for noun, items in (("task", tasks_shown), ("trial", report.index.trials), ("audit", report.index.audits))
        if items
    ]
    say(f"Wrote {report.path} ({', '.join(held)}). Open it in a browser.")
