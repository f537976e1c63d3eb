"""Reading a table or a query from a SQLite or DuckDB file."""

from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Any

import duckdb

from datavet.db.database import OFFLINE, Database, hide_progress
from datavet.errors import InputError
from datavet.settings import settings
from datavet.tables.cells import Cells
from datavet.tables.databases.selection import selection
from datavet.tables.options import ReadOptions
from datavet.tables.readers import sqlite
from datavet.tables.readers.relation import cells_from_relation
from datavet.text.translation import _

BATCH_ROWS = 100_000
DUCKDB_TABLES = """SELECT if(table_schema = 'main', [table_name], [table_schema, table_name])
    FROM information_schema.tables WHERE table_catalog = current_database() ORDER BY 1"""


def read_sqlite(db: Database, path: Path, options: ReadOptions, most_rows: int | None) -> Cells:
    with sqlite.opened(path) as connection:
        query = selection(
            options, lambda: [(name,) for name in sqlite.schema(connection, "'table', 'view'")], most_rows
        )
        connection.execute(f"CREATE TEMP TABLE datavet_rows AS {query}")
        connection.commit()
        db.run("DROP TABLE IF EXISTS loaded")
        sqlite.copy_table(connection, "datavet_rows", db, "loaded")
        blobs = sqlite.blob_columns(connection, "datavet_rows")
    cells = _cells(db)
    return cells.model_copy(update={"verbatim": tuple(cells.names[at] for at in blobs)})


def read_duckdb(db: Database, path: Path, options: ReadOptions, most_rows: int | None) -> Cells:
    with opened_duckdb(path) as connection:
        query = selection(
            options, lambda: [tuple(parts) for (parts,) in connection.sql(DUCKDB_TABLES).fetchall()], most_rows
        )
        if len(connection.extract_statements(query)) > 1:
            raise InputError(_("--query must be one SELECT."))
        db.connection.register("batches", connection.sql(query).to_arrow_reader(BATCH_ROWS))
        db.run("CREATE OR REPLACE TABLE loaded AS FROM batches")
        db.connection.unregister("batches")
    return _cells(db)


@contextmanager
def opened_duckdb(path: Path) -> Iterator[duckdb.DuckDBPyConnection]:
    """Yield a connection that only reads. The file's views may come from anyone, so they cannot reach other files."""
    config: dict[str, Any] = {**OFFLINE, "enable_external_access": False, "memory_limit": f"{settings().memory_mb}MB"}
    try:
        with closing(duckdb.connect(path, read_only=True, config=config)) as connection:
            hide_progress(connection)
            yield connection
    except duckdb.OutOfMemoryException:
        raise
    except duckdb.Error as error:
        is_open = isinstance(error, duckdb.ConnectionException) or "lock" in str(error)
        remedy = _(" Close it in the program that is writing to it.") if is_open else ""
        raise InputError(_("DuckDB says: {reason}{remedy}", reason=str(error).splitlines()[0], remedy=remedy)) from None


def _cells(db: Database) -> Cells:
    cells = cells_from_relation(db, "loaded")
    db.run("DROP TABLE loaded")
    return cells
