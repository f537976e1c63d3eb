"""The distinct cells of several columns at once, so that a wide table takes few queries."""

from collections.abc import Callable, Collection, Iterator, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from datavet.db.database import Database
from datavet.db.sql import is_one_of, trimmed
from datavet.tables.cells import Cells
from datavet.values.missing.words import NOT_A_VALUE, NULL_WORDS

T = TypeVar("T")
MOST_BLOCK_CELLS = 500_000
MOST_BLOCK_COLUMNS = 1_000
SAMPLE_VALUES = 30
Pattern = Callable[[Database, Collection[int]], Mapping[int, T]]
"""A function that examines these columns of the table `spellings`."""


class Block:
    """Fills the table `spellings`.

    For each column `col`, it has the distinct `raw` cells, each with its trimmed `text`, its count `n`, and whether
    it is `present` rather than some form of missing.
    """

    def __init__(self, db: Database, cells: Cells, names: Sequence[str]) -> None:
        self.db, self.names = db, names
        columns = ", ".join(map(cells.column, names))
        stacked = f"unnest(range({len(names)})) AS col, unnest([{columns}])" if names[1:] else f"0 AS col, {columns}"
        db.run(
            f"""CREATE OR REPLACE TEMP TABLE spellings AS
            SELECT *, text <> '' AND NOT {is_one_of("text", NULL_WORDS | NOT_A_VALUE)} AS present
            FROM (SELECT col, raw, coalesce({trimmed("raw")}, '') AS text, n
                  FROM (SELECT col, raw, count(*) AS n FROM (SELECT {stacked} AS raw FROM cells) GROUP BY ALL))"""
        )
        sampled = f"SELECT col, min_by(text, hash(text), {SAMPLE_VALUES}) FROM spellings WHERE present GROUP BY 1"
        self.samples: dict[int, list[str]] = {at: [] for at in range(len(names))} | dict(db.rows(sampled))
        self.known: dict[Pattern[Any], dict[int, Any]] = {}

    def columns(self) -> Iterator["Spellings"]:
        return (Spellings(self, at) for at in range(len(self.names)))


@dataclass(frozen=True)
class Spellings:
    """One column of a block."""

    block: Block
    col: int

    @property
    def name(self) -> str:
        return self.block.names[self.col]

    @property
    def sample(self) -> list[str]:
        """A few values, with which most types can be ruled out at once."""
        return self.block.samples[self.col]

    def show(self, pattern: Pattern[T], alike: Callable[[str], object] = bool) -> T | None:
        """Return what `pattern` finds in this column. The others whose samples are all `alike` are examined with it."""
        known = self.block.known.setdefault(pattern, {})
        if self.col not in known:
            samples = self.block.samples.items() if not known else ()
            wanted = {self.col, *(at for at, sample in samples if at > self.col and all(map(alike, sample)))}
            known |= dict.fromkeys(wanted) | dict(pattern(self.block.db, wanted))
        return known[self.col]  # type: ignore[no-any-return]


def in_blocks(names: Sequence[str], rows: int) -> list[Sequence[str]]:
    """Return the names of each block's columns. The more rows there are, the fewer it has."""
    size = max(1, min(MOST_BLOCK_COLUMNS, MOST_BLOCK_CELLS // max(1, rows)))
    return [names[start : start + size] for start in range(0, len(names), size)]


def of_columns(cols: Collection[int], only_present: bool = True) -> str:
    """Return a subquery for the rows of `spellings` of these columns."""
    return f"(FROM spellings WHERE col IN ({', '.join(map(str, cols))}){' AND present' * only_present})"
