import contextlib
from typing import Annotated

from typer import Option

from judge.cli.options import JudgeName, RunPath, SettingsFile, TaskRoots, TrialRoots
from judge.cli.print.console import count, note, warn


def command(
    run: RunPath,
    reviewer: Annotated[str, Option(metavar="NAME", help="The name that your labels carry.")],
    senior: Annotated[bool, Option("--senior", help="Your label settles an item, and conflicts come to you.")] = False,
    blind: Annotated[bool, Option(help="Hide each verdict until you have given your own.")] = True,
    sample: Annotated[int | None, Option(min=1, help="Queue a random sample of N.")] = None,
    seed: Annotated[int, Option(help="The seed of --sample.")] = 0,
    port: Annotated[int, Option(min=0, max=65535, show_default=False, help="Default: any free port.")] = 0,
    judge: JudgeName = None,
    tasks: TaskRoots = None,
    trials: TrialRoots = None,
    settings_file: SettingsFile = None,
) -> None:
    """Label trials and tasks in a local web app, blind to the model's verdicts."""
    from judge.common.settings import Settings
    from judge.report.review_queue import Reviewer
    from judge.review.server import ReviewServer
    from judge.review.session import ReviewSession

    who = Reviewer(reviewer.strip(), senior, blind, sample, seed)
    session = ReviewSession(run, who, Settings.load(settings_file), judge=judge, tasks=tasks or (), trials=trials or ())
    for warning in session.results.unreadable:
        warn(warning)
    with ReviewServer(session, port) as server, contextlib.suppress(KeyboardInterrupt):
        note(
            f"{count(len(session.results.items), 'item')}. Labels go to {session.log.path}. Ctrl-C stops the app. Open:"
        )
        print(server.url, flush=True)
        server.serve_forever()
