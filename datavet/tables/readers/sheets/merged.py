"""Merged cells. A merged label stands for each row that it spans, and a merged amount counts once."""

import re
from collections.abc import Collection, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

from datavet.tables.layout.grid import Row
from datavet.tables.readers.sheets.markup import Range
from datavet.tables.source_facts import Merged
from datavet.values.numbers import units
from datavet.values.numbers.grammar import CURRENCY

AMOUNT = re.compile(rf"(?:{CURRENCY}|[A-Z]{{3}} )?\W*(?!0[0-9])[0-9][0-9.,'\s]*(?:e-?[0-9]+)?\W*(?P<word>[^\W\d]*)\W*")
LONG_DURATION = re.compile(r"(?:-[0-9]+|2[4-9]|[3-9][0-9]|[0-9]{3,}):[0-9:.]+")
YEAR = re.compile(r"(?:19|20)[0-9]{2}")


class Span(NamedTuple):
    """A merged cell. Its columns are positions in a row's cells."""

    lines: range
    columns: range
    text: str


@dataclass
class MergedCells:
    """A sheet's merged cells, which are all filled while the header is sought."""

    spans: list[Span] = field(default_factory=list)

    def filling(self, rows: Iterable[Row], ranges: Iterable[Range], left: int) -> Iterator[Row]:
        """Yield the rows with their merged cells filled in, except in titles. `left` is the sheet's first column."""
        starting: dict[int, list[tuple[range, range]]] = {}
        for (top, first), (bottom, last) in ranges:
            starting.setdefault(top + 1, []).append((range(top + 1, bottom + 2), range(first - left, last - left + 1)))
        open_spans: list[Span] = []
        above_table = True
        for line, texts in rows:
            cells, filled = list(texts), sum(map(bool, texts))
            above_table = above_table and filled < 2
            open_spans = [span for span in open_spans if line in span.lines]
            is_title = filled == 1 and (cells[0] or above_table)
            for lines, columns in () if is_title else starting.get(line, ()):
                if 0 <= columns.start < len(cells) and cells[columns.start]:
                    self.spans.append(Span(lines, columns[: len(cells) - columns.start], cells[columns.start]))
                    open_spans.append(self.spans[-1])
            for span in open_spans:
                cells[span.columns.start : span.columns.stop] = [span.text] * len(span.columns)
            yield Row(line, cells)

    def among(self, lines: range, chosen: Mapping[int, bool]) -> dict[int, Merged]:
        """Return, by column, the cells on these `lines` that merged cells cover, and whether to fill them.

        `chosen` says so for some columns. In the others labels are filled, and amounts are not.
        """
        by_column: dict[int, list[Span]] = {}
        for span in self.spans:
            if span.lines.stop > lines.start:
                for column in span.columns:
                    by_column.setdefault(column, []).append(span)
        found = {}
        for column, spans in sorted(by_column.items()):
            covered = [
                line
                for span in spans
                for line in range(max(span.lines.start, lines.start), min(span.lines.stop, lines.stop))
                if (line, column) != (span.lines.start, span.columns.start)
            ]
            if covered:
                filled = chosen.get(column, _are_labels([span.text for span in spans], column, by_column))
                found[column] = Merged(lines=tuple(sorted(covered)), filled=filled)
        return found


def _are_labels(texts: Sequence[str], column: int, merged_columns: Collection[int]) -> bool:
    """Whether merged cells name their rows. Numbers do so at the table's left edge, as years or as rising keys."""
    if not any(map(_is_an_amount, texts)):
        return True
    if not all(before in merged_columns for before in range(column)) or not all(map(str.isdecimal, texts)):
        return False
    keys = [float(text) for text in texts]
    are_round = all(key % 10 == 0 for key in keys)
    count_up = keys == sorted(set(keys)) and (len(set(map(len, texts))) == 1 or keys[-1] - keys[0] < 3 * len(keys))
    return all(map(YEAR.fullmatch, texts)) or (column == 0 and count_up and not are_round)


def _is_an_amount(text: str) -> bool:
    """Whether the text is a number with at most a currency, a unit or a ledger's sign, unlike `3rd floor` or `7B`."""
    if not (found := AMOUNT.fullmatch(text)):
        return bool(LONG_DURATION.fullmatch(text))
    word = found["word"].lower()
    is_a_unit = units.is_known(word) or units.is_currency(word) or word in (*units.MAGNITUDES, "cr", "dr")
    return not word or bool(re.search(" [A-Z]{3}$", text)) or (is_a_unit and not re.fullmatch("[0-9]+[A-Z]", text))
