"""Recognising cells that list several labels, as survey tools export ticked boxes."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection
from itertools import pairwise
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
LEAST_MOVING, LEAST_VARIED = 0.5, 0.5
"""Shares of the pairs of neighbouring items."""
FEW_COMBINATIONS = 50
PROBED = 200
ONLY_FOR_LISTS = (";", "|", "；")
IN_LABELS = (",", "/", "，", "、")
"""The separators that also stand inside labels."""


def list_separator(view: ColumnView) -> Claim[str] | None:
    """The separator of a column of lists.

    Items recur in other company, and have no fixed place. In `Austin, TX` and `Smith, Jo` each has its own.
    """
    counts: dict[str, int] = view.counts.values
    if sum(bool(re.fullmatch("[0-9., ]+", cell)) for cell in counts) > len(counts) / 2:
        return from_values(",", proven=True) if are_ticked_numbers(counts) else None
    uses = {separator: sum(count for cell, count in counts.items() if separator in cell) for separator in SEPARATORS}
    likely = sorted(filter(uses.get, SEPARATORS), key=lambda separator: -uses[separator])
    rows = sum(counts.values())
    found = (separator for separator in likely if _parts_lists(counts, separator, uses[separator] / rows))
    return next((from_values(separator, proven=True) for separator in found), None)


def phrases_in(cells: Collection[str], separator: str) -> list[str]:
    """The labels that hold the separator themselves, in lower case, such as `hispanic, latino, or spanish origin`.

    Their pieces are never seen apart.
    """
    if separator not in IN_LABELS:
        return []
    lists = [items_in(cell, separator) for cell in cells]
    before, after = defaultdict(set), defaultdict(set)
    for items in lists:
        for one, other in pairwise(["", *items, ""]):
            after[one].add(other)
            before[other].add(one)
    holders = defaultdict(list)
    for cell, items in zip(cells, lists, strict=True):
        runs: list[tuple[str, ...]] = []
        for previous, item in pairwise(["", *items]):
            is_bound = previous and after[previous] == {item} and before[item] == {previous}
            runs.append((*runs.pop(), item) if is_bound else (item,))
        for run in runs:
            holders[run].append(cell.lower())
    # Among many combinations, two rare items may meet once by chance.
    fewest = 1 if len(cells) <= FEW_COMBINATIONS else 2
    between = rf"\s*{re.escape(separator)}\s*"
    found = (
        re.search(between.join(map(re.escape, run)), texts[0])
        for run, texts in holders.items()
        if len(run) > 1 and len(texts) >= fewest
    )
    return sorted(match[0] for match in found if match)


def _parts_lists(counts: dict[str, int], separator: str, share: float) -> bool:
    if sum(separator in cell for cell in counts) < FEWEST_LISTS:
        return False
    if share < LEAST_SHARE and not _are_combinations(counts, separator):
        return False
    listing = [cell for cell in counts if separator in cell]
    if median(len(item.split()) for cell in listing[:PROBED] for item in items_in(cell, separator) or [""]) > (
        MOST_WORDS_IN_AN_OPTION if separator in ONLY_FOR_LISTS else MOST_WORDS
    ):
        return False
    phrases = phrases_in(counts, separator)
    cells = [items_in(cell, separator, phrases) for cell in counts]
    lists = [cell for cell in cells if len(cell) > 1]
    listed = [item for items in lists for item in items]
    if len(lists) < FEWEST_LISTS or _are_values(listed, lists, separator):
        return False
    uses = Counter(item for cell in cells for item in set(cell))
    if sum(uses[item] > 1 for item in listed) < LEAST_RECURRING * len(listed):
        return False
    if separator not in ONLY_FOR_LISTS:
        return _combine_freely(lists)
    firsts, later = {cell[0] for cell in cells if cell}, [item for items in lists for item in items[1:]]
    return (
        sum(item in firsts for item in later) >= LEAST_FREE * len(later)
        or len(set(map(len, cells))) > 1
        or _combine_freely(lists)
    )


def _are_combinations(counts: dict[str, int], separator: str) -> bool:
    """Whether the few lists hold nothing but labels that also stand alone, and are many among the distinct cells."""
    lists = [cell for cell in counts if separator in cell]
    alone = {cell.lower() for cell in counts}
    return 4 * len(lists) >= len(counts) and all(alone.issuperset(items_in(cell, separator)) for cell in lists)


def _combine_freely(lists: list[list[str]]) -> bool:
    """Whether items change their places and their neighbours.

    A state never comes before its town, and a town has one state. Ticked boxes keep their order too, but one in the
    middle is sometimes first and sometimes not.
    """
    pairs = {pair for items in lists for pair in pairwise(items) if pair[0] != pair[1]}
    followers, leaders = Counter(one for one, __ in pairs), Counter(other for __, other in pairs)
    places = Counter(item for item, __ in {(item, at) for items in lists for at, item in enumerate(items)})
    moving = sum(places[one] > 1 or places[other] > 1 for one, other in pairs)
    varied = min(sum(count for count in side.values() if count > 1) for side in (followers, leaders))
    return bool(pairs) and moving >= LEAST_MOVING * len(pairs) and varied >= LEAST_VARIED * len(pairs)


def _are_values(items: list[str], lists: list[list[str]], separator: str) -> bool:
    """Whether the items are the numbers of a reading, a date or an amount, and not the codes of boxes."""
    if sum(bool(re.match(r"\W*[0-9]|\W*[a-z]{0,3}\W+[0-9]", item)) for item in items) <= len(items) / 2:
        return False
    has_repeats = any(len(set(items)) < len(items) for items in lists)
    is_regular = len(set(map(len, lists))) == 1 and separator not in ONLY_FOR_LISTS
    return has_repeats or is_regular or separator in ("/", " + ") or not all(map(str.isalnum, items))
