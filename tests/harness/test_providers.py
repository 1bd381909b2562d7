"""Each SDK against a server that holds it to the vendor's rules."""

import json
import socket
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest

from harness_runners import retry
from harness_runners.base import HarnessError, ToolResult
from harness_runners.budget import Budget, Price
from tests.support import assignments
from tests.support.assignments import PIXEL
from tests.support.model_servers import (
    PROVIDERS,
    ModelServer,
    call,
    disconnect,
    http_error,
    malformed,
    overflow,
    rate_limit,
    refusal,
    say,
    together,
)
from tests.support.model_wire import THOUGHT

rig = assignments.rig
every_provider = pytest.mark.parametrize("provider", PROVIDERS)
pytestmark = pytest.mark.filterwarnings("ignore:Items? .* the `ReadOnly` qualifier")
SUBMIT = call("submit", answer="yes")


@pytest.fixture(autouse=True)
def no_backoff(monkeypatch):
    monkeypatch.setattr(retry, "_BACKOFF", lambda state: 0)


@every_provider
def test_tools_images_and_reasoning_make_the_round_trip(rig, provider, capsys):
    both = together(call("echo", text="héllo ✓"), call("look"))
    judge = rig(provider, [both, say("Let me think."), call("echo"), SUBMIT])
    transcript = judge.run()
    seen = judge.server.conversations[-1]
    assert (transcript.ending, transcript.reason) == ("done", "")
    assert (seen.system, seen.brief, list(seen.tools)) == (
        "The system prompt.",
        "The brief.",
        ["echo", "look", "submit"],
    )
    assert seen.tools["submit"]["$defs"] == {"answer": {"type": "string", "minLength": 1}}
    assert [result.text for result in seen.results] == ["héllo ✓", "a picture", "(no output)"]
    assert seen.images == [PIXEL]
    assert transcript.trajectory["steps"][2]["reasoning_content"] == THOUGHT
    assert capsys.readouterr().out == ""


@every_provider
def test_history_is_only_appended_to(rig, provider):
    judge = rig(provider, [call("look"), say("Hm."), call("echo", text="b"), SUBMIT])
    judge.run(max_turns=5)
    field = {"openai": "input", "gemini": "contents"}.get(provider, "messages")
    bodies = [request.body for request in judge.server.requests]
    assert len(bodies) == 4
    for earlier in bodies:
        assert {**bodies[-1], field: bodies[-1][field][: len(earlier[field])]} == earlier


@every_provider
def test_cache_reads_and_writes_are_counted_and_priced(rig, provider):
    judge = rig(provider, [call("echo", text="a"), SUBMIT])
    judge.harness.price = Price(input=10, output=100, cached_input=1, cache_write=20)
    budget = Budget()
    usage = judge.run(budget).usage
    written = 200 if provider in ("openai", "anthropic") else 0
    assert (usage.input_tokens, usage.cached_tokens, usage.output_tokens) == (2000, 600, 100)
    assert usage.cost_usd == pytest.approx(((1400 - written) * 10 + 600 * 1 + written * 20 + 100 * 100) / 1e6)
    assert budget.spent == usage


@every_provider
def test_passing_faults_are_retried_once_each(rig, provider):
    judge = rig(provider, [rate_limit(), http_error(500), call("echo", text="a"), disconnect(), SUBMIT])
    assert judge.run().ending == "done"
    assert len(judge.server.requests) == 5


@every_provider
def test_retry_after_is_honoured(rig, provider):
    judge = rig(provider, [rate_limit(0.3), SUBMIT])
    assert judge.run().ending == "done"
    first, second = judge.server.requests
    assert second.at - first.at >= 0.3


@every_provider
def test_malformed_arguments_go_back_to_the_model(rig, provider):
    called = []
    judge = rig(provider, [malformed("echo"), malformed("echo", "[1]"), SUBMIT])
    transcript = judge.run(tools=lambda name, _: called.append(name) or ToolResult("ok", done=True))
    assert (transcript.ending, called) == ("done", ["submit"])
    assert judge.server.conversations[-1].text.count("valid JSON object") == 2


@every_provider
def test_a_refusal_ends_the_case_and_is_paid_for(rig, provider):
    transcript = rig(provider, [refusal(), SUBMIT]).run()
    assert (transcript.ending, transcript.usage.input_tokens) == ("refused", 1000)


@every_provider
def test_an_overflow_starts_afresh_with_what_was_found(rig, provider):
    judge = rig(provider, [call("echo", text="record r1 " + "x" * 50_000), overflow(), call("look"), SUBMIT])
    assert judge.run().ending == "done"
    fresh = judge.server.conversations[2]
    assert fresh.turn == 0 and fresh.brief.startswith("The brief.")
    assert "record r1" in fresh.brief and len(fresh.brief) < 3000


@every_provider
def test_a_wrong_key_stops_the_run_and_is_not_quoted(rig, provider):
    judge = rig(provider, [SUBMIT], key="not-the-right-key")
    with pytest.raises(HarnessError, match="refused the key") as raised:
        judge.run()
    assert "not-the-right-key" not in str(raised.value)
    assert len(judge.server.requests) == 1


@every_provider
def test_an_unknown_model_stops_the_run(rig, provider):
    judge = rig(provider, [SUBMIT], model=provider.replace("litellm", "hosted_vllm") + "/no-such")
    with pytest.raises(HarnessError, match=r"does not offer \w+/no-such"):
        judge.run()


@every_provider
def test_a_failing_provider_ends_the_case_after_bounded_retries(rig, provider):
    judge = rig(provider, lambda _: http_error(503, f"no backend for {judge.server.key}"))
    transcript = judge.run()
    assert transcript.ending == "provider_error" and "no backend for" in transcript.reason
    assert len(judge.server.requests) == retry.ATTEMPTS["server"]
    assert judge.server.key not in transcript.reason + json.dumps(transcript.trajectory)


@every_provider
def test_a_refused_connection_is_told_from_a_failing_server(rig, provider):
    with socket.socket() as silent, ModelServer(provider, []) as server:
        silent.bind(("127.0.0.1", 0))  # ours, and not listening
        url = f"http://127.0.0.1:{silent.getsockname()[1]}"
        judge = rig(provider, [], env={name: value.replace(server.url, url) for name, value in server.env.items()})
        transcript = judge.run()
    assert transcript.ending == "provider_error" and "could not be reached" in transcript.reason


@every_provider
def test_one_client_holds_64_conversations_at_once(rig, provider):
    everyone = threading.Barrier(64, timeout=120)

    def script(seen):
        if seen.turn:
            return call("submit", answer=seen.last)
        everyone.wait()
        return call("echo", text=seen.brief)

    judge = rig(provider, script)
    with ThreadPoolExecutor(64) as pool:
        transcripts = list(pool.map(lambda n: judge.run(brief=f"case {n}"), range(64)))
    answers = [each.trajectory["steps"][-1]["tool_calls"][0]["arguments"]["answer"] for each in transcripts]
    assert answers == [f"case {n}" for n in range(64)]


@every_provider
def test_text_that_utf8_cannot_hold_is_still_sent(rig, provider):
    judge = rig(provider, [call("echo"), SUBMIT])
    transcript = judge.run(brief="a\ud800b", tools=lambda name, _: ToolResult("c\udfffd", done=name == "submit"))
    seen = judge.server.conversations[-1]
    assert (transcript.ending, seen.brief, seen.last) == ("done", "a?b", "c?d")


def test_a_server_with_only_chat_completions_gets_a_remedy_that_works(rig):
    chat = rig("litellm", [SUBMIT])
    judge = rig("openai", [], model="openai/scripted-judge", env={"OPENAI_BASE_URL": f"{chat.server.url}/v1"})
    with pytest.raises(HarnessError, match=f"-m {chat.server.model} .*HOSTED_VLLM_API_BASE"):
        judge.run()
    assert chat.run().ending == "done"


def test_openai_is_told_to_store_nothing(rig):
    judge = rig("openai", [SUBMIT])
    judge.run()
    assert judge.server.requests[0].body["store"] is False


def test_claude_through_litellm_is_cached(rig):
    with ModelServer("litellm", [call("echo", text="a"), SUBMIT], strict=False) as server:
        env = {"OPENROUTER_API_BASE": f"{server.url}/v1", "OPENROUTER_API_KEY": server.key}
        assert rig("litellm", [], model="openrouter/anthropic/claude-opus-5", env=env).run().ending == "done"
    marked = [message["role"] for message in server.requests[1].body["messages"] if "cache_control" in str(message)]
    assert marked == ["system", "tool"]
