"""Counting tokens and money, and stopping before a limit is passed."""

import math
import re
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from datavet.agents.llm.addresses import is_private
from datavet.agents.llm.models import ModelChoice
from datavet.errors import InputError, LimitReached
from datavet.records import Record
from datavet.settings import settings
from datavet.text.formatting import counted, numeral
from datavet.text.translation import _

CHARS_PER_TOKEN = 3
"""Low on purpose: tables take more tokens than prose."""
FIGURES = re.compile(r"[0-9]+[ -/:-@|]?")
MAX_REPLY_TOKENS = 130_000
"""No model writes more, so a budget that pays for this many needs no cap in the request."""
USUAL_REPLY_TOKENS = 16_000
LEAST_REPLY_TOKENS = 1_000


def estimated_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // CHARS_PER_TOKEN


def most_tokens(text: str) -> int:
    """Return a high estimate. Some models take a token for each digit, and one for the mark after a number."""
    words = FIGURES.sub("", text)
    return len(text) - len(words) + estimated_tokens(words)


class Usage(Record):
    model_calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = 0
    """In US dollars. None if a price is unknown."""
    cached_tokens: int = 0
    """Those of the input that the provider had in its cache."""

    def __add__(self, other: "Usage") -> "Usage":
        return Usage(
            model_calls=self.model_calls + other.model_calls,
            input_tokens=self.input_tokens + other.input_tokens,
            output_tokens=self.output_tokens + other.output_tokens,
            cached_tokens=self.cached_tokens + other.cached_tokens,
            cost=None if self.cost is None or other.cost is None else round(self.cost + other.cost, 8),
        )

    def content(self) -> dict[str, object]:
        """Return the usage as `run.json` holds it."""
        tokens = {"input": self.input_tokens, "output": self.output_tokens}
        tokens |= {"cached": self.cached_tokens} if self.cached_tokens else {}
        return {
            "model_calls": self.model_calls,
            "tokens": tokens,
            "cost": "unknown" if self.cost is None else self.cost,
        }

    def __str__(self) -> str:
        return _(
            "{calls}, {sent} tokens in, {received} out, cost {cost}",
            calls=counted(self.model_calls, "model call"),
            sent=numeral(self.input_tokens),
            received=numeral(self.output_tokens),
            cost=_("unknown") if self.cost is None else f"${numeral(self.cost, '.4f')}",
        )


def price_of(
    model: ModelChoice, input_tokens: int, output_tokens: int, cached_tokens: int = 0, cache_write_tokens: int = 0
) -> float | None:
    """Return the price of a call in US dollars, or None if it is unknown. A configured price comes first."""
    if price := model.config.price:
        parts = ((cached_tokens, price.cached_input), (cache_write_tokens, price.cache_write))
        difference = sum(tokens * (rate - price.input) for tokens, rate in parts if rate is not None)
        return (input_tokens * price.input + difference + output_tokens * price.output) / 1e6
    if model.is_on_ollama:
        return None if model.is_on_ollamas_cloud else 0
    if model.provider == "openai" and is_private(model.url):
        # Such a server may run the model for nothing, or be a gateway to one that is paid for.
        return None
    import genai_prices

    usage = genai_prices.Usage(
        input_tokens=input_tokens,
        output_tokens=output_tokens,
        cache_read_tokens=cached_tokens,
        cache_write_tokens=cache_write_tokens,
    )
    for where in ({"provider_api_url": model.url}, {"provider_id": model.provider}):
        try:
            return float(genai_prices.calc_price(usage, model.name, **where).total_price)  # type: ignore[call-overload]
        except LookupError:
            continue
    return None


def highest_price(model: ModelChoice, input_tokens: int, output_tokens: int) -> float:
    """Return the most that a call can cost, which is often that of writing all its input to the cache."""
    return max(price_of(model, input_tokens, output_tokens, 0, written) or 0 for written in (0, input_tokens))


def meter_for(max_cost: float | None) -> "Meter":
    """Return a meter limited to `max_cost`, or to the setting if that is None."""
    return Meter(settings().max_cost if max_cost is None else max_cost)


class OverBudget(LimitReached):
    """The next model call could pass the cost limit."""

    next_call: float = 0
    """The most that the call could cost."""


class Meter:
    """What one run has paid, over all its agents and retries, and what it has reserved for calls in flight.

    A meter for a share of the limit is told how much of the limit is `elsewhere`.
    """

    def __init__(self, max_cost: float | None = None, elsewhere: float = 0, may_shorten_replies: bool = True) -> None:
        self.max_cost, self._elsewhere, self._may_shorten_replies = max_cost, elsewhere, may_shorten_replies
        self.usage = Usage()
        self.on_reserve: Callable[[], None] = lambda: None
        """Called before a call is sent, once its price is reserved. It may raise to prevent the call."""
        self._in_flight: list[float] = []
        self._changed = threading.Condition()

    @property
    def committed(self) -> float:
        """The dollars that are paid, or that calls in flight may still cost."""
        with self._changed:
            return (self.usage.cost or 0) + sum(self._in_flight)

    def check_priced(self, model: ModelChoice) -> None:
        """Raise if there is a cost limit and the model's price is unknown."""
        if self.max_cost is not None and price_of(model, 1, 1) is None:
            raise InputError(
                _(
                    "--max-cost cannot be kept, because the price of {name} is unknown. Give it in "
                    "config/agent_models.yaml, as model_config.price with input and output, or leave --max-cost "
                    "out.",
                    name=model.name,
                )
            )

    @contextmanager
    def reserved(self, model: ModelChoice, input_tokens: int) -> Iterator[float]:
        """Yield how many tokens a reply may have, with the call's highest price set aside. Record its usage inside.

        If calls in flight hold the money, this waits for them. Raises `OverBudget` if the limit cannot pay.
        """
        if self.max_cost is None:
            yield math.inf
            return
        self.check_priced(model)
        with self._changed:
            while (reply_tokens := self._affordable_reply(model, input_tokens, self.max_cost)) is None:
                self._changed.wait()
            self._in_flight.append(dollars := highest_price(model, input_tokens, reply_tokens))
        try:
            self.on_reserve()
            yield reply_tokens
        finally:
            with self._changed:
                self._in_flight.remove(dollars)
                self._changed.notify_all()

    def _affordable_reply(self, model: ModelChoice, input_tokens: int, max_cost: float) -> int | None:
        """Return the tokens that a reply may have, or None to wait. A reply is shortened only as a last resort."""
        spent, configured = self._elsewhere + self.committed, model.config.max_tokens
        left = max(0, max_cost - spent)
        for tokens in [configured] if configured else [MAX_REPLY_TOKENS, USUAL_REPLY_TOKENS]:
            if (next_call := highest_price(model, input_tokens, tokens)) <= left:
                return tokens
        if self._in_flight:
            return None
        if self._may_shorten_replies and not configured:
            usual, next_call = next_call, highest_price(model, input_tokens, LEAST_REPLY_TOKENS)
            if next_call <= left:
                part = (left - next_call) / (usual - next_call)
                return LEAST_REPLY_TOKENS + int(part * (USUAL_REPLY_TOKENS - LEAST_REPLY_TOKENS))
        error = OverBudget(
            _(
                "Stopped at the cost limit: ${spent} is spent, and the next call could take ${next_call} "
                "more, past --max-cost {max_cost}. Run again with a higher limit; finished steps are not paid "
                "again.",
                spent=numeral(spent, ".4f"),
                next_call=numeral(next_call, ".4f"),
                max_cost=numeral(max_cost, "g"),
            )
        )
        error.next_call = next_call
        raise error

    def record(self, usage: Usage) -> None:
        with self._changed:
            self.usage += usage
