"""Finding the header among a file's first rows, below any titles and notes."""

import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from datavet.errors import InputError
from datavet.tables.layout.cell_kinds import NO_VALUE, is_name, is_value, names_values, value_columns
from datavet.tables.layout.descriptions import count_coded_lines, describes_columns
from datavet.tables.layout.grid import Row
from datavet.tables.layout.headless import YEAR, could_be_a_value, is_data
from datavet.tables.layout.preamble import header_below_preamble
from datavet.tables.layout.remarks import REMARK
from datavet.tables.layout.summary_rows import SummaryRows, as_found
from datavet.text.formatting import counted, examples, listed, shown
from datavet.text.translation import _

HEAD_ROWS = 300
UNIT = re.compile(
    r"(?i)[(\[].*[)\]]|[$€£¥%#]|[^\W\d]{0,3}[°/²³%$][^\s]{0,6}|years?|days?|hours?|count|units?|deg[cf]?|pct|pcs|qty"
    r"|[kmcµun]?(?:m|g|l|s|v|w|wh|j|pa|hz|mol)|[acfhknt]|hpa|m?bar|psi|mmhg|lbs?|oz|ft|in|mi|ha|min|hrs?|sec|yrs?|k?cal"
    r"|pp[mb]|[rb]pm|[mk]ph|db|usd|eur|gbp|brl|chf|jpy|cny|inr"
)
MOST_LEVELS = 4


@dataclass(frozen=True)
class Header:
    """A table's column names as written, and where its data start."""

    cells: list[str]
    data_from: int
    """The position, among the rows, of the first one after the header."""
    notes: list[str]
    present: bool = True
    named_by_user: bool = False
    is_doubtful: bool = False
    tables_above: tuple[int, ...] = ()
    line: int = 0
    """The line on which the header starts."""
    further_lines: tuple[SummaryRows, ...] = ()
    """Descriptions and units below the names. The data start after the proven ones."""


def find_header(rows: Sequence[Row], header_line: int | None) -> Header:
    """Return the header among a file's first rows. `header_line` is the user's choice, and 0 means none."""
    used = [row for row in rows if row.filled]
    if not used:
        raise InputError(_("It is empty."))
    width = _width(used)
    if header_line is None:
        top = _header_row(used, width)
    elif not (below := [row for row in used if row.line >= header_line]):
        raise InputError(_("There is no header on line {header_line}. Check --header-line.", header_line=header_line))
    else:
        top = below[0]
    at = used.index(top)
    body = used[at + 1 :]
    width = max(_width(body or [top]), max(n for n, text in enumerate(top.texts, 1) if text))
    width = max(width, len(top.cells)) if all(len(row.cells) >= len(top.cells) for row in body[:3]) else width
    notes = [_skipped_note(used[:at])] if at else []
    if header_line == 0 or (header_line is None and is_data(top, body) and not _subdivides(top, body)):
        fix = (
            ""
            if header_line == 0
            else " " + _("If line {line} is the header, set --header-line {line}.", line=top.line)
        )
        notes.append(_("There is no header; the columns are named column_1 to column_{width}.", width=width) + fix)
        return Header([f"column_{n}" for n in range(1, width + 1)], rows.index(top), notes, present=False)
    cells = _padded(top.texts, width)
    is_doubtful = header_line is None and width == 1 and could_be_a_value(top, body)
    if is_doubtful:
        notes.append(
            _("Took {text} for the header. If it is the first value, set --header-line 0.", text=shown(cells[0]))
        )
    if len(top.cells) == width - 1 and body and all(len(row.cells) == width and row.texts[-1] for row in body):
        cells = _align_short_header(top, body)
        notes.append(_("The header is one cell short; the first column is taken as the rows' names."))
    above = used[at - 1] if at and used[at - 1].line == rows[rows.index(top) - 1].line else None
    first = last = at
    is_complete = _names_every_column(cells, body) or bool(count_coded_lines(body))
    while (
        header_line is None
        and not is_complete
        and last - at < MOST_LEVELS - 1
        and _continues_header(used[last], used[last + 1 :])
    ):
        last += 1
        cells = _padded(used[last].texts, width)
    if last > at:
        first = at if _needs_groups(cells) or _subdivides(top, body) else last
        notes = [_skipped_note(used[:first])] if first else []
    elif above and not count_coded_lines(body) and _needs_groups(cells) and _names_groups(above):
        first = at - 1
    if first < last:
        for upper in reversed(used[first:last]):
            cells = _joined(_padded(upper.texts, width), cells)
        if not cells[0] and used[last + 1 :] and used[last + 1].filled == used[last + 1].texts[:1]:
            last += 1
            cells[0] = used[last].texts[0]
        notes = [_skipped_note(used[:first])] if first else []
        notes.append(
            _("Lines {lines} together are the header.", lines=listed(row.line for row in used[first : last + 1]))
        )
    further = _further_lines(cells, used[last + 1 :], may_describe=is_complete)
    data_from = rows.index(used[last + sum(group.proven for group in further)]) + 1
    return Header(cells, data_from, notes, line=used[first].line, further_lines=tuple(further), is_doubtful=is_doubtful)


def _further_lines(names: list[str], body: list[Row], may_describe: bool) -> list[SummaryRows]:
    """Return the lines between the names and the data: descriptions, units and dashes. Only the last may be a guess."""
    found = [as_found([row], "description", proven=True) for row in body[: count_coded_lines(body)]]
    while len(found) < MOST_LEVELS:
        rest = body[len(found) :]
        if _gives_units(rest):
            found.append(as_found(rest[:1], "units", proven=True))
        elif len(names) > 1 and _only_dashes(rest):
            found.append(as_found(rest[:1], "dashes", proven=True))
        elif may_describe and (verdict := describes_columns(names, rest)) is not False:
            found.append(as_found(rest[:1], "description", proven=bool(verdict)))
            if not verdict:
                break
        else:
            break
    return found


def _names_every_column(cells: list[str], body: list[Row]) -> bool:
    """Whether each column in use has a name of its own, so that no second line is needed to tell them apart."""
    names = [name for name in cells if name]
    unnamed = [at for at, name in enumerate(cells) if not name]
    is_used = any(row.cells[at].strip() for row in body[:30] for at in unnamed if at < len(row.cells))
    return len(set(names)) == len(names) and not is_used


def _padded(texts: list[str], width: int) -> list[str]:
    return [*texts, *[""] * width][:width]


def _width(rows: Sequence[Row]) -> int:
    """Return the most common number of cells, among the rows with more than one filled."""
    full = [row for row in rows if len(row.filled) > 1] or rows
    widths = Counter(len(row.cells) for row in full)
    return max(widths, key=lambda width: (widths[width], width == len(full[0].cells)))


def _header_row(rows: list[Row], width: int) -> Row:
    """Return the first row that belongs to the table, and is no title or note above it."""
    lower = rows[len(rows) // 3 :][:60]
    in_use = len({at for row in lower for at, text in enumerate(row.texts[:width]) if text})
    if in_use == 1 and not any(len(row.filled) > 1 for row in rows):
        return _header_of_one_column(rows)
    if header := header_below_preamble(rows):
        return header
    candidates = [(at, row) for at, row in enumerate(rows[:100]) if not _is_note(row, width, in_use)]
    if not candidates:
        return rows[0]
    first_at, first = candidates[0]
    if names_values(first, value_columns(rows[first_at + 1 :][:30])) and len(first.filled) >= in_use:
        return first
    for (__, before), (at, row) in pairwise(candidates[:8]):
        apart = row.line > rows[at - 1].line + 1
        fuller = len(row.filled) > len(before.filled) and len(before.cells) != width
        is_names = len(row.filled) >= in_use and not any(map(is_value, row.filled))
        heads = names_values(row, value_columns(rows[at + 1 :][:30]))
        sparser = len(first.filled) < len(row.filled)
        follows_data = not apart and len(before.filled) >= in_use and any(map(is_value, before.filled))
        if is_names and row.texts != first.texts and not follows_data and (fuller or (heads and (apart or sparser))):
            return row
    return first


def _header_of_one_column(rows: list[Row]) -> Row:
    """Return the first row below any remarks and any title. An empty line below a header is a missing value."""
    remarks = [bool(REMARK.match(row.filled[0])) for row in rows[:60]]
    first = remarks.index(False) if sum(remarks) <= len(remarks) / 2 else 0
    rows = rows[first:] if _is_unlike_those_below(rows[first:]) or not _may_be_a_header(rows[:first]) else rows
    gaps = [at for at, (row, after) in enumerate(pairwise(rows[:6]), 1) if after.line > row.line + 1]
    if len(gaps) != 1 or is_value(rows[gaps[0]].filled[0]):
        return rows[0]
    is_titled = len(rows[0].filled[0].split()) > 2 or (gaps == [1] and _is_unlike_those_below(rows[1:]))
    return rows[gaps[0] if is_titled else 0]


def _may_be_a_header(remarks: list[Row]) -> bool:
    """Whether these are one line that has words and no colon, as `# of items` does."""
    return len(remarks) == 1 and bool(re.fullmatch(r"[^:：`]*\w[^:：`]*", remarks[0].filled[0]))


def _is_unlike_those_below(rows: list[Row]) -> bool:
    """Whether the first of these single cells is a name, and starts as no other does: with a letter, or a small one."""
    top, *below = ((text[0].isalpha(), text[0].islower()) for text in (row.filled[0] for row in rows[:30]))
    return is_name(rows[0].filled[0]) and top[0] and len(below) > 2 and top not in below and len(set(below)) == 1


def _is_note(row: Row, width: int, in_use: int) -> bool:
    """Whether the row is a title, a comment or a `label: value` pair. `in_use` counts the columns with data."""
    filled = row.filled
    if len(filled) == 1:
        return not (in_use == 2 and len(row.cells) == width and not row.texts[0])
    labelled = filled[0].endswith(":") and len(filled) == 2 and not filled[1].endswith(":")
    commented = filled[0].startswith(("# ", "//")) and len(row.cells) != width
    sparse = len(filled) <= 2 and len(filled) < in_use / 2
    return labelled or commented or sparse


def _align_short_header(top: Row, body: list[Row]) -> list[str]:
    """Return the header with a blank name in front, for the column of row names that R leaves unnamed."""
    if len({row.cells[0] for row in body}) < len(body):
        raise InputError(
            _(
                "The header on line {line} has {cells} cells, but the rows have one more. Add the missing "
                "name, or quote the cells that hold the separator.",
                line=top.line,
                cells=len(top.cells),
            )
        )
    return ["", *top.texts]


def _needs_groups(cells: list[str]) -> bool:
    """Whether blank or repeated names need a row above them to tell the columns apart."""
    return "" in cells or len(set(cells)) < len(cells)


def _names_groups(row: Row) -> bool:
    """Whether the row could name groups of columns, and is no title."""
    return (len(row.filled) > 1 or not row.texts[0]) and not row.filled[0].endswith(":")


def _gives_units(body: list[Row]) -> bool:
    """Whether the first row below the header holds the columns' units."""
    columns = value_columns(body[1:31])
    if len(body) < 3 or any(map(is_value, body[0].filled)):
        return False
    said = {at: text for at, text in enumerate(body[0].texts) if text.lower() not in NO_VALUE}
    units = [at for at, text in said.items() if at in columns and UNIT.fullmatch(text)]
    others = [text for at, text in said.items() if at not in columns and not text.startswith(("(", "["))]
    return bool(units) and len(units) >= len(said.keys() & columns) and (not others or len(units) > 1)


def _only_dashes(body: list[Row]) -> bool:
    """Whether the first row below the header is a line of dashes. It is data if later rows hold `-` or `+` too."""
    if len(body) < 2 or not all(re.fullmatch("[-–—=]+", text) for text in body[0].filled):
        return False
    pairs = (pair for row in body[1:] for pair in zip(body[0].texts, row.texts, strict=False))
    return not any(dash and below in (dash, "+") for dash, below in pairs)


def _subdivides(top: Row, body: list[Row]) -> bool:
    """Whether the next row divides the column groups of `top`, and lacks the label that later rows have."""
    if len(body) < 3 or body[0].texts == top.texts or (not body[0].texts[0] and _gives_units(body)):
        return False
    second, rest = body[0], body[1:31]
    grouped = any(left == right or not right for left, right in pairwise(top.texts[: len(second.cells)]))
    unlabelled = second.texts[0] in ("", top.texts[0]) and all(row.texts[0] for row in rest[MOST_LEVELS - 2 :])
    if not grouped or not unlabelled or sum(row.texts[0] == second.texts[0] for row in rest) > MOST_LEVELS - 2:
        return False
    columns = value_columns(rest) - {0}
    above = [text for at, text in enumerate(second.texts) if at in columns and text]
    years_below = all(YEAR.fullmatch(text) for at, text in enumerate(rest[-1].texts) if at in columns)
    return bool(above) and all(is_name(text) or (YEAR.fullmatch(text) and not years_below) for text in above)


def _continues_header(top: Row, body: list[Row]) -> bool:
    """Whether the next row is a second row of names, under a row that only groups them."""
    if _subdivides(top, body):
        return True
    columns = value_columns(body[1:31])
    if len(body) < 3 or body[0].texts == top.texts or not names_values(body[0], columns) or _gives_units(body):
        return False
    below = {(at, text) for row in body[1:] for at, text in enumerate(row.texts)}
    if any(text and ((at, text) in below or is_value(text)) for at, text in enumerate(body[0].texts)):
        return False
    grouped = any(left == right or not right for left, right in pairwise(top.texts[: len(body[0].cells)]))
    labels_repeat = any(
        at not in columns and sum(place == at for place, __ in below) < len(body) / 4 for at in range(len(top.cells))
    )
    all_names = len(set(body[0].filled)) == len(top.filled) and len(columns) > 1
    return grouped or (labels_repeat and all_names)


def _joined(upper: list[str], lower: list[str]) -> list[str]:
    """Return each lower name after the name of its group. A group extends over the blank cells to its right."""
    names, group = [], ""
    for top, bottom in zip(upper, lower, strict=True):
        group = top or (group if bottom else "")
        names.append(" ".join(dict.fromkeys(filter(None, [group, bottom]))))
    return names


def _skipped_note(rows: Sequence[Row]) -> str:
    texts = [" ".join(row.filled) for row in rows]
    if len(rows) == 1:
        return _("Skipped line {line} above the header: {text}.", line=rows[0].line, text=shown(texts[0]))
    return _(
        "Skipped {lines} above the header: {examples}.", lines=counted(len(rows), "line"), examples=examples(texts, 3)
    )
