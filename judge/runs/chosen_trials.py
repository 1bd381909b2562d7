"""The trials that `judge` was asked to hear, so that a run which is half done is not taken for the whole."""

import os
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from pydantic import BaseModel

from judge.common.storage import FORMAT_VERSION, read_stored, write_atomically
from judge.errors import RehearError
from judge.records.trial import Trial
from judge.runs.folder import RunFolder

_FILE = "chosen.json"


class _Chosen(BaseModel):
    format_version: int = FORMAT_VERSION
    folders: dict[str, str] = {}  # by trial id, from the run's own folder


def _read(run: RunFolder) -> _Chosen:
    try:
        return read_stored(run.path / _FILE, _Chosen)
    except RehearError:
        return _Chosen()


def store_chosen(run: RunFolder, trials: Iterable[Trial]) -> None:
    chosen = _read(run)
    chosen.folders |= {trial.id: os.path.relpath(trial.path, run.path) for trial in trials}
    with suppress(OSError):  # A folder that cannot be written still gives what is finished.
        write_atomically(run.path / _FILE, chosen.model_dump_json(indent=1))


def chosen_trials(run: RunFolder) -> dict[str, Path]:
    return {trial_id: Path(os.path.normpath(run.path / folder)) for trial_id, folder in _read(run).folders.items()}
