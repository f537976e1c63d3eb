"""One call to a model: building the request, and reading the reply. `retries.py` retries it."""

import json
import math
import re
from collections.abc import Callable, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from functools import cache, partial
from typing import Any, TypeVar

import openai
from langchain_core.messages import AIMessage

from datavet.agents.llm import failures, json_actions, ollama
from datavet.agents.llm.chat import InvalidCompletion, chat_model, complete
from datavet.agents.llm.costs import MAX_REPLY_TOKENS, USUAL_REPLY_TOKENS
from datavet.agents.llm.models import ModelChoice, Protocol, api_key
from datavet.agents.llm.profiles import names_the_other_endpoint, profile_of
from datavet.agents.llm.replies import Reply, reply_from
from datavet.agents.llm.retries import NoTimeToRetry, attempt_timeout, send_with_retries
from datavet.agents.llm.secrets import scrubbed
from datavet.agents.messages import Message, tokens_in, tool_schemas
from datavet.agents.tools.base import Tool
from datavet.text.translation import _

T = TypeVar("T")
MOST_MODELS_LISTED = 30


def reserved_reply_tokens(model: ModelChoice) -> int:
    """Return the number of context tokens that are kept free for the reply."""
    return model.config.max_tokens or min(8_000, model.config.context_tokens // 8)


class Client:
    """Calls one model, and remembers how its server wants a request.

    Ollama is first asked for its context, and `model` then has no larger one.
    """

    def __init__(self, model: ModelChoice, deadline: float) -> None:
        self.model = model
        self._key = api_key(model)
        self.profile = profile_of(model)
        self._may_switch = model.config.use_responses_api is None
        """Whether a refusal may change the endpoint. It does so once, and never against the user's word."""
        self._reply_token_cap = USUAL_REPLY_TOKENS
        self._chats = cache(partial(chat_model, model, self._key))
        self._last_prompt: ollama.Prompt | None = None
        if model.is_on_ollama:
            self._served_context = ollama.context_of(model, partial(self._ask_ollama, deadline))
            fitting = {"context_tokens": min(self._served_context, model.config.context_tokens)}
            self.model = model.model_copy(update={"config": model.config.model_copy(update=fitting)})

    def ask(
        self,
        messages: list[Message],
        tools: Sequence[Tool],
        protocol: Protocol,
        deadline: float,
        affordable_tokens: float = math.inf,
    ) -> Reply:
        """Return the model's reply. If a refusal says what to change, the request is sent again with that change."""
        while True:
            fields = self._request_fields(tools, protocol, affordable_tokens, tokens_in(messages, tool_schemas(tools)))
            try:
                answer = self._send(messages, fields, deadline)
            except openai.APIStatusError as error:
                if not (isinstance(error.body, dict) and error.code == "tool_use_failed"):
                    if self._relax_request(error, fields):
                        continue
                    message = self._server_message(error)
                    raise failures.status_failure(error, message, self.model, protocol, self._offered) from None
                # Groq refuses a reply whose call it cannot parse. That is the model's mistake, which it may correct.
                answer = AIMessage(str(error.body.get("failed_generation") or ""))
            if self.model.is_on_ollama:
                counted = answer.usage_metadata["input_tokens"] if answer.usage_metadata else 0
                self._check_uncut(ollama.Prompt(messages, fields.get("tools"), counted))
            return reply_from(answer, self.model, self._sanitize, tokens_in(messages, fields))

    def _check_uncut(self, prompt: ollama.Prompt) -> None:
        if ollama.was_cut(prompt, self._last_prompt, self._served_context):
            raise failures.cut_prompt_failure(self.model, prompt.counted)
        self._last_prompt = prompt

    def _ask_ollama(self, deadline: float, path: str, body: dict[str, str] | None) -> dict[str, Any]:
        """Return the answer of Ollama's own API. It is empty behind a gateway that passes only OpenAI's paths."""
        url = f"{self.model.url.removesuffix('/v1')}/api/{path}"

        def send(client: openai.OpenAI) -> object:
            return client.post(url, cast_to=object, body=body) if body else client.get(url, cast_to=object)

        try:
            answer = self._with_retries(send, deadline)
        except json.JSONDecodeError:
            return {}
        except openai.APIStatusError as error:
            if error.status_code in (400, 403, 404, 405, 501) and not failures.UNKNOWN_MODEL.search(str(error.body)):
                return {}
            message = self._server_message(error)
            raise failures.status_failure(error, message, self.model, "text", self._offered) from None
        return answer if isinstance(answer, dict) else {}

    def _send(self, messages: list[Message], fields: dict[str, Any], deadline: float) -> AIMessage:
        chat = self._chats(self.profile.responses)
        return self._with_retries(partial(complete, chat, self.profile, messages, fields), deadline)

    def _with_retries(self, send: Callable[[openai.OpenAI], T], deadline: float) -> T:
        """Return what `send` gets. Raises `APIStatusError` for a server's error, and `Outage` for other failures."""
        model, timeout = self.model, attempt_timeout(self.model.config, deadline)
        try:
            return send_with_retries(send, self._chats(self.profile.responses).root_client, model.config, deadline)
        except NoTimeToRetry as stopped:
            raise failures.deadline_failure(stopped.event, model, timeout) from None
        except (openai.APITimeoutError, TimeoutError):
            raise failures.timeout_failure(model, timeout) from None
        except openai.APIConnectionError:
            raise failures.connection_failure(model) from None
        except InvalidCompletion:
            raise failures.invalid_completion_failure(model) from None

    def _request_fields(
        self, tools: Sequence[Tool], protocol: Protocol, affordable_tokens: float, input_tokens: int
    ) -> dict[str, Any]:
        """Return every field of the request but its messages."""
        config = self.model.config
        fields: dict[str, Any] = dict(config.model_extra or {})
        if config.thinking is not None:
            fields |= self.profile.thinking(config.thinking, self.model.name)
        if config.reasoning_effort:
            fields["reasoning_effort"] = config.reasoning_effort
        if config.temperature is not None:
            fields["temperature"] = config.temperature
        if (most := self._most_reply_tokens(affordable_tokens, input_tokens)) is not None:
            fields["max_tokens"] = most
        if protocol == "schema":
            schema = {"name": "action", "schema": json_actions.reply_schema(tools), "strict": False}
            fields["response_format"] = {"type": "json_schema", "json_schema": schema}
        if protocol == "tools":
            fields["tools"] = tool_schemas(tools)
            if any(tool.effect in ("changes", "external") for tool in tools):
                fields["parallel_tool_calls"] = False
            if all(tool.effect == "finishes" for tool in tools):
                fields["tool_choice"] = "required"
        fields = self.profile.fields(fields) | config.extra_body
        limits = fields.keys() & {"max_tokens", "max_completion_tokens", "max_output_tokens"}
        return fields | {
            name: int(min(fields[name], affordable_tokens)) for name in limits if isinstance(fields[name], int)
        }

    def _most_reply_tokens(self, affordable_tokens: float, input_tokens: int) -> int | None:
        """Return the limit for the reply, if it needs one. A reasoning model spends it before it speaks."""
        config = self.model.config
        if config.max_tokens:
            return int(min(affordable_tokens, config.max_tokens))
        if config.context_tokens >= 64_000:
            return None if affordable_tokens >= MAX_REPLY_TOKENS else int(min(affordable_tokens, self._reply_token_cap))
        # Ollama takes a limit that passes its context. Other servers refuse one.
        least = config.context_tokens // 2 if self.model.is_on_ollama else reserved_reply_tokens(self.model)
        return int(min(affordable_tokens, self._reply_token_cap, max(least, config.context_tokens - input_tokens)))

    def _relax_request(self, error: openai.APIStatusError, fields: dict[str, Any]) -> bool:
        """Return whether the error names something that later requests can change, and apply that if so."""
        body, status, before = str(error.body), error.status_code, self.profile
        if self._may_switch and names_the_other_endpoint(before, status, body):
            self.profile, self._may_switch = replace(before, responses=not before.responses), False
        elif status in (400, 422):
            self.profile = before.after_refusal(body, fields)
        if self.profile != before:
            return True
        if re.search("max_(?:completion_|output_)?tokens", body) and status == 400 and self._reply_token_cap > 4_000:
            self._reply_token_cap = 4_000
            return True
        return False

    def _offered(self) -> str:
        """Return a sentence that lists the server's models, the most like ours first, or nothing if it lists none."""
        if self.model.provider == "azure":
            return _(" With Azure, the name is that of your deployment.")
        try:
            client = self._chats(self.profile.responses).root_client.with_options(max_retries=0, timeout=10)
            names = [
                str(offered["id"]) for offered in json.loads(client.models.with_raw_response.list().content)["data"]
            ]
        except (openai.OpenAIError, ValueError, LookupError, TypeError):
            return ""
        names.sort(key=lambda name: -SequenceMatcher(None, name, self.model.name).ratio())
        more = _(" and {count} more", count=len(names) - MOST_MODELS_LISTED) if len(names) > MOST_MODELS_LISTED else ""
        return (
            self._sanitize(_(" It offers {names}{more}.", names=", ".join(names[:MOST_MODELS_LISTED]), more=more))
            if names
            else ""
        )

    def _server_message(self, error: openai.APIStatusError) -> str:
        """Return the message of a server's error as one short, sanitized line."""
        body: Any = error.body
        # Gemini sends a list that holds the error.
        body = body[0].get("error", body) if body and isinstance(body, list) and isinstance(body[0], dict) else body
        message = body.get("message") if isinstance(body, dict) else body
        return " ".join(self._sanitize(str(message or error.message)).split())[:300]

    def _sanitize(self, text: str) -> str:
        """Return the text without the key, which servers echo in errors, and lone surrogates, which can't be saved."""
        text = re.sub(r"\\u[dD][89abAB]..(?!\\u[dD][c-fC-F])", "?", text).encode(errors="replace").decode()
        return scrubbed(text, [self._key])
