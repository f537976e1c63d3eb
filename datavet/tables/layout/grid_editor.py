"""Fetching and deleting rows of the table `grid`, with a record of those that are no data."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, field

from datavet.db.database import Database
from datavet.db.sql import among_lines
from datavet.tables.layout.grid import Grid, Row
from datavet.tables.layout.summary_rows import Role, SummaryRows, as_found

TAIL_ROWS = 100


@dataclass
class GridEditor:
    db: Database
    grid: Grid
    header: list[str]
    header_is_known: bool
    """The user said where the table is, so only plain evidence of another one ends it."""
    empty_lines: set[int] = field(default_factory=set)
    """The lines of the empty rows that were deleted."""
    notes: list[str] = field(default_factory=list)
    summary_rows: list[SummaryRows] = field(default_factory=list)

    def fetch(self, clause: str) -> list[Row]:
        """Return the rows that an SQL clause selects. It may call the line number `n`."""
        found = self.db.rows(f"SELECT {self.grid.line} AS n, {', '.join(self.grid.columns)} FROM grid {clause}")
        return [Row(line, [cell or "" for cell in cells]) for line, *cells in found]

    def has(self, condition: str) -> bool:
        """Return whether any row meets an SQL condition. Unlike `fetch`, it reads only the columns that this names."""
        return bool(self.db.rows(f"SELECT 1 FROM grid WHERE {condition} LIMIT 1"))

    def first(self, most: int, condition: str) -> list[Row]:
        """Return the first rows that meet an SQL condition, in order."""
        return self.fetch(f"WHERE {condition} ORDER BY n LIMIT {most}") if self.has(condition) else []

    def lines(self, condition: str) -> list[int]:
        """Return the lines of the rows that meet an SQL condition."""
        return self.db.values(f"SELECT {self.grid.line} FROM grid WHERE {condition} ORDER BY 1")

    def on_lines(self, lines: Iterable[int]) -> str:
        """Return an SQL condition that selects these lines."""
        return among_lines(self.grid.line, lines)

    def tail(self) -> list[Row]:
        """Return the last rows, in order."""
        above = max(0, self.db.value("SELECT count(*) FROM grid") - TAIL_ROWS)
        first = self.db.value(
            f"SELECT coalesce(min(n), 0) FROM (SELECT {self.grid.line} AS n FROM grid OFFSET {above})"
        )
        return self.fetch(f"WHERE {self.grid.line} >= {first} ORDER BY n")

    def remove(self, rows: Collection[Row], role: Role) -> None:
        """Delete rows that are proven to be no data, and record them."""
        if rows:
            self.db.run(f"DELETE FROM grid WHERE {self.on_lines(row.line for row in rows)}")
            self.summary_rows.append(as_found(rows, role, proven=True))

    def offer(self, rows: Collection[Row], role: Role) -> None:
        """Record rows that may be no data. They stay in the grid."""
        if rows:
            self.summary_rows.append(as_found(rows, role, proven=False))
