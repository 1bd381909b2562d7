"""The manual's table of agents is made from the catalog. `python -m tests.agents.test_docs_table` prints it."""

from pathlib import Path

from judge.replay.harnesses.catalog import known_agents

HOW = {
    "converter": "Replayed. Its tools follow Harbor's converter",
    "source": "Replayed. Its tools follow its own source",
    "recordings": "Replayed. Its tools follow public recordings and client code",
    "inference": "Replayed, with its tools guessed",
    "none": "Heard from its log",
}


def table():
    lines = ["| Agent | How its trials are heard | Checked against a real run |", "|---|---|---|"]
    for agent in known_agents():
        lines.append(f"| `{agent.name}` | {HOW[agent.tools_from]} | {'Yes' if agent.real_run else 'Never'} |")
    return "\n".join(lines)


def test_the_table_is_current():
    assert f"\n\n{table()}\n\n" in (Path(__file__).parents[2] / "docs/agents.md").read_text()


if __name__ == "__main__":
    print(table())
