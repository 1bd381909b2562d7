"""An experiment and its controls, as a person reads them in a terminal."""

import textwrap
from typing import TYPE_CHECKING

from judge.cli.print.console import count, say

if TYPE_CHECKING:
    from judge.hearing.verdict import Proof


def print_proof(proof: "Proof") -> None:
    say(f"  Proof {proof.record or 'by Rehear'} ({proof.kind})", "bold")
    if proof.kind == "uncontrolled":
        ending = "passes" if proof.passed else "fails"
        say(f"  From `{proof.base}`, the verifier {ending} it. No control was run, so it may not bear on this work.")
    if proof.files_changed:
        say(f"  It changes {count(proof.lines_changed or 0, 'line')} in {count(proof.files_changed, 'file')}.")
    parts = {
        "The requirement": proof.requirement,
        "The check": proof.check,
        "Removed": "\n".join(proof.remove),
        "The change": proof.script,
        "The patch to the tests": proof.tests_patch,
        "The patch to the gold solution": proof.gold_patch,
    }
    for title, text in parts.items():
        if text:
            say(f"  {title}:")
            say(textwrap.indent(text.rstrip(), "    "))
    for control in proof.controls:
        say(f"  {'Held' if control.held else 'Did not hold'}: {control.text}", "dim")
