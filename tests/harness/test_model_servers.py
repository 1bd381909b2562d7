"""The loopback servers must refuse what a vendor would, or the providers' tests show nothing."""

import json

import httpx2
import pytest

from tests.support import assignments
from tests.support.model_servers import call

rig = assignments.rig
pytestmark = pytest.mark.filterwarnings("ignore:Items? .* the `ReadOnly` qualifier")
PATHS = {"gemini": "/v1beta/models/gemini-3.1-pro-preview:generateContent"}
DAMAGE = {
    "anthropic": [
        (lambda body: body["messages"][1]["content"].pop(0), "Expected `thinking`"),
        (lambda body: body["messages"][1]["content"][0].update(thinking="other"), "Invalid `signature`"),
        (lambda body: body["messages"].pop(1), "No tool call found"),
        (lambda body: body["tools"][0]["input_schema"].update(anyOf=[]), "anyOf"),
    ],
    "openai": [
        (lambda body: body["input"].pop(1), "without its reasoning item"),
        (lambda body: body["input"][1].pop("encrypted_content"), "Encrypted content"),
        (lambda body: body["input"].pop(), "No tool result found"),
        (lambda body: body["tools"][0].pop("strict"), "strict schema"),
    ],
    "gemini": [
        (lambda body: body["contents"][1]["parts"][1].pop("thoughtSignature"), "thought_signature"),
        (lambda body: body["contents"].pop(1), "No tool call found"),
        (lambda body: body["tools"][0]["functionDeclarations"][0].update(parameters={"const": 1}), "const"),
    ],
    "litellm": [
        (lambda body: body["messages"][2].pop("reasoning_content"), "reasoning_content"),
        (lambda body: body["messages"].pop(2), "No tool call found"),
    ],
}


@pytest.mark.parametrize("provider", DAMAGE)
def test_a_damaged_request_is_refused(rig, provider):
    judge = rig(provider, [call("echo", text="a"), call("submit")])
    judge.run()
    server, sound = judge.server, json.dumps(judge.server.requests[1].body)
    url = server.url + PATHS.get(provider, server.dialect.route)
    with httpx2.Client(headers={"Authorization": f"Bearer {server.key}"}, trust_env=False, timeout=60) as client:
        assert client.post(url, content=sound).status_code == 200
        for damage, complaint in [*DAMAGE[provider], (lambda body: body.update(temperature=0), "temperature")]:
            body = json.loads(sound)
            damage(body)
            assert client.post(url, json=body).status_code == 400
            assert complaint in server.rejections.pop()
