"""Recognising cells that list several labels, as survey tools export ticked boxes."""

import re
from collections import Counter
from statistics import median

from datavet.db.column_view import ColumnView
from datavet.values.claims import Claim, from_values
from datavet.values.compounds.items import SEPARATORS, are_ticked_numbers, items_in

FEWEST_LISTS = 3
"""Distinct ones."""
LEAST_SHARE = 0.02
MOST_WORDS, MOST_WORDS_IN_AN_OPTION = 4, 15
LEAST_RECURRING = 0.6
LEAST_FREE = 0.3
ONLY_FOR_LISTS = ";|"


def list_separator(view: ColumnView) -> Claim[str] | None:
    """The separator of a column of lists.

    Items recur in other company, and have no fixed place. In `Austin, TX` and `Smith, Jo` each has its own.
    """
    counts: dict[str, int] = view.counts.values
    if sum(bool(re.fullmatch("[0-9., ]+", cell)) for cell in counts) > len(counts) / 2:
        return from_values(",", proven=True) if are_ticked_numbers(counts) else None
    uses = {separator: sum(count for cell, count in counts.items() if separator in cell) for separator in SEPARATORS}
    likely = [separator for separator in SEPARATORS if uses[separator] >= LEAST_SHARE * sum(counts.values())]
    found = (
        separator
        for separator in sorted(likely, key=lambda separator: -uses[separator])
        if _parts_lists(counts, separator)
    )
    return next((from_values(separator, proven=True) for separator in found), None)


def _parts_lists(counts: dict[str, int], separator: str) -> bool:
    cells = [items_in(cell, separator) for cell in counts]
    lists = [cell for cell in cells if len(cell) > 1]
    if len(lists) < FEWEST_LISTS:
        return False
    listed = [item for items in lists for item in items]
    most_words = MOST_WORDS_IN_AN_OPTION if separator in ONLY_FOR_LISTS else MOST_WORDS
    if median(len(item.split()) for item in listed) > most_words or _are_values(listed, lists, separator):
        return False
    uses = Counter(item for cell in cells for item in set(cell))
    if sum(uses[item] > 1 for item in listed) < LEAST_RECURRING * len(listed):
        return False
    firsts, later = {cell[0] for cell in cells if cell}, [item for items in lists for item in items[1:]]
    if sum(item in firsts for item in later) >= LEAST_FREE * len(later):
        return True
    # Tools write ticked boxes in a fixed order, so that the last is never first. The lists then differ in length.
    places = Counter(item for item, __ in {(item, at) for cell in cells for at, item in enumerate(cell)})
    moves = sum(places[item] > 1 for item in later) >= 2 * LEAST_FREE * len(later)
    return moves or (separator in ONLY_FOR_LISTS and len(set(map(len, cells))) > 1)


def _are_values(items: list[str], lists: list[list[str]], separator: str) -> bool:
    """Whether the items are the numbers of a reading, a date or an amount, and not the codes of boxes."""
    if sum(bool(re.match(r"\W*[0-9]|\W*[a-z]{0,3}\W+[0-9]", item)) for item in items) <= len(items) / 2:
        return False
    has_repeats = any(len(set(items)) < len(items) for items in lists)
    is_regular = len(set(map(len, lists))) == 1 and separator not in ONLY_FOR_LISTS
    return has_repeats or is_regular or separator in ("/", " + ") or not all(map(str.isalnum, items))
