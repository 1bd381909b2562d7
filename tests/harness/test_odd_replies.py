"""Replies that a vendor sends only now and then."""

import pytest

from harness_runners.base import HarnessError
from harness_runners.budget import Price
from tests.support import assignments
from tests.support.model_servers import call, say
from tests.support.model_wire import events

rig = assignments.rig
pytestmark = pytest.mark.filterwarnings("ignore:Items? .* the `ReadOnly` qualifier")
ECHO, SUBMIT = call("echo", text="a"), call("submit", answer="yes")


def alter(judge, change, number=1):
    """Pass the reply to one request through `change`."""
    server, reply = judge.server, judge.server.dialect.reply
    server.dialect.reply = lambda *args: change(reply(*args)) if len(server.requests) == number else reply(*args)


@pytest.mark.parametrize("tail", [[{"type": "error", "error": {"type": "overloaded_error", "message": "Busy"}}], []])
def test_an_anthropic_stream_that_breaks_off_is_retried(rig, tail):
    judge = rig("anthropic", [SUBMIT])
    alter(judge, lambda stream: stream.partition("event: message_delta")[0] + events(tail))
    assert (judge.run().ending, len(judge.server.requests)) == ("done", 2)


def test_anthropic_can_overflow_while_it_writes(rig):
    judge = rig("anthropic", lambda seen: ECHO if seen.brief == "The brief." else SUBMIT)
    alter(judge, lambda stream: stream.replace('reason": "tool_use"', 'reason": "model_context_window_exceeded"'), 2)
    transcript = judge.run()
    assert (transcript.ending, transcript.usage.input_tokens) == ("done", 3000)


@pytest.mark.parametrize("provider", ["anthropic", "openai", "litellm"])
def test_a_reply_of_only_reasoning_is_not_sent_back(rig, provider):
    judge = rig(provider, lambda seen: SUBMIT if len(seen.user) > 1 else say(""))
    assert judge.run().ending == "done"
    assert judge.server.conversations[1].turn == 0


def test_gemini_may_give_no_candidate_or_block_the_prompt(rig):
    judge = rig("gemini", [SUBMIT])
    alter(judge, lambda reply: {**reply, "candidates": []})
    assert judge.run().ending == "done"
    alter(judge, lambda reply: {"promptFeedback": {"blockReason": "PROHIBITED_CONTENT"}}, 3)
    assert judge.run().ending == "refused"


def test_openrouters_reasoning_details_go_back(rig):
    details = [{"type": "reasoning.encrypted", "data": "opaque"}]
    judge = rig("litellm", [ECHO, SUBMIT])
    alter(judge, lambda reply: reply["choices"][0]["message"].update(reasoning_details=details) or reply)
    judge.run()
    assert judge.server.requests[1].body["messages"][2]["reasoning_details"] == details


@pytest.mark.parametrize("provider", ["openai", "litellm"])
def test_tokens_that_nobody_counted_are_not_free(rig, provider):
    judge = rig(provider, [SUBMIT])
    judge.harness.price = Price(1, 1)
    for number in (1, 2):
        alter(judge, lambda reply: {name: value for name, value in reply.items() if name != "usage"}, number)
    assert judge.run().usage.cost_usd is None
    with pytest.raises(HarnessError, match="no token counts"):
        judge.run(max_cost_usd=1)


def test_a_failed_response_with_status_200_is_retried(rig):
    judge = rig("openai", [SUBMIT])
    alter(judge, lambda reply: {**reply, "output": [], "error": {"code": "server_error", "message": "Oops"}})
    assert (judge.run().usage.input_tokens, len(judge.server.requests)) == (1000, 2)
