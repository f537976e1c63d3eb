"""The checks of `datavet doctor`. Each returns what it found, or raises an error that says how to fix it."""

import time
from collections.abc import Mapping
from functools import partial

from datavet.agents.definitions.loading import UNCONFINED
from datavet.agents.llm.client import Client
from datavet.agents.llm.costs import price_of
from datavet.agents.llm.failures import ProtocolRefused
from datavet.agents.llm.models import ModelChoice
from datavet.agents.tools.base import tool
from datavet.agents.tools.mcp_servers import Server
from datavet.errors import InputError
from datavet.sandbox.self_test import why_code_is_off
from datavet.settings import settings
from datavet.text.formatting import counted

REPLY_TOKENS = 8_000
"""A reasoning model thinks before even the shortest answer."""


@tool("finishes")
def ready() -> None:
    """Say that you are ready."""


def check_model(model: ModelChoice) -> str:
    """Return a sentence on the model's protocol and price, after one small call that is not retried."""
    config = model.config.model_copy(update={"max_retries": 0, "max_tokens": REPLY_TOKENS, "thinking": None})
    client = Client(model.model_copy(update={"config": config}), time.monotonic() + config.timeout)
    context = client.model.config.context_tokens
    messages, deadline = [{"role": "user", "content": "Call the tool `ready`."}], time.monotonic() + config.timeout
    ask = partial(client.ask, messages, deadline=deadline, affordable_tokens=min(REPLY_TOKENS, context // 2))
    native = config.protocol in ("auto", "tools")
    try:
        reply = ask([ready], "tools" if native else "text")
    except ProtocolRefused as refusal:
        if config.protocol == "tools":
            raise InputError(f"{model.name} has no native tool calls ({refusal}). Set protocol: auto.") from None
        native, reply = False, ask([], "text")
    how = "native tool calls" if native and reply.calls else "JSON actions"
    endpoint = "the Responses API" if client.profile.responses else "chat completions"
    if native and not reply.calls:
        how = "JSON actions if it goes on ignoring tools, as it did now"
    price = (
        "" if price_of(model, 1, 1) is not None else " Its price is unknown, so --max-cost needs model_config.price."
    )
    size = f" Its context is {context:,} tokens." if model.is_on_ollama else ""
    return f"{model.name} at {model.host} answers through {endpoint}, and will use {how} ({reply.usage}).{size}{price}"


def check_sandbox() -> str:
    """Return a sentence on whether code is confined."""
    if reason := why_code_is_off():
        raise InputError(reason)
    return "Code is confined: no outside files, no network, no new processes." if settings().sandbox else UNCONFINED


def check_servers(servers: Mapping[str, Server]) -> str:
    """Return the MCP servers' names and the number of their tools, after connecting to each."""
    from datavet.agents.tools.mcp_tools import connected

    with connected(servers) as tools:
        return f"{', '.join(servers)}: {counted(len(tools), 'tool')}."
