"""Runs a command in this process, which spares each test the import of pandas and SciPy."""

from typer.testing import CliRunner

from judge.cli.main import build_app
from tests.support.cli import Finished


def invoke(command, *arguments, expect=0):
    """Bad input raises its RehearError."""
    done = CliRunner().invoke(build_app(command), [command, *map(str, arguments)], catch_exceptions=False)
    assert done.exit_code == expect, done.output
    return Finished(done.exit_code, done.stdout, done.stderr)
