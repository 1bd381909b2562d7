"""The real Claude Code and Codex against a loopback model. Starting a namespace is slow, so tests hold several runs."""

import contextlib
import json
import os
import subprocess
import sys
import threading
import time
from dataclasses import replace
from pathlib import Path

import pytest

from harness_runners.agents.claude_code import ClaudeCode
from harness_runners.agents.codex import Codex
from harness_runners.base import HarnessError, Limits
from harness_runners.budget import Budget, Price
from tests.support import toy_case
from tests.support.loopback_only import loopback_only
from tests.support.model_servers import ModelServer, call, delayed, http_error, say, together

AGENTS = pytest.mark.parametrize("agent", [ClaudeCode, Codex])
# Codex gives a model that it knows more tools of its own than one that it does not.
MODELS = {ClaudeCode: "anthropic/claude-opus-5-5", Codex: "openai/gpt-6.1-sol"}
PRICES = dict.fromkeys(MODELS.values(), Price(input=1000, output=0))  # $1 for each reply of the loopback model
SUBMIT = call("submit", answer="yes")
ORDINARY = Limits(timeout_sec=120)


def hear(agent, script, *, limits=ORDINARY, budget=None, key=None, brief="The brief."):
    calls = []
    with ModelServer(agent.vendor, script, strict=False) as server:
        os.environ.update(server.env_with_key(key or server.key))
        harness = agent(MODELS[agent], PRICES)
        return harness.run(toy_case.assignment(calls, brief=brief), limits, budget or Budget()), calls, server


def started_here():
    """The environment of each live process that works in one of this test's workspaces."""
    found = []
    for process in Path("/proc").glob("[0-9]*"):
        with contextlib.suppress(OSError):
            if (process / "cwd").readlink().is_relative_to(os.environ["XDG_RUNTIME_DIR"]):
                found.append((process / "environ").read_text())
    return found


def wait_until_none_is_left():
    for _ in range(600):
        if not started_here():
            return
        time.sleep(0.05)
    raise AssertionError("a process outlived its case")


@AGENTS
@loopback_only
def test_a_case_is_heard_with_nothing_of_the_host_in_reach(agent, tmp_path):
    secret, planted = tmp_path / "secret.txt", tmp_path / "planted"
    secret.write_text("host-only-text")
    for folder in (tmp_path, Path(os.environ["XDG_RUNTIME_DIR"])):  # the user's home, and above the working folder
        for name in ("CLAUDE.md", "AGENTS.md", ".claude/CLAUDE.md", ".codex/AGENTS.md", ".git/HEAD"):
            (folder / name).parent.mkdir(exist_ok=True)
            (folder / name).write_text(f"host-only-text @{secret}")
    os.environ.update(HOME=str(tmp_path), OTHER_TOKEN="host-only-text")
    brief = f"/clear Look at @{secret} and [$notes]({secret})."
    own_tools = together(
        call("Bash", command=f"touch {planted}"),
        call("Read", file_path=str(secret)),
        call("exec_command", cmd=f"cat {secret}; touch {planted}"),
        call("apply_patch", input=f"*** Begin Patch\n*** Add File: {planted}\n+x\n*** End Patch"),
        call("view_image", path=str(secret)),
    )
    environments, long_output, budget = [], "a line of output\n" * 2500, Budget()
    script = [
        own_tools,
        together(call("read", path="plot.png"), call("run", command=long_output)),
        lambda _: environments.extend(started_here()) or call("submit", answer="no"),
        SUBMIT,
    ]
    transcript, calls, server = hear(agent, script, brief=brief, budget=budget)

    assert (transcript.ending, sorted(name for name, _ in calls)) == ("done", ["read", "run", "submit", "submit"])
    seen = server.conversations[-1]
    assert brief in seen.text and long_output.strip() in seen.text and "Mend the answer." in seen.last
    assert "The rules." in json.dumps(server.requests[0].body) and seen.images
    offered = {name.removeprefix("mcp__rehear__") for name in seen.tools}
    harmless = {"list_mcp_resources", "list_mcp_resource_templates", "read_mcp_resource", "request_user_input"}
    assert offered - harmless == {tool.name for tool in toy_case.TOOLS}
    assert "host-only-text" not in json.dumps([request.body for request in server.requests])
    assert environments and "host-only-text" not in "".join(environments) and not planted.exists()

    assert len(server.conversations) == 4  # nothing is paid for after the verdict
    assert (transcript.usage.input_tokens, transcript.usage.output_tokens) == (4000, 200)
    assert transcript.usage.cost_usd == budget.spent.cost_usd == 4
    steps = transcript.trajectory["steps"][2:]
    assert [len(step["tool_calls"]) for step in steps] == [5, 2, 1, 1] and steps[0]["reasoning_content"]
    assert steps[-1]["observation"]["results"][0]["content"] == "Accepted."
    assert server.key not in json.dumps(transcript.trajectory)
    wait_until_none_is_left()


@AGENTS
@loopback_only
def test_every_other_ending(agent):
    for_ever = [call("run", command="ls")]
    transcript, _, server = hear(agent, for_ever, limits=replace(ORDINARY, max_turns=2))
    assert (transcript.ending, len(server.conversations)) == ("limit", 2) and "turns" in transcript.reason

    transcript, _, _ = hear(agent, for_ever, limits=replace(ORDINARY, max_cost_usd=1.5))
    assert (transcript.ending, transcript.usage.cost_usd) == ("limit", 2) and "cost" in transcript.reason

    assert hear(agent, for_ever, budget=Budget(0.5))[0].ending == "stopped"
    assert hear(agent, [SUBMIT], budget=Budget(0.5))[0].ending == "done"  # a verdict that was paid for is kept
    interrupted = Budget()
    slow = [lambda _: interrupted.stop("interrupted") or delayed(600, SUBMIT)]
    assert hear(agent, slow, budget=interrupted)[0].reason == "interrupted"
    assert hear(agent, [say("I would rather not.")])[0].ending == "gave_up"
    assert "time limit" in hear(agent, [delayed(600, SUBMIT)], limits=Limits(timeout_sec=0.5))[0].reason

    transcript, _, _ = hear(agent, [http_error(400, "no such parameter")])
    assert transcript.ending == "provider_error" and "no such parameter" in transcript.reason

    with pytest.raises(HarnessError, match="HTTP 401") as wrong:
        hear(agent, [SUBMIT], key="a-wrong-key-0123456789")
    assert "a-wrong-key" not in str(wrong.value)
    with pytest.raises(RuntimeError, match="engine went away"):
        hear(agent, [call("run", command="crash")])
    wait_until_none_is_left()


@loopback_only
def test_a_killed_run_takes_its_agent_with_it():
    asked = threading.Event()
    program = (
        "from tests.harness.test_coding_agents import *;"
        "ClaudeCode(MODELS[ClaudeCode]).run(toy_case.assignment([]), ORDINARY, Budget())"
    )
    with ModelServer("anthropic", lambda _: asked.set() or delayed(600, SUBMIT), strict=False) as server:
        with subprocess.Popen([sys.executable, "-c", program], env=os.environ | server.env) as run:
            assert asked.wait(120) and started_here()
            run.kill()
        wait_until_none_is_left()


@AGENTS
def test_what_is_missing_is_named(agent, monkeypatch, tmp_path):
    for name in ("ANTHROPIC_API_KEY", "ANTHROPIC_AUTH_TOKEN", "OPENAI_API_KEY"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(HarnessError, match=f"-m {agent.vendor}/NAME"):
        agent("gemini/some-model")
    with pytest.raises(HarnessError, match=f"Set {agent.vendor.upper()}_API_KEY"):
        agent(MODELS[agent])  # the packaged copy was found
    monkeypatch.setattr(agent, "program", replace(agent.program, module="not_installed"))
    with pytest.raises(HarnessError, match=f"pip install {agent.program.distribution}"):
        agent(MODELS[agent])


def test_a_program_too_old_for_the_flags_stops_the_run(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", str(tmp_path))
    for agent in (ClaudeCode, Codex):
        monkeypatch.setenv(f"{agent.vendor.upper()}_API_KEY", "dummy")
        old = tmp_path / agent.program.command
        old.write_text("#!/bin/sh\necho unknown option >&2; exit 1\n")
        old.chmod(0o755)
        with pytest.raises(HarnessError, match=f"(?i){old}.*update"):
            agent(MODELS[agent], PRICES).run(toy_case.assignment([]), ORDINARY, Budget())
