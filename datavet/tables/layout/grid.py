"""The table `grid`, which holds a file's rows as text until those that are not data have been removed."""

import csv
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from datavet.tables.db.database import Database
from datavet.tables.db.sql import WHITESPACE, file_literal, literal
from datavet.tables.limits import check_columns, long_cell


class Row(NamedTuple):
    line: int
    cells: Sequence[str]

    @property
    def texts(self) -> list[str]:
        return [cell.strip(WHITESPACE) for cell in self.cells]

    @property
    def filled(self) -> list[str]:
        return [text for text in self.texts if text]


@dataclass
class Grid:
    width: int
    line: str = "line"
    """SQL for a row's line number."""
    short: set[int] = field(default_factory=set)
    """Lines that had fewer cells than the header."""
    long: dict[int, str] = field(default_factory=dict)
    """Lines that had more, with how they start. They are not in the table."""
    next_table: int | None = None
    """The line on which another table starts."""

    @property
    def columns(self) -> list[str]:
        return [f"c{index}" for index in range(self.width)]


def csv_source(path: Path, columns: dict[str, str], separator: str, longest_line: int, **more: object) -> str:
    """DuckDB's CSV reader with nothing left to its sniffer."""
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
        "buffer_size": 4 * line_size,
        **more,
    }
    spelled = ", ".join(f"{name} = {literal(value)}" for name, value in options.items())
    return f"read_csv({file_literal(path)}, columns = {columns}, {spelled})"


def load_rows(db: Database, rows: Iterable[Row], width: int | None) -> Grid:
    """Fill `grid`. Without a `width`, rows may grow, and none counts as ragged."""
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
                    grid.long[line] = ", ".join(cells[:3])[:60]
                    continue
                elif len(cells) < width:
                    grid.short.add(line)
                cells = [*cells[: grid.width], *[""] * (grid.width - len(cells))]
            length = write((line, *cells))
            longest = max(longest, length)
            if length > db.settings.max_cell_chars and max(map(len, cells)) > db.settings.max_cell_chars:
                raise long_cell(f"on line {line:,}", db.settings)
    columns = {"line": "BIGINT", **dict.fromkeys(grid.columns, "VARCHAR")}
    grows = width is None
    source = csv_source(spool, columns, ",", 4 * longest, new_line="\\n", null_padding=grows, parallel=not grows)
    without_nul = "".join(f", replace({name}, chr(0), '') AS {name}" for name in grid.columns)
    db.run(f"CREATE TABLE grid AS SELECT line{without_nul} FROM {source}")
    spool.unlink()
    return grid
