"""Splitting delimited text into rows, with their line numbers, whatever its quoting mistakes."""

import csv
from collections import deque
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, TextIO

from datavet.settings import Settings
from datavet.tables.layout.grid import Row
from datavet.tables.limits import check_columns, long_cell
from datavet.tables.parsing.numbers import NUMBER

LONGEST_LINE_IN_CELLS = 8


@dataclass(frozen=True)
class Syntax:
    separator: str
    quote: str = '"'
    space_before_quotes: bool = False

    def reader(self, lines: Any, **more: Any) -> Iterator[list[str]]:
        skip = self.space_before_quotes or self.separator == " "
        return csv.reader(lines, delimiter=self.separator, quotechar=self.quote, skipinitialspace=skip, **more)


def split_rows(file: TextIO, syntax: Syntax, settings: Settings, misquoted: list[int]) -> Iterator[Row]:
    """Yield every row. A line whose quotes do not pair up is read alone and added to `misquoted`.

    A lenient reader would let one stray quote swallow the lines after it.
    """
    csv.field_size_limit(settings.max_cell_chars)
    longest = settings.max_cell_chars * LONGEST_LINE_IN_CELLS
    again: deque[str] = deque()
    taken: list[str] = []
    number = 1

    def lines() -> Iterator[str]:
        while line := again.popleft() if again else file.readline(longest):
            if len(line) > settings.max_columns:
                if syntax.quote not in line:
                    check_columns(line.count(syntax.separator) + 1, settings)
                if len(line) == longest:
                    raise long_cell(f"on line {number + len(taken):,}", settings)
            line = line.replace("\0", "")
            taken.append(line)
            yield line

    while True:
        try:
            for cells in syntax.reader(lines(), strict=True):
                if len(taken) > 1 and _are_whole_rows(taken, syntax.separator, len(cells)):
                    raise csv.Error("two stray quotes")
                yield Row(number, cells)
                number += len(taken)
                taken.clear()
            return
        except csv.Error as error:
            if "field limit" in str(error) and (len(taken) == 1 or _closes_later(file, syntax, longest)):
                raise long_cell(f"on line {number:,}", settings) from None
            misquoted.append(number)
            yield Row(number, _split_alone(taken[0].rstrip("\r\n"), syntax))
            again.extendleft(reversed(taken[1:]))
            number += 1
            taken.clear()


def _are_whole_rows(lines: list[str], separator: str, width: int) -> bool:
    """Lines between two stray quotes each have the table's width, and numbers in the same column."""
    rows = [line.split(separator) for line in lines]
    if width < 3 or any(len(row) != width for row in rows):
        return False
    return any(all(NUMBER.fullmatch(cell.strip()) for cell in column) for column in zip(*rows, strict=True))


def _closes_later(file: TextIO, syntax: Syntax, longest: int) -> bool:
    """Whether the open quote ends as a cell's should, which makes it a long cell and no mistake."""
    position = file.tell()
    ahead = file.read(longest).replace(syntax.quote * 2, "")
    file.seek(position)
    _, quote, after = ahead.partition(syntax.quote)
    return bool(quote) and after[:1] in ("", "\r", "\n", syntax.separator)


def _split_alone(line: str, syntax: Syntax) -> list[str]:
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
