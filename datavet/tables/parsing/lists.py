"""Lists in a cell, such as `R; SQL`, `['R', 'SQL']` and `1,3`."""

import re
from collections.abc import Collection
from itertools import pairwise

from datavet.tables.db.sql import literal

SEPARATORS = (";", "|", ",", "\n", "/", " + ")
_BRACKETS = r"^[\[{]|[\]}]$"
_AROUND_AN_ITEM = " \t\r\n'\""
FEWEST_PAIRS = 5


def items_in(cell: str, separator: str) -> list[str]:
    """Return a cell's items in lower case."""
    items = (each.strip(_AROUND_AN_ITEM) for each in re.sub(_BRACKETS, "", cell.lower()).split(separator))
    return [each for each in items if each]


def items_sql(text: str, separator: str) -> str:
    """Return SQL for the list of a cell's items as they are written."""
    pieces = f"string_split(regexp_replace({text}, {literal(_BRACKETS)}, '', 'g'), {literal(separator)})"
    items = f"list_transform({pieces}, lambda piece: trim(piece, {literal(_AROUND_AN_ITEM)}))"
    return f"list_filter({items}, lambda item: item <> '')"


def are_ticked_numbers(cells: Collection[str]) -> bool:
    """Return whether cells such as `1,3` list the numbers of boxes, and are no decimals.

    `1,2,4` or `1, 3` proves it. So do many pairs that all rise, where the second numbers also occur as first ones.
    """
    if not all(re.fullmatch("[0-9]{1,2}(, ?[0-9]{1,2})*", cell) for cell in cells):
        return False
    lists = [[int(each) for each in cell.split(",")] for cell in cells]
    several = [each for each in lists if len(each) > 1]
    if any(len(set(each)) < len(each) for each in several) or any(re.search(",0[0-9]", cell) for cell in cells):
        return False
    if sum(cell.count(",") > 1 or ", " in cell for cell in cells) >= max(1, len(several) / 20):
        return len(several) > 1 and len(set(map(len, lists))) > 1
    seconds = {each[1] for each in several}
    rise = all(low < high for each in several for low, high in pairwise(each))
    never_first = seconds - {each[0] for each in lists}
    return len(several) >= FEWEST_PAIRS and rise and len(seconds) >= 3 and len(never_first) <= 1
