"""What SQL counts in a later file."""

from datavet.recipes.contract.alarms import Example
from datavet.records import Record
from datavet.storage.blobs import Blob


class Tally(Record):
    """The rows that meet a condition."""

    count: int
    among: int
    examples: tuple[Example, ...] = ()


class ColumnCounts(Record):
    present: int
    least: float | None = None
    most: float | None = None
    bins: dict[int, int] = {}
    """Numbers by the place of their edge. Labels by their place in the contract, from 1, and all others under 0."""
    sizes: dict[int, int] = {}


class SampledRow(Record):
    hash: int
    copies: int
    file: str
    line: int
    cells: tuple[float | str | None, ...]
    """One for each of the contract's columns. A column that is checked only for gaps has 1 in place of any cell."""
    features: tuple[float, ...]
    """Those of the baseline."""
    target: float | str | None


class Counts(Record):
    files: tuple[str, ...]
    rows: int
    columns: dict[str, ColumnCounts]
    """Those of the contract's columns that the file has."""
    tallies: dict[str, Tally]
    """By `kind:column`."""
    sample: tuple[SampledRow, ...]
    notes: tuple[str, ...]


class PartCounts(Counts):
    """Those of one part, whose repeated rows and keys are not yet counted."""

    hashes: Blob | None
    """For each row, its line and the hash of each of the contract's keys."""
