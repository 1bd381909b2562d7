from collections import Counter
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Argument, Option

from judge.cli.options import AsJson, JudgeName, Scoring, TaskRoots, grouped
from judge.cli.pool_input import read_observations, rules_with_flags, task_label
from judge.cli.print.console import count, dollars, note, print_json, print_table, say, warn
from judge.cli.print.figures import figure, percent

if TYPE_CHECKING:
    from judge.curation.select import TaskSelection


@grouped
def command(
    run: Annotated[Path, Argument(metavar="RUN", help="An audit run, with its reviews.")],
    trials: Annotated[list[Path], Option(metavar="PATH", help="The whole pool's trials, or a table of its scores.")],
    scoring: Scoring,
    size: Annotated[int | None, Option(min=1, help="How many tasks. Default: 100.")] = None,
    max_per_source: Annotated[int | None, Option(min=1, help="At most this many from one benchmark.")] = None,
    pin: Annotated[list[str] | None, Option(help="An accepted task that must be in; globs work.")] = None,
    exclude: Annotated[list[str] | None, Option("-x", "--exclude", help="A task that must be out; globs work.")] = None,
    output: Annotated[Path | None, Option("-o", "--output", metavar="DIR", help="Write the dataset here.")] = None,
    tasks: TaskRoots = None,
    judge: JudgeName = None,
    as_json: AsJson = False,
) -> None:
    """Choose accepted tasks that are hard, varied and rank systems as the pool does, and write them as a dataset."""
    from judge.curation.select import SelectRules, select_tasks
    from judge.curation.select_dataset import find_candidates, write_dataset
    from judge.runs.results import Results
    from judge.runs.unchecked import why_task_unchecked

    settings = scoring.settings()
    results = Results.load([run], judge, settings)
    flags = {"size": size, "max_per_source": max_per_source, "pin": pin, "exclude": exclude}
    rules = rules_with_flags(settings, "select", SelectRules, **flags)
    candidates = find_candidates(results, rules.domain_key, tasks or ())
    for problem in results.unreadable:
        warn(problem)
    selection = select_tasks(candidates, read_observations(trials, settings), rules)
    if output:
        write_dataset(selection, output)
    if as_json:
        print_json(selection)
    else:
        _print(selection)
    selected = {(choice.source, choice.task) for choice in selection.selected}
    for audit in (task.result for task in results.tasks):
        if (audit.source, audit.task) in selected and (why := why_task_unchecked(audit)):
            warn(f"{task_label(audit.source, audit.task)} is selected, but was not checked in full. {why}")
    if len(selection.selected) < rules.size:
        warn(f"Only {len(selection.selected)} of the {rules.size} tasks asked for could be selected.")
    if output:
        note(f"Wrote {count(len(selection.selected), 'task')} to {output}. Give that folder to `harbor run -p`.")


def _print(selection: "TaskSelection") -> None:
    chosen, fidelity = selection.selected, selection.fidelity
    print_table(["Task", "Domain", "Why"], ([task_label(c.source, c.task), c.domain, c.reason] for c in chosen))
    if left := Counter(choice.reason for choice in selection.tasks if not choice.selected):
        print_table(["Not selected", "Tasks"], left.most_common())
    print_table(
        ["Spearman's ρ with the whole pool", "These tasks", "Random accepted tasks"],
        [
            [f"All {count(fidelity.systems, 'system')}", figure(fidelity.rho), figure(fidelity.random_rho)],
            ["Held-out systems", figure(fidelity.held_out_rho), figure(fidelity.held_out_random_rho)],
        ],
    )
    print_table(
        ["System", "On the pool", "On these", "Tokens for a run", "Cost of a run"],
        (
            [
                each.system,
                percent(each.pool_score),
                percent(each.score),
                None if each.tokens is None else f"{each.tokens:,.0f}",
                dollars(each.cost_usd) + (" (estimated)" if 0 < each.priced_tasks < len(chosen) else ""),
            ]
            for each in selection.systems
        ),
    )
    say(f"Selected {len(chosen)} of {count(len(selection.tasks), 'audited task')}.")
