"""The table `grid`, which holds a file's rows as text until those that are not data have been removed."""

import csv
from collections.abc import Callable, Collection, Iterable, Sequence
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

import duckdb

from datavet.db.database import Database
from datavet.db.sql import WHITESPACE, file_literal, literal
from datavet.tables.limits import check_columns, long_cell
from datavet.text.formatting import listed, numeral
from datavet.text.translation import _

T = TypeVar("T")


class Row(NamedTuple):
    """A row's line number and cells. `texts` are the cells trimmed, and `filled` those that are not empty."""

    line: int
    cells: Sequence[str]

    @property
    def texts(self) -> list[str]:
        return [cell.strip(WHITESPACE) for cell in self.cells]

    @property
    def filled(self) -> list[str]:
        return list(filter(None, self.texts))


@dataclass
class Grid:
    """What is known about the table `grid`, whose columns are `c0`, `c1` and so on."""

    width: int
    line: str = "line"
    """SQL for a row's line number."""
    short: set[int] = field(default_factory=set)
    """Lines that had fewer cells than the header."""
    long: dict[int, Sequence[str]] = field(default_factory=dict)
    """Lines that had more, with their cells. They are not in the table."""
    with_nul: list[int] = field(default_factory=list)
    """Lines from which NUL characters were removed."""
    next_table: int | None = None
    """The line on which another table starts."""

    @property
    def columns(self) -> list[str]:
        return [f"c{index}" for index in range(self.width)]


def load_csv(
    load: Callable[[str], T], path: Path, columns: dict[str, str], separator: str, longest_line: int, **more: Any
) -> T:
    """Return what `load` makes of the SQL that reads a CSV file. It may be called twice."""
    try:
        return load(_csv_source(path, columns, separator, longest_line, **more))
    except duckdb.NotImplementedException:
        # The parallel reader gives up on some sound files, depending on where its buffers end.
        return load(_csv_source(path, columns, separator, longest_line, **more | {"parallel": False}))


def create_grid(db: Database, source: str) -> int:
    """Return how many rows the table `grid` has, which this creates from a SQL table."""
    return int(db.value(f"CREATE OR REPLACE TABLE grid AS SELECT * FROM {source}"))


def _csv_source(
    path: Path, columns: dict[str, str], separator: str, longest_line: int, thread_bytes: int = 0, **more: object
) -> str:
    """Return SQL that calls DuckDB's CSV reader with every option set, so that it guesses nothing.

    A thread reads at least `thread_bytes` at a time, which are a quarter of the reader's buffer.
    """
    line_size = max(2_000_000, longest_line + 1024)
    options = {
        "auto_detect": False,
        "header": False,
        "hive_partitioning": False,
        "compression": "none",
        "delim": separator,
        "quote": '"',
        "escape": '"',
        "strict_mode": True,
        "max_line_size": line_size,
        "buffer_size": 4 * max(line_size, thread_bytes),
        **more,
    }
    spelled = ", ".join(f"{name} = {literal(value)}" for name, value in options.items())
    return f"read_csv({file_literal(path)}, columns = {columns}, {spelled})"


def load_rows(db: Database, rows: Iterable[Row], width: int | None) -> Grid:
    """Load `rows` into the table `grid`, and return its description. Without a `width`, no row counts as ragged."""
    grid = Grid(width or 0)
    spool = db.scratch / "rows.csv"
    longest = 0
    with spool.open("w", encoding="utf-8", errors="replace", newline="") as file:
        write = csv.writer(file, lineterminator="\n", quoting=csv.QUOTE_ALL).writerow
        for line, cells in rows:
            if len(cells) != grid.width:
                if width is None:
                    grid.width = max(grid.width, len(cells))
                    check_columns(grid.width, db.settings)
                elif any(cell.strip() for cell in cells[width:]):
                    grid.long[line] = cells
                    continue
                elif len(cells) < width:
                    grid.short.add(line)
                cells = [*cells[: grid.width], *[""] * (grid.width - len(cells))]
            length = write((line, *cells))
            longest = max(longest, length)
            if length > db.settings.max_cell_chars and max(map(len, cells)) > db.settings.max_cell_chars:
                raise long_cell(_("on line {line}", line=numeral(line)), db.settings)
    columns = {"line": "BIGINT", **dict.fromkeys(grid.columns, "VARCHAR")}
    grows = width is None
    create = partial(create_grid, db)
    load_csv(create, spool, columns, ",", 4 * longest, new_line="\\n", null_padding=grows, parallel=not grows)
    spool.unlink()
    grid.with_nul = remove_nul(db, grid.columns, grid.line)
    return grid


def remove_nul(db: Database, columns: Sequence[str], line: str) -> list[int]:
    """Return the lines on which these columns of `grid` hold NUL characters, and remove the characters."""
    if not columns:
        return []
    has_nul = f"contains(concat({', '.join(columns)}), chr(0))"
    if lines := db.values(f"SELECT {line} FROM grid WHERE {has_nul} ORDER BY 1"):
        cleaned = ", ".join(f"{name} = replace({name}, chr(0), '')" for name in columns)
        db.run(f"UPDATE grid SET {cleaned} WHERE {has_nul}")
    return lines


def nul_in_records(numbers: Collection[int]) -> list[str]:
    """Return the note on removed NUL characters, if there were any, for a format that has records and no lines."""
    return [_("Removed NUL characters in these rows: {numbers}.", numbers=listed(numbers, 10))] if numbers else []


def lines_named(lines: Collection[int]) -> str:
    """Return `line 3` or `lines 3, 5 and 8`."""
    numbers = listed(sorted(lines), 10)
    return _("line {numbers}", numbers=numbers) if len(lines) == 1 else _("lines {numbers}", numbers=numbers)
