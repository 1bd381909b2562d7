from pathlib import Path
from typing import TYPE_CHECKING, Annotated

from typer import Option

from judge.cli.options import AsJson, JudgeName, RunPath, SettingsFile
from judge.cli.print.console import count, print_json, print_table, say, warn
from judge.cli.print.figures import fraction, percent
from judge.errors import RehearError

if TYPE_CHECKING:
    from judge.measure.rates import Rates, SystemRates


def command(
    run: RunPath,
    labels: Annotated[
        Path | None, Option(metavar="FILE", help="Labels of a random sample of the trials, to correct the judge by.")
    ] = None,
    judge: JudgeName = None,
    settings_file: SettingsFile = None,
    as_json: AsJson = False,
) -> None:
    """Give each model and harness its pass rate by the verifier, by the judge, and corrected by labels."""
    from judge.common.settings import Settings
    from judge.measure.labels.sources import load_raters
    from judge.measure.rates import MIN_LABELLED, system_rates
    from judge.runs.results import Results

    settings = Settings.load(settings_file)
    results = Results.load([run], judge, settings)
    if not results.trials:
        raise RehearError(f"{run} holds no verdict on a trial. Run `rehear judge` first.")
    rater = load_raters([labels], settings=settings)[0] if labels else None
    systems = system_rates([*results.trials, *results.not_judged], rater)
    if as_json:
        for system in systems:
            print_json(system)
    else:
        say(f"Decided by: {', '.join(sorted({verdict.decided_by for verdict in results.verdicts}))}")
        _print(systems, corrected=bool(rater))
    for warning in [*results.unreadable, *(rater.notes if rater else ())]:
        warn(warning)
    if rater:
        used = sum(system.labelled for system in systems)
        if unused := len({rating.item for rating in rater.ratings}) - used:
            warn(f"Not used from {labels}: {count(unused, 'item')} with no outcome, not in this run or not sampled.")
        if few := sum(system.labelled < MIN_LABELLED for system in systems):
            warn(f"No corrected rate for {count(few, 'system')} with fewer than {MIN_LABELLED} labelled trials.")


def _print(systems: list["SystemRates"], *, corrected: bool) -> None:
    def cells(rates: "Rates") -> list[str | None]:
        fixed = percent(rates.corrected.value, rates.corrected.interval) if rates.corrected else None
        return [fraction(rates.verifier), fraction(rates.judged), *([fixed] if corrected else [])]

    columns = ["Model", "Harness", "Verifier", "Judged", *(["Corrected"] if corrected else [])]
    print_table(columns, ([s.model, s.agent, *cells(s.all)] for s in systems), "Over all trials (95% intervals)")
    if any(system.unscored for system in systems):
        print_table(columns, ([s.model, s.agent, *cells(s.scored)] for s in systems), "Over scored trials")
    print_table(
        ["Model", "Harness", "Trials", "Unscored", "Masked", "Not judged", "Not read", "Labelled"],
        ([s.model, s.agent, s.trials, s.unscored, s.masked, s.unjudged, s.not_read, s.labelled] for s in systems),
    )
    say("Masked: an FN whose work is not known to be correct. A trial not judged keeps the verifier's result.")
    if any(system.not_read for system in systems):
        say("Not read: -m rules found nothing against the verifier, and no model or person looked at the work.")
    if corrected:
        say("A corrected rate holds only if the labelled trials were drawn at random.")
