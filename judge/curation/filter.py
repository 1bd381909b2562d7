"""Stage 1: keep the tasks that the mix of models and harnesses seldom solves. Only scored trials count."""

import json
from collections import defaultdict
from collections.abc import Iterable, Sequence
from fnmatch import fnmatchcase
from fractions import Fraction
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, PositiveInt

from judge.common.files import parse, read_text
from judge.errors import RehearError
from judge.records.pool import TrialScore

FORMAT_VERSION = 1
TaskKey = tuple[str | None, str]  # source and name
System = tuple[str | None, str | None]  # harness and model


def _exact(written: Any) -> Fraction:
    """Through its text, so that 0.3 is three tenths and not the float beside it."""
    text = str(written).strip()
    try:
        rate = Fraction(text[:-1].strip()) / 100 if text.endswith("%") else Fraction(text)
    except (ValueError, ZeroDivisionError) as error:
        raise ValueError(f"write {text!r} as a fraction, such as 1/3, 0.25 or 25%") from error
    if not 0 <= rate <= 1:
        raise ValueError(f"{text} is not between 0 and 1")
    return rate


class FilterRules(BaseModel):
    """[filter] in rehear.toml."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    max_pass_rate: Annotated[Fraction, BeforeValidator(_exact)] = Fraction(1, 3)
    mix: list[str] = []  # globs on harness:model; each is one pair of the mix
    trials_per_pair: PositiveInt | None = None
    min_trials: PositiveInt = 3


class Difficulty(BaseModel):
    """One task, and a line of the filter's file."""

    format_version: int = FORMAT_VERSION
    task: str
    source: str | None
    trials: int  # scored, in the mix, and within trials_per_pair
    passes: int
    kept: bool
    status: Literal["kept", "too_easy", "too_few_trials"]
    unscored: int
    short_pairs: list[str]  # pairs of the mix with too few scored trials
    versions: int  # more than 1 when the trials ran differing copies of the task


def by_task(scores: Iterable[TrialScore]) -> dict[TaskKey, list[TrialScore]]:
    tasks = defaultdict(list)
    for score in scores:
        tasks[score.source, score.task].append(score)
    return dict(sorted(tasks.items(), key=lambda task: (task[0][0] or "", task[0][1])))


def system_name(agent: str | None, model: str | None) -> str:
    return f"{agent or 'unknown'}:{model or 'unknown'}"


def filter_tasks(scores: Sequence[TrialScore], rules: FilterRules) -> list[Difficulty]:
    pair_of = _pairs({(score.agent, score.model) for score in scores}, rules.mix)
    wanted = sorted(set(pair_of.values())) if rules.mix or rules.trials_per_pair else []
    return [_difficulty(key, trials, pair_of, wanted, rules) for key, trials in by_task(scores).items()]


def _pairs(systems: set[System], mix: Sequence[str]) -> dict[System, str]:
    """The pair of the mix that each system belongs to. The first pattern to match wins."""
    names = {system: system_name(*system) for system in systems}
    if not mix:
        return names
    pairs = {system: p for p in reversed(mix) for system, name in names.items() if fnmatchcase(name, p)}
    if unmatched := [pattern for pattern in mix if pattern not in pairs.values()]:
        raise RehearError(
            f"The mix names '{unmatched[0]}', which matches no trial of its own. "
            f"Write harness:model; the trials have {', '.join(sorted(names.values()))}."
        )
    return pairs


def _difficulty(
    key: TaskKey, trials: list[TrialScore], pair_of: dict[System, str], wanted: list[str], rules: FilterRules
) -> Difficulty:
    in_mix = [trial for trial in trials if (trial.agent, trial.model) in pair_of]
    counted = [trial for trial in in_mix if trial.reward is not None]
    unscored, short = len(in_mix) - len(counted), []
    if wanted:
        pairs = defaultdict(list)
        # By id, which is random, so that the trials dropped owe nothing to their results or their folders.
        for trial in sorted(counted):
            pairs[pair_of[trial.agent, trial.model]].append(trial)
        counted = [trial for each in pairs.values() for trial in each[: rules.trials_per_pair]]
        short = [pair for pair in wanted if len(pairs[pair]) < (rules.trials_per_pair or 1)]
    passes = sum(trial.passed for trial in counted)
    too_few = bool(short) or len(counted) < rules.min_trials
    kept = not too_few and passes <= rules.max_pass_rate * len(counted)
    return Difficulty(
        task=key[1],
        source=key[0],
        trials=len(counted),
        passes=passes,
        kept=kept,
        status="too_few_trials" if too_few else "kept" if kept else "too_easy",
        unscored=unscored,
        short_pairs=short,
        versions=len({trial.version for trial in in_mix if trial.version}),
    )


def as_json_lines(tasks: Iterable[Difficulty]) -> str:
    return "".join(task.model_dump_json() + "\n" for task in tasks)


def read_filter_file(path: Path) -> list[Difficulty]:
    """Every task that `rehear filter -o` wrote, kept or not."""
    tasks = []
    for number, line in enumerate(read_text(path).split("\n"), 1):
        if not line.strip():
            continue
        origin = f"Line {number} of {path}"
        try:
            data = json.loads(line)
        except (ValueError, RecursionError) as error:
            raise RehearError(f"{origin} is not JSON. Name a file that `rehear filter -o` wrote.") from error
        version = data.get("format_version") if isinstance(data, dict) else None
        if version != FORMAT_VERSION:
            raise RehearError(
                f"{origin} has format_version {version}; this Rehear reads {FORMAT_VERSION}. "
                "Write the file again with `rehear filter -o`."
            )
        tasks.append(parse(Difficulty, data, origin))
    return tasks


def read_kept(path: Path) -> list[TaskKey]:
    return [(task.source, task.task) for task in read_filter_file(path) if task.kept]
