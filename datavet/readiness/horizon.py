"""`--horizon`: how long after its moment a row's target becomes known."""

import math
import re
from typing import NamedTuple

from datavet.errors import InputError
from datavet.meaning.series.cadence import Cadence
from datavet.recipes.context.records import DAY, TICKS, Unit
from datavet.text.translation import _

SPAN = re.compile(r"\s*([0-9]{1,9}(?:\.[0-9]+)?)\s*([a-z]*)\s*", re.IGNORECASE)
SECONDS = {"s": 1, "min": 60, "h": 3_600, "d": 86_400, "w": 7 * 86_400}
MONTHS = {"mo": 1, "y": 12}
WORDS = {"second": "s", "sec": "s", "minute": "min", "hour": "h", "day": "d", "week": "w", "month": "mo", "year": "y"}


class Horizon(NamedTuple):
    amount: float
    unit: str
    """Empty for a number of steps."""


def parse_horizon(text: str) -> Horizon:
    """Raises `InputError` for anything but a span or a number above 0."""
    match = SPAN.fullmatch(text)
    unit = WORDS.get(match[2].lower().removesuffix("s"), match[2].lower()) if match else None
    if not match or unit not in ("", *SECONDS, *MONTHS) or not float(match[1]):
        raise InputError(
            _(
                "--horizon cannot be {text}. Give a span above 0, such as 30min, 12h, 7d, 4w, 3mo or 1y, or a number "
                "of the series' steps.",
                text=repr(text),
            )
        )
    return Horizon(float(match[1]), unit or "")


def working_horizon(text: str, cadence: Cadence) -> int:
    """The horizon on a clock that skips the series' days off. No span of it is shorter by the calendar."""
    length = horizon_in_ticks(text, "seconds", cadence)
    if not parse_horizon(text).unit:
        return length
    (weeks, rest), week = divmod(length, 7 * DAY), (7 - len(cadence.days_off)) * DAY
    return weeks * week + min(rest, week)


def horizon_in_ticks(text: str, unit: Unit, cadence: Cadence | None, holds_years: bool = False) -> int:
    """The horizon on a clock with this unit. Months differ in length, and the longer reading is taken."""
    amount, given = parse_horizon(text)
    if not given and cadence:
        amount, given = amount * cadence.step, {"seconds": "s", "months": "mo", "number": ""}[cadence.unit]
    if not given and unit == "year":
        given = "y"
    if unit == "number":
        if not given or (given == "y" and holds_years):
            return math.ceil(amount * TICKS)
        if holds_years:
            return math.ceil(amount * (MONTHS.get(given, 0) / 12 or SECONDS[given] / 366 / 86_400)) * TICKS
    elif not given:
        raise InputError(
            _(
                "--horizon {text} counts steps, and these rows are no regular series. Give a span, such as 7d.",
                text=text,
            )
        )
    if unit == "months":
        return math.ceil(amount * (MONTHS.get(given) or SECONDS[given] / 31 / 86_400)) * TICKS
    if given in MONTHS:
        days = amount * MONTHS[given] * 365.25 / 12
        seconds = (math.floor(days) if unit == "year" else math.ceil(days)) * 86_400.0
    else:
        seconds = amount * SECONDS[given]
    # A column of numbers is taken to count days.
    return math.ceil(seconds * TICKS * (TICKS / DAY if unit == "number" else 1))
