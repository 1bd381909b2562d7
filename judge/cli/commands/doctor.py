import dataclasses
import os
from typing import TYPE_CHECKING, Annotated

import typer

from judge.cli.options import AsJson, SettingsFile
from judge.cli.print.console import EXIT_GATE_FAILED, plain, print_json, print_table

if TYPE_CHECKING:
    from sandbox.doctor import Diagnosis

_STYLES = {"ok": "green", "warning": "yellow", "error": "red"}


def command(
    model: Annotated[
        str | None, typer.Option("-m", "--model", help="Make one small real call to this provider/model.")
    ] = None,
    settings_file: SettingsFile = None,
    as_json: AsJson = False,
) -> None:
    """Check the container engine, the disk and the model. Exits 1 if containers or the model cannot work."""
    from judge.common.settings import Settings
    from judge.hearing.model_check import check_model
    from sandbox.doctor import diagnose

    if model is None:
        about_model = [_keys()]
    else:
        about_model = [] if model == "rules" else check_model(model, Settings.load(settings_file))
    findings = [*diagnose(), *about_model]
    if as_json:
        for finding in findings:
            print_json(dataclasses.asdict(finding))
    else:
        rows = ([each.check, plain(each.status, _STYLES[each.status]), each.detail, each.remedy] for each in findings)
        print_table(["Check", "Status", "Found", "What to do"], rows)
    if any(finding.status == "error" for finding in findings):
        raise typer.Exit(EXIT_GATE_FAILED)


def _keys() -> "Diagnosis":
    from harness_runners.keys import KEY_VARIABLES, WITHOUT_A_KEY
    from sandbox.doctor import Diagnosis

    names = [name for variables in KEY_VARIABLES.values() for name in variables]
    if found := [name for name in names if os.environ.get(name)]:
        return Diagnosis("model keys", "ok", f"set, but not tried: {', '.join(found)}", "Add -m MODEL to try one.")
    return Diagnosis("model keys", "warning", "none is set", f"Set one of {', '.join(names)}. {WITHOUT_A_KEY}")
