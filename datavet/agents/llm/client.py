"""One request to a model, with retries."""

import json
import math
import re
import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import openai
from langchain_core.messages import AIMessage
from langsmith import tracing_context

from datavet.agents.llm import json_actions
from datavet.agents.llm.chat import chat_model
from datavet.agents.llm.costs import Usage, price_of
from datavet.agents.llm.failures import raise_if_final, retry_after, where
from datavet.agents.llm.models import ModelChoice, Protocol, api_key
from datavet.agents.llm.secrets import scrubbed
from datavet.agents.messages import Message, tokens_in, tool_schemas
from datavet.agents.tools.base import Tool
from datavet.agents.transcript import Call
from datavet.errors import DatavetError, Outage
from datavet.system.timeouts import waited_for

LONGEST_WAIT = 120
LONGEST_REPLY = 130_000
DROPPABLE = ("temperature", "parallel_tool_calls", "tool_choice")
"""Fields that some models refuse, and that a request can do without."""


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str
    calls: tuple[Call, ...]
    cut_off: bool
    usage: Usage
    echo: dict[str, Any]


def reply_room(model: ModelChoice) -> int:
    """Tokens kept free for the reply."""
    return model.config.max_tokens or min(8_000, model.config.context_tokens // 8)


class Client:
    def __init__(self, model: ModelChoice) -> None:
        self.model = model
        self._key = api_key(model)
        self._dropped: set[str] = set()
        self._usual_reply = 16_000
        self._chat = chat_model(model, self._key)

    def ask(
        self,
        messages: list[Message],
        tools: Sequence[Tool],
        protocol: Protocol,
        deadline: float,
        affordable: float = math.inf,
    ) -> Reply:
        attempt = 0
        while True:
            fields = {
                key: value
                for key, value in self._fields(tools, protocol, affordable).items()
                if key not in self._dropped
            }
            timeout = max(1.0, min(self.model.config.timeout, deadline - time.monotonic()))
            try:
                return self._reply(self._invoke(messages, timeout, fields), tokens_in(messages, fields))
            except openai.APIStatusError as error:
                if isinstance(error.body, dict) and error.code == "tool_use_failed":
                    # Groq refuses a reply whose call it cannot parse. That is the model's mistake, and it may mend it.
                    choice = {"message": {"content": str(error.body.get("failed_generation") or "")}}
                    return self._reply(AIMessage("", additional_kwargs={"sent": choice}), tokens_in(messages, fields))
                if self._can_do_without(error, fields):
                    continue
                raise_if_final(error, self._said(error), self.model, protocol)
                trouble, wait = f"answered {error.status_code}: {self._said(error)}", retry_after(error)
            except (openai.APITimeoutError, TimeoutError):
                trouble, wait = f"did not answer within {timeout:.0f} s (model_config.timeout)", None
            except openai.APIConnectionError:
                trouble, wait = "cannot be reached. Is the server running, and is the address right?", None
            except (AttributeError, IndexError, KeyError, TypeError, ValueError):
                trouble, wait = ("sent something that is not a chat completion. Does the address end in /v1?", None)
            wait = 0.5 * 2**attempt if wait is None else wait
            attempt += 1
            if attempt > self.model.config.max_retries or wait > min(LONGEST_WAIT, deadline - time.monotonic()):
                pause = f" It asks for a pause of {wait:.0f} s." if wait > LONGEST_WAIT else ""
                failure = DatavetError if pause else Outage
                sentence = trouble if trouble.endswith((".", "?")) else f"{trouble}."
                raise failure(f"{where(self.model)} {sentence}{pause} Run again to continue from this step.")
            time.sleep(wait)

    def _invoke(self, messages: list[Message], timeout: float, fields: dict[str, Any]) -> AIMessage:
        """The client's own time-out is for each read, so a server that drips its reply would never reach it."""

        def request() -> AIMessage:
            with tracing_context(enabled=False):
                return self._chat.invoke("", verbatim=messages, timeout=timeout, **fields)

        return waited_for(request, timeout + 1)

    def _fields(self, tools: Sequence[Tool], protocol: Protocol, affordable: float) -> dict[str, Any]:
        config = self.model.config
        body: dict[str, Any] = dict(config.model_extra or {})
        if config.thinking is not None:
            body |= _thinking_fields(self.model, config.thinking)
        if config.reasoning_effort:
            body["reasoning_effort"] = config.reasoning_effort
        limited = config.max_tokens or config.context_tokens < 64_000
        if limited or affordable < LONGEST_REPLY:
            official = self.model.provider == "azure" or self.model.host == "api.openai.com"
            most = min(affordable, reply_room(self.model) if limited else self._usual_reply)
            body["max_completion_tokens" if official else "max_tokens"] = int(most)
        if protocol == "schema":
            schema = {"name": "action", "schema": json_actions.reply_schema(tools)}
            body["response_format"] = {"type": "json_schema", "json_schema": schema}
        fields: dict[str, Any] = {"extra_body": body | config.extra_body}
        if config.temperature is not None:
            fields["temperature"] = config.temperature
        if protocol == "tools":
            fields["tools"] = tool_schemas(tools)
            if any(each.effect in ("changes", "external") for each in tools):
                fields["parallel_tool_calls"] = False
            if all(each.effect == "finishes" for each in tools):
                fields["tool_choice"] = "required"
        return fields

    def _reply(self, message: AIMessage, estimated_input: int) -> Reply:
        choice = message.additional_kwargs["sent"]
        sent = choice["message"]
        content = sent.get("content") or sent.get("refusal") or ""
        if isinstance(content, list):
            content = "".join(part.get("text", "") for part in content)
        thinking, text = json_actions.split_thinking(self._scrubbed(content))
        counted = message.usage_metadata
        tokens_read = (counted["input_tokens"] if counted else 0) or estimated_input
        tokens_written = (counted["output_tokens"] if counted else 0) or tokens_in(sent)
        return Reply(
            text=text.strip(),
            reasoning=self._scrubbed(sent.get("reasoning_content") or sent.get("reasoning") or thinking),
            calls=tuple(map(self._call, sent.get("tool_calls") or ())),
            echo=self._picked(sent, "reasoning_content", "reasoning_details"),
            cut_off=choice.get("finish_reason") == "length",
            usage=Usage(
                model_calls=1,
                input_tokens=tokens_read,
                output_tokens=tokens_written,
                cost=price_of(self.model, tokens_read, tokens_written),
            ),
        )

    def _call(self, sent: dict[str, Any]) -> Call:
        function = sent.get("function") or {}
        given = function.get("arguments") or "{}"
        raw = self._scrubbed(given if isinstance(given, str) else json.dumps(given))
        try:
            arguments = json.loads(raw, strict=False, parse_constant=str)
        except (ValueError, RecursionError):
            arguments = None
        call = Call(id=sent.get("id") or "", name=function.get("name") or "", echo=self._picked(sent, "extra_content"))
        return call.model_copy(update={"arguments": arguments} if isinstance(arguments, dict) else {"malformed": raw})

    def _picked(self, sent: dict[str, Any], *keys: str) -> dict[str, Any]:
        return dict(
            json.loads(
                self._scrubbed(json.dumps({key: sent[key] for key in keys if sent.get(key)}, ensure_ascii=False))
            )
        )

    def _scrubbed(self, text: str) -> str:
        """Servers echo keys in their errors. Lone surrogates could not be saved."""
        text = re.sub(r"\\u[dD][89abAB]..(?!\\u[dD][c-fC-F])", "?", text).encode(errors="replace").decode()
        return scrubbed(text, [self._key])

    def _said(self, error: openai.APIStatusError) -> str:
        said = error.body.get("message") if isinstance(error.body, dict) else error.body
        return " ".join(self._scrubbed(str(said or error.message)).split())[:300]

    def _can_do_without(self, error: openai.APIStatusError, fields: dict[str, Any]) -> bool:
        said = str(error.body)
        if re.search("max_(?:completion_)?tokens", said) and error.status_code == 400 and self._usual_reply > 4_000:
            self._usual_reply = 4_000
            return True
        refused = {name for name in DROPPABLE if name in fields and name in said and error.status_code in (400, 422)}
        self._dropped |= refused
        return bool(refused)


def _thinking_fields(model: ModelChoice, on: bool) -> dict[str, Any]:
    if model.provider == "anthropic":
        return {"thinking": {"type": "enabled", "budget_tokens": 2_000} if on else {"type": "disabled"}}
    if model.provider == "openai" and model.host != "api.openai.com":
        return {"chat_template_kwargs": {"enable_thinking": on}}
    return {"reasoning_effort": "medium" if on else "none"}
