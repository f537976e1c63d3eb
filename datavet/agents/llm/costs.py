"""Counting tokens and money, and stopping before a limit is passed."""

import math
import threading

from datavet.agents.llm.models import ModelChoice
from datavet.errors import InputError, LimitReached
from datavet.records import Record
from datavet.settings import settings
from datavet.text.formatting import counted, numeral
from datavet.text.translation import _

CHARS_PER_TOKEN = 3
"""Low on purpose: tables take more tokens than prose."""


def estimated_tokens(text: str) -> int:
    return len(text.encode(errors="replace")) // CHARS_PER_TOKEN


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


def price_of(model: ModelChoice, input_tokens: int, output_tokens: int, cached_tokens: int = 0) -> float | None:
    """Return the price of a call in US dollars, or None if it is unknown. A configured price comes first."""
    if price := model.config.price:
        saved = 0 if price.cached_input is None else cached_tokens * (price.input - price.cached_input)
        return (input_tokens * price.input - saved + output_tokens * price.output) / 1e6
    import genai_prices

    usage = genai_prices.Usage(input_tokens=input_tokens, output_tokens=output_tokens, cache_read_tokens=cached_tokens)
    for where in ({"provider_api_url": model.url}, {"provider_id": model.provider}):
        try:
            return float(genai_prices.calc_price(usage, model.name, **where).total_price)  # type: ignore[call-overload]
        except LookupError:
            continue
    return None


def meter_for(max_cost: float | None) -> "Meter":
    """Return a meter limited to `max_cost`, or to the setting if that is None."""
    return Meter(settings().max_cost if max_cost is None else max_cost)


class OverBudget(LimitReached):
    """The next model call could pass the cost limit."""


class Meter:
    """What one run has paid, over all its agents and retries. A meter that is `part_of` another charges both."""

    def __init__(self, max_cost: float | None = None, part_of: "Meter | None" = None) -> None:
        self.max_cost, self._parent = max_cost, part_of
        self.usage = Usage()
        self._lock = threading.Lock()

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

    def affordable_tokens(self, model: ModelChoice, input_tokens: int, output_tokens: int) -> float:
        """Return how many tokens the reply may have. Raises `OverBudget` if that is under `output_tokens`."""
        parent_limit = self._parent.affordable_tokens(model, input_tokens, output_tokens) if self._parent else math.inf
        if self.max_cost is None:
            return parent_limit
        self.check_priced(model)
        spent, next_call = self.usage.cost or 0, price_of(model, input_tokens, output_tokens) or 0
        if spent + next_call > self.max_cost:
            raise OverBudget(
                _(
                    "Stopped at the cost limit: ${spent} is spent, and the next call could take ${next_call} "
                    "more, past --max-cost {max_cost}. Run again with a higher limit; finished steps are not paid "
                    "again.",
                    spent=numeral(spent, ".4f"),
                    next_call=numeral(next_call, ".4f"),
                    max_cost=numeral(self.max_cost, "g"),
                )
            )
        price_per_token = (next_call - (price_of(model, input_tokens, 0) or 0)) / output_tokens
        return (
            min(parent_limit, output_tokens + (self.max_cost - spent - next_call) / price_per_token)
            if price_per_token
            else parent_limit
        )

    def __reduce__(self) -> tuple[type["Meter"], tuple[float | None]]:
        """Return a meter for another process, whose limit is what is left of this one's."""
        return Meter, (None if self.max_cost is None else max(0, self.max_cost - (self.usage.cost or 0)),)

    def has_spent(self, dollars: float) -> None:
        """Raise the recorded cost to at least `dollars`, to count what meters in other processes have paid."""
        with self._lock:
            if self.usage.cost is not None and dollars > self.usage.cost:
                self.usage = self.usage.model_copy(update={"cost": dollars})

    def record(self, usage: Usage) -> None:
        with self._lock:
            self.usage += usage
        if self._parent:
            self._parent.record(usage)
