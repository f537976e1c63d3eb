"""Telling lines of `label, value` above the header from a table of two columns."""

import re
from collections.abc import Sequence

from datavet.tables.layout.cell_kinds import heads_a_table, is_name, is_value, names_values, value_columns
from datavet.tables.layout.grid import Row
from datavet.tables.layout.headless import is_data
from datavet.values.dates.grammar import DATE

MOST_LINES = 100
MOST_UNLIKE_VALUES = 8
"""More numbers or dates than this are a column, however they are written."""


def is_preamble(rows: Sequence[Row]) -> bool:
    """Whether the rows are titles and `label, value` pairs. The values of a table are alike in form and size."""
    if any(len(row.filled) > 2 for row in rows):
        return False
    pairs = [row.filled for row in rows if len(row.filled) == 2]
    labels = [label for label, __ in pairs]
    if not all(map(is_name, labels)) or 2 * len(set(labels)) <= len(labels):
        return False
    if all(label.endswith(":") or label.startswith("#") for label in labels):
        return True
    values = [value for __, value in pairs[1:]]
    if len(values) < 2 or is_value(pairs[0][1]):
        return True
    if sum(map(is_value, values)) > MOST_UNLIKE_VALUES:
        return sum(map(is_value, values)) < 0.8 * len(values)
    if not all(map(is_value, values)) or len(set(map(_form, values))) > 1:
        return True
    if DATE.match(values[0]):
        return len(values) == 2
    lengths = [len(value) for value in values]
    return max(lengths) - min(lengths) >= len(values)


def _form(value: str) -> str:
    """Return what the values of one column share: being dates, or their decimals and their unit."""
    return "date" if DATE.match(value) else re.sub("[0-9]", "9", re.sub(r"[0-9]+(?:[, ][0-9]{3})*", "", value, count=1))


def header_below_preamble(rows: Sequence[Row]) -> Row | None:
    """Return the header that follows lines of `label, value`, if these filled rows start with such lines."""
    for at, row in enumerate(rows[1:MOST_LINES], 1):
        above, below = rows[:at], rows[at + 1 :][:30]
        if len(above[-1].filled) > 2 or not below:
            break
        pairs = [line for line in above if len(line.filled) == 2]
        if not pairs or len(row.filled) < 2 or not is_name(row.filled[0]):
            continue
        # A line whose first cell is empty names columns, or groups of them.
        if row.texts[0] and not all(pair.texts[0] for pair in pairs):
            break
        apart = row.line > above[-1].line + 1
        if len(row.filled) > 2:
            is_set_off = apart and below[0].line == row.line + 1
            heads = names_values(row, value_columns(below)) or (is_set_off and not is_data(row, below))
        else:
            heads = is_name(row.filled[1]) and len(rows) > 2 * at + 1 and _heads_two_columns(pairs, row, below, apart)
        if heads and len(row.filled) >= max(len(other.filled) for other in below) and is_preamble(above):
            return row
    return None


def _heads_two_columns(pairs: Sequence[Row], row: Row, below: Sequence[Row], apart: bool) -> bool:
    """Whether two words are a header below the `pairs`, and not data such as `Ann,absent` in their table."""
    columns = value_columns(below)
    if row.texts == pairs[0].texts or len(set(row.filled)) < 2 or not names_values(row, columns):
        return False
    if not apart and any(is_name(text) for line in below[:3] for at, text in enumerate(line.texts) if at in columns):
        return False
    if all(pair.filled[0].endswith(":") for pair in pairs):
        return True
    if len(columns) > 1:
        return apart or any(is_value(pair.filled[1]) for pair in pairs)
    kinds = {_kind(line.filled[-1]) for line in (*pairs[1:], below[0])}
    return len(kinds - {"text"}) > 1 or (apart and (len(kinds) > 1 or is_value(pairs[0].filled[1]) or 0 in columns))


def _kind(text: str) -> str:
    return "date" if DATE.match(text) else "number" if is_value(text) else "text"


def table_starts(rows: Sequence[Row]) -> list[int]:
    """Return the lines of the headers that follow an empty line, a title or nothing, and head no preamble."""
    used = [row for row in rows if row.filled]
    starts = []
    for at, row in enumerate(used[:-1]):
        is_first = not at or used[at - 1].line < row.line - 1 or len(used[at - 1].filled) == 1
        if is_first and heads_a_table(row, used[at + 1]) and not is_preamble(_block(used[at:])):
            starts.append(row.line)
    return starts


def _block(rows: Sequence[Row]) -> Sequence[Row]:
    """Return the first two rows, and those that follow them with no empty line between."""
    end = next((at for at in range(2, len(rows)) if rows[at].line > rows[at - 1].line + 1), len(rows))
    return rows[:end]
