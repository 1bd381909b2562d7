"""Runs real Harbor. Harbor itself is imported only in its own process."""

import json
import subprocess
import sys
from pathlib import Path

from tests.support.cli import clean_env

SCRIPTED = "tests.support.harbor_agent:Scripted"
AGENT_ENV = {"PYTHONPATH": str(Path(__file__).parents[2])}  # where Harbor finds SCRIPTED
# Harbor stops a container politely, and `sleep` ignores that for ten seconds.
QUICK_BASE = "FROM rehear-base:1\nSTOPSIGNAL SIGKILL\n"


def harbor_run(job: Path, *arguments, config=None, env=None):
    """`harbor run` into the folder `job`, with flags or a job config. Returns each trial's result.json by folder."""
    job.parent.mkdir(parents=True, exist_ok=True)
    if config:
        job.with_suffix(".json").write_text(json.dumps(config))
        arguments = ("-c", job.with_suffix(".json"), *arguments)
    command = [Path(sys.executable).with_name("harbor"), "run", "-o", job.parent, "--job-name", job.name, "-n", 2]
    done = subprocess.run(
        [*map(str, [*command, "--quiet", "--yes", *arguments])],
        capture_output=True,
        text=True,
        env=clean_env(AGENT_ENV | (env or {})),
        cwd=job.parent,
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return {path.parent: json.loads(path.read_text()) for path in job.glob("*/result.json")}
