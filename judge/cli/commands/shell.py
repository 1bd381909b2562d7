from contextlib import ExitStack, closing
from pathlib import Path
from typing import Annotated

import typer

from judge.cli.options import Sandboxing, Scoring, TaskRoots, grouped
from judge.cli.print.console import note, say
from judge.errors import RehearError


@grouped
def command(
    trial: Annotated[Path, typer.Argument(metavar="TRIAL", help="A trial's folder.")],
    scoring: Scoring,
    sandboxing: Sandboxing,
    tasks: TaskRoots = None,
    step: Annotated[int | None, typer.Option(min=1, help="Stop the replay after this step.")] = None,
    script: Annotated[str | None, typer.Option("-c", "--command", help="Run this instead of a shell.")] = None,
) -> None:
    """Open a terminal in a trial's rebuilt submission."""
    from judge.records.case import find_cases
    from judge.records.trajectory.load import load_trajectory

    settings = scoring.settings()
    case, *others = find_cases([trial], tasks or (), settings, fetch=not sandboxing.offline)
    if others:
        raise RehearError(f"{trial} holds {len(others) + 1} trials. Name one, such as {case.trial.path}.")
    if case.task is None:
        raise RehearError(case.problem)
    trajectory = load_trajectory(case.trial)
    steps = len(trajectory.steps) if trajectory else 0
    if step and step > steps:
        raise RehearError(f"{trial} has {steps} steps, so there is no step {step}. Leave out --step for the end.")
    with sandboxing.containers(settings) as containers, ExitStack() as stack:
        note("Rebuilding the submission.")
        if step and trajectory:
            task_states = stack.enter_context(containers.task_states(case.task, case.trial.config))
            state = stack.enter_context(closing(task_states.as_of(case, trajectory, step)))
        else:
            rebuilt = stack.enter_context(containers.rebuilt(case, trajectory))
            if rebuilt.submission is None:
                raise RehearError(rebuilt.rebuild.reason)
            note(f"Replay: {rebuilt.rebuild.replay}. {rebuilt.rebuild.reason}")
            state = rebuilt.submission
        copy = stack.enter_context(state.open())
        if script is None:
            note("This copy is removed when you leave it.")
            raise typer.Exit(copy.sandbox.attach(copy.user, env=copy.env))
        ran = copy.run(script, timeout_sec=3600)
        say(ran.output.removesuffix("\n"))
        raise typer.Exit(124 if ran.exit_code is None else ran.exit_code)
