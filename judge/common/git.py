"""The host's git, for comparing and patching files."""

import subprocess
from collections.abc import Container
from pathlib import Path

from judge.common.files import decode
from judge.errors import RehearError

# A repository's own settings can name programs to run.
_HARMLESS = ("-c", "core.fsmonitor=false", "-c", "core.autocrlf=false", "-c", "core.quotePath=true")


class GitFailed(RehearError):
    """The message is git's own."""


def git(folder: Path, *arguments: str, stdin: bytes = b"", statuses: Container[int] = (0,)) -> bytes:
    try:
        done = subprocess.run(["git", *_HARMLESS, *arguments], cwd=folder, input=stdin, capture_output=True)
    except OSError as error:
        raise RehearError(f"git cannot be run in {folder}: {error.strerror}. Install git.") from error
    if done.returncode not in statuses:
        raise GitFailed(decode(done.stderr).strip() or f"git {arguments[0]} found nothing.")
    return done.stdout
