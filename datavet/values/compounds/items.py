"""Lists in a cell, such as `R; SQL`, `['R', 'SQL']` and `1,3`."""

import math
import re
from collections.abc import Collection

from datavet.db.sql import literal

SEPARATORS = (";", "|", ",", "\n", "/", " + ", "；", "，", "、", "→", "->")
_BRACKETS = r"^[\[{]|[\]}]$"
_AROUND_AN_ITEM = " \t\r\n'\""
MOST_CHANCE = 0.01


def _item_pattern(separator: str, phrases: Collection[str]) -> str:
    """Return a pattern for one item. A separator inside its round brackets, or inside a phrase, does not end it."""
    kept = "".join(f"(?i:{re.escape(phrase)})|" for phrase in sorted(phrases, key=len, reverse=True))
    if separator.isascii():
        return rf"(?:{kept}\([^()]*\)|[^\x{ord(separator):02x}])+"
    return f"(?:{kept}[^{separator}])+"


def items_in(cell: str, separator: str, phrases: Collection[str] = ()) -> list[str]:
    """Return a cell's items in lower case."""
    bare = re.sub(_BRACKETS, "", cell.lower())
    present = [phrase for phrase in phrases if phrase in bare]
    pieces = re.findall(_item_pattern(separator, present), bare) if len(separator) == 1 else bare.split(separator)
    items = (piece.strip(_AROUND_AN_ITEM) for piece in pieces)
    return [item for item in items if item]


def items_sql(text: str, separator: str, phrases: Collection[str] = ()) -> str:
    """Return SQL for the list of a cell's items as they are written."""
    bare = f"regexp_replace({text}, {literal(_BRACKETS)}, '', 'g')"
    pieces = f"string_split({bare}, {literal(separator)})"
    if len(separator) == 1:
        pieces = f"regexp_extract_all({bare}, {literal(_item_pattern(separator, phrases))})"
    items = f"list_transform({pieces}, lambda piece: trim(piece, {literal(_AROUND_AN_ITEM)}))"
    return f"list_filter({items}, lambda item: item <> '')"


def are_ticked_numbers(cells: Collection[str]) -> bool:
    """Return whether cells such as `1,3` list the numbers of boxes, and are no decimals.

    `1,2,4` or `1, 3` proves it. So do pairs whose second numbers keep to the boxes, as decimals would not.
    """
    if not all(re.fullmatch("[0-9]{1,2}(, ?[0-9]{1,2})*", cell) for cell in cells):
        return False
    lists = [[int(item) for item in cell.split(",")] for cell in cells]
    several = [numbers for numbers in lists if len(numbers) > 1]
    if any(len(set(numbers)) < len(numbers) for numbers in several) or any(
        re.search(",0[0-9]", cell) for cell in cells
    ):
        return False
    if sum(cell.count(",") > 1 or ", " in cell for cell in cells) >= max(1, len(several) / 20):
        return len(several) > 1 and len(set(map(len, lists))) > 1
    firsts, seconds = {numbers[0] for numbers in lists}, {numbers[1] for numbers in several}
    if len(seconds) < 2 or len(seconds - firsts) > 1 or 0 in seconds:
        return False
    rise, last = all(numbers[0] < numbers[1] for numbers in several), max(firsts | seconds)
    return math.prod(min(1, (last - (numbers[0] if rise else 1)) / 9) for numbers in several) < MOST_CHANCE
