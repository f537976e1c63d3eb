"""Strict modes of the scripted server. Each refuses what its provider refuses, and cites the page that says so.

Every reply counts 1,000 tokens in, 600 of them cached, and 150 out, 50 of them thinking.
"""

import json
import re
from itertools import pairwise

from tests.support.agents import configured
from tests.support.scripted import Fails, Lenient

PRICE = {"input": 2, "cached_input": 0.5, "output": 10}
COST_OF_A_CALL = (400 * 2 + 600 * 0.5 + 150 * 10) / 1e6
USAGE = {
    "prompt_tokens": 1000,
    "completion_tokens": 150,
    "total_tokens": 1150,
    "prompt_tokens_details": {"cached_tokens": 600},
}


def with_calls(request):
    return [message for message in request["messages"] if message.get("tool_calls")]


class Strict(Lenient):
    provider, usage = "openai", USAGE

    def refusal(self, path, request):
        if not path.endswith("/chat/completions"):
            return Fails(404, "Not Found")
        return next((Fails(400, fault) for fault in self.faults(request)), None)

    def use(self, server, monkeypatch, **settings):
        """Make the server this provider, and the model of every agent."""
        server.provider = self
        monkeypatch.setenv("STRICT_KEY", "strict-key-0123456789")
        url = server.url.removesuffix("/v1") if self.provider == "azure" else server.url
        config = {"model": "strict", "base_url": url, "api_key_env": "STRICT_KEY", "price": PRICE}
        config |= {"temperature": 0.2, "seed": 1, "max_tokens": 9_000, **settings}
        configured("agent_models.yaml", {"defaults": {"provider": self.provider, "model_config": config}})


class OpenAI(Strict):
    """developers.openai.com/api/docs/guides/reasoning, /function-calling and /structured-outputs"""

    fields = frozenset({"model", "input", "store", "include", "tools", "tool_choice", "parallel_tool_calls"}) | {
        "reasoning",
        "text",
        "max_output_tokens",
    }

    def refusal(self, path, request):
        if "/responses" in path:
            return next((Fails(400, fault) for fault in self.faults(request)), None)
        if "tools" in request:
            return Fails(
                400,
                "Function tools with reasoning_effort are not supported in /v1/chat/completions. Use /v1/responses.",
            )
        if "max_tokens" in request:
            return Fails(400, "'max_tokens' is not supported with this model. Use 'max_completion_tokens' instead.")
        return None

    def faults(self, request):
        yield from (f"Unsupported parameter: '{name}'." for name in request.keys() - self.fields)
        if request.get("store") is not False:
            yield "This organization has zero data retention, so store must be false."
        if (schema := request.get("text", {}).get("format", {}).get("schema")) and (
            "anyOf" in schema or schema.get("type") != "object"
        ):
            yield "Invalid schema for response_format: the root must be an object, and must not be anyOf."
        if any("name" not in tool for tool in request.get("tools", ())):
            yield "Missing required parameter: 'tools[0].name'."
        items = request["input"]
        for before, item in zip([{}, *items], items, strict=False):
            if item["type"] == "reasoning" and not item.get("encrypted_content"):
                yield f"Item {item['id']} not found. Items are not persisted when store is false."
            if (
                item["type"] == "function_call"
                and before.get("type") not in ("reasoning", "function_call")
                and before.get("role") != "assistant"
            ):
                yield "A function_call was provided without its reasoning item."
        asked, answered = (
            {item["call_id"] for item in items if item["type"] == kind}
            for kind in ("function_call", "function_call_output")
        )
        yield from (f"No tool output found for function call {call_id}." for call_id in asked ^ answered)

    def as_chat(self, request):
        if "input" not in request:
            return request
        return {**request, "tools": [{"function": tool} for tool in request.get("tools", ())]}


class Azure(OpenAI):
    """learn.microsoft.com/azure/ai-foundry/openai/how-to/responses and /api-version-lifecycle"""

    provider = "azure"

    def refusal(self, path, request):
        is_known = re.fullmatch(
            r"/openai/(v1/|deployments/strict/(?=chat))(responses|chat/completions)(\?api-version=.*)?", path
        )
        return super().refusal(path, request) if is_known else Fails(404, "Resource not found")


class DeepSeek(Strict):
    """api-docs.deepseek.com/guides/thinking_mode and /guides/kv_cache"""

    usage = {**USAGE, "prompt_tokens_details": None, "prompt_cache_hit_tokens": 600}
    thought = "I think. " * 100

    def faults(self, request):
        if any(message.get("reasoning_content") != self.thought for message in with_calls(request)):
            yield "The reasoning_content in the thinking mode must be passed back to the API."

    def body(self, request, message):
        return super().body(request, {**message, "reasoning_content": self.thought})


class Groq(Strict):
    """console.groq.com/docs/openai and /docs/reasoning"""

    provider = "groq"

    def faults(self, request):
        known = {"role", "content", "tool_calls", "tool_call_id", "reasoning"}
        for at, message in enumerate(request["messages"]):
            yield from (f"'messages.{at}' : property '{name}' is unsupported" for name in message.keys() - known)
        yield from (f"property '{name}' is unsupported" for name in request.keys() & {"top_k", "chat_template_kwargs"})

    def body(self, request, message):
        return super().body(request, {**message, "reasoning": "I think."})


class Mistral(Strict):
    """docs.mistral.ai/api, and the validator in github.com/mistralai/mistral-common"""

    def refusal(self, path, request):
        if extra := request.keys() & {"seed", "max_completion_tokens", "top_k", "chat_template_kwargs"}:
            return Fails(422, json.dumps([{"type": "extra_forbidden", "loc": ["body", name]} for name in extra]))
        return super().refusal(path, request)

    def faults(self, request):
        roles = [message["role"] for message in request["messages"]]
        if ("tool", "user") in pairwise(roles):
            yield "Unexpected role 'user' after role 'tool'"
        for call_id in (call["id"] for message in with_calls(request) for call in message["tool_calls"]):
            if not re.fullmatch("[a-zA-Z0-9]{9}", call_id):
                yield f"Tool call id was {call_id} but must be a-z, A-Z, 0-9, with a length of 9."

    def body(self, request, message):
        made = [
            {**call, "id": f"a{len(request['messages']):04}{at:04}"}
            for at, call in enumerate(message.get("tool_calls", ()))
        ]
        return super().body(request, {**message, "tool_calls": made or None})


class Gemini(Strict):
    """ai.google.dev/gemini-api/docs/openai, /thought-signatures and /thinking"""

    provider, usage = "google", {**USAGE, "completion_tokens": 100}

    def faults(self, request):
        yield from (
            f'Invalid JSON payload received. Unknown name "{name}".'
            for name in request.keys() & {"seed", "top_k", "frequency_penalty"}
        )
        if any("extra_content" not in message["tool_calls"][0] for message in with_calls(request)):
            yield "Function call is missing a thought_signature in functionCall parts."

    def error_body(self, fails):
        return [{"error": {"code": fails.status, "message": fails.message, "details": fails.details}}]

    def body(self, request, message):
        made = [
            {**call, "extra_content": {"google": {"thought_signature": "c2ln"}}}
            for call in message.get("tool_calls", ())
        ]
        return super().body(request, {**message, "tool_calls": made})


PROVIDERS = {provider.__name__: provider() for provider in (OpenAI, Azure, DeepSeek, Groq, Mistral, Gemini)}
