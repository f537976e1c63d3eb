"""Telling names from values, in cells and in rows. A value is a number, a date or a time."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache

from datavet.tables.layout.grid import Row
from datavet.values.dates.grammar import DATE, TIME
from datavet.values.missing.words import NOT_A_VALUE, NULL_WORDS, UNKNOWN_WORDS
from datavet.values.numbers.grammar import NUMBER

BOUND = re.compile(r"[<>≤≥~]=? ?[0-9.,]+")
FEWEST_ROWS, MOST_CELLS = 15, 50_000
NO_VALUE = NULL_WORDS | NOT_A_VALUE | UNKNOWN_WORDS | {""}


def is_value(text: str) -> bool:
    """Whether the text is a number, a date or a time."""
    return len(text) < 50 and _is_value(text)


@lru_cache(maxsize=2 * MOST_CELLS)
def _is_value(text: str) -> bool:
    """The search for a header asks about the same cells several times."""
    return bool(NUMBER.fullmatch(text) or DATE.match(text) or TIME.match(text))


def is_name(text: str) -> bool:
    """Whether the text could name a column: it is no value, no bound such as `<5`, and no word for missing."""
    return text.lower() not in NO_VALUE and not is_value(text) and not BOUND.fullmatch(text)


def letter_case(text: str) -> tuple[bool, bool]:
    """Return whether the text starts with a capital, and whether it has no small letter."""
    return text[:1].isupper(), text.isupper()


def value_columns(rows: Sequence[Row]) -> set[int]:
    """Return the positions of the columns that hold mostly values. Of very wide rows, the last ones decide."""
    values: Counter[int] = Counter()
    filled: Counter[int] = Counter()
    for row in rows[-max(FEWEST_ROWS, MOST_CELLS // max(1, len(rows[0].cells))) :] if rows else ():
        for at, text in enumerate(row.texts):
            if text.lower() not in NO_VALUE:
                filled[at] += 1
                values[at] += is_value(text)
    return {at for at, count in filled.items() if values[at] > 0.6 * count}


def names_values(row: Row, columns: set[int]) -> bool:
    """Whether the row has names in most of these columns of values, and a value in none."""
    above = [text for at, text in enumerate(row.texts) if at in columns]
    return sum(map(is_name, above)) > len(columns) / 2 and not any(map(is_value, above))


def heads_a_table(row: Row, following: Row | None) -> bool:
    """Whether the row could be a header: it has distinct names, with a value below one of them."""
    names = row.filled
    if len(set(names)) < max(2, len(names)) or not all(map(is_name, names)) or not following:
        return False
    return any(name and is_value(text) for name, text in zip(row.texts, following.texts, strict=False))
