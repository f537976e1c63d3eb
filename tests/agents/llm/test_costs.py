"""Prices, and a limit that holds for calls made at once."""

import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

from datavet.agents.llm.costs import Meter, OverBudget, Usage, price_of
from datavet.agents.llm.models import choose_model
from tests.support.agents import DONE, define, run


def chosen(name, **config):
    define(model_config=config)
    return choose_model("probe", name)


@pytest.mark.parametrize(
    "counts",
    [
        {"prompt_tokens_details": {"cached_tokens": 300, "cache_write_tokens": 600}},
        {"prompt_tokens_details": {"cached_tokens": 300}, "cache_creation_input_tokens": 600},
    ],
)
def test_cache_writes_have_their_own_price(model, counts):
    define(model_config={"price": {"input": 4, "cached_input": 1, "cache_write": 5, "output": 10}})
    model.provider.usage = model.provider.usage | counts
    model.will(DONE)
    run(meter := Meter())
    assert meter.usage.cost == pytest.approx((100 * 4 + 300 * 1 + 600 * 5 + 100 * 10) / 1e6)


def test_a_listed_price_of_cache_writes_is_charged_and_reserved():
    claude = chosen("anthropic:claude-sonnet-4-5", max_tokens=1)
    plain = price_of(claude, 10_000, 0)
    assert price_of(claude, 10_000, 0, 0, 10_000) == pytest.approx(1.25 * plain)
    with pytest.raises(OverBudget), Meter(1.1 * plain).reserved(claude, 10_000):
        pass


@pytest.mark.parametrize("host", ["127.0.0.1:8000", "localhost", "[::1]", "192.168.1.5", "gpu-box", "gpu.local"])
def test_a_server_of_ones_own_has_no_hosted_price(host):
    assert price_of(chosen("gpt-4o", base_url=f"http://{host}/v1"), 1_000, 100) is None


def test_only_a_hosted_model_has_a_hosted_price():
    assert price_of(chosen("gpt-4o"), 1_000, 100) == pytest.approx(0.0035)
    assert price_of(chosen("gpt-4o", base_url="http://localhost:11434/v1"), 1_000, 100) == 0
    assert price_of(chosen("ollama:gpt-oss:120b-cloud"), 1_000, 100) is None


def test_calls_made_at_once_stay_within_the_limit_and_use_it_up():
    priced, meter = chosen("m", price={"input": 0, "output": 1_000}, max_tokens=1_000), Meter(3.2)

    def pay(_):
        with suppress(OverBudget), meter.reserved(priced, 10):
            time.sleep(0.02)
            meter.record(Usage(model_calls=1, cost=0.5))

    with ThreadPoolExecutor(12) as pool:
        list(pool.map(pay, range(12)))
    assert (meter.usage.model_calls, meter.committed) == (5, 2.5)
