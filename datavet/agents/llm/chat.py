"""LangChain's chat model for an endpoint, made to pass messages through unchanged."""

import json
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
from datavet.agents.llm.models import ModelChoice


class GatewayError(openai.APIStatusError):
    """An error in the body of a response with the status 200. It takes the status that the body names, or 502."""

    def __init__(self, body: dict[str, Any]) -> None:
        status = code if isinstance(code := body.get("code"), int) and 400 <= code < 600 else 502
        super().__init__("", response=cast(Any, httpx.Response(status, request=httpx.Request("POST", "/"))), body=body)


class _VerbatimChat(BaseChatOpenAI):
    """Keeps messages as they are, both ways. LangChain would drop `reasoning_content`, and repair broken arguments."""

    def _get_request_payload(self, input_: Any, *, stop: list[str] | None = None, **fields: Any) -> dict[str, Any]:
        messages = fields.pop("verbatim")
        return {**super()._get_request_payload(input_, stop=stop, **fields), "messages": messages}

    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        body = response.model_dump(warnings=False) if isinstance(response, openai.BaseModel) else response
        if isinstance(body, dict) and isinstance(body.get("error"), dict) and not body.get("choices"):
            raise GatewayError(body["error"])
        message = AIMessage("", additional_kwargs={"completion": parse_completion(body)})
        return ChatResult(generations=[ChatGeneration(message=message)])


class _OpenAI(_VerbatimChat, ChatOpenAI):
    pass


class _Azure(_VerbatimChat, AzureChatOpenAI):
    pass


def chat_model(model: ModelChoice, key: str | None) -> BaseChatOpenAI:
    """Return the chat model for a provider. `retries.py` sets its client's time-out and retries for each call."""
    api_key = SecretStr(key or "none")
    if model.provider == "azure":
        version = model.config.api_version or "2024-10-21"
        return _Azure(azure_endpoint=model.url, azure_deployment=model.name, api_version=version, api_key=api_key)
    return _OpenAI(model=model.name, base_url=model.url, use_responses_api=False, api_key=api_key)


def complete(
    chat: BaseChatOpenAI, messages: list[dict[str, Any]], fields: dict[str, Any], client: openai.OpenAI
) -> Completion:
    """Return the model's completion of the messages, requested through `client` in place of the chat model's own."""
    chat = chat.model_copy(update={"root_client": client, "client": client.chat.completions})
    try:
        with tracing_context(enabled=False):
            reply = chat.invoke("", verbatim=messages, **fields)
    except (json.JSONDecodeError, UnicodeDecodeError):
        raise InvalidCompletion from None
    completion: Completion = reply.additional_kwargs["completion"]
    return completion
