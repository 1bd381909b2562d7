"""The end of `rehear judge`: proofs are tried on the trials that were judged before they were found."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from judge.cli.print.console import warn

if TYPE_CHECKING:
    from judge.records.case import Case
    from judge.runs.run import Run
    from judge.runs.stored import CaseResult


def tell_of_shared_proofs(cases: "Sequence[Case]", results: "Sequence[CaseResult]", run: "Run") -> None:
    from judge.runs.shared_proofs import try_on_earlier_trials

    for case, shared in try_on_earlier_trials(cases, results, run):
        warn(
            f"The {shared.proof.kind} proof that was found for {shared.found_for} also holds for {case.trial.name}, "
            "whose judge did not see it. Review that trial, or hear it again with another judge."
        )
