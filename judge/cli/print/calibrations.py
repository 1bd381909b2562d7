"""What `calibrate` and `plant` share: the gate's flags and the tables."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Annotated

import typer

from judge.cli.options import flag_in
from judge.cli.print.console import (
    EXIT_GATE_FAILED,
    EXIT_UNFINISHED,
    count,
    dollars,
    fail,
    print_json,
    print_table,
    say,
)
from judge.cli.print.figures import figure, fraction, percent

if TYPE_CHECKING:
    from judge.measure.calibration import Calibration
    from judge.measure.calibration_labels import Truth

_gate = flag_in("Gate")


@dataclass(frozen=True)
class Gating:
    min_kappa: Annotated[float | None, _gate(min=-1, max=1, help="Exit 1 if any judge's κ is lower.")] = None
    min_recall: Annotated[float | None, _gate(min=0, max=1, help="Exit 1 if any recall of faults is lower.")] = None

    def conclude(self, results: Sequence["Calibration"], left: int = 0) -> None:
        from judge.measure.calibration import shortfalls

        texts = [text for result in results for text in shortfalls(result, self.min_kappa, self.min_recall)]
        for text in texts:
            fail(text)
        if texts:
            raise typer.Exit(EXIT_GATE_FAILED)
        if left or any(result.unfinished for result in results):
            raise typer.Exit(EXIT_UNFINISHED)


def print_calibrations(results: Sequence["Calibration"], truth: "Truth", *, as_json: bool) -> None:
    """The copy-the-verifier baseline stands before the judges of trials."""
    from judge.measure.calibration import copy_verifier

    if any(result.on == "trials" for result in results):
        results = [copy_verifier(truth.labels["trials"]), *results]
    if as_json:
        for result in results:
            print_json(result)
        return
    for on in dict.fromkeys(result.on for result in results):
        judges = [result for result in results if result.on == on]
        columns = [_cells(result) for result in judges]
        say(f"{count(judges[0].n, on.removesuffix('s'))} of {truth.labels[on].name}, with 95% intervals", "bold")
        rows = ([name, *(cells[name] for cells in columns)] for name in columns[0])
        print_table(["", *(result.judge_id for result in judges)], rows)
    if any(result.unanswered for result in results):
        say("A case with no answer counts as a wrong one here. `rehear agree` leaves such cases out.")


def _cells(result: "Calibration") -> dict[str, str]:
    cells = {
        "Agreement": percent(result.agreement, result.agreement_interval),
        "κ": figure(result.kappa, result.kappa_interval),
    }
    if result.broken_accepted is None:
        cells |= {f"{label} recall": fraction(found) for label, found in result.recall.items()}
        cells["FP and FN proven"] = fraction(result.proven) if result.proven else "-"
        cells["Right results overturned"] = fraction(result.false_alarms)
        miss = f"{figure(result.miss_kappa, result.miss_kappa_interval)} on {result.miss_n}"
        cells["κ on almost, far, timeout"] = miss if result.miss_n else "-"
    else:
        cells["Broken tasks rejected"] = fraction(result.recall["reject"])
        cells["Broken tasks accepted"] = fraction(result.broken_accepted)
        cells["Sound tasks rejected"] = fraction(result.false_alarms)
    cells |= {f"Right on {tag}": f"{right.count}/{right.n}" for tag, right in result.tags.items()}
    each = f" ({dollars(result.cost_usd / result.n)} each)" if result.cost_usd else ""
    return cells | {
        "No answer": str(result.unanswered) + (f" ({result.unfinished} not finished)" if result.unfinished else ""),
        "Cost": dollars(result.cost_usd) + each,
        "Judge's time": f"{result.judge_seconds:,.0f} s",
    }
