"""The distinct cells of several columns at once, so that a wide table takes few queries."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence

from datavet.db.database import FEWEST_SHARED_CELLS, Database
from datavet.db.sql import is_one_of, trimmed
from datavet.tables.cells import Cells
from datavet.values.cells import DistinctCells
from datavet.values.missing.words import NOT_A_VALUE, NULL_WORDS

MOST_BLOCK_CELLS = 500_000
MOST_BLOCK_COLUMNS = 1_000
SAMPLE_VALUES = 30
MOST_INFERRED_FROM = 1_000
MOST_SHAPES = 400
KINDS_OF_CELL = (
    "regexp_replace(text, '[1-9][0-9]*', '9', 'g')",
    "strlen(text)",
    "if(text[3] IN ('/', '.', '-') OR text[2] IN ('/', '-'), left(text, 5), '')",
)
"""A cell's shape, its length, and a date's day and month. One rare cell of a kind can settle or refute a format."""
SPELLINGS = "(SELECT col, raw, coalesce(trimmed, raw) AS text, n, present FROM spellings)"
"""Few cells have outer spaces, so the table holds a cell's trimmed text only where that differs."""


class Block:
    """Fills the table behind `SPELLINGS`.

    For each column `col`, it has the distinct `raw` cells, each with its trimmed `text`, its count `n`, and whether
    it is `present` rather than empty or a mark for a missing value.
    """

    def __init__(self, db: Database, cells: Cells, names: Sequence[str]) -> None:
        self.db, self.cells, self.names = db, cells, names
        columns = ", ".join(map(cells.column, names))
        if names[1:]:
            stacked = f"SELECT unnest(range({len(names)})) AS col, unnest([{columns}]) AS raw FROM cells"
            counted = f"SELECT col, raw, count(*) AS n FROM ({stacked}) GROUP BY ALL"
        else:
            counted = f"SELECT 0 AS col, {columns} AS raw, count(*) AS n FROM cells GROUP BY raw"
        db.run(
            f"""CREATE OR REPLACE TEMP TABLE spellings AS
            SELECT col, raw, n, CASE WHEN strlen(text) = strlen(raw) THEN NULL ELSE text END AS trimmed,
                   text <> '' AND NOT {is_one_of("text", NULL_WORDS | NOT_A_VALUE)} AS present
            FROM (SELECT col, raw, coalesce({trimmed("raw")}, '') AS text, n FROM ({counted}))"""
        )
        sampled = f"SELECT col, min_by(text, hash(text), {SAMPLE_VALUES}) FROM {SPELLINGS} WHERE present GROUP BY 1"
        self.samples: dict[int, list[str]] = {at: [] for at in range(len(names))} | dict(db.rows(sampled))
        """A few values of each column, with which most types can be ruled out at once."""
        self.gaps: defaultdict[int, Counter[str]] = defaultdict(Counter)
        """Each column's cells that are not `present`."""
        for col, text, rows in db.rows(f"SELECT col, text, n FROM {SPELLINGS} WHERE NOT present ORDER BY ALL"):
            self.gaps[col][text] += rows
        self.padded = set(db.values("SELECT DISTINCT col FROM spellings WHERE trimmed IS NOT NULL AND raw IS NOT NULL"))
        """The columns in which a cell has outer spaces."""

    def is_native(self, col: int) -> bool:
        return self.names[col] in self.cells.native

    def distinct_cells(self, cols: Collection[int]) -> dict[int, DistinctCells]:
        """Return these columns' cells. Of a column with many, they are the commonest, and one of each kind."""
        if not cols:
            return {}
        found: dict[int, dict[str, tuple[str, int]]] = {col: {} for col in cols}
        commonest = f"min_by((raw, text, n), (-n, hash(raw)), {MOST_INFERRED_FROM})"
        for col, cells in self.db.rows(f"SELECT col, {commonest} FROM {of_columns(cols)} GROUP BY 1"):
            found[col] = {raw: (text, rows) for raw, text, rows in cells}
        long = [col for col in cols if len(found[col]) == MOST_INFERRED_FROM]
        for kind in KINDS_OF_CELL if long else ():
            one_of_each = (
                f"SELECT col, min_by((raw, text, n), hash(raw)) AS cell FROM {of_columns(long)} GROUP BY col, {kind}"
            )
            for col, cells in self.db.rows(
                f"SELECT col, min_by(cell, hash(cell), {MOST_SHAPES}) FROM ({one_of_each}) GROUP BY 1"
            ):
                found[col] |= {raw: (text, rows) for raw, text, rows in cells}
        return {col: self._counted(col, found[col].values()) for col in cols}

    def _counted(self, col: int, cells: Collection[tuple[str, int]]) -> DistinctCells:
        counts = self.gaps[col].copy()
        for text, rows in cells:
            counts[text] += rows
        return DistinctCells(self.names[col], counts, self.is_native(col))


def in_blocks(names: Sequence[str], rows: int) -> list[Sequence[str]]:
    """Return the names of each block's columns. The more rows there are, the fewer it has."""
    size = max(1, min(MOST_BLOCK_COLUMNS, MOST_BLOCK_CELLS // max(1, rows)))
    if rows * len(names) >= FEWEST_SHARED_CELLS:
        size = min(size, math.ceil(len(names) / 2))
    return [names[start : start + size] for start in range(0, len(names), size)]


def of_columns(cols: Collection[int], only_present: bool = True) -> str:
    """Return a subquery for the rows of `spellings` of these columns."""
    present = " AND present" if only_present else ""
    return f"(FROM {SPELLINGS} WHERE col IN ({', '.join(map(str, cols))}){present})"
