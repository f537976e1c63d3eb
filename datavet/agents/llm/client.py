"""One call to a model: building the request, and reading the reply. `retries.py` retries it."""

import json
import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import openai

from datavet.agents.llm import failures, json_actions
from datavet.agents.llm.chat import chat_model, complete
from datavet.agents.llm.completion import AssistantMessage, Choice, Completion, InvalidCompletion, ToolCall
from datavet.agents.llm.costs import Usage, price_of
from datavet.agents.llm.models import ModelChoice, Protocol, api_key
from datavet.agents.llm.retries import NoTimeToRetry, attempt_timeout, send_with_retries
from datavet.agents.llm.secrets import scrubbed
from datavet.agents.messages import Message, tokens_in, tool_schemas
from datavet.agents.tools.base import Tool
from datavet.agents.transcript import Call

MAX_REPLY_TOKENS = 130_000
"""No model writes more, so a budget that pays for this many needs no cap in the request."""
OPTIONAL_FIELDS = ("temperature", "parallel_tool_calls", "tool_choice")
"""Fields that some models refuse, and that a request can do without."""


@dataclass(frozen=True)
class Reply:
    text: str
    reasoning: str
    calls: tuple[Call, ...]
    cut_off: bool
    usage: Usage
    echo: dict[str, Any]


def reserved_reply_tokens(model: ModelChoice) -> int:
    """Return the number of context tokens that are kept free for the reply."""
    return model.config.max_tokens or min(8_000, model.config.context_tokens // 8)


class Client:
    """Calls one model, and remembers which fields of a request its server refuses."""

    def __init__(self, model: ModelChoice) -> None:
        self.model = model
        self._key = api_key(model)
        self._refused_fields: set[str] = set()
        self._reply_token_cap = 16_000
        self._chat = chat_model(model, self._key)

    def ask(
        self,
        messages: list[Message],
        tools: Sequence[Tool],
        protocol: Protocol,
        deadline: float,
        affordable_tokens: float = math.inf,
    ) -> Reply:
        """Return the model's reply. If the server refuses an optional field, the request is sent again without it."""
        while True:
            fields = self._request_fields(tools, protocol, affordable_tokens)
            try:
                completion = self._send(messages, fields, deadline)
            except openai.APIStatusError as error:
                if not (isinstance(error.body, dict) and error.code == "tool_use_failed"):
                    if self._relax_request(error, fields):
                        continue
                    raise failures.status_failure(error, self._server_message(error), self.model, protocol) from None
                # Groq refuses a reply whose call it cannot parse. That is the model's mistake, which it may correct.
                generated = AssistantMessage(content=str(error.body.get("failed_generation") or ""))
                completion = Completion(choices=[Choice(message=generated)])
            return self._parse_reply(completion, tokens_in(messages, fields))

    def _send(self, messages: list[Message], fields: dict[str, Any], deadline: float) -> Completion:
        """Return the completion. Raises `APIStatusError` for a server's error, and `Outage` for other failures."""
        model, timeout = self.model, attempt_timeout(self.model.config, deadline)
        send = partial(complete, self._chat, messages, fields)
        try:
            return send_with_retries(send, self._chat.root_client, model.config, deadline)
        except NoTimeToRetry as stopped:
            raise failures.deadline_failure(stopped.event, model, timeout) from None
        except (openai.APITimeoutError, TimeoutError):
            raise failures.timeout_failure(model, timeout) from None
        except openai.APIConnectionError:
            raise failures.connection_failure(model) from None
        except InvalidCompletion:
            raise failures.invalid_completion_failure(model) from None

    def _request_fields(self, tools: Sequence[Tool], protocol: Protocol, affordable_tokens: float) -> dict[str, Any]:
        """Return every field of the request but its messages."""
        config = self.model.config
        body: dict[str, Any] = dict(config.model_extra or {})
        if config.thinking is not None:
            body |= _thinking_fields(self.model, config.thinking)
        if config.reasoning_effort:
            body["reasoning_effort"] = config.reasoning_effort
        limited = config.max_tokens or config.context_tokens < 64_000
        if limited or affordable_tokens < MAX_REPLY_TOKENS:
            official = self.model.provider == "azure" or self.model.host == "api.openai.com"
            cap = min(affordable_tokens, reserved_reply_tokens(self.model) if limited else self._reply_token_cap)
            body["max_completion_tokens" if official else "max_tokens"] = int(cap)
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
        return {name: value for name, value in fields.items() if name not in self._refused_fields}

    def _relax_request(self, error: openai.APIStatusError, fields: dict[str, Any]) -> bool:
        """Return whether the error names a field that later requests can drop or lower, and apply that if so."""
        body, status = str(error.body), error.status_code
        if re.search("max_(?:completion_)?tokens", body) and status == 400 and self._reply_token_cap > 4_000:
            self._reply_token_cap = 4_000
            return True
        refused = {name for name in OPTIONAL_FIELDS if name in fields and name in body and status in (400, 422)}
        self._refused_fields |= refused
        return bool(refused)

    def _parse_reply(self, completion: Completion, estimated_input_tokens: int) -> Reply:
        choice, counts = completion.choices[0], completion.usage
        message = choice.message
        thinking, text = json_actions.split_thinking(self._sanitize(message.text))
        input_tokens = counts.prompt_tokens or estimated_input_tokens
        output_tokens = counts.completion_tokens or tokens_in(message.model_dump(exclude_defaults=True))
        return Reply(
            text=text.strip(),
            reasoning=self._sanitize(message.reasoning_text or thinking),
            calls=tuple(map(self._parse_call, message.tool_calls)),
            echo=self._echo(reasoning_content=message.reasoning_content, reasoning_details=message.reasoning_details),
            cut_off=choice.finish_reason == "length",
            usage=Usage(
                model_calls=1,
                input_tokens=input_tokens,
                output_tokens=output_tokens,
                cost=price_of(self.model, input_tokens, output_tokens),
            ),
        )

    def _parse_call(self, sent: ToolCall) -> Call:
        given = sent.function.arguments
        raw = self._sanitize(given if isinstance(given, str) else json.dumps(given))
        try:
            arguments = json.loads(raw, strict=False, parse_constant=str)
        except (ValueError, RecursionError):
            arguments = None
        call = Call(id=sent.id, name=sent.function.name, echo=self._echo(extra_content=sent.extra_content))
        return call.model_copy(update={"arguments": arguments} if isinstance(arguments, dict) else {"malformed": raw})

    def _echo(self, **fields: Any) -> dict[str, Any]:
        """Return those of the fields that have a value, sanitized, to send back in later requests."""
        present = {name: value for name, value in fields.items() if value}
        return dict(json.loads(self._sanitize(json.dumps(present, ensure_ascii=False))))

    def _server_message(self, error: openai.APIStatusError) -> str:
        """Return the message of a server's error as one short, sanitized line."""
        message = error.body.get("message") if isinstance(error.body, dict) else error.body
        return " ".join(self._sanitize(str(message or error.message)).split())[:300]

    def _sanitize(self, text: str) -> str:
        """Return the text without the key, which servers echo in errors, and lone surrogates, which can't be saved."""
        text = re.sub(r"\\u[dD][89abAB]..(?!\\u[dD][c-fC-F])", "?", text).encode(errors="replace").decode()
        return scrubbed(text, [self._key])


def _thinking_fields(model: ModelChoice, on: bool) -> dict[str, Any]:
    """Return the fields that turn thinking on or off, in the provider's own form."""
    if model.provider == "anthropic":
        return {"thinking": {"type": "enabled", "budget_tokens": 2_000} if on else {"type": "disabled"}}
    if model.provider == "openai" and model.host != "api.openai.com":
        return {"chat_template_kwargs": {"enable_thinking": on}}
    return {"reasoning_effort": "medium" if on else "none"}
