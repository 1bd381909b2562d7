"""`probe -o` keeps its reports, and resumes from them."""

import pytest

from judge.runs.folder import RunFolder
from judge.runs.stored_probes import stored_probes
from tests.support.cli import rehear
from tests.support.fixtures import make_task

pytestmark = pytest.mark.docker


def test_only_what_is_new_or_edited_is_probed_again(engine, tmp_path):
    task, run = make_task(tmp_path / "sum", {"solution/solve.sh": "#!/bin/bash\n"}), tmp_path / "run"
    flags = ("-o", run, "--offline", "--only", "oracle", "--json")
    no_engine = {"DOCKER_HOST": f"unix://{tmp_path}/none.sock"}
    first = rehear("probe", task, *flags, expect=1)
    again = rehear("probe", task, *flags, env=no_engine, expect=1)
    assert again.rows == first.rows
    assert "Already probed" in again.stderr
    make_task(task)
    rehear("probe", task, *flags, env=no_engine, expect=2)
    rehear("probe", task, *flags)
    assert [stored.report.status for stored in stored_probes(RunFolder(run))] == ["passed"]
