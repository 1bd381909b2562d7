"""Scripts with Windows line ends, which a Linux shell cannot run."""

import posixpath
import re
from collections.abc import Sequence
from dataclasses import replace

from sandbox.base import Entry

_CONVERTED_BY_HARBOR = (".sh", ".py", ".ps1", ".cmd", ".bat")
_SHELL_COMPLAINS = re.compile(r"\\r'|\^M|\r'?: |required file not found|bad interpreter")


def as_uploaded_from_windows(entries: Sequence[Entry]) -> list[Entry]:
    """Harbor mends the scripts that it uploads, but only when it runs on Windows itself."""
    converted = []
    for entry in entries:
        is_script = entry.kind == "file" and entry.path.endswith(_CONVERTED_BY_HARBOR)
        converted.append(replace(entry, data=entry.data.replace(b"\r\n", b"\n")) if is_script else entry)
    return converted


def line_end_fault(entries: Sequence[Entry], first: str, output: str) -> str | None:
    """For a run of the script `first` that fell short: the cause, if that is line ends."""
    scripts = [it.path for it in entries if it.path.endswith(".sh") and it.data.partition(b"\n")[0].endswith(b"\r")]
    if first not in scripts and not (scripts and _SHELL_COMPLAINS.search(output)):
        return None
    name = posixpath.basename(first if first in scripts else scripts[0])
    return (
        f"{name} has Windows line ends (CRLF), which a Linux shell cannot run. "
        "Check the task out again with `git clone -c core.autocrlf=false`, or convert the file with dos2unix."
    )
