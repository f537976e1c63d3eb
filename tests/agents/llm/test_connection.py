"""Prompts, keys and headers reach only the server that was named."""

import socket

import pytest

from datavet.agents.llm import connection
from datavet.agents.llm.addresses import is_openai, is_this_machine
from datavet.agents.llm.chat import chat_model
from datavet.agents.llm.models import PROVIDERS, choose_model
from datavet.errors import InputError
from tests.support.agents import DONE, define, run
from tests.support.scripted import Fails, ScriptedModel


@pytest.fixture
def proxy(monkeypatch):
    with ScriptedModel() as server:
        for name in ("http_proxy", "HTTP_PROXY", "all_proxy", "OPENAI_PROXY"):
            monkeypatch.setenv(name, server.url.removesuffix("/v1"))
        for name in ("no_proxy", "NO_PROXY"):
            monkeypatch.delenv(name, raising=False)
        connection._http_client.cache_clear()
        yield server
    connection._http_client.cache_clear()


@pytest.fixture
def openai_settings(monkeypatch):
    monkeypatch.setenv("OPENAI_ORG_ID", "org-private")
    monkeypatch.setenv("OPENAI_PROJECT_ID", "project-private")
    monkeypatch.setenv("OPENAI_CUSTOM_HEADERS", "X-Team: private\nAUTHORIZATION: Bearer private\nApi-Key: private")


@pytest.mark.parametrize("host", ["127.0.0.1", "localhost", "127.1"])
def test_a_prompt_for_loopback_goes_to_no_proxy(model, proxy, monkeypatch, host):
    monkeypatch.setenv("OPENAI_BASE_URL", model.url.replace("127.0.0.1", host))
    model.will(DONE)
    assert (run().result, proxy.requests) == (1, [])


def test_a_prompt_for_another_machine_still_takes_the_proxy(model, proxy, monkeypatch):
    monkeypatch.setattr(connection, "is_this_machine", lambda url: False)
    proxy.will(DONE)
    assert (run().result, model.requests) == (1, [])


def test_loopback_is_known_in_every_spelling(monkeypatch):
    numeric = socket.getaddrinfo
    names = {"workstation": "127.0.1.1", "localhost.example": "192.0.2.1"}
    monkeypatch.setattr(
        socket, "getaddrinfo", lambda host, *_, **__: numeric(names.get(host, host), None, flags=socket.AI_NUMERICHOST)
    )
    here = ["0.0.0.0", "[::1]", "[::ffff:127.0.0.1]", "LOCALHOST.", "llm.localhost", "workstation"]
    elsewhere = ["192.0.2.1", "localhost.example", "unknown.example"]
    assert [host for host in here + elsewhere if is_this_machine(f"http://{host}:8000/v1")] == here


@pytest.mark.parametrize(("provider", "version"), [*((name, None) for name in PROVIDERS), ("azure", "2024-10-21")])
def test_openais_headers_reach_no_other_server(model, monkeypatch, openai_settings, provider, version):
    monkeypatch.setenv(PROVIDERS[provider].url_variable, model.url)
    monkeypatch.setenv(PROVIDERS[provider].key_variable, "the-own-key")
    define(model_config={"api_version": version})
    model.will(DONE)
    run(model=f"{provider}:m")
    [headers] = model.sent_headers
    assert ("private" in str(headers), "the-own-key" in str(headers)) == (False, True)
    assert headers["content-type"] == "application/json"


def test_openai_keeps_its_headers(openai_settings):
    define()
    headers = chat_model(choose_model("probe", "m"), "key", True).root_client.default_headers
    sent = [headers[name] for name in ("OpenAI-Organization", "OpenAI-Project", "X-Team")]
    assert sent == ["org-private", "project-private", "private"]
    hosts = ("eu.api.openai.com", "api.openai.com.example", "notapi.openai.com")
    assert [is_openai(f"https://{host}/v1") for host in hosts] == [True, False, False]


def test_a_gateway_gets_the_headers_that_are_named_for_it(model, monkeypatch, openai_settings):
    monkeypatch.setenv("GATEWAY_HEADERS", "x-team: ours")
    define(model_config={"headers_env": "GATEWAY_HEADERS"})
    model.will(DONE)
    run()
    assert model.sent_headers[0]["x-team"] == "ours"


def test_a_redirect_is_followed_only_within_the_server(model):
    model.will(Fails(307, headers={"Location": "/v2/chat/completions"}), DONE)
    assert run().result == 1
    with ScriptedModel() as other:
        model.will(Fails(307, headers={"Location": f"{other.url}/chat/completions"}))
        with pytest.raises(InputError, match="redirects to another server"):
            run()
        assert other.requests == []
