"""Which century two-digit years stand for."""

from collections.abc import Collection
from datetime import date

from datavet.text.translation import _
from datavet.values.claims import Reading, reading
from datavet.values.dates.format import DEFAULT_FIRST_YEAR
from datavet.values.vocabulary import suggests

SOON = 5
"""Any table may have dates so many years ahead."""
LONG_TERM = 50
"""Loans and licences end up to so many years ahead. Dates a hundred years before those are births of old people."""
OLDEST = 120
NARROW_GAP = 3
WIDE_GAP = 25


def first_year(short_years: Collection[int], name: str, given: int | None = None) -> Reading[int]:
    """Return the first of the hundred years that these two-digit years stand for.

    The years are kept as one run, which is broken after this year if a wide gap lies there, and otherwise at the
    widest gap. The century is proven if only one is ordinary: 85 to 24 is 1985 to 2024, while
    30 to 48 may lie ahead or long ago.
    """
    if given or not short_years:
        return reading(given or DEFAULT_FIRST_YEAR)
    now, years = date.today().year, sorted(set(short_years))
    gaps = {year: (after - year - 1) % 100 + 1 for year, after in zip(years, [*years[1:], years[0]], strict=True)}
    latest = max(years, key=lambda year: (year - now - 1) % 100)
    last = latest if gaps[latest] >= WIDE_GAP else max(years, key=gaps.__getitem__)
    end = now + 1 + (last - now - 1) % 100
    start = end - (100 - gaps[last])
    past, are_births = _window(start - 100, end - 100), suggests(name, "birth")
    if start > now and (are_births or end <= now + LONG_TERM):
        past = now - 99
    if gaps[last] <= NARROW_GAP or (are_births and start - 100 < now - OLDEST):
        return _reading(now - 99, is_proven=False)
    if end > now + LONG_TERM:
        return _reading(past, is_proven=start > now)
    if are_births or start > now + 2 * SOON:
        return _reading(past, is_proven=False)
    return _reading(_window(start, end), is_proven=end <= now + SOON)


def _window(start: int, end: int) -> int:
    """The first of a hundred years that hold this run, with room for a later file's years on both sides."""
    if start >= DEFAULT_FIRST_YEAR + SOON and end < DEFAULT_FIRST_YEAR + 100 - SOON:
        return DEFAULT_FIRST_YEAR
    return start - (99 - (end - start)) // 2


def _reading(first: int, is_proven: bool) -> Reading[int]:
    sentence = _("Two-digit years are read as {first} to {last}.", first=first, last=first + 99)
    doubt = _("They could be of another century. To set it, give the column a first_year in choices.yaml.")
    return reading(first, [] if is_proven else [doubt], sentence)
