"""Personal values in the tables that are only lines of a text, as those of a PDF, a scan or a letter are."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby, pairwise

from datavet.answering.context.documents import PAGE
from datavet.answering.context.formats.forms import upright
from datavet.answering.masks.labels import NAME_WORD, Found, dates_in, leading_name
from datavet.meaning.personal import NAME, column_kinds, labels_a_birth, labels_a_name, suspected_kind
from datavet.values.vocabulary import suggests

SEPARATORS = tuple(map(re.compile, (r" *[|│] *", r" *\t *", r"  +", r" *; *", r" *, *")))
RULE = re.compile(r"[\W_]*")
BULLET = re.compile(r"(?:[-*•]|[0-9]{1,3}[.)]) +")
HEADER_WORD = re.compile(r"[^\W\d][\w.]*")
MOST_HEADER_WORDS = 16
MOST_SMALL_WORDS = 4
MOST = 0.8
PAGE_BREAK_LINES = 4
"""So many lines around a page's end may be a footer or a running title."""
SAMPLE_VALUES = 200


def values_in_tables(text: str) -> Iterator[Found]:
    """Yield the cells of personal columns. A table may go on after an empty line, or on the next page."""
    lines = [line.strip() for line in text.splitlines()]
    lines = [line for line in lines if not line or not RULE.fullmatch(line)]
    at = 0
    while at < len(lines):
        header, end = lines[at], at + 1
        separator = next((mark for mark in SEPARATORS if mark.search(header.strip("|│"))), None)
        names = _cells(header, separator)
        if header and (len(names) > 1 or may_head_personal_data(header)) and not header.endswith((".", "!", "?")):
            rows, end = _rows_below(lines, at, separator)
            if len(names) > 1:
                yield from _in_cells(names, [_cells(row, separator) for row in rows])
            if may_head_personal_data(header):
                yield from _in_words(header, [row for row in rows if not _lines_up(names, _cells(row, separator))])
            # A line that was taken for a header may be a title above one.
            end = next((below for below in range(at + 1, end) if may_head_personal_data(lines[below])), end)
            end = end if len(names) > 1 and any(len(_cells(row, separator)) == len(names) for row in rows) else at + 1
        at = end


def may_head_personal_data(line: str) -> bool:
    """Return whether a line is a few words, no sentence and no label with its value, and speaks of people."""
    words = HEADER_WORD.findall(line)
    if not 0 < len(words) <= MOST_HEADER_WORDS or re.search(r"[:：]\W*\w|\w\w[.!?]$", line) or any(dates_in(line)):
        return False
    if line[0].isupper() and _is_a_sentence(line, None) and "  " not in line and len(words) > 6:
        return False
    return any(
        labels_a_birth(word) or labels_a_name(word.removesuffix("s")) or suggests(word, "name") for word in words
    )


def _cells(line: str, separator: re.Pattern[str] | None) -> list[str]:
    return [cell.strip(' "*') for cell in separator.split(line.strip("|│"))] if separator else [line]


def _lines_up(names: Sequence[str], cells: Sequence[str]) -> bool:
    """Whether a row has a cell for each name. One with a date, and none below `Born`, has them only by chance."""
    if not len(cells) == len(names) > 1:
        return False
    births = [cell for name, cell in zip(names, cells, strict=True) if labels_a_birth(name)]
    return not births or any(dates_in("\n".join(births))) or not any(dates_in("\n".join(cells)))


def _shape(line: str, separator: re.Pattern[str] | None) -> tuple[bool, ...]:
    """Return which cells have digits or, if the cells are not parted, how words and figures take turns."""
    has_digits = [bool(re.search("[0-9]", part)) for part in (_cells(line, separator) if separator else line.split())]
    return tuple(has_digits) if separator else tuple(kind for kind, __ in groupby(has_digits))


def _is_a_sentence(line: str, separator: re.Pattern[str] | None) -> bool:
    words = line.split()
    is_parted = separator and separator.pattern != SEPARATORS[-1].pattern and separator.search(line)
    small = sum(word.islower() and len(word) > 2 for word in words)
    return not is_parted and small > (1 if line.endswith((".", "!", "?")) else min(len(words) / 2, MOST_SMALL_WORDS))


def _rows_below(lines: Sequence[str], header: int, separator: re.Pattern[str] | None) -> tuple[list[str], int]:
    """Return the rows below a header, and the position after the last. Beyond a break, a row must be like one above."""
    rows: list[str] = []
    shapes, end, may_skip = set(), header + 1, 0
    for at in range(header + 1, len(lines)):
        line = lines[at]
        if not line or line == lines[header] or PAGE.fullmatch(line):
            may_skip = PAGE_BREAK_LINES if PAGE.fullmatch(line) else may_skip
            continue
        shape = _shape(line, separator)
        is_like = shape in shapes and (any(shape) or len(shape) > 1 or bool(may_skip))
        if not _is_a_sentence(line, separator) and (is_like or at == end or not rows):
            rows.append(line)
            shapes.add(shape)
            end, may_skip = at + 1, 0
        elif may_skip:
            may_skip -= 1
        elif not rows or not any(map(PAGE.fullmatch, lines[at : at + PAGE_BREAK_LINES + 1])):
            break
    return rows, end


def _in_cells(names: list[str], rows: list[list[str]]) -> Iterator[Found]:
    """Yield the personal cells of the rows that have one for each name, as those of a file's table are found."""
    if not (whole := [row for row in rows if len(row) == len(names)]):
        return
    header, *body = upright([names, *whole]) or [names, *whole]
    columns = [(name, list(dict.fromkeys(filter(None, cells)))) for name, *cells in zip(header, *body, strict=True)]
    kinds = column_kinds([(name, cells[:SAMPLE_VALUES]) for name, cells in columns])
    for (name, cells), kind in zip(columns, kinds, strict=True):
        if labels_a_birth(name):
            yield from ((date[0], "birth_date") for cell in cells for date in dates_in(cell))
        elif kind == "name" and (len(cells) > 2 or suspected_kind(name, ["Xa Yb"], "person")):
            yield from ((cell, kind) for cell in cells if NAME.search(cell) and not cell.islower())
        elif kind and kind != "name":
            yield from ((cell, kind) for cell in cells if re.search("[0-9]", cell))


def _in_words(header: str, rows: Sequence[str]) -> Iterator[Found]:
    """Yield every date and every name in rows whose cells are not parted, if the header has such a column."""
    words = HEADER_WORD.findall(header)
    rows = [row[bullet.end() :] if (bullet := BULLET.match(row)) else row for row in rows]
    if labels_a_name(header.strip("#*: ").removesuffix("s")):
        yield from ((row, "name") for row in rows if " " in row and leading_name(row) == row)
    records = [row for row in rows if re.search("[0-9]", row) and not re.search(r"[:：] ", row)]
    births = [date[0] for row in records for date in dates_in(row)] if any(map(labels_a_birth, words)) else []
    yield from ((date, "birth_date") for date in births)
    has_names = any(map(labels_a_name, [*words, *map(" ".join, pairwise(words))]))
    if births and (has_names or any(suggests(word, "name") for word in words)):
        yield from ((name, "name") for row in records for name in _names_in(row))
    elif has_names:
        # Without a birth date, only a full name in most rows shows that they are about people.
        found = [[name for name in _names_in(row) if " " in name] for row in records]
        if sum(map(bool, found)) >= max(MOST * len(records), len(rows) / 2):
            yield from ((name, "name") for names in found for name in names)


def _names_in(row: str) -> Iterator[str]:
    for date in list(dates_in(row)):
        row = row.replace(date[0], "\t")
    position = 0
    while word := NAME_WORD.search(row, position):
        is_in_a_code = row[word.end() : word.end() + 2].lstrip("-")[:1].isdigit()
        name = "" if is_in_a_code else leading_name(row[word.start() :])
        position = word.start() + len(name) if name else word.end()
        if len(name) > 1:
            yield name
