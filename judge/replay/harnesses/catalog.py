"""What Rehear knows of each of Harbor's agents besides its tools. The facts are in agents.toml."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Literal

from pydantic import BaseModel, ConfigDict


class KnownAgent(BaseModel):
    model_config = ConfigDict(extra="forbid", frozen=True)

    name: str
    also: tuple[str, ...] = ()  # other names that its records carry
    tools_from: Literal["converter", "source", "recordings", "inference", "none"] = "none"
    tools_of: str | None = None  # the agent whose table it shares
    real_run: bool = False  # checked against a trial that the real agent made
    harmless: str = ""  # the names of the tools that change nothing in the sandbox
    calls_at_once: bool = False  # it starts all the calls of a step together
    skills: str | None = None  # where its set-up copies the task's skills
    installs: str = ""  # the programs that its set-up makes sure of


@cache
def known_agents() -> tuple[KnownAgent, ...]:
    tables = tomllib.loads((files(__package__) / "agents.toml").read_text("utf-8"))
    return tuple(KnownAgent(name=name, **table) for name, table in tables.items())


def known_agent(*names: str | None) -> KnownAgent | None:
    """The agent that has the first of these names that any has."""
    for name in filter(None, names):
        for agent in known_agents():
            if name.lower() in (agent.name, *agent.also):
                return agent
    return None
