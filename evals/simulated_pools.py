"""Pools of trials with planted structure: does `suite` recover it, and does `select` beat a random choice?

python evals/simulated_pools.py [--pools 20]
"""

import argparse
import sys
from dataclasses import dataclass

import numpy as np
import pandas as pd
from scipy.special import expit

from judge.curation.score_table import Observation, frame_of
from judge.curation.select import Candidate, SelectRules, select_tasks
from judge.curation.suite import analyse_suite
from judge.stats.rankings import centred, mean_known, spearman

ATTEMPTS = 3


def factor_pool(
    seed: int, systems: int = 30, factors: int = 3, copies: int = 3, tasks: int = 40, general: float = 0
) -> pd.DataFrame:
    """Benchmark `f1-b2` is the third that measures factor 1. Every fourth task measures nothing.

    `general` is the correlation between the factors.
    """
    random = np.random.default_rng(seed)
    skill = np.sqrt(general) * random.normal(size=(systems, 1))
    skill = skill + np.sqrt(1 - general) * random.normal(size=(systems, factors))
    rows = []
    for factor, copy, task in np.ndindex(factors, copies, tasks):
        slope, hardness = (0 if task % 4 == 0 else random.uniform(0.7, 2)), random.normal(0.5, 1.2)
        scores = random.binomial(ATTEMPTS, expit(slope * skill[:, factor] - hardness)) / ATTEMPTS
        tokens = 1e5 * np.exp(hardness / 2)
        rows += [
            Observation(f"s{at}", f"s{at}", "h", f"f{factor}-b{copy}", f"t{task}", "", score, tokens, tokens / 1e6)
            for at, score in enumerate(scores)
        ]
    return frame_of(rows)


@dataclass
class Planted:
    frame: pd.DataFrame
    effects: dict[str, float]
    icc: float


def effect_pool(seed: int, benchmarks: int = 30) -> Planted:
    models, harnesses = {"m0": -0.12, "m1": -0.02, "m2": 0.04, "m3": 0.10}, {"h0": -0.03, "h1": 0.0, "h2": 0.03}
    random, between, within = np.random.default_rng(seed), 0.1, 0.05
    rows = [
        Observation(f"{h}:{m}", m, h, f"b{at}", "", "", level + models[m] + harnesses[h] + random.normal(0, within))
        for at, level in enumerate(random.normal(0.5, between, benchmarks))
        for m in models
        for h in harnesses
    ]
    return Planted(frame_of(rows), models | harnesses, between**2 / (between**2 + within**2))


def selection_against_chance(seed: int, size: int = 20, tasks: int = 40) -> tuple[float, float]:
    """ρ with the pool's ranking for the selection and for random choices, on 20 systems that `select` never sees.

    As after the filter, only tasks solved at most a third of the time are candidates.
    """
    pool = factor_pool(seed, systems=38, tasks=tasks, general=0.6)
    is_seen = pool["system"].isin([f"s{at}" for at in range(18)])
    rates = pool[is_seen].groupby(["benchmark", "task"])["score"].mean()
    hard = list(rates.index[rates <= 1 / 3])
    candidates = [Candidate(task, source, domain=source[:2]) for source, task in hard]
    selected = select_tasks(candidates, pool[is_seen], SelectRules(size=size)).selected
    unseen = pool[~is_seen].pivot_table(index="system", columns=["benchmark", "task"], values="score")
    whole, random = mean_known(centred(unseen.to_numpy()), 1), np.random.default_rng(seed)

    def rho(keys: list[tuple[str, str]]) -> float:
        return spearman(whole, unseen[keys].to_numpy().mean(1)) or 0

    draws = [[hard[at] for at in random.choice(len(hard), size, replace=False)] for _ in range(50)]
    return rho([(choice.source, choice.task) for choice in selected]), float(np.mean([rho(draw) for draw in draws]))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--pools", type=int, default=20)
    seeds = range(1000, 1000 + parser.parse_args().pools)

    suites = [analyse_suite(factor_pool(seed)) for seed in seeds]
    factors = sum(sum(c.explained > 1 / len(s.benchmarks) for c in s.components) == 3 for s in suites)
    covers = sum(sorted(name[:2] for name in suite.chosen) == ["f0", "f1", "f2"] for suite in suites)
    few = [each for suite in suites for each in suite.few_tasks]
    few_rho, few_random = np.mean([(f.fidelity.held_out_rho, f.fidelity.held_out_random_rho) for f in few], axis=0)
    print(f"Three components above the mean share: {factors} of {len(seeds)} pools")
    print(f"One benchmark chosen for each factor: {covers} of {len(seeds)} pools")
    print(f"Few tasks ({np.mean([len(f.tasks) for f in few]):.1f} of 40): ρ {few_rho:.3f}, random {few_random:.3f}")

    fits = [(planted, analyse_suite(planted.frame).mixed_model) for planted in map(effect_pool, seeds)]
    held = [e.interval[0] <= p.effects[e.name] <= e.interval[1] for p, fit in fits for e in fit.models + fit.harnesses]
    print(f"Effects inside their intervals: {sum(held)} of {len(held)}")
    print(f"ICC: {np.mean([fit.icc for _, fit in fits]):.3f}, planted {fits[0][0].icc:.3f}")

    rhos = np.array([selection_against_chance(seed) for seed in seeds])
    wins = int((rhos[:, 0] > rhos[:, 1]).sum())
    print(f"select: ρ {rhos[:, 0].mean():.3f}, random {rhos[:, 1].mean():.3f}; better in {wins} of {len(seeds)} pools")
    sys.exit(bool(min(factors, covers, wins) < 0.75 * len(seeds) or few_rho <= few_random or np.mean(held) < 0.9))


if __name__ == "__main__":
    main()
