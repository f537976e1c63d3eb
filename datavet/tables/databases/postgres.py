"""Reading a table or a query from PostgreSQL, streamed by COPY in a read-only transaction."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from datavet.db.database import Database
from datavet.errors import InputError
from datavet.tables.cells import Cells
from datavet.tables.databases.address import PASSWORDS, Address
from datavet.tables.databases.selection import selection
from datavet.tables.layout.grid import load_csv
from datavet.tables.limits import check_size
from datavet.tables.options import ReadOptions
from datavet.tables.readers.relation import Leaf, cells_from_leaves, without_spare_zeros

CONNECT_SECONDS = 10
TABLES = """SELECT n.nspname, c.relname, pg_table_is_visible(c.oid)
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT c.relispartition
        AND n.nspname !~ '^(pg_|information_schema$)' ORDER BY 3 DESC, 1, 2"""
SESSION = "SET LOCAL DateStyle = ISO; SET LOCAL TimeZone = UTC; SET LOCAL extra_float_digits = 1"
TYPED = {"int2", "int4", "int8", "float4", "float8", "oid", "date", "time", "timetz", "timestamp"}
RESPELLED = {
    "bool": "({} = 't')::VARCHAR",
    "timestamptz": "replace({}, '+00', 'Z')",
    "numeric": without_spare_zeros("{}"),
}
TEXTUAL = {"text", "varchar", "bpchar", "name", "json", "jsonb", "money", "interval"}
"""The other types whose text may spell a number or a date. That of a point, a range or an array only looks like one."""


def read_postgres(db: Database, address: Address, options: ReadOptions, most_rows: int | None) -> Cells:
    rows = db.scratch / "rows.csv"
    with connected(address) as connection:
        columns, longest = _copy_out(db, connection, options, most_rows, rows)
    leaves = [_leaf(name, kind, f"c{at}") for at, (name, kind) in enumerate(columns)]
    texts = {f"c{at}": "VARCHAR" for at in range(len(columns))}
    cells = load_csv(lambda source: cells_from_leaves(db, source, leaves), rows, texts, ",", longest, new_line="\\n")
    rows.unlink()
    return cells


@contextmanager
def connected(address: Address) -> Iterator[Any]:
    """Yield a connection in a transaction that only reads."""
    try:
        import psycopg
    except ImportError:
        raise InputError("Reading from PostgreSQL needs its driver: pip install 'datavet[postgres]'.") from None
    more: dict[str, Any] = {"password": address.password or PASSWORDS.get(address.url)}
    if "connect_timeout" not in address.url and "PGCONNECT_TIMEOUT" not in os.environ:
        more["connect_timeout"] = CONNECT_SECONDS
    try:
        with psycopg.connect(address.url, client_encoding="utf8", **more) as connection:
            connection.read_only = True
            yield connection
            connection.rollback()
    except psycopg.Error as error:
        said = error.diag.message_primary or " ".join(str(error).splitlines()[0].split())
        remedy = " Set PGPASSWORD, or use ~/.pgpass." if "password" in said else ""
        raise InputError(f"PostgreSQL says: {said.rstrip('.')}.{remedy}") from None


def _leaf(name: str, kind: str, sql: str) -> Leaf:
    is_typed = kind in TYPED or kind in RESPELLED
    return Leaf(name, RESPELLED.get(kind, "{}").format(sql), is_typed, is_verbatim=not is_typed and kind not in TEXTUAL)


def _copy_out(
    db: Database, connection: Any, options: ReadOptions, most_rows: int | None, path: Path
) -> tuple[list[tuple[str, str]], int]:
    """Return each column's name and type, and the bytes of the longest row, having written the rows as CSV."""

    def tables() -> list[tuple[str, ...]]:
        return [(name,) if visible else (schema, name) for schema, name, visible in connection.execute(TABLES)]

    connection.execute(SESSION)
    query = selection(options, tables, most_rows)
    # A prepared statement cannot hold a second one.
    described = connection.execute(f"SELECT * FROM ({query}) AS shape LIMIT 0", prepare=True).description
    if not described:
        raise InputError("The query gives no columns.")
    longest = 0
    with path.open("wb") as file, connection.cursor().copy(f"COPY ({query}) TO STDOUT (FORMAT csv)") as rows:
        for number, row in enumerate(rows):
            longest = max(longest, file.write(row))
            if not number % 100_000:
                check_size(file.tell(), "the query's result", "max_file_mb", db.settings)
    return [(column.name, re.sub(r"\(.*\)", "", column.type_display)) for column in described], longest
