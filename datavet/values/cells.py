"""A column's distinct cells, from which every inference works."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass

from datavet.system.cached import cached_property
from datavet.values.missing.words import GAP_WORDS

MOSTLY = 0.85
"""The share of a column that must fit a format for the column to be taken for it."""
FEWEST_DISTINCT = 10
"""With so many different values, the words beside them may fill any number of rows."""
WORD = re.compile(r"[A-Za-z][a-z]{2}|[^\W\d\x00-\x7f]")
DIGITS = re.compile(r"\d+")


@dataclass(frozen=True)
class DistinctCells:
    name: str
    counts: Mapping[str, int]
    """The trimmed cells, each with its number of rows. Of a long column, they are the commonest and a sample."""
    native: bool = False
    """Whether the source holds them as numbers, in which a point is always a decimal point."""

    @cached_property
    def values(self) -> dict[str, int]:
        """The cells, without the known words and marks for a missing value."""
        return {cell: rows for cell, rows in self.counts.items() if cell and cell.lower() not in GAP_WORDS}

    def are_mostly(self, fitting: Collection[str]) -> bool:
        """Whether the `fitting` cells make the column what it is.

        Three hundred amounts beside two recurring words do, however many rows the words fill. Remarks that differ
        only in their digits, as `See note 4` and `See note 12` do, count as one, unless fitting cells have that form
        too. A few values must fill most rows.
        """
        fitting = set(fitting)
        others = self.values.keys() - fitting
        if fitting and (worded := set(filter(WORD.search, others))):
            forms = set(map(_without_digits, fitting))
            remarks = {cell for cell in worded if _without_digits(cell) not in forms}
            others = (others - remarks) | set(map(_without_digits, remarks))
        share = len(fitting) / max(1, len(fitting) + len(others))
        if len(fitting) >= FEWEST_DISTINCT and share >= MOSTLY:
            return True
        return share > 0.5 and sum(self.values.get(cell, 0) for cell in fitting) >= MOSTLY * sum(self.values.values())


def _without_digits(cell: str) -> str:
    return DIGITS.sub("0", cell)
