"""[funnel] in rehear.toml."""

from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel, ConfigDict, Field, PositiveInt

from judge.common.settings import Settings
from judge.errors import RehearError


class Agent(BaseModel):
    """As in Harbor's job config, which also checks the rest."""

    model_config = ConfigDict(extra="allow")

    name: str | None = None
    import_path: str | None = None
    model_name: str | None = None

    def config(self) -> dict[str, Any]:
        return self.model_dump(exclude_none=True)


class FunnelRules(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    trials: list[Path] = Field(min_length=1)
    tasks: list[Path] = Field(min_length=1)
    repaired: Path | None = None
    repair: bool = False  # let the model repair broken tasks
    output: Path = Path("funnel")
    model: str | None = None
    review: Literal["all", "unsure", "none"] = "unsure"
    agents: list[Agent] = []  # for repaired tasks; by default those of the task's own trials
    attempts: PositiveInt | None = None

    @classmethod
    def of(cls, settings: Settings) -> "FunnelRules":
        """Paths start from the settings file."""
        if settings.path is None or "funnel" not in settings.data:
            place = f"{settings.path} has no [funnel]" if settings.path else "There is no rehear.toml here"
            raise RehearError(f'{place}. Write a [funnel] section with trials = ["jobs"] and tasks = ["tasks"].')
        rules, base = settings.section("funnel", cls), settings.path.parent

        def place_of(path: Path) -> Path:
            return (base / path.expanduser()).resolve()

        trials, tasks = [*map(place_of, rules.trials)], [*map(place_of, rules.tasks)]
        output, repaired = place_of(rules.output), rules.repaired and place_of(rules.repaired)
        if not all(agent.name or agent.import_path for agent in rules.agents):
            raise RehearError(f"An agent in [funnel] of {settings.path} has no name. Give it a name or an import_path.")
        for name, folder in (("output", output), ("repaired", repaired)):
            if folder and (above := next((each for each in (*trials, *tasks) if folder.is_relative_to(each)), None)):
                raise RehearError(f"[funnel] in {settings.path} has {name} inside {above}. Name a folder outside it.")
        return rules.model_copy(update={"trials": trials, "tasks": tasks, "output": output, "repaired": repaired})
