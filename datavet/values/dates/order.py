"""Whether the day, the month or the year comes first."""

import re
from collections.abc import Sequence
from contextlib import suppress
from datetime import date
from functools import lru_cache
from typing import NamedTuple

from datavet.text.translation import _
from datavet.values.claims import Reading, reading
from datavet.values.conventions import ORDER_NAMES, Conventions, DateOrder
from datavet.values.dates.grammar import MONTHS

ORDERS: tuple[DateOrder, ...] = ("dmy", "mdy", "ymd")
FEW_STRAYS = 0.05


class Day(NamedTuple):
    """A date's three parts as they are written, in lower case."""

    first: str
    second: str
    third: str
    dotted: bool = False

    def parts(self, order: DateOrder) -> tuple[str, str, str]:
        """Return the year, the month and the day. A month's name or a four-digit year overrules `order`."""
        if self.first.isalpha():
            order = "mdy"
        elif len(self.first) == 4:
            order = "ymd"
        elif self.second.isalpha() and order == "mdy":
            order = "dmy"
        a, b, c = self[:3]
        return {"dmy": (c, b, a), "mdy": (c, a, b), "ymd": (a, b, c)}[order]

    def read(self, order: DateOrder) -> date | None:
        return _date(self, order)


@lru_cache(maxsize=50_000)
def _date(written: Day, order: DateOrder) -> date | None:
    """The inference asks about the same day in the same order several times."""
    year, month, day = written.parts(order)
    with suppress(ValueError):
        if len(year) in (2, 4) and len(day) <= 2:
            return date(int(year) + (2000 if len(year) == 2 else 0), int(MONTHS.get(month, month)), int(day))
    return None


def date_order(days: Sequence[Day], conventions: Conventions) -> Reading[DateOrder | None]:
    """Return the order of these dates. It is None if each date shows its own."""
    days = [day for day in days if day.first.isdigit() and len(day.first) <= 2]
    misfits = {order: sum(not day.read(order) for day in days) for order in ORDERS}
    given, best = conventions.given_order, min(ORDERS, key=misfits.__getitem__)
    if not days or (given and misfits[given] == misfits[best]):
        return reading(given if days else None)
    overruled = _("The dates do not fit --date-order {given}.", given=given) if given else ""
    if best == "ymd" and not misfits[best]:
        return reading("ymd", remark=overruled)
    if not misfits["ymd"] and not given and _year_comes_first(days):
        doubt = _("The first number is taken for the year, since it varies less than the last.")
        return reading("ymd", [doubt], option="--date-order")
    if misfits["dmy"] == misfits["mdy"] == 0:
        differ = any(day.read("dmy") != day.read("mdy") for day in days)
        return _either_order(days, conventions) if differ else reading(None)
    fewer, more = sorted((misfits["dmy"], misfits["mdy"]))
    if fewer <= FEW_STRAYS * more:
        order: DateOrder = "dmy" if misfits["dmy"] == fewer else "mdy"
        return reading(order, remark=overruled, shows_convention=True)
    doubt = _("Some have the day first and others the month, so the rest could be either.")
    either = sum(day.read("dmy") != day.read("mdy") and None not in (day.read("dmy"), day.read("mdy")) for day in days)
    return reading(given, [doubt], readable=bool(given) or either <= FEW_STRAYS * len(days), option="--date-order")


def _year_comes_first(days: Sequence[Day]) -> bool:
    """Whether `24/03/17` and its like have recent years in front, and days of the month behind."""
    firsts, lasts = {int(day.first) for day in days}, {int(day.third) for day in days}
    are_narrower = max(firsts) - min(firsts) < max(lasts) - min(lasts) and len(firsts) < len(lasts)
    is_a_run_of_years = max(lasts) - min(lasts) < len(lasts) and max(lasts) < 28
    return are_narrower and not is_a_run_of_years and max(firsts) <= date.today().year % 100 + 1


def _either_order(days: Sequence[Day], conventions: Conventions) -> Reading[DateOrder | None]:
    """The order of dates in which no day is above 12."""
    doubt = _("They could have the day or the month first.")
    hinted, proven = _hinted_order(days), conventions.date_order
    are_dotted = all(day.dotted for day in days)
    if proven in ("dmy", "mdy") and hinted in (None, proven) and not (are_dotted and proven == "mdy"):
        remark = _("The other dates have the {order}.", order=_(ORDER_NAMES[proven]))
        return reading(proven, remark=remark, option="--date-order", follows_others=True)
    is_usual = are_dotted and not proven and all(len(day.third) == 4 for day in days)
    order = "dmy" if are_dotted else hinted
    return reading(order, [doubt], readable=bool(order), usual=is_usual, option="--date-order", follows_others=True)


def _hinted_order(days: Sequence[Day]) -> DateOrder | None:
    """The order in which the dates are the same day of every month, and not the first twelve days of one month."""
    firsts, seconds = {day.first.zfill(2) for day in days}, {day.second.zfill(2) for day in days}
    if (
        min(len(firsts), len(seconds)) > 1
        or max(len(firsts), len(seconds)) < 12
        or len({day.third for day in days}) < 2
    ):
        return None
    return "dmy" if len(firsts) == 1 else "mdy"


def may_be_versions(cells: Sequence[str]) -> bool:
    """Whether every cell is three short numbers with no padding, as `3.10.14` and `1-2-10` are."""
    return all(re.fullmatch(r"[1-9][0-9]?([.-])[1-9][0-9]?\1[0-9]{2}", cell) for cell in cells)
