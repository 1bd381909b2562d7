from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from judge.cli.judging import RULES_NOTE, Judging, Limiting, with_progress
from judge.cli.options import AsJson, Sandboxing, SettingsFile, grouped
from judge.cli.output import EXIT_GATE_FAILED, EXIT_UNFINISHED, count, dollars, note, print_json, print_table, say
from judge.cli.pools import read_pool, task_label
from judge.cli.reruns import Yes, agrees_to
from judge.errors import RehearError

if TYPE_CHECKING:
    from judge.curation.funnel_ledger import Ledger

_MOST_SHOWN = 60


@grouped
def command(
    judging: Judging,
    sandboxing: Sandboxing,
    limiting: Limiting,
    settings_file: SettingsFile = None,
    yes: Yes = False,
    as_json: AsJson = False,
) -> None:
    """Take a pool of trials to an audited dataset, by one settings file. Run it again to resume."""
    from judge.cli.commands.audit import audit_charge
    from judge.cli.commands.judge import convene
    from judge.curation.funnel import Funnel
    from judge.curation.funnel_settings import FunnelRules
    from judge.curation.harbor_jobs import Harbor
    from judge.records.settings import Settings

    settings = Settings.load(settings_file)
    rules = FunnelRules.of(settings)
    models = replace(judging, models=judging.models or ([rules.model] if rules.model else None)).chosen_models()
    if len(models) > 1:
        raise RehearError("A funnel has one judge. Give -m once.")
    # A rubric's criteria are about tasks here, so only the auditor gets them.
    charge, court = audit_charge(judging), convene(replace(judging, models=models, rubric=None), settings)
    scores = read_pool(rules.trials, settings).scores
    consents = (sandboxing.allow_env or (), sandboxing.allow_host_access)
    harbor = Harbor(
        rules.output / "reruns", sandboxing.environment.removeprefix("harbor-"), limiting.concurrency, *consents
    )
    with limiting.open_run(rules.output / "run", sandboxing, settings) as run:
        funnel = Funnel(
            rules,
            settings,
            run,
            charge,
            charge.judge(judging.harness, models[0], settings.prices),
            court,
            harbor,
            lambda estimate: agrees_to(estimate, yes),
            lambda items, total, verb: with_progress(items, total, verb, run.budget),
        )
        ledger = funnel.carry_out(scores)
    if as_json:
        for fate in ledger.tasks:
            print_json(fate)
    else:
        _print(ledger)
    note(RULES_NOTE if models == ["rules"] else f"Judging and auditing cost {dollars(run.budget.spent.cost_usd)} now.")
    (note if as_json else say)(_next_step(ledger, run.folder.path))
    if ledger.dataset is None:
        raise typer.Exit(EXIT_UNFINISHED if any(stage.held for stage in ledger.stages) else EXIT_GATE_FAILED)


def _print(ledger: "Ledger") -> None:
    from judge.curation.funnel_ledger import STAGES
    from judge.hearing.text import one_line

    fates = sorted(ledger.tasks, key=lambda fate: (fate.status == "dropped", -STAGES.index(fate.stage), fate.task))
    rows = [
        [
            task_label(fate.source, fate.task) + (" (repaired)" if fate.repaired else ""),
            fate.status,
            fate.stage,
            one_line(fate.reason, 200) + (f" Repair: {one_line(fate.repair, 200)}" if fate.repair else ""),
        ]
        for fate in fates
        if fate.status != "pending"
    ]
    more = f"The first {_MOST_SHOWN} tasks; --json gives all" if rows[_MOST_SHOWN:] else None
    print_table(["Task", "Status", "At", "Why"], rows[:_MOST_SHOWN], more)
    print_table(
        ["Stage", "In", "Dropped", "Held", "Out"],
        (
            [each.stage, each.entered, each.dropped, each.held, each.entered - each.dropped - each.held]
            for each in ledger.stages
        ),
    )


def _next_step(ledger: "Ledger", run: Path) -> str:
    if ledger.dataset:
        selected = count(sum(fate.status == "selected" for fate in ledger.tasks), "task")
        return f"The dataset has {selected}. Run it with: harbor run -p {ledger.dataset} -a AGENT"
    held = {(fate.stage, fate.status) for fate in ledger.tasks if fate.status in ("waiting", "unfinished")}
    steps = (
        [f"Settle the waiting tasks with `rehear review {run} --reviewer NAME`."]
        if ("review", "waiting") in held
        else []
    )
    steps += ["Add --yes to let agents try the repaired tasks."] if ("rerun", "waiting") in held else []
    if any(status == "unfinished" for _, status in held):
        steps.append("Mend what stopped the unfinished tasks, or exclude them in [select].")
    if not held:
        return "No task is left, so there is no dataset. Repair some, or loosen [filter]."
    return f"Paused. {' '.join(steps)} Then run the same command again."
