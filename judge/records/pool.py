"""The scores of very many trials, with no task and no trajectory.

An ordinary result.json is read in one step. Anything unusual goes through `Trial.load`, so the answers are the same.
"""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from datetime import datetime
from pathlib import Path
from typing import Any, NamedTuple, NotRequired

from pydantic import FiniteFloat, TypeAdapter, ValidationError
from typing_extensions import TypedDict  # pydantic needs this one before Python 3.12

from judge.common.rewards import PassRule, RewardKeyError, Rewards, voids_reward
from judge.common.settings import Settings
from judge.errors import RehearError
from judge.records.folders import find_trial_folders
from judge.records.trial import CONTROL_AGENTS, Trial

_LARGEST_ORDINARY = 2**16


class TrialScore(NamedTuple):
    id: str
    path: str
    source: str | None
    task: str
    version: str | None  # a hash of the task as this trial ran it
    agent: str | None
    model: str | None
    reward: float | None  # None when unscored
    passed: bool
    seconds: float | None
    tokens: int | None
    cost_usd: float | None


@dataclass
class Pool:
    """The trials of real agents, and what had to be set aside."""

    scores: list[TrialScore] = field(default_factory=list)
    problems: list[str] = field(default_factory=list)  # one for each trial that could not be read
    controls: int = 0  # trials of the oracle and of nop
    fractions: int = 0  # rewards between 0 and 1 with no pass mark set


def load_pool(paths: Sequence[Path], settings: Settings | None = None) -> Pool:
    reader = _Reader(settings or Settings())
    for path in paths:
        for folder in find_trial_folders(path, reader.take_if_ordinary):
            reader.take(Trial.load(folder))
    if not reader.pool.scores:
        cause = next(_why_empty(reader.pool), "Name a Harbor trial, a job, or a folder above them.")
        raise RehearError(f"No trial of an agent under {', '.join(map(str, paths))}. {cause}")
    return reader.pool


def _why_empty(pool: Pool) -> Iterator[str]:
    yield from pool.problems
    if pool.controls:
        yield "Trials of the oracle and of nop say nothing of difficulty; add those of real agents."


class _Task(TypedDict, total=False):
    source: str | None


class _Agent(TypedDict):
    model_name: str


class _Config(TypedDict):
    task: _Task
    agent: _Agent


class _AgentInfo(TypedDict):
    name: str


class _Usage(TypedDict, total=False):
    n_input_tokens: int | None
    n_cache_tokens: int | None
    n_output_tokens: int | None
    cost_usd: float | None


class _Verified(TypedDict):
    rewards: dict[str, FiniteFloat] | None


class _Exception(TypedDict):
    exception_type: str
    policy_override: NotRequired[dict[str, bool | None] | None]


class _Span(TypedDict):
    started_at: datetime | None
    finished_at: datetime | None


class _Ordinary(TypedDict):
    id: str
    trial_name: str
    task_name: str
    source: str | None
    task_checksum: str
    config: _Config
    agent_info: _AgentInfo
    agent_result: _Usage | None
    verifier_result: _Verified | None
    exception_info: _Exception | None
    agent_execution: _Span | None
    step_results: NotRequired[None]


_parse_ordinary = TypeAdapter(_Ordinary).validator.validate_json


def _read_ordinary(folder: str) -> _Ordinary | None:
    try:
        # Neither a link nor a pipe may be opened here; `Trial.load` knows what to say of them.
        handle = os.open(f"{folder}/result.json", os.O_RDONLY | os.O_NOFOLLOW | os.O_NONBLOCK)
        try:
            record: _Ordinary = _parse_ordinary(os.read(handle, _LARGEST_ORDINARY))
        finally:
            os.close(handle)
    except (OSError, ValidationError):
        return None
    return record


def _seconds(span: _Span | None) -> float | None:
    if span and (start := span["started_at"]) and (end := span["finished_at"]):
        return (end - start).total_seconds()
    return None


def _tokens(read: int | None, written: int | None) -> int | None:
    return None if read is None and written is None else (read or 0) + (written or 0)


class _Reader:
    def __init__(self, settings: Settings) -> None:
        self.pool = Pool()
        self._settings = settings
        self._first_path: dict[str, str] = {}
        self._rules: dict[str | None, tuple[PassRule, bool]] = {}

    def take_if_ordinary(self, folder: str) -> bool:
        record = _read_ordinary(folder)
        if record is None or record["id"] in self._first_path:
            return False
        config, error, verified = record["config"], record["exception_info"], record["verifier_result"]
        agent, model = record["agent_info"]["name"], config["agent"]["model_name"]
        if not (record["id"] and record["task_name"] and record["task_checksum"] and agent and model):
            return False
        try:
            seconds = _seconds(record["agent_execution"])
        except TypeError:  # One end has a time zone and the other has none.
            return False
        usage = record["agent_result"] or {}
        rewards = verified["rewards"] if verified and not (error and voids_reward(error)) else None
        source = record["source"] or config["task"].get("source")
        identity = record["id"], folder, source, record["task_name"], record["task_checksum"], agent, model
        tokens = _tokens(usage.get("n_input_tokens"), usage.get("n_output_tokens"))
        self._add(identity, rewards, (seconds, tokens, usage.get("cost_usd")))
        return True

    def take(self, trial: Trial) -> None:
        if (first := self._first_path.get(trial.id)) is not None:
            if not trial.result.id or Trial.load(Path(first)).result == trial.result:
                return
            trial = trial.in_conflict_with(Path(first))
        if trial.problem:
            self.pool.problems.append(trial.problem)
            return
        version, usage = trial.result.task_checksum or trial.task_digest, trial.usage
        self._add(
            (trial.id, str(trial.path), trial.source, trial.task_name, version, trial.agent, trial.model),
            trial.rewards if trial.reward_valid else None,
            (trial.agent_seconds, _tokens(usage.n_input_tokens, usage.n_output_tokens), usage.cost_usd),
        )

    def _add(self, identity: tuple[Any, ...], rewards: Rewards | None, spent: tuple[Any, ...]) -> None:
        trial_id, path, source, _, _, agent, _ = identity
        self._first_path[trial_id] = path
        if agent in CONTROL_AGENTS:
            self.pool.controls += 1
            return
        if source not in self._rules:
            rule = self._settings.pass_rule(source)
            self._rules[source] = rule, bool(rule.marks)
        rule, has_mark = self._rules[source]
        try:
            reward = rule.reward(rewards)
        except RewardKeyError as error:
            raise RewardKeyError(f"{path}: {error}") from error
        if reward and not has_mark and 0 < reward < 1:
            self.pool.fractions += 1
        self.pool.scores.append(TrialScore._make((*identity, reward, rule.passes(reward), *spent)))
