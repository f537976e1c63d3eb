"""Estimates as text, with no more digits than their intervals warrant."""

import math

from datavet.research.statistics.effects import Effect
from datavet.text.formatting import numeral
from datavet.text.translation import _


def number(value: float) -> str:
    """Return the value with three significant digits, or more for a ratio that is close to one."""
    if value and not 1e-4 <= abs(value) < 1e9:
        return numeral(value, ".2e")
    nearest = min(abs(value), 10 * abs(value - 1)) or 1
    return numeral(value, f",.{min(6, max(0, 2 - math.floor(math.log10(nearest))))}f")


def rounded(effect: Effect) -> tuple[str, str, str]:
    """Return the estimate and its bounds, to two significant digits of its distance from the nearer bound."""
    values = (effect.estimate, *effect.ci)
    reach = min(effect.estimate - effect.ci[0], effect.ci[1] - effect.estimate)
    places = max(0, 1 - math.floor(math.log10(reach))) if reach > 0 else 9

    def text(value: float) -> str:
        # A ratio's interval is lopsided, and its lower bound must not round to nothing.
        is_lost = 0 < value < 10.0**-places and effect.ci[1] - effect.estimate > 1.5 * reach
        return numeral(value, ".2g" if is_lost else ".3g" if places > 8 or abs(value) >= 1e9 else f"z,.{places}f")

    estimate, low, high = map(text, values)
    return estimate, low, high


def interval(effect: Effect) -> str:
    __, low, high = rounded(effect)
    return _("{low} to {high}", low=low, high=high)


def with_interval(effect: Effect) -> str:
    return f"{rounded(effect)[0]} ({interval(effect)})"


def p_text(p: float) -> str:
    """Return such as "= 0.012". A value just under 0.05 is not rounded up to it."""
    return (
        f"< {numeral(0.001)}"
        if p < 0.001
        else f"= {numeral(min(p, 0.0499), '.4f') if 0.0495 <= p < 0.05 else numeral(p, '.3f')}"
    )
