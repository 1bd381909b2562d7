"""Choosing a compact benchmark: hard tasks, spread over domains and sources, that rank systems as the pool does."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from fnmatch import fnmatchcase
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import BaseModel, ConfigDict, Field, NonNegativeInt, PositiveInt

from judge.curation.score_table import UNNAMED, known, score_matrix
from judge.errors import RehearError
from judge.stats.rankings import RankAgreement, discrimination, fidelity, mean_known
from judge.stats.shares import Floats


class SelectRules(BaseModel):
    """[select] in rehear.toml. Pins and exclusions are globs on a task's name or on source:name."""

    model_config = ConfigDict(extra="forbid", frozen=True)

    size: PositiveInt = 100
    max_per_source: PositiveInt | None = None
    caps: dict[str, NonNegativeInt] = {}  # for single sources
    pin: list[str] = []
    exclude: list[str] = []
    domain_key: str = "category"  # in [metadata] of task.toml
    difficulty_weight: float = Field(1, ge=0, le=1000)
    spread_weight: float = Field(1, ge=0, le=1000)
    ranking_weight: float = Field(1, ge=0, le=1000)

    def cap(self, source: str | None) -> int:
        return self.caps.get(source or "", self.max_per_source or self.size)


@dataclass(frozen=True)
class Candidate:
    task: str
    source: str | None = None
    domain: str | None = None
    path: Path | None = None
    barred: str | None = None  # why it cannot be chosen

    def matches(self, patterns: Sequence[str]) -> bool:
        names = (self.task, self.task.rpartition("/")[2], f"{self.source}:{self.task}")
        return any(name == pattern or fnmatchcase(name, pattern) for name in names for pattern in patterns)


class Choice(BaseModel):
    task: str
    source: str | None
    domain: str | None
    path: Path | None
    selected: bool
    pass_rate: float | None
    reason: str


class RunCost(BaseModel):
    """One attempt at each selected task, from the means of recorded trials."""

    system: str
    score: float | None
    pool_score: float | None
    tokens: float | None
    cost_usd: float | None
    priced_tasks: int  # the cost is scaled up from these when they are not all


class TaskSelection(BaseModel):
    format_version: int = 1
    tasks: list[Choice]  # the selected ones first, in the order of their choice
    fidelity: RankAgreement
    systems: list[RunCost]

    @property
    def selected(self) -> list[Choice]:
        return [choice for choice in self.tasks if choice.selected]


def select_tasks(candidates: Sequence[Candidate], pool: pd.DataFrame, rules: SelectRules) -> TaskSelection:
    """`pool` comes from `observations`, and holds the whole pool: its ranking of systems is the one to preserve."""
    if not pool["score"].dropna().between(0, 1).all():
        raise RehearError("The pool has scores outside 0 to 1. Scale them, or write percentages with %.")
    candidates, pool = _sharing_sources(candidates, pool)
    table = score_matrix(pool, "benchmark", "task")
    columns: dict[object, int] = {key: at for at, key in enumerate(table.columns)}
    barred = {each: why for each in candidates if (why := _why_barred(each, _key(each) in columns, rules))}
    eligible = sorted((each for each in candidates if each not in barred), key=_key)
    _check(candidates, barred, eligible, rules)
    matrix, places = table.to_numpy(), [columns[_key(each)] for each in eligible]
    picked = _pick(eligible, matrix, places, rules)
    chosen = [eligible[at] for at in picked]
    rates, telling = mean_known(matrix, 0), discrimination(matrix)
    taken = Counter(each.source for each in chosen)
    reasons = {
        each: _why_chosen(each, chosen[:turn], rates[places[at]], telling[places[at]] > telling[places], rules)
        for turn, (at, each) in enumerate(zip(picked, chosen, strict=True))
    }
    reasons |= {each: _why_not(each, taken[each.source], rules) for each in eligible if each not in reasons}
    return TaskSelection(
        tasks=[
            Choice(
                task=each.task,
                source=each.source,
                domain=each.domain,
                path=each.path,
                selected=turn < len(chosen),
                pass_rate=rates[columns[_key(each)]] if _key(each) in columns else None,
                reason=reason,
            )
            for turn, (each, reason) in enumerate((reasons | barred).items())
        ],
        fidelity=fidelity(matrix, lambda rows: [places[at] for at in _pick(eligible, rows, places, rules)], places),
        systems=_costs(pool, chosen),
    )


def _sharing_sources(candidates: Sequence[Candidate], pool: pd.DataFrame) -> tuple[list[Candidate], pd.DataFrame]:
    """An audit without trials names no source, nor need a table. A task's only known source stands in for none."""
    sources: dict[str, set[str]] = defaultdict(set)
    for source, task in {*zip(pool["benchmark"], pool["task"], strict=True), *map(_key, candidates)}:
        sources[task] |= {source} - {UNNAMED}
    only = {task: named.pop() for task, named in sources.items() if len(named) == 1}
    filled = pool["benchmark"].where(
        pool["benchmark"] != UNNAMED, pool["task"].map(lambda task: only.get(task, UNNAMED))
    )
    return [replace(c, source=c.source or only.get(c.task)) for c in candidates], pool.assign(benchmark=filled)


def _key(candidate: Candidate) -> tuple[str, str]:
    return candidate.source or UNNAMED, candidate.task


def _why_barred(candidate: Candidate, has_trials: bool, rules: SelectRules) -> str | None:
    if candidate.matches(rules.exclude):
        return "excluded"
    return candidate.barred or (None if has_trials else "no scored trial")


def _check(
    candidates: Sequence[Candidate], barred: dict[Candidate, str], eligible: list[Candidate], rules: SelectRules
) -> None:
    for pattern in [*rules.pin, *rules.exclude]:
        if not any(each.matches([pattern]) for each in candidates):
            raise RehearError(f"'{pattern}' is pinned or excluded, but matches no audited task. Check its spelling.")
    if unknown := sorted(set(rules.caps) - {each.source for each in candidates}):
        raise RehearError(f"There is a cap on '{unknown[0]}', but no audited task has that source. Check its spelling.")
    for pattern in rules.pin:
        if not any(each.matches([pattern]) for each in eligible):
            why = next(why for each, why in barred.items() if each.matches([pattern]))
            raise RehearError(f"'{pattern}' is pinned, but cannot be selected: {why}. Settle that, or drop the pin.")
    if (pins := sum(each.matches(rules.pin) for each in eligible)) > rules.size:
        raise RehearError(f"{pins} tasks are pinned, but the size is {rules.size}. Raise --size, or drop some pins.")
    if not any(rules.cap(each.source) or each.matches(rules.pin) for each in eligible):
        reasons = "; ".join(f"{why}: {tasks}" for why, tasks in Counter(barred.values()).most_common(5))
        raise RehearError(f"No task can be selected ({reasons or 'every cap is 0'}). Check the audit and --trials.")


def _pick(eligible: Sequence[Candidate], matrix: Floats, places: list[int], rules: SelectRules) -> list[int]:
    """Pins first, whatever the caps. Then always the task of most merit, given those already chosen."""
    telling = discrimination(matrix)[places]
    merit = rules.difficulty_weight * np.nan_to_num(1 - mean_known(matrix, 0)[places])
    merit += rules.ranking_weight * telling / (np.abs(telling).max() or 1)
    sources = np.unique([each.source or "" for each in eligible], return_inverse=True)[1]
    domains = np.unique([each.domain or "" for each in eligible], return_inverse=True)[1]
    caps = np.array([rules.cap(each.source) for each in eligible])
    picked = [at for at, each in enumerate(eligible) if each.matches(rules.pin)] if rules.pin else []
    while len(picked) < rules.size:
        crowds = [np.bincount(groups[picked], minlength=len(groups))[groups] for groups in (sources, domains)]
        total = merit - rules.spread_weight * sum(crowd / crowd.max(initial=1) for crowd in crowds) / 2
        total[crowds[0] >= caps] = total[picked] = -np.inf
        if total.max() == -np.inf:
            break
        picked.append(int(total.argmax()))
    return picked


def _why_chosen(
    candidate: Candidate, earlier: list[Candidate], rate: float, beats: Sequence[bool], rules: SelectRules
) -> str:
    parts = ["pinned"] if candidate.matches(rules.pin) else []
    parts += [f"solved {rate:.0%} of the time", f"separates systems better than {np.mean(beats):.0%} of candidates"]
    if candidate.domain and all(each.domain != candidate.domain for each in earlier):
        parts.append(f"the first in {candidate.domain}")
    if candidate.source and all(each.source != candidate.source for each in earlier):
        parts.append(f"the first from {candidate.source}")
    return "; ".join(parts)


def _why_not(candidate: Candidate, taken: int, rules: SelectRules) -> str:
    cap = rules.cap(candidate.source)
    return f"its source reached the cap of {cap}" if taken >= cap < rules.size else "others had more merit"


def _costs(pool: pd.DataFrame, chosen: Sequence[Candidate]) -> list[RunCost]:
    means = pool.groupby(["system", "benchmark", "task"])[["score", "tokens", "cost_usd"]].mean()
    costs = []
    for system, tasks in means.groupby("system"):
        own = tasks[tasks.droplevel("system").index.isin([_key(each) for each in chosen])]
        costs.append(
            RunCost(
                system=str(system),
                score=known(own["score"].mean()),
                pool_score=known(tasks["score"].mean()),
                tokens=known(own["tokens"].mean() * len(chosen)),
                cost_usd=known(own["cost_usd"].mean() * len(chosen)),
                priced_tasks=own["cost_usd"].count(),
            )
        )
    return sorted(costs, key=lambda cost: -(cost.pool_score or 0))
