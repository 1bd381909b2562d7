"""Shell scripts that set files, in a form that a person can read and run again."""

import base64
import posixpath
import shlex
from collections.abc import Mapping

from judge.common.text import clean


def script_to_write(files: Mapping[str, bytes | None]) -> str:
    """None removes a file."""
    lines = []
    for path, data in files.items():
        quoted = shlex.quote(path)
        if data is None:
            lines.append(f"rm -f {quoted}")
            continue
        text = data.decode(errors="replace")
        # Scripts are stored cleaned, so content that cleaning would alter travels encoded.
        is_plain = clean(text).encode() == data
        writer = f"printf %s {shlex.quote(text)}" if is_plain else f"echo {base64.b64encode(data).decode()} | base64 -d"
        lines.append(f"mkdir -p {shlex.quote(posixpath.dirname(path))} && {writer} > {quoted}")
        lines += [f"chmod +x {quoted}"] * data.startswith(b"#!")
    return "\n".join(lines)
