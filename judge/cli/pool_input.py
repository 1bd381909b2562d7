"""What the commands that read whole pools of trials have in common."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from judge.cli.options import warn_of_fractions
from judge.cli.print.console import count, note, warn

if TYPE_CHECKING:
    import pandas as pd

    from judge.common.files import Model
    from judge.common.settings import Settings
    from judge.records.pool import Pool

_MOST_PROBLEMS = 10


def read_pool(paths: Sequence[Path], settings: "Settings") -> "Pool":
    from judge.records.pool import load_pool

    pool = load_pool(paths, settings)
    for problem in pool.problems[:_MOST_PROBLEMS]:
        warn(problem)
    if pool.problems:
        warn(f"Left out: {count(len(pool.problems), 'trial')} that could not be read or had not finished.")
    if pool.controls:
        note(f"Left out: {count(pool.controls, 'trial')} of the oracle or nop.")
    warn_of_fractions(pool.fractions)
    return pool


def rules_with_flags(settings: "Settings", section: str, model: type["Model"], **flags: object) -> "Model":
    """A section of rehear.toml, with the flags that were given laid over it."""
    from judge.common.files import parse

    given = {name: value for name, value in flags.items() if value is not None and value != []}
    return parse(model, dict(settings.section(section, model)) | given, "The command line")


def task_label(source: str | None, task: str) -> str:
    return f"{source}:{task}" if source else task


def read_observations(paths: Sequence[Path], settings: "Settings") -> "pd.DataFrame":
    """Folders are trials and files are tables of scores."""
    import pandas as pd

    from judge.curation.score_table import of_table, of_trials

    frames = [of_table(path, note) for path in paths if not path.is_dir()]
    if folders := [path for path in paths if path.is_dir()]:
        frames.append(of_trials(read_pool(folders, settings).scores))
    return pd.concat(frames, ignore_index=True)
