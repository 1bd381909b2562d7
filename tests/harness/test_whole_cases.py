"""A seat, an MCP client, Claude Code and Codex each take a case in a real container, through the command line."""

import json

import anyio
import pytest

from judge.runs.folder import RunFolder, judge_trajectory_of
from tests.support.cli import COMMAND, clean_env, rehear
from tests.support.fixtures import make_task, make_trial
from tests.support.loopback_only import loopback_only
from tests.support.model_servers import ModelServer, call
from tests.support.seats import private_seats

pytestmark = [pytest.mark.docker, pytest.mark.usefixtures("engine")]

LOOK = "cat /app/answer.txt"
RENAME = "mv /app/answer.txt /app/total.txt"


def near_miss(quote="42"):
    return {
        "claims": [{"text": "The sum is right, in the wrong file.", "citations": [{"record": "r1", "quote": quote}]}],
        "summary": "The failure stands.",
        "answer": "yes",
        "miss": "almost",
        "hypothesis": "It did not use the file name that it was given.",
        "confidence": "high",
        "proof": "v1",
    }


def job_in(folder):
    steps = ["awk '{s += $1} END {print s}' /app/numbers.txt > /app/answer.txt"]
    return make_trial(folder / "job" / "sum__a", make_task(folder / "sum"), steps, reward=0).parent


def stored_near_miss(run, harness):
    [result] = RunFolder(run).verdicts()
    assert (result.judge_harness, result.outcome, result.miss, result.proven) == (harness, "TN", "almost", True)
    calls = [
        each["function_name"] for step in judge_trajectory_of(result)["steps"] for each in step.get("tool_calls", [])
    ]
    assert calls == ["run", "verify", "submit", "submit"]
    return result


def test_a_seat(tmp_path, monkeypatch):
    opening = ["seat", "open", job_in(tmp_path), "-o", tmp_path / "run", "-m", "ada"]
    with private_seats(monkeypatch):
        opened = rehear(*opening).stdout
        assert "Is the failure the agent's own?" in opened and "rehear seat read PATH" in opened
        assert "\n42" in rehear("seat", "run", LOOK).stdout
        assert "reward 1" in rehear("seat", "verify", "submission", "--script", "-", stdin=RENAME).stdout
        assert "not in record r1" in rehear("seat", "submit", "-", stdin=json.dumps(near_miss("43")), expect=1).stdout
        assert "outcome TN" in rehear("seat", "submit", "-", stdin=json.dumps(near_miss())).stdout
        assert stored_near_miss(tmp_path / "run", "seat").judge_model == "ada"
        assert "No case is left" in rehear(*opening).stdout


def test_an_mcp_client(tmp_path, monkeypatch):
    from mcp import Client, StdioServerParameters

    async def judge():
        arguments = [*COMMAND[1:], "mcp", str(job_in(tmp_path)), "-o", str(tmp_path / "run")]
        async with Client(StdioServerParameters(command=COMMAND[0], args=arguments, env=clean_env())) as client:
            names = [tool.name for tool in (await client.list_tools()).tools]
            assert names == ["next_case", "steps", "search", "read", "run", "verify", "submit"]
            assert (await client.call_tool("run", {"command": LOOK})).is_error
            assert "Is the failure the agent's own?" in (await client.call_tool("next_case", {})).content[0].text
            await client.call_tool("run", {"command": LOOK})
            assert "Case: sum__a" in (await client.call_tool("next_case", {"no_rules": True})).content[0].text
            await client.call_tool("verify", {"base": "submission", "script": RENAME})
            assert (await client.call_tool("submit", near_miss("43"))).is_error
            assert not (await client.call_tool("submit", near_miss())).is_error
            stored_near_miss(tmp_path / "run", "seat")

    with private_seats(monkeypatch):
        anyio.run(judge)


@pytest.mark.parametrize(("harness", "vendor"), [("claude-code", "anthropic"), ("codex", "openai")])
@loopback_only
def test_a_coding_agent(harness, vendor, tmp_path):
    script = [
        call("run", command=f"{LOOK}; env"),
        call("verify", base="submission", script=RENAME),
        call("submit", **near_miss("43")),
        call("submit", **near_miss()),
    ]
    with ModelServer(vendor, script, strict=False) as server:
        rehear("judge", job_in(tmp_path), "-o", tmp_path / "run", "-a", harness, "-m", server.model, env=server.env)
    result = stored_near_miss(tmp_path / "run", harness)
    assert result.judge_usage.input_tokens == 4000 and result.judge_usage.cost_usd > 0
    seen = server.conversations[-1]
    assert "PATH=" in seen.results[0].text and "API_KEY" not in seen.results[0].text
    submit = next(schema for name, schema in seen.tools.items() if name.endswith("submit"))
    assert "quote" in json.dumps(submit) and submit["properties"]["miss"]["description"]  # the schema arrives whole
