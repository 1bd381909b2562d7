"""What `rehear suite` finds."""

from pydantic import BaseModel

from judge.stats.rankings import RankAgreement
from judge.stats.structure import Component, MixedModel


class Redundant(BaseModel):
    benchmark: str
    covered_by: str
    rho: float


class FewTasks(BaseModel):
    benchmark: str
    of: int
    tasks: list[str]
    reached: bool  # whether the held-out ρ reached the target
    fidelity: RankAgreement
    curve: list[float]  # the held-out ρ with 1, 2, 3... tasks


class Decile(BaseModel):
    """Means for one trial, over a tenth of the tasks. 1 is the easiest."""

    decile: int
    tasks: int
    score: float
    gain: float | None  # the stronger half of the systems less the weaker half
    tokens: float | None
    cost_usd: float | None


class SuiteAnalysis(BaseModel):
    format_version: int = 1
    systems: list[str]
    benchmarks: list[str]
    scores: list[list[float | None]]  # a row for each system
    unscored: int
    components: list[Component]
    correlations: list[list[float | None]]  # Spearman's ρ between benchmarks
    min_rho: float
    chosen: list[str]
    redundant: list[Redundant]
    few_tasks: list[FewTasks]
    mixed_model: MixedModel | None
    deciles: list[Decile]
    notes: list[str]  # what could not be done, and why
