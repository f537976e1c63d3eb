"""Splitting delimited text into rows, with their line numbers, whatever its quoting mistakes."""

import csv
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, TextIO

from datavet.settings import Settings
from datavet.tables.layout.grid import Row
from datavet.tables.limits import check_columns, long_cell
from datavet.text.formatting import numeral
from datavet.text.translation import _
from datavet.values.numbers.grammar import NUMBER

LONGEST_ROW_IN_CELLS = 8

# The csv module's limit is shared by all threads, so it is lifted once. `split_rows` applies each run's own limit.
csv.field_size_limit(2**31 - 1)


@dataclass(frozen=True)
class Syntax:
    """How a delimited file separates and quotes its cells."""

    separator: str
    quote: str = '"'
    space_before_quotes: bool = False

    def reader(self, lines: Any, **more: Any) -> Iterator[list[str]]:
        skip = self.space_before_quotes or self.separator == " "
        return csv.reader(lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=skip, **more)


@dataclass
class Repairs:
    """The lines that could not be read just as they stand."""

    misquoted: list[int] = field(default_factory=list)
    with_nul: list[int] = field(default_factory=list)


class _OpenQuote(csv.Error):
    """A quote has stayed open for longer than any row may be."""


def split_rows(file: TextIO, syntax: Syntax, settings: Settings, repairs: Repairs) -> Iterator[Row]:
    """Yield every row, without NUL characters, and record in `repairs` the lines that needed mending.

    A line whose quotes do not pair up is read alone, so that one stray quote cannot swallow the lines after it.
    """
    longest = settings.max_cell_chars * LONGEST_ROW_IN_CELLS
    to_reread: deque[str] = deque()
    row_lines: list[str] = []
    row_chars = 0
    number = 1

    def lines() -> Iterator[str]:
        nonlocal row_chars
        while line := to_reread.popleft() if to_reread else file.readline(longest):
            if len(line) > settings.max_columns and syntax.quote not in line:
                check_columns(line.count(syntax.separator) + 1, settings)
            if len(line) == longest:
                raise long_cell(_("on line {line}", line=numeral(number + len(row_lines))), settings)
            if "\0" in line:
                repairs.with_nul.append(number + len(row_lines))
                line = line.replace("\0", "")
            row_lines.append(line)
            row_chars += len(line)
            if row_chars > longest:
                raise _OpenQuote
            yield line

    def checked(cells: list[str]) -> Row:
        if row_chars > settings.max_cell_chars and max(map(len, cells), default=0) > settings.max_cell_chars:
            raise long_cell(_("on line {line}", line=numeral(number)), settings)
        return Row(number, cells)

    while True:
        try:
            for cells in syntax.reader(lines(), strict=True):
                if len(row_lines) > 1 and _are_whole_rows(row_lines, syntax.separator, len(cells)):
                    raise csv.Error("two stray quotes")
                yield checked(cells)
                number += len(row_lines)
                row_lines.clear()
                row_chars = 0
            return
        except csv.Error as error:
            if isinstance(error, _OpenQuote) and _closes_later(row_lines[-1], file, syntax, longest):
                raise long_cell(_("on line {line}", line=numeral(number)), settings) from None
            repairs.misquoted.append(number)
            yield checked(_split_alone(row_lines[0].rstrip("\r\n"), syntax))
            to_reread.extendleft(reversed(row_lines[1:]))
            number += 1
            row_lines.clear()
            row_chars = 0


def _are_whole_rows(lines: list[str], separator: str, width: int) -> bool:
    """Whether the lines inside one pair of quotes are rows: each has the table's width, and a column holds numbers."""
    rows = [line.split(separator) for line in lines]
    if width < 3 or any(len(row) != width for row in rows):
        return False
    return any(all(NUMBER.fullmatch(cell.strip()) for cell in column) for column in zip(*rows, strict=True))


def _closes_later(last_line: str, file: TextIO, syntax: Syntax, longest: int) -> bool:
    """Whether the open quote ends as a cell's should, which makes it a long cell and no mistake."""
    position = file.tell()
    ahead = (last_line + file.read(longest)).replace(syntax.quote * 2, "")
    file.seek(position)
    __, quote, after = ahead.partition(syntax.quote)
    return bool(quote) and after[:1] in ("", "\r", "\n", syntax.separator)


def _split_alone(line: str, syntax: Syntax) -> list[str]:
    """Return the cells of one misquoted line. A quote that does not close stays in its cell."""
    try:
        return next(syntax.reader([line], strict=True, escapechar="\\"))
    except csv.Error:
        pass
    cells: list[str] = []
    pieces = line.split(syntax.separator)
    while pieces:
        closes = (at for at, piece in enumerate(pieces) if piece.rstrip()[at == 0 :].endswith(syntax.quote))
        end = next(closes, None) if pieces[0].startswith(syntax.quote) else None
        if end is None:
            cells.append(pieces.pop(0))
        else:
            inner = syntax.separator.join(pieces[: end + 1]).rstrip()[1:-1]
            cells.append(inner.replace(syntax.quote * 2, syntax.quote))
            del pieces[: end + 1]
    return cells
