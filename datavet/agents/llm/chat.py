"""LangChain's chat model for an endpoint, made to pass messages through unchanged."""

import json
import re
from typing import Any, cast

import httpx
import openai
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI
from langsmith import tracing_context
from pydantic import SecretStr

from datavet.agents.llm.completion import Completion, InvalidCompletion, parse_completion
from datavet.agents.llm.connection import http_client, own_headers
from datavet.agents.llm.models import ModelChoice
from datavet.agents.llm.responses import as_chat_completion


class GatewayError(openai.APIStatusError):
    """An error in the body of a response with the status 200. It takes the status that the body names, or 502."""

    def __init__(self, body: dict[str, Any]) -> None:
        status = code if isinstance(code := body.get("code"), int) and 400 <= code < 600 else 502
        super().__init__("", response=cast(Any, httpx.Response(status, request=httpx.Request("POST", "/"))), body=body)


class _VerbatimChat(BaseChatOpenAI):
    """Keeps requests and replies as they are. LangChain would drop `reasoning_content`, and repair broken arguments."""

    def _generate(self, messages: Any, stop: Any = None, run_manager: Any = None, **request: Any) -> ChatResult:
        body = dict(request["body"])
        if self.use_responses_api:
            sent = self.root_client.responses.with_raw_response.create(
                model=self.model_name, input=body.pop("input"), extra_body=body
            )
        else:
            sent = self.root_client.chat.completions.with_raw_response.create(
                model=self.model_name, messages=body.pop("messages"), extra_body=body
            )
        reply = as_chat_completion(json.loads(sent.content))
        if isinstance(reply, dict) and isinstance(reply.get("error"), dict) and not reply.get("choices"):
            raise GatewayError(reply["error"])
        message = AIMessage("", additional_kwargs={"completion": parse_completion(reply)})
        return ChatResult(generations=[ChatGeneration(message=message)])


class _OpenAI(_VerbatimChat, ChatOpenAI):
    pass


class _Azure(_VerbatimChat, AzureChatOpenAI):
    pass


def chat_model(model: ModelChoice, key: str | None, responses: bool) -> BaseChatOpenAI:
    """Return the chat model for a provider. `retries.py` sets its client's time-out and retries for each call."""
    chat = _chat_model(model, key, responses)
    credentials = {} if isinstance(chat, _Azure) else {"authorization": f"Bearer {key or 'none'}"}
    credentials |= {"api-key": key or ""} if model.provider == "azure" else {}
    chat.root_client = chat.root_client.with_options(default_headers=own_headers(model, credentials))
    return chat


def _chat_model(model: ModelChoice, key: str | None, responses: bool) -> BaseChatOpenAI:
    shared: dict[str, Any] = {
        "model": model.name,
        "api_key": SecretStr(key or "none"),
        "use_responses_api": responses,
        "http_client": http_client(model),
        "openai_proxy": None,
    }
    if model.provider != "azure":
        return _OpenAI(base_url=model.url, **shared)
    resource, version = re.sub("/openai(/v1)?$", "", model.url), model.config.api_version
    if version in ("v1", "preview") or (responses and not version):
        return _OpenAI(base_url=f"{resource}/openai/v1", **shared)
    deployment = None if responses else model.name
    return _Azure(azure_endpoint=resource, azure_deployment=deployment, api_version=version or "2024-10-21", **shared)


def complete(chat: BaseChatOpenAI, body: dict[str, Any], client: openai.OpenAI) -> Completion:
    """Return the completion of a request, sent through `client` in place of the chat model's own."""
    try:
        with tracing_context(enabled=False):
            reply = chat.model_copy(update={"root_client": client}).invoke("", body=body)
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise InvalidCompletion from None
    completion: Completion = reply.additional_kwargs["completion"]
    return completion
