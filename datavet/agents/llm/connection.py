"""The route and the headers of a model's requests, so that prompts and keys reach only the server that was named."""

import os
import re
from functools import cache
from typing import Any
from urllib.request import getproxies

import httpx
import openai

from datavet.agents.llm.addresses import is_openai, is_this_machine
from datavet.agents.llm.models import ModelChoice
from datavet.agents.llm.secrets import variable

DELAY_IN_THE_BODY = re.compile(rb'(?:"retryDelay": *"|retry in )([0-9.]+)s')


def http_client(model: ModelChoice) -> Any:
    """Return the client for a model's requests. It takes the environment's proxy, unless the model is on loopback."""
    has_proxy = bool(getproxies().keys() & {"http", "https", "all"})
    return _http_client(direct=not has_proxy or is_this_machine(model.url))


@cache
def _http_client(direct: bool) -> Any:
    hooks = {"response": [_with_retry_after, _stay_on_the_server]}
    if direct:
        # Only the proxies are ignored. The certificates of the environment and the system still count.
        context = httpx.create_ssl_context()
        context.load_default_certs()
        return openai.DefaultHttpxClient(event_hooks=hooks, trust_env=False, verify=context)
    return openai.DefaultHttpxClient(event_hooks=hooks)


def _with_retry_after(response: Any) -> None:
    """Put the pause that a 429 names in its body, as Gemini's does, in the header that the client honours."""
    names_none = response.status_code == 429 and "retry-after" not in response.headers
    if names_none and (found := DELAY_IN_THE_BODY.search(response.read())):
        response.headers["retry-after"] = found[1].decode()


def _stay_on_the_server(response: Any) -> None:
    """Keep the client from following a redirect to another server, which would get the prompt and the headers."""
    if response.has_redirect_location:
        here = response.request.url
        there = here.join(response.headers["location"])
        if (there.host, there.port) != (here.host, here.port) or there.scheme not in (here.scheme, "https"):
            del response.headers["location"]


def own_headers(model: ModelChoice, credentials: dict[str, str]) -> dict[str, Any]:
    """Return the headers to lay over those that OpenAI's client takes from the environment for every server."""
    configured = _parsed(variable(model.config.headers_env) if model.config.headers_env else None)
    if is_openai(model.url):
        return configured
    for_openai = ["OpenAI-Organization", "OpenAI-Project", *_parsed(os.environ.get("OPENAI_CUSTOM_HEADERS"))]
    own = {"content-type": "application/json", "accept": "application/json", **credentials}
    own |= {name.lower(): value for name, value in configured.items()}
    return {name: own.get(name.lower(), openai.Omit()) for name in [*for_openai, *own]}


def _parsed(lines: str | None) -> dict[str, str]:
    """Return the headers in a text that has `Name: value` on each line."""
    pairs = (line.split(":", 1) for line in (lines or "").split("\n") if ":" in line)
    return {name.strip(): value.strip() for name, value in pairs}
