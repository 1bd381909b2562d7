"""Choosing a harness, a model and its price."""

import os
import subprocess
import sys

import pytest

from harness_runners.base import HarnessError
from harness_runners.budget import Price, Usage
from harness_runners.keys import KEY_VARIABLES
from harness_runners.prices import cost_of, price_of
from harness_runners.registry import default_model, make_harness

pytestmark = pytest.mark.filterwarnings("ignore:Items? .* the `ReadOnly` qualifier")


@pytest.fixture(autouse=True)
def no_keys(monkeypatch):
    for name in list(os.environ):
        if name.endswith(("_API_KEY", "_AUTH_TOKEN", "_API_BASE")):
            monkeypatch.delenv(name)


def test_the_registry_and_prices_load_no_sdk():
    code = (
        "import sys, harness_runners.loop.loop, harness_runners.registry, harness_runners.prices as prices\n"
        "assert prices.price_of('openai/gpt-5.5')\n"
        "print(*{'openai', 'anthropic', 'google.genai', 'litellm'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "\n"


@pytest.mark.parametrize("vendor", KEY_VARIABLES)
def test_the_default_model_follows_the_key_and_has_a_price(vendor, monkeypatch):
    monkeypatch.setenv(KEY_VARIABLES[vendor][0], " ")
    assert default_model() is None
    monkeypatch.setenv(KEY_VARIABLES[vendor][0], "some-key")
    assert default_model().startswith(f"{vendor}/")
    assert price_of(default_model()).output > 0


@pytest.mark.parametrize(
    ("harness", "model", "remedy"),
    [
        ("nope", "openai/gpt-5.5", "builtin, claude-code"),
        ("builtin", "openai/gpt-5.5", "Set OPENAI_API_KEY"),
        ("builtin", "anthropic/claude-opus-5", "Set ANTHROPIC_API_KEY"),
        ("builtin", "gemini/gemini-2.5-pro", "Set GEMINI_API_KEY"),
        ("builtin", "openrouter/qwen/qwen3-coder", "Set OPENROUTER_API_KEY"),
        ("builtin", "hosted_vllm/mine", "HOSTED_VLLM_API_BASE"),
        ("builtin", "no-such-host/model", "provider/model"),
        ("builtin", "openai/", "provider/model"),
    ],
)
def test_a_bad_set_up_names_its_remedy(harness, model, remedy, capsys):
    with pytest.raises(HarnessError, match=remedy):
        make_harness(harness, model)
    assert capsys.readouterr().out == ""


def test_a_key_that_no_header_can_carry_is_refused_unquoted(monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "first-half\nsecond-half")
    with pytest.raises(HarnessError, match="OPENAI_API_KEY holds a line break") as raised:
        make_harness("builtin", "openai/gpt-5.5")
    assert "half" not in str(raised.value)


def test_a_price_belongs_to_one_host():
    assert price_of("anthropic/claude-opus-5") == Price(5, 25, cached_input=0.5, cache_write=6.25)
    assert price_of("hosted_vllm/claude-opus-5") is None
    assert price_of("anthropic/claude-not-yet") is None
    assert cost_of(Usage(10, 0, 10), None) is None


@pytest.mark.parametrize("name", ["openai/gpt-5.5", "gpt-5.5"])
def test_the_users_price_wins(name):
    assert price_of("openai/gpt-5.5", {name: Price(1, 2)}) == Price(1, 2)


def test_cached_tokens_with_no_price_of_their_own_cost_as_input():
    assert cost_of(Usage(1_000_000, 400_000, 1_000_000, cache_write_tokens=100_000), Price(3, 10)) == 3 + 10


def test_a_long_prompt_is_dearer_but_a_sum_of_short_ones_is_not():
    price = price_of("gemini/gemini-2.5-pro")
    assert cost_of(Usage(200_000), price) == pytest.approx(0.2 * 1.25)
    assert cost_of(Usage(400_000), price) == pytest.approx(0.4 * 2.5)
    assert cost_of(Usage(400_000), price, one_call=False) == pytest.approx(0.4 * 1.25)
