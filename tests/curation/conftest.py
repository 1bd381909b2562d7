import json
import uuid
from datetime import UTC, datetime, timedelta

import pytest

from evals.filter_speed import result


@pytest.fixture
def record(tmp_path):
    """Writes one trial under tmp_path/`job` for each reward, with a result.json as Harbor writes it."""

    def write(task, rewards, *, system="codex:lab/large", job="jobs", seconds=60, source=None, **fields):
        start = datetime(2026, 1, 1, tzinfo=UTC)
        span = {"started_at": start.isoformat(), "finished_at": (start + timedelta(seconds=seconds)).isoformat()}
        for reward in rewards:
            folder = tmp_path / job / f"trial-{uuid.uuid4().hex}"
            data = json.loads(result("task-0", folder.name, *system.split(":"), reward, folder.parent))
            data["config"]["task"]["source"] = source
            folder.mkdir(parents=True)
            data |= {"task_name": task, "source": source, "agent_execution": span} | fields
            (folder / "result.json").write_text(json.dumps(data))
        return folder

    return write
