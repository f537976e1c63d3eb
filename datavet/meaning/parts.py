"""Recognising cells that have several parts between one separator, each in its own place, as `B/0/P` has."""

import re
from collections import Counter
from typing import Literal, NamedTuple

from datavet.db.column_view import ColumnView
from datavet.meaning.prose import mean_words

SEPARATORS = ("/", "|", ";", ">", "\\", ", ", " - ", "_", "-", ":", ",", ".")
SAMPLE_CELLS = 1_000
FEWEST_CELLS = 12
"""Distinct ones. Fewer labels are well served by a feature each."""
MOST_PARTS = 6
REGULAR = 0.9
MOST_WORDS = 4
NUMBER = re.compile(r"[-+]?[0-9]{1,15}(?:\.[0-9]+)?")
MOST_CLASSES = 30


class Parts(NamedTuple):
    separator: str
    columns: tuple[tuple[str, ...], ...]
    """Each part of some distinct cells."""

    @property
    def kinds(self) -> tuple[Literal["label", "number"], ...]:
        return tuple("number" if _are_numbers(column) else "label" for column in self.columns)

    @property
    def has_classes(self) -> bool:
        """Whether a part is one of a few labels, as a deck is, and not only a serial number or a fixed prefix."""
        return any(
            1 < len(set(column)) <= min(MOST_CLASSES, len(column) / 5) and all(map(str.isalpha, filter(None, column)))
            for column in self.columns
        )


def separated_parts(view: ColumnView) -> Parts | None:
    """Return the parts that nearly all cells have, if some part says what the whole cell hides."""
    if not view.is_text or view.counts.distinct < FEWEST_CELLS:
        return None
    cells: list[str] = view.counts.first(SAMPLE_CELLS)
    for separator in SEPARATORS:
        [(marks, alike)] = Counter(cell.count(separator) for cell in cells).most_common(1)
        if not 0 < marks < MOST_PARTS or alike < REGULAR * len(cells):
            continue
        rows = [[part.strip() for part in cell.split(separator)] for cell in cells if cell.count(separator) == marks]
        columns = tuple(zip(*rows, strict=True))
        varying = [column for column in columns if max(Counter(column).values()) < REGULAR * len(rows)]
        are_numbers = list(map(_are_numbers, varying))
        if separator in ".," and any(are_numbers) and not all("." in part for part in varying[0]):
            # That is a decimal mark, or one between thousands.
            continue
        recurs = any(len(set(column)) <= len(rows) / 2 for column in varying)
        if len(varying) > 1 and (recurs or all(are_numbers)) and max(map(mean_words, columns)) <= MOST_WORDS:
            return Parts(separator, columns)
    return None


def _are_numbers(parts: tuple[str, ...]) -> bool:
    return sum(bool(NUMBER.fullmatch(part)) for part in parts) >= 0.98 * sum(map(bool, parts)) > 0
