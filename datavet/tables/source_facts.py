"""What a source says about its table beyond the cells. A column is given by its position in `Cells.names`."""

from collections.abc import Iterator, Sequence

from datavet.records import Record
from datavet.text.formatting import listed
from datavet.text.translation import _


class Merged(Record):
    """A column's cells that lie under a merged cell, other than the first of each."""

    lines: tuple[int, ...]
    filled: bool
    """Whether they repeat the merged cell's value. If not, they are empty."""


class SourceFacts(Record):
    guessed_cell: str | None = None
    """A cell as it was decoded, if the encoding was a guess."""
    hidden_lines: tuple[int, ...] = ()
    """The rows of data that the sheet hides."""
    merged: dict[int, Merged] = {}
    uncalculated: dict[int, int] = {}
    """How many of a column's formulas have no result."""
    scales: dict[int, dict[str, float]] = {}
    """For a column that the file declares ordinal, each label's code."""

    def merged_notes(self, names: Sequence[str]) -> Iterator[str]:
        if filled := [repr(names[at]) for at, covered in self.merged.items() if covered.filled]:
            yield _("A merged cell in {names} is repeated in each cell that it covers.", names=listed(filled, 10))
        if once := [repr(names[at]) for at, covered in self.merged.items() if not covered.filled]:
            yield _("A merged cell in {names} counts once, in its first cell.", names=listed(once, 10))
