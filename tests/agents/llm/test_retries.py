"""What a failed model call costs, and how it is reported."""

import json
import time
from types import SimpleNamespace

import pytest

from datavet.agents.llm import json_actions, replies
from datavet.agents.llm.costs import Meter
from datavet.agents.llm.models import PROVIDERS
from datavet.agents.llm.retries import GatewayOutage
from datavet.errors import InputError, Outage
from tasks import reporting
from tasks.caching import RETRY_DELAYS, should_retry
from tests.support.agents import DONE, define, run
from tests.support.scripted import Drips, Fails, Hangs, Raw, ScriptedModel

SOON = {"Retry-After": 0.01}


def test_429_and_5xx_are_retried_and_retry_after_is_honoured(model):
    times = []

    def timed(reply):
        return lambda _: times.append(time.monotonic()) or reply

    model.will(*map(timed, [Fails(429, headers={"Retry-After": 2}), Fails(503, headers=SOON), Fails(500), DONE]))
    assert run().result == 1
    assert len(times) == 4
    assert times[1] - times[0] >= 2


@pytest.mark.parametrize("provider", PROVIDERS)
def test_an_outage_costs_one_request_and_max_retries_more(model, monkeypatch, provider):
    monkeypatch.setenv(PROVIDERS[provider].url_variable, model.url)
    monkeypatch.setenv(PROVIDERS[provider].key_variable, "the-own-key")
    define(model_config={"max_retries": 3})
    model.otherwise = Fails(503, "overloaded", headers=SOON)
    with pytest.raises(Outage, match=r"answered 503: overloaded\. Run again"):
        run(model=f"{provider}:m")
    assert len(model.requests) == 4


@pytest.mark.parametrize("values_are_shared", [True, False])
@pytest.mark.parametrize(
    ("failure", "requests"),
    [(Fails(503, headers=SOON), 5), (Fails(200, "upstream is down", 503), 3), (Raw(b"  "), 3), (Fails(401), 1)],
)
def test_a_task_retries_only_what_the_client_has_not(model, monkeypatch, failure, requests, values_are_shared):
    monkeypatch.setattr(reporting, "may_share_values", lambda: values_are_shared)
    model.otherwise = failure
    for _ in range(1 + len(RETRY_DELAYS)):
        with pytest.raises((Outage, InputError)) as raised, reporting.values_withheld():
            run()
        if not should_retry(None, None, SimpleNamespace(data=raised.value)):
            break
    assert len(model.requests) == requests


def test_a_pause_of_over_two_minutes_is_reported_and_not_waited_for(model):
    model.otherwise = Fails(429, "slow down", headers={"Retry-After": 121})
    with pytest.raises(Outage, match=r"answered 429: slow down\. It asks for a pause of 121 s"):
        run()
    assert len(model.requests) == 1


@pytest.mark.parametrize("status", [429, 503])
def test_a_pause_that_would_pass_the_deadline_is_not_waited_for(model, status):
    define(entry={"max_seconds": 60})
    model.otherwise = Fails(status, headers={"Retry-After": 100})
    with pytest.raises(Outage, match=f"answered {status}, and the agent has no time left"):
        run()
    assert len(model.requests) == 1


@pytest.mark.parametrize("slow", [Hangs(), Drips()])
def test_every_request_has_a_time_out(model, slow):
    define(model_config={"timeout": 1, "max_retries": 0})
    model.will(slow)
    with pytest.raises(Outage, match="did not answer within 1 s"):
        run()


def test_a_request_that_timed_out_is_retried(model):
    define(model_config={"timeout": 2})
    model.will(Hangs(), DONE)
    assert run().result == 1


@pytest.mark.parametrize("slow", [Hangs(), Drips()])
def test_the_deadline_covers_all_attempts_and_none_follows_it(model, slow):
    define(entry={"max_seconds": 4}, model_config={"timeout": 1, "max_retries": 100})
    model.otherwise = slow
    started = time.monotonic()
    with pytest.raises(Outage, match="did not answer"):
        run()
    assert time.monotonic() - started < 10
    sent = len(model.requests)
    model.closing.set()
    time.sleep(2.5)
    assert len(model.requests) == sent


def test_a_server_that_is_gone_is_named(monkeypatch):
    with ScriptedModel() as gone:
        monkeypatch.setenv("OPENAI_BASE_URL", gone.url)
    define(model_config={"max_retries": 1})
    with pytest.raises(Outage, match="cannot be reached"):
        run()


@pytest.mark.parametrize(
    ("failure", "words", "requests"),
    [
        (Fails(401, "bad key"), "refused the key.*OPENAI_API_KEY", 1),
        (Fails(404, "no such model", "model_not_found"), "is unknown there", 1),
        (Fails(400, "too long", "context_length_exceeded"), "found the request too long", 1),
        (Fails(402, "pay up"), "no quota or credit", 1),
        (Fails(200, "Insufficient credits", 402), "no quota or credit", 1),
        (Fails(429, "over", "insufficient_quota", SOON), "no quota or credit", 5),
        (Fails(429, "You exceeded your current quota", headers=SOON), "no quota or credit", 5),
    ],
)
def test_a_final_refusal_says_what_to_change(model, failure, words, requests):
    model.otherwise = failure
    with pytest.raises(InputError, match=words):
        run()
    assert len(model.requests) == requests


@pytest.mark.parametrize(
    "reply",
    [
        Raw(b"<html>Welcome</html>", "text/html"),
        Raw(b"<html>"),
        Raw(b"\xff\xfe\xfd"),
        Raw(b"[1]"),
        Raw(b"null"),
        Raw(b'{"choices": []}'),
        Raw(b'{"choices": [{"message": null}]}'),
        Raw(b'{"choices": [{"message": {"content": 7}}]}'),
        Raw(b'{"choices": [{"message": {"tool_calls": ["done"]}}]}'),
    ],
)
def test_a_reply_that_is_no_completion_is_the_servers_fault(model, reply):
    model.will(reply)
    with pytest.raises(GatewayOutage, match="not a chat completion"):
        run()


def test_a_completion_needs_only_its_message(model):
    parts = [{"type": "thinking"}, {"type": "text", "text": '{"action": "done", "action_input": {"number": 3}}'}]
    model.will(Raw(json.dumps({"choices": [{"message": {"content": parts, "tool_calls": None}}]}).encode()))
    assert run(meter := Meter()).result == 3
    assert min(meter.usage.input_tokens, meter.usage.output_tokens) > 10


@pytest.mark.parametrize("kind", [AttributeError, IndexError, KeyError, TypeError, ValueError])
@pytest.mark.parametrize(("module", "function"), [(json_actions, "split_thinking"), (replies, "_usage")])
def test_a_fault_in_our_own_code_is_not_blamed_on_the_server(model, monkeypatch, module, function, kind):
    def broken(*_):
        raise kind("ours")

    monkeypatch.setattr(module, function, broken)
    model.otherwise = DONE
    with pytest.raises(kind, match="ours"):
        run()
    assert len(model.requests) == 1
