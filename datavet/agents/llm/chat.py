"""LangChain's chat model, which converts the messages and makes the call.

It keeps only OpenAI's own fields. `_WithProviderFields` adds those that other providers want back.
"""

import re
from collections.abc import Iterator
from typing import Any, cast

import httpx
import openai
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatResult
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI
from langsmith import tracing_context
from pydantic import SecretStr

from datavet.agents.llm.connection import http_client, own_headers
from datavet.agents.llm.models import ModelChoice
from datavet.agents.llm.profiles import Fields, Profile
from datavet.agents.messages import OUTPUT_ITEMS, Message

THOUGHTS = ("reasoning_content", "reasoning_details")
"""The fields in which providers send a model's reasoning, and want it back."""
CONVERTED = ("max_tokens", "max_completion_tokens", "reasoning_effort", "response_format", "text", "tools")
"""The fields that LangChain rewrites for the Responses API. Any other is sent as it is."""
UNREADABLE = (AttributeError, LookupError, TypeError, ValueError)


class InvalidCompletion(Exception):
    """The server answered with the status 200, but not with a model's reply."""


class GatewayError(openai.APIStatusError):
    """An error in the body of a response with the status 200. It takes the status that the body names, or 502."""

    def __init__(self, body: dict[str, Any]) -> None:
        status = code if isinstance(code := body.get("code"), int) and 400 <= code < 600 else 502
        super().__init__("", response=cast(Any, httpx.Response(status, request=httpx.Request("POST", "/"))), body=body)


class _WithProviderFields(BaseChatOpenAI):
    def _get_request_payload(self, input_: Any, **fields: Any) -> dict[str, Any]:
        payload = super()._get_request_payload(input_, **fields)
        del payload["stream"]
        for sent, given in zip(payload.get("messages", ()), input_, strict=False):
            own = given.additional_kwargs
            sent |= {"content": sent["content"] or "", **{name: own[name] for name in THOUGHTS if name in own}}
            for call, extras in zip(sent.get("tool_calls", ()), own.get("on_calls", ()), strict=False):
                call |= extras
        return payload

    def _create_chat_result(self, response: Any, generation_info: Any = None) -> ChatResult:
        """Return the result with its calls as they were sent. LangChain would drop their signatures and their order."""
        try:
            body = response if isinstance(response, dict) else response.model_dump(warnings=False)
            if isinstance(body.get("error"), dict) and not body.get("choices"):
                raise GatewayError(body["error"])
            choice = body["choices"][0]
            sent = {name: value for name, value in choice["message"].items() if value}
            calls = [{**call, **call["function"]} for call in sent.pop("tool_calls", ())]
            plain = {**body, "error": None, "choices": [{**choice, "message": {**sent, "role": "assistant"}}]}
            result = super()._create_chat_result(plain, generation_info)
        except UNREADABLE:
            raise InvalidCompletion from None
        own = {name: sent[name] for name in (*THOUGHTS, "reasoning") if name in sent}
        result.generations[0].message.additional_kwargs |= {**own, "calls": calls}
        return result


class _OpenAI(_WithProviderFields, ChatOpenAI):
    pass


class _Azure(_WithProviderFields, AzureChatOpenAI):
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
        "output_version": "responses/v1",
        "cache": False,
        "disable_streaming": True,
    }
    if model.provider != "azure":
        return _OpenAI(base_url=model.url, **shared)
    resource, version = re.sub("/openai(/v1)?$", "", model.url), model.config.api_version
    if version in ("v1", "preview") or (responses and not version):
        return _OpenAI(base_url=f"{resource}/openai/v1", **shared)
    deployment = None if responses else model.name
    return _Azure(azure_endpoint=resource, azure_deployment=deployment, api_version=version or "2024-10-21", **shared)


def complete(
    chat: BaseChatOpenAI, profile: Profile, messages: list[Message], fields: Fields, client: openai.OpenAI
) -> AIMessage:
    """Return the model's reply, through `client` in place of the chat model's own."""
    if profile.responses:
        given, arguments = list(map(_with_output_items, messages)), _for_responses(fields)
    else:
        given, arguments = list(_for_chat(messages, profile)), {"extra_body": fields}
    retrying = chat.model_copy(update={"root_client": client, "client": client.chat.completions})
    try:
        with tracing_context(enabled=False):
            return retrying.invoke(given, **arguments)
    except UNREADABLE as error:
        # LangChain puts the response on an error that reading it raised.
        if not hasattr(error, "response"):
            raise
        if error.args and isinstance(sent := error.args[0], openai.BaseModel):
            raise GatewayError(sent.model_dump(warnings=False)) from None
        raise InvalidCompletion from None


def _for_responses(fields: Fields) -> Fields:
    """Return the arguments of a call. The provider stores nothing, so each request carries the reasoning so far."""
    converted = {name: value for name, value in fields.items() if name in CONVERTED}
    others = {name: value for name, value in fields.items() if name not in CONVERTED}
    if "reasoning" in others and "reasoning_effort" in converted:
        others["reasoning"] = {"effort": converted.pop("reasoning_effort"), **others["reasoning"]}
    return {**converted, "store": False, "extra_body": others}


def _with_output_items(message: Message) -> Message:
    """Return an assistant's message with the items that the model sent: its reasoning, and its text with its phase."""
    if message["role"] != "assistant":
        return message
    items = list(message.get(OUTPUT_ITEMS, ()))
    if message["content"] and not any(item["type"] == "text" for item in items):
        items.append({"type": "text", "text": message["content"]})
    return {"role": "assistant", "content": items, "tool_calls": message.get("tool_calls", [])}


def _for_chat(messages: list[Message], profile: Profile) -> Iterator[Message]:
    on_replies = profile.on_replies if profile.takes_reasoning else {}
    for before, message in zip([{}, *messages], messages, strict=False):
        if profile.alternates and (before.get("role"), message["role"]) == ("tool", "user"):
            yield {"role": "assistant", "content": "I have read the results.", **on_replies}
        if message["role"] == "assistant":
            on_calls = [
                {name: call[name] for name in call.keys() & {"extra_content"}} for call in message.get("tool_calls", ())
            ]
            on_calls[:1] = [profile.on_first_calls | first for first in on_calls[:1]]
            message = {**on_replies, **message, "on_calls": on_calls}
        yield {name: value for name, value in message.items() if profile.takes_reasoning or name not in THOUGHTS}
