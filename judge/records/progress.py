"""Whether a trial has finished.

Harbor writes lock.json, config.json and trial.log as a trial starts, and the reward while it verifies. It writes
result.json, which holds the trial's id, last of all and not atomically. A trial that was killed never gets one.
"""

import os
from pathlib import Path

from judge.common.files import BadRecord, read_json

_REWARD_FILES = ("verifier/reward.json", "verifier/reward.txt")


def has_finished(trial: Path) -> bool:
    """A copy that has a reward but has lost its result.json counts as finished, unless its job is still open."""
    try:
        return (trial / "result.json").lstat().st_size > 0
    except FileNotFoundError:
        has_reward = any(os.path.lexists(trial / name) for name in _REWARD_FILES)
        return has_reward and not job_is_open(trial.parent)
    except OSError:
        return True  # Waiting would not help; loading the trial says why it cannot be read.


def job_is_open(job: Path) -> bool:
    """Harbor leaves `finished_at` empty in a job's result.json while the job runs, and if it was interrupted."""
    try:
        record = read_json(job / "result.json", job)
    except BadRecord:
        return False
    return isinstance(record, dict) and "finished_at" in record and record["finished_at"] is None
