"""Ollama says how large its context is, and its count shows a prompt that it cut."""

import json

import pytest

from datavet.agents.definitions.doctor import check_model
from datavet.agents.llm.costs import Meter
from datavet.agents.llm.models import choose_model
from datavet.agents.llm.ollama import Prompt, was_cut
from datavet.errors import InputError
from tests.support.agents import DONE, define, run
from tests.support.scripted import Lenient, call


class Ollama(Lenient):
    """docs.ollama.com/api/ps lists a model, with its context, only once it is loaded."""

    def __init__(self, context, parameters=""):
        self.context, self.parameters, self.loaded = context, parameters, []

    def own_api(self, path, request):
        if request and request["model"] != "small":
            return 404, {"error": f"model '{request['model']}' not found"}
        if path == "/api/generate":
            self.loaded = [{"name": "small:latest", "context_length": self.context}]
        others = [{"name": "other:latest", "context_length": 99_000}]
        answers = {"/api/ps": {"models": others + self.loaded}, "/api/show": {"parameters": self.parameters}}
        return 200, answers.get(path, {"done": True})


@pytest.fixture
def ollama(model, monkeypatch):
    monkeypatch.setenv("OLLAMA_HOST", model.url)
    define()
    return model


@pytest.mark.parametrize(
    ("server", "configured", "context"),
    [
        (Ollama(32_768), None, "32,768"),
        (Ollama(4_096), 16_384, "4,096"),
        (Ollama(32_768), 8_192, "8,192"),
        (Ollama(None, "stop x\nnum_ctx   12000"), None, "12,000"),
        (Lenient(), None, "4,096"),
        (Lenient(), 8_192, "8,192"),
    ],
)
def test_the_context_is_asked_from_the_server(ollama, server, configured, context):
    define(model_config={"context_tokens": configured})
    ollama.provider = server
    ollama.will(call("ready"))
    assert f"Its context is {context} tokens" in check_model(choose_model("probe", "ollama:small"))


def test_requests_fit_the_servers_context_and_cost_nothing(ollama):
    ollama.provider = Ollama(4_096)
    ollama.will(*(call("look", size=5_000 + at) for at in range(6)), DONE)
    run(meter := Meter(0.01), model="ollama:small")
    assert max(len(json.dumps(request)) for request in ollama.requests) < 3 * 4_096
    assert (meter.usage.model_calls, meter.usage.cost) == (7, 0)


def test_the_reply_to_a_cut_prompt_is_not_used(ollama):
    ollama.provider = Ollama(4_096)
    ollama.provider.usage = {"prompt_tokens": 4_096, "completion_tokens": 9}
    ollama.will(DONE)
    with pytest.raises(InputError, match=r"read only 4,096 tokens.*OLLAMA_CONTEXT_LENGTH=16384"):
        run(model="ollama:small")


def test_too_small_a_context_and_an_unknown_model_are_named_before_any_prompt(ollama):
    ollama.provider = Ollama(1_024)
    with pytest.raises(InputError, match=r"do not fit.*OLLAMA_CONTEXT_LENGTH"):
        run(model="ollama:small")
    with pytest.raises(InputError, match="is unknown there"):
        run(model="ollama:absent")
    assert ollama.requests == []


def prompt(counted, *texts):
    return Prompt([{"role": "user", "content": text} for text in texts], None, counted)


PROSE, DIGITS = "the quick brown fox " * 500, "123456789," * 300


@pytest.mark.parametrize(
    ("sent", "earlier", "cut"),
    [
        (prompt(2_050, DIGITS, DIGITS), None, True),
        (prompt(700, PROSE), None, True),
        (prompt(3_020, DIGITS, DIGITS), prompt(3_100, DIGITS), True),
        (prompt(2_050, PROSE), None, False),
        (prompt(3_900, DIGITS, DIGITS), prompt(1_900, DIGITS), False),
        (prompt(200, "-" * 9_000), None, False),
        (prompt(0, PROSE), None, False),
    ],
)
def test_a_cut_is_told_from_a_thrifty_tokenizer(sent, earlier, cut):
    assert was_cut(sent, earlier, 4_096) == cut
