"""Ollama's context. Ollama cuts a prompt that passes it and reports no error, so only its token count tells."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any

from datavet.agents.llm.costs import most_tokens
from datavet.agents.llm.models import ModelChoice
from datavet.agents.quoting import quote
from datavet.text.formatting import numeral
from datavet.text.translation import _

DEFAULT_CONTEXT = 4_096
SMALLEST_CONTEXT = 2_048
"""The default of early releases. No shorter prompt is taken for cut."""
KEPT_TOKENS = 8
"""Ollama keeps a few tokens from the start of a prompt that it cuts."""
WORD = re.compile(r"[A-Za-zÀ-ɏ]+|[0-9]{1,3}")

Ask = Callable[[str, dict[str, str] | None], dict[str, Any]]
"""Returns the answer at a path of Ollama's own API, to a body if one is given. It is empty if there is no such path."""


def context_of(model: ModelChoice, ask: Ask) -> int:
    """Return the context that the server gives the model. If it does not say, `context_tokens` or the default does."""
    is_configured = "context_tokens" in model.config.model_fields_set
    return _served_context(model, ask) or (model.config.context_tokens if is_configured else DEFAULT_CONTEXT)


def _served_context(model: ModelChoice, ask: Ask) -> int | None:
    named = {"model": model.name}
    if model.is_on_ollamas_cloud:
        facts = ask("show", named).get("model_info") or {}
        return next((int(size) for name, size in facts.items() if name.endswith(".context_length")), None)
    if "models" not in ask("ps", None):
        return None
    # A request without a prompt loads the model as our calls will, even if another program gave it another context.
    ask("generate", named)
    for loaded in ask("ps", None).get("models") or ():
        if _short_name(loaded.get("name") or loaded.get("model") or "") == _short_name(model.name) and (
            size := loaded.get("context_length")
        ):
            return int(size)
    found = re.search(r"(?m)^num_ctx\s+([0-9]+)", ask("show", named).get("parameters") or "")
    return int(found[1]) if found else None


def _short_name(name: str) -> str:
    return name.lower().removeprefix("registry.ollama.ai/").removeprefix("library/").removesuffix(":latest")


@dataclass(frozen=True)
class Prompt:
    """What was sent, and how many tokens of it Ollama read."""

    messages: Sequence[dict[str, Any]]
    tools: object
    counted: int

    def extends(self, earlier: "Prompt") -> bool:
        """Return whether this is the earlier prompt and more. Some templates list tools only in a user's turn."""
        same_form = (self.tools, self.messages[-1]["role"]) == (earlier.tools, earlier.messages[-1]["role"])
        return same_form and self.messages[: len(earlier.messages)] == earlier.messages


def was_cut(prompt: Prompt, earlier: Prompt | None, served: int) -> bool:
    """Return whether the count shows a cut. Ollama drops old messages, then cuts to all or half its context."""
    most, counted = most_tokens(quote([prompt.messages, prompt.tools])), prompt.counted
    if not counted:
        return False
    if served - 1 <= counted <= served:
        return True
    words = sum(len(WORD.findall(message.get("content") or "")) for message in prompt.messages)
    if most > SMALLEST_CONTEXT and counted < 0.9 * words:
        return True
    is_halved = 0 <= counted - served // 2 <= KEPT_TOKENS
    has_shrunk = earlier is not None and prompt.extends(earlier) and counted < earlier.counted
    return most > served and (is_halved or has_shrunk)


def how_to_widen(model: ModelChoice) -> str:
    return _(
        "Start Ollama with a larger context than {tokens} tokens, as in OLLAMA_CONTEXT_LENGTH={larger} ollama serve. "
        "If you set model_config.context_tokens, it must be no more than the server's.",
        tokens=numeral(model.config.context_tokens),
        larger=max(16_384, 2 * model.config.context_tokens),
    )
