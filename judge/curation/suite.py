"""How much of a suite of benchmarks is needed, and what its scores measure."""

import numpy as np
import pandas as pd

from judge.curation.score_table import UNNAMED, known, score_matrix
from judge.errors import RehearError
from judge.stats.rankings import MIN_RANKED, fidelity, halves, mean_rho, spearman, telling_tasks
from judge.stats.structure import CannotFit, MixedModel, cover, mixed_model, principal_components
from judge.stats.suite_results import Decile, FewTasks, Redundant, SuiteAnalysis

MOST_TASKS = 30
TARGET_RHO = 0.9
_DECILES = 10


def analyse_suite(frame: pd.DataFrame, min_rho: float = 0.7) -> SuiteAnalysis:
    """`frame` comes from `observations`."""
    scored = frame.dropna(subset="score").replace({"benchmark": {UNNAMED: "unnamed"}})
    keys = ["system", "model", "harness", "benchmark", "task"]
    by_task = scored.groupby(keys, as_index=False)[["score", "tokens", "cost_usd"]].mean()
    if (found := by_task["system"].nunique()) < MIN_RANKED:
        raise RehearError(f"Comparing benchmarks needs the scores of {MIN_RANKED} systems or more; there are {found}.")
    table = score_matrix(by_task, "benchmark")
    names, matrix = list(table.columns), table.to_numpy()
    correlations = np.array([[spearman(a, b) for b in matrix.T] for a in matrix.T], dtype=float)
    varied = [at for at in range(len(names)) if not np.isnan(correlations[at, at])]
    chosen = [varied[at] for at in cover(correlations[np.ix_(varied, varied)], min_rho)]
    notes = _notes(table, by_task, varied)
    try:
        effects = _effects(by_task)
    except CannotFit as reason:
        effects = None
        notes.append(f"No mixed model: {reason}.")
    tasks = by_task[by_task["task"] != UNNAMED]
    few = (_few_tasks(str(name), score_matrix(group, "task")) for name, group in tasks.groupby("benchmark"))
    return SuiteAnalysis(
        systems=list(table.index),
        benchmarks=names,
        scores=[[known(score) for score in row] for row in matrix],
        unscored=len(frame) - len(scored),
        components=(
            principal_components(matrix[:, varied], list(table.index), [names[at] for at in varied])
            if len(varied) > 1
            else []
        ),
        correlations=[[known(rho) for rho in row] for row in correlations],
        min_rho=min_rho,
        chosen=[names[at] for at in chosen],
        redundant=[_redundant(at, chosen, names, correlations[at].tolist()) for at in varied if at not in chosen],
        few_tasks=[each for each in few if each],
        mixed_model=effects,
        deciles=_deciles(tasks),
        notes=notes,
    )


def _notes(table: pd.DataFrame, by_task: pd.DataFrame, varied: list[int]) -> list[str]:
    notes = []
    if flat := [name for at, name in enumerate(table.columns) if at not in varied]:
        notes.append(f"No ranking comes from {', '.join(flat)}: fewer than three systems ran it, or all scored alike.")
    if gaps := int(table.isna().to_numpy().sum()):
        notes.append(f"{gaps} of {table.size} scores are missing; the components take each as its benchmark's mean.")
    coverage = by_task.groupby(["benchmark", "system"]).size().groupby("benchmark").nunique()
    if uneven := [str(name) for name in coverage.index[coverage > 1]]:
        notes.append(
            f"In {len(uneven)} of the benchmarks, such as {uneven[0]}, systems were scored on differing tasks."
        )
    if (by_task["task"] == UNNAMED).all():
        notes.append("Choosing tasks and the deciles need a score for each task.")
    elif not halves(len(table)):
        notes.append(f"Choosing tasks needs {2 * MIN_RANKED} systems, so that half can be held out.")
    return notes


def _redundant(at: int, chosen: list[int], names: list[str], rhos: list[float]) -> Redundant:
    nearest = max(chosen, key=lambda other: abs(known(rhos[other]) or 0))
    return Redundant(benchmark=names[at], covered_by=names[nearest], rho=rhos[nearest])


def _effects(by_task: pd.DataFrame) -> MixedModel:
    cells = by_task.groupby(["model", "harness", "benchmark"])["score"].mean().reset_index()
    return mixed_model(list(cells["score"]), list(cells["model"]), list(cells["harness"]), list(cells["benchmark"]))


def _few_tasks(benchmark: str, table: pd.DataFrame) -> FewTasks | None:
    matrix = table.to_numpy()
    orders = [(held_out, telling_tasks(matrix[seen], MOST_TASKS)) for seen, held_out in halves(len(matrix))]
    sizes = range(1, min(MOST_TASKS, matrix.shape[1]) + 1)
    rhos = (mean_rho(matrix, [(held_out, order[:size]) for held_out, order in orders]) for size in sizes)
    curve = [rho for rho in rhos if rho is not None]
    if not curve:
        return None
    size = next((size for size, rho in enumerate(curve, 1) if rho >= TARGET_RHO), len(curve))
    return FewTasks(
        benchmark=benchmark,
        of=matrix.shape[1],
        tasks=[table.columns[at] for at in telling_tasks(matrix, size)],
        reached=curve[size - 1] >= TARGET_RHO,
        fidelity=fidelity(matrix, lambda rows: telling_tasks(rows, size), range(matrix.shape[1])),
        curve=curve,
    )


def _deciles(by_task: pd.DataFrame) -> list[Decile]:
    tasks = by_task.groupby(["benchmark", "task"])
    if tasks.ngroups < _DECILES:
        return []
    strength = (by_task["score"] - tasks["score"].transform("mean")).groupby(by_task["system"]).mean()
    side = np.sign(by_task["system"].map(strength) - strength.median())
    place = tasks["score"].mean().rank(method="first", ascending=False).to_numpy() - 1
    rows = by_task.assign(side=side, number=tasks.ngroup())
    decile = (place * _DECILES // tasks.ngroups).astype(int)[rows["number"].to_numpy()] + 1
    return [
        Decile(
            decile=number,
            tasks=group["number"].nunique(),
            score=group["score"].mean(),
            gain=known(group["score"][group["side"] > 0].mean() - group["score"][group["side"] < 0].mean()),
            tokens=known(group["tokens"].mean()),
            cost_usd=known(group["cost_usd"].mean()),
        )
        for number, (_, group) in enumerate(rows.groupby(decile), 1)
    ]
