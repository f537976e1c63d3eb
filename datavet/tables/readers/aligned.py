"""Cutting up lines whose columns are lined up with spaces, as instruments and Fortran programs write them."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise

from datavet.errors import InputError
from datavet.tables.layout.cell_kinds import NO_VALUE, is_name, is_value
from datavet.tables.layout.grid import Row
from datavet.text.formatting import numeral
from datavet.text.translation import _

WORD = re.compile(r"\S+")
PHRASE = re.compile(r"\S+(?: \S+)*")
COMMENT = re.compile(r"\s*(?:#(?![0-9])|%|!|//)")
FORTRAN = re.compile(r"[-+]?[0-9]*\.(?:(?<=[0-9]\.)(?!\S)|[0-9]+(?P<power>[Dd][-+][0-9]+))")
FIGURES = re.compile(r"[-+]?\.?[0-9][-+.0-9EeDd]*")
"""A number, or several that touch."""
FILLER = "\0"
"""Follows a character that is two positions wide. No line holds one of its own."""


@dataclass(frozen=True)
class Alignment:
    width: int
    spans: Sequence[range] = ()
    """The character positions of each column. There are none if spaces part the cells without lining them up."""
    numeric: frozenset[int] = frozenset()
    """The columns of numbers, in which two words are never one cell."""
    header: str | None = None
    upper_header: str | None = None
    """The line above a header that has only units, or names that repeat."""
    is_wide: bool = False
    """Whether the columns line up on a screen, where a Chinese character takes two positions."""

    def rows(self, lines: Iterable[Row]) -> Iterator[Row]:
        """Yield the lines, each of which is given as one cell, cut into their cells.

        Raises `InputError` for a line of numbers that fits no columns, which would otherwise pass for a remark.
        """
        is_above, is_set_apart = self.header is not None, False
        for number, whole in lines:
            line = widened("".join(whole).rstrip()) if self.is_wide else "".join(whole).rstrip()
            is_set_apart = not line or (is_set_apart and is_prose(line))
            if line == self.header:
                is_above, cells = False, self.names(line)
            elif line == self.upper_header:
                cells = self.placed(line) or [line]
            elif is_above or is_set_apart or self._is_comment(line):
                cells = [line.strip()]
            else:
                cells = self._with_plain_numbers(self.cells(line), line)
                if len(cells) == 1 and _is_mostly_figures(line):
                    raise InputError(
                        _(
                            "Its columns are parted by spaces, and the numbers on line {line} do not fit them. Mend "
                            "that line, or set --separator.",
                            line=numeral(number),
                        )
                    )
            yield Row(number, [cell.replace(FILLER, "") for cell in cells] if self.is_wide else cells)

    def _is_comment(self, line: str) -> bool:
        """A label such as `%fat` or `#FFAA00` starts a row, if the rest stands just where the columns do."""
        if not COMMENT.match(line):
            return False
        cells = [line[span.start : span.stop] for span in self.spans]
        fits = all(cell.strip() and cell != f" {cell[1:-1]} " for cell in cells)
        is_label = 0 not in self.numeric and any(map(str.isalnum, line.split()[0]))
        return not (is_label and fits and self.placed(line) == list(map(str.strip, cells)))

    def _with_plain_numbers(self, cells: list[str], line: str) -> list[str]:
        """Fortran writes 306.0 as `306.`, and 1.5E+03 as `1.5D+03`."""
        if len(cells) == self.width and FORTRAN.search(line):
            for at in self.numeric:
                cells[at] = _plain_number(cells[at])
        return cells

    def names(self, header: str) -> list[str]:
        """Return the names in a header, which need not line up with its columns."""
        line = uncommented(header)
        placed = self.placed(line) or []
        readings = (placed if all(placed) else [], PHRASE.findall(line), line.split(), placed)
        return next((names for names in readings if len(names) == self.width), line.split())

    def cells(self, line: str) -> list[str]:
        """Return a line's cells. One that fits no columns, such as a footer, is one cell."""
        words, phrases = line.split(), PHRASE.findall(line)
        placed = None if len(words) == self.width == len(self.numeric) else self.placed(line)
        readings = [cells for cells in (placed, phrases, words) if cells and len(cells) == self.width]
        if fitting := [
            cells for cells in readings if not any(is_name(_plain_number(cells[at])) for at in self.numeric)
        ]:
            return next(filter(all, fitting), fitting[0]) if len(phrases) == self.width else fitting[0]
        if readings and (not is_prose(line) or words == placed):
            return readings[0]
        return words if len(words) > self.width and not is_prose(line) else [line.strip()]

    def placed(self, line: str) -> list[str] | None:
        """Return the text that stands in each column, or None if some of it belongs to no one column."""
        cells = [""] * len(self.spans)
        for phrase in PHRASE.finditer(line):
            is_one = len(_touched(self.spans, phrase)) == 1
            for piece in [phrase] if is_one else WORD.finditer(line, *phrase.span()):
                touched = _touched(self.spans, piece)
                if not (parts := [piece[0]] if len(touched) == 1 else self._numbers_in(piece, touched)):
                    return None
                for at, part in zip(touched, parts, strict=True):
                    cells[at] = f"{cells[at]} {part}".lstrip()
        return cells

    def _numbers_in(self, word: re.Match[str], touched: list[int]) -> list[str]:
        """Return the numbers of a word such as `2.00-1020.5`, if each ends where its column does."""
        ends = [self.spans[at].stop for at in touched]
        parts = [word.string[start:end] for start, end in pairwise([word.start(), *ends])]
        are_numbers = all(FIGURES.fullmatch(part) and is_figure(part) for part in parts)
        return parts if are_numbers and ends[-1:] == [word.end()] and self.numeric.issuperset(touched) else []


def widened(line: str) -> str:
    """Return the line with as many characters as it takes positions on a screen."""
    return (
        line
        if line.isascii()
        else "".join(c + FILLER if unicodedata.east_asian_width(c) in ("W", "F") else c for c in line)
    )


def _is_mostly_figures(line: str) -> bool:
    words = line.split()
    figures = [word for word in words if FIGURES.fullmatch(word)]
    return len(figures) > len(words) / 2 and not is_figure(line.strip())


def _plain_number(cell: str) -> str:
    found = FORTRAN.fullmatch(cell)
    return cell if not found else cell.upper().replace("D", "E") if found["power"] else f"{cell}0"


def _touched(spans: Sequence[range], piece: re.Match[str]) -> list[int]:
    start, end = piece.span()
    return [at for at, span in enumerate(spans) if start < span.stop and span.start < end]


def is_figure(text: str) -> bool:
    """Return whether the text is a number, a date or a time, also as Fortran writes them."""
    return is_value(_plain_number(text.replace(FILLER, "")))


def uncommented(line: str) -> str:
    return COMMENT.sub(lambda mark: " " * len(mark[0]), line, count=1) if COMMENT.match(line) else line


def is_prose(line: str) -> bool:
    words = line.split()
    return (
        "  " not in line.strip() and sum(is_figure(word) or word.lower() in NO_VALUE for word in words) < len(words) / 2
    )
