"""LangChain's chat model for an endpoint, made to pass messages through unchanged."""

from typing import Any, cast

import httpx
import openai
from langchain_core.outputs import ChatResult
from langchain_openai import AzureChatOpenAI, ChatOpenAI
from langchain_openai.chat_models.base import BaseChatOpenAI
from pydantic import SecretStr

from datavet.agents.llm.models import ModelChoice


class _Verbatim(BaseChatOpenAI):
    """Keeps messages as they are, both ways: LangChain drops `reasoning_content`, and mends broken arguments."""

    def _get_request_payload(self, input_: Any, *, stop: list[str] | None = None, **fields: Any) -> dict[str, Any]:
        messages = fields.pop("verbatim")
        return {**super()._get_request_payload(input_, stop=stop, **fields), "messages": messages}

    def _create_chat_result(self, response: Any, generation_info: dict[str, Any] | None = None) -> ChatResult:
        sent = response if isinstance(response, dict) else response.model_dump(warnings=False)
        if isinstance(error := sent.get("error"), dict) and not sent.get("choices"):
            # Gateways send errors with status 200.
            status = code if isinstance(code := error.get("code"), int) and 400 <= code < 600 else 502
            response = httpx.Response(status, request=httpx.Request("POST", "/"))
            raise openai.APIStatusError("", response=cast(Any, response), body=error)
        choice = sent["choices"][0]
        result = super()._create_chat_result(
            {**sent, "choices": [{**choice, "message": {"role": "assistant", "content": ""}}]}, generation_info
        )
        result.generations[0].message.additional_kwargs["sent"] = choice
        return result


class _OpenAI(_Verbatim, ChatOpenAI):
    pass


class _Azure(_Verbatim, AzureChatOpenAI):
    pass


def chat_model(model: ModelChoice, key: str | None) -> BaseChatOpenAI:
    common: dict[str, Any] = {"api_key": SecretStr(key or "none"), "max_retries": 0, "timeout": model.config.timeout}
    if model.provider == "azure":
        version = model.config.api_version or "2024-10-21"
        return _Azure(azure_endpoint=model.url, azure_deployment=model.name, api_version=version, **common)
    return _OpenAI(model=model.name, base_url=model.url, use_responses_api=False, **common)
