"""Writing a query's rows to Parquet or CSV."""

import json
from collections.abc import Mapping
from pathlib import Path

from datavet.db.database import Database
from datavet.db.sql import contains, literal, quoted
from datavet.text.formulas import FORMULA, escaped, is_a_formula

COPIED = "copied_columns"
"""The key in a file's metadata under which it has the digests of columns that it shares with another file."""


def write_parquet(db: Database, query: str, path: Path, copied: Mapping[str, str] | None = None) -> None:
    # By default, DuckDB gives up on a column's dictionary much later, which wastes time on columns of many values.
    options = "FORMAT parquet, WRITE_BLOOM_FILTER false, DICTIONARY_SIZE_LIMIT 4096"
    if copied:
        options += f", KV_METADATA {{{COPIED}: {literal(json.dumps(copied))}}}"
    db.run(f"COPY ({query}) TO {literal(str(path))} ({options})")


def write_csv(db: Database, query: str, path: Path) -> int:
    """Write a CSV file for people, and return how many of its cells were escaped, since they could run as formulas."""
    kinds = {name: kind for name, kind, *__ in db.rows(f"DESCRIBE {query}")}
    formulas = {name: _is_a_formula(quoted(name)) for name, kind in kinds.items() if kind == "VARCHAR"}
    counts = [f"count(*) FILTER ({test})" for test in formulas.values()]
    found = dict(zip(formulas, db.row(f"SELECT {', '.join(counts)} FROM ({query})") if counts else (), strict=True))
    columns = []
    for name in kinds:
        cell = quoted(name)
        value = f"if({formulas[name]}, '''' || {cell}, {cell})" if found.get(name) else cell
        columns.append(f"{value} AS {quoted(str(escaped(name)))}")
    rows = f"SELECT {', '.join(columns)} FROM ({query})"
    db.run(f"COPY ({rows}) TO {literal(str(path))} (FORMAT csv, HEADER, COMPRESSION none)")
    return int(sum(found.values())) + sum(map(is_a_formula, kinds))


def _is_a_formula(cell: str) -> str:
    """SQL for the rule. A cell that starts with an ASCII letter skips the pattern."""
    return f"CASE WHEN {cell} NOT BETWEEN 'A' AND '{{' THEN {contains(cell, FORMULA)} ELSE false END"
