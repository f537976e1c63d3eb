"""Telling whether a table's top row is data, so that it has no header."""

import re
from collections.abc import Sequence
from itertools import pairwise

from datavet.tables.layout.cell_kinds import NO_VALUE, is_value, letter_case, value_columns
from datavet.tables.layout.grid import Row
from datavet.values.dates.grammar import DATE
from datavet.values.numbers.grammar import YEAR_DIGITS

YEAR = re.compile(YEAR_DIGITS)
ADDRESS = re.compile(r"\S+@\S+\.\w+|\w+://\S+")


def is_data(top: Row, body: Sequence[Row]) -> bool:
    """Whether the top row is like the rows below it. Years and 1, 2, 3 may be names."""
    columns = value_columns(body[:30])
    if columns == {0} and len(top.cells) == 1 and (is_value(top.texts[0]) or top.texts[0] in ("NA", "N/A", "NaN")):
        return True
    above = [text for at, text in enumerate(top.texts) if at in columns and text.lower() not in NO_VALUE]
    if not above:
        return not columns and _is_like_the_texts_below(top, body)
    if not all(map(is_value, above)):
        return False
    words = [(text, _column(body, at)) for at, text in enumerate(top.texts) if text and at not in columns]
    if len(set(above)) < len(above) or any(text in cells or _has_their_form(text, cells) for text, cells in words):
        return True
    if all(DATE.match(text) for text in above):
        return any(DATE.match(text) for text in body[0].filled)
    if not all(re.fullmatch("[0-9]{1,6}", text) for text in above):
        return True
    numbers = [int(text) for text in above]
    steps = {after - before for before, after in pairwise(numbers)}
    years = all(1800 <= number <= 2200 for number in numbers)
    years_below = all(YEAR.fullmatch(text) for text in body[0].filled if is_value(text))
    return not ((years and not years_below) or (steps == {1} and (len(numbers) > 2 or numbers[0] == 0)))


def could_be_a_value(top: Row, body: Sequence[Row]) -> bool:
    """Whether the first word of a list is written as the others are. No value tells `Fruit` from `Apple`."""
    cells = _column(body[:30], 0)
    return bool(cells) and all(not is_value(cell) and letter_case(cell) == letter_case(top.texts[0]) for cell in cells)


def _column(rows: Sequence[Row], at: int) -> list[str]:
    return [text for row in rows if at < len(row.cells) and (text := row.cells[at].strip())]


def _is_like_the_texts_below(top: Row, body: Sequence[Row]) -> bool:
    """Whether most of the top cells recur among their column's labels, or have the form of its codes."""
    # A header that is repeated on each page recurs too, but as a whole row.
    others = [row for row in body if row.texts != top.texts] if len(top.filled) > 1 else body
    alike = 0
    for at, text in enumerate(top.texts):
        cells = _column(others, at)
        recurs = text in cells and (len(top.filled) > 1 or 2 * len(set(cells)) <= len(cells) + 1)
        alike += bool(text) and (recurs or _has_their_form(text, cells))
    return alike > len(top.filled) / 2


def _has_their_form(text: str, cells: Sequence[str]) -> bool:
    """Whether the text and most cells are addresses, or codes of one form with several digits, such as `AB-1042`."""
    if len(cells) < 2:
        return False
    if ADDRESS.fullmatch(text):
        return sum(bool(ADDRESS.fullmatch(cell)) for cell in cells) > len(cells) / 2
    if not re.search("[0-9]", text):
        return False
    if re.fullmatch(r"[0-9a-fA-F-]{16,}", text):
        return all(len(cell) == len(text) for cell in cells)
    # `Q1` above `A1` and `B2` is a name. So a short code must also share its letters with a cell.
    is_telling = len(re.findall("[0-9]", text)) > 2 or _digitless(text) in map(_digitless, cells)
    return is_telling and sum(_form(cell) == _form(text) for cell in cells) > len(cells) / 2


def _digitless(text: str) -> str:
    return re.sub("[0-9]+(?:[.,][0-9]+)?", "9", text)


def _form(text: str) -> str:
    return re.sub(r"[^\W\d_]+", "a", _digitless(text))
