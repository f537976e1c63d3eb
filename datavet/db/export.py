"""Writing a query's rows to Parquet or CSV."""

import re
from collections.abc import Mapping
from pathlib import Path

from datavet.db.database import Database
from datavet.db.sql import contains, literal, matches, quoted
from datavet.db.types import ColumnType

FORMULA = r"^[-=+@\t\r]"


def write_parquet(db: Database, query: str, path: Path) -> None:
    db.run(f"COPY ({query}) TO {literal(str(path))} (FORMAT parquet, WRITE_BLOOM_FILTER false)")


def write_csv(db: Database, query: str, path: Path) -> None:
    """Write a CSV file with exact values, for programs to read."""
    db.run(f"COPY ({query}) TO {literal(str(path))} (FORMAT csv, HEADER, COMPRESSION none)")


def write_spreadsheet_csv(db: Database, query: str, types: Mapping[str, ColumnType], path: Path) -> None:
    """Write a CSV file for people. Text that a spreadsheet would run as a formula gets a leading apostrophe."""
    columns = []
    for name, kind in types.items():
        value = quoted(name)
        if kind == "text":
            harmless = matches(value, r"[-+]?[0-9][0-9., ]*|-+|\+")
            value = f"if({contains(value, FORMULA)} AND NOT {harmless}, '''' || {value}, {value})"
        header = f"'{name}" if re.match(FORMULA, name) else name
        columns.append(f"{value} AS {quoted(header)}")
    write_csv(db, f"SELECT {', '.join(columns)} FROM ({query})", path)
