"""Copying the tables and views of a DuckDB file into the catalog, in types that the masks can search."""

import threading
from collections.abc import Iterator
from typing import Any

import duckdb

from datavet.db.database import Database
from datavet.db.names import distinct_names
from datavet.db.sql import literal, quoted
from datavet.errors import Refusal, is_out_of_space
from datavet.tables.databases.files import BATCH_ROWS
from datavet.tables.databases.postgres_tables import WIDEST_INTEGER
from datavet.tables.readers.sqlite import VIEW_SECONDS
from datavet.text.translation import _

TABLES = """SELECT table_schema, table_name, table_type = 'VIEW' AS is_view FROM information_schema.tables
    WHERE table_catalog = current_database() ORDER BY is_view, table_schema <> 'main', 1, 2"""
KEPT = ("bigint", "double", "boolean", "date", "time", "timestamp", "timestamp with time zone", "varchar", "blob")
WIDENED = {
    **dict.fromkeys(("tinyint", "smallint", "integer", "utinyint", "usmallint", "uinteger"), "BIGINT"),
    **dict.fromkeys(("ubigint", "hugeint"), "DECIMAL(38,0)"),
    **dict.fromkeys(("timestamp_s", "timestamp_ms", "timestamp_ns"), "TIMESTAMP"),
    "float": "VARCHAR::DOUBLE",
}


def tables_in(file: duckdb.DuckDBPyConnection) -> dict[tuple[str, ...], bool]:
    """Return whether each table is a view, by its name and any schema that it needs."""
    found = file.sql(TABLES).fetchall()
    return {(name,) if schema == "main" else (schema, name): is_view for schema, name, is_view in found}


def _columns(name: str, sql: str, kind: Any) -> Iterator[tuple[str, str]]:
    """Yield the name and the SQL of a column, or under dotted names those of a struct's fields."""
    if kind.id == "struct":
        for child, child_kind in kind.children:
            yield from _columns(f"{name}.{child}", f"{sql}[{literal(child)}]", child_kind)
    elif kind.id in ("list", "array", "map"):
        yield name, f"to_json({sql})::VARCHAR"
    elif kind.id == "decimal":
        (__, digits), (__, places) = kind.children
        yield name, f"{sql}::BIGINT" if not places and digits <= WIDEST_INTEGER else sql
    else:
        yield name, f"{sql}::{kind.id if kind.id in KEPT else WIDENED.get(kind.id, 'VARCHAR')}"


def copy_table(file: duckdb.DuckDBPyConnection, source: str, is_view: bool, db: Database, target: str) -> None:
    """Copy a table or a view as `target`. A view that fails or takes too long is refused, and leaves no table."""
    timer = threading.Timer(VIEW_SECONDS, file.interrupt)
    if is_view:
        timer.start()
    try:
        given = file.sql(f"FROM {source}")
        found = zip(given.columns, given.types, strict=True)
        names, values = zip(*(part for name, kind in found for part in _columns(name, quoted(name), kind)), strict=True)
        named = (f"{value} AS {quoted(name)}" for name, value in zip(distinct_names(names), values, strict=True))
        db.connection.register("batches", given.project(", ".join(named)).to_arrow_reader(BATCH_ROWS))
        db.run(f"CREATE TABLE {target} AS FROM batches")
    except (duckdb.Error, OSError) as error:
        if not is_view or is_out_of_space(error):
            raise
        if timer.finished.is_set():
            raise Refusal(_("It takes over {seconds} s to compute.", seconds=VIEW_SECONDS)) from None
        raise Refusal(_("DuckDB says: {reason}{remedy}", reason=str(error).splitlines()[0], remedy="")) from None
    finally:
        timer.cancel()
        db.connection.unregister("batches")
