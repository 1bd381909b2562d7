import dataclasses
import os

import typer

from judge.cli.options import AsJson
from judge.cli.print.console import EXIT_GATE_FAILED, plain, print_json, print_table

_STYLES = {"ok": "green", "warning": "yellow", "error": "red"}


def command(as_json: AsJson = False) -> None:
    """Check the container engine, the disk and the model keys. Exits 1 if containers cannot run."""
    from harness_runners.keys import KEY_VARIABLES
    from sandbox.doctor import Diagnosis, diagnose

    names = [name for variables in KEY_VARIABLES.values() for name in variables]
    if found := [name for name in names if os.environ.get(name)]:
        keys = Diagnosis("model keys", "ok", f"set, but not tried: {', '.join(found)}", "")
    else:
        keys = Diagnosis("model keys", "warning", "none is set", f"Set one of {', '.join(names)}, or use -m rules.")
    findings = [*diagnose(), keys]
    if as_json:
        for finding in findings:
            print_json(dataclasses.asdict(finding))
    else:
        rows = ([each.check, plain(each.status, _STYLES[each.status]), each.detail, each.remedy] for each in findings)
        print_table(["Check", "Status", "Found", "What to do"], rows)
    if any(finding.status == "error" for finding in findings):
        raise typer.Exit(EXIT_GATE_FAILED)
