"""PostgreSQL's tables and queries with their own types, and streaming their rows into DuckDB."""

from collections.abc import Mapping
from itertools import islice
from typing import Any

import duckdb

from datavet.db.names import distinct_names
from datavet.db.sql import quoted
from datavet.records import Record
from datavet.system.interrupts import stop_if_interrupted
from datavet.tables.databases.postgres import SESSION

BATCH_CELLS = 500_000
WIDEST_DECIMAL, WIDEST_INTEGER = 38, 18
TYPES = {
    **dict.fromkeys(("int2", "int4", "int8"), "BIGINT"),
    **dict.fromkeys(("text", "varchar"), "VARCHAR"),
    "float8": "DOUBLE",
    "bool": "BOOLEAN",
    "date": "DATE",
    "time": "TIME",
    "timestamp": "TIMESTAMP",
    "timestamptz": "TIMESTAMP WITH TIME ZONE",
}
RELATIONS = """SELECT n.nspname, c.relname, pg_table_is_visible(c.oid), c.relkind IN ('r', 'm', 'p'), c.reltuples,
        has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT')
    FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
    WHERE c.relkind IN ('r', 'v', 'm', 'p', 'f') AND NOT c.relispartition
        AND n.nspname !~ '^(pg_|information_schema$)'
        AND NOT EXISTS (SELECT FROM pg_depend WHERE classid = 'pg_class'::regclass AND objid = c.oid AND deptype = 'e')
    ORDER BY 3 DESC, 4 DESC, 1, 2"""
"""Those that an extension made, such as PostGIS's reference systems, are none of the user's."""


class ServerColumn(Record):
    name: str
    sql: str
    """For its values, in PostgreSQL's dialect."""
    type: str
    """In DuckDB."""


class Relation(Record):
    """A table, a view or a query."""

    source: str
    """What follows FROM."""
    columns: tuple[ServerColumn, ...]

    @property
    def types(self) -> dict[str, str]:
        return {column.name: column.type for column in self.columns}

    @property
    def query(self) -> str:
        return f"SELECT {', '.join(column.sql for column in self.columns)} FROM {self.source}"


def begin(connection: Any) -> None:
    """Start a transaction in which all queries see the same rows, and values and literals are written in one way."""
    connection.execute("SET TRANSACTION ISOLATION LEVEL REPEATABLE READ")
    connection.execute(f"{SESSION}; SET LOCAL standard_conforming_strings = on")


def relation_of(connection: Any, source: str) -> Relation:
    # A prepared statement cannot hold a second one.
    described = connection.execute(f"SELECT * FROM {source} LIMIT 0", prepare=True).description or ()
    names = distinct_names([column.name for column in described])
    return Relation(source=source, columns=tuple(map(_column, names, described)))


def _column(name: str, described: Any) -> ServerColumn:
    shown, sql = described.type_display, quoted(described.name)
    kind = "array" if shown.endswith("]") else shown.partition("(")[0]
    if kind == "numeric":
        digits, places = described.precision or WIDEST_DECIMAL + 1, described.scale or 0
        exact = "BIGINT" if not places and digits <= WIDEST_INTEGER else f"DECIMAL({digits},{places})"
        fits = 0 <= places <= digits <= WIDEST_DECIMAL
        return ServerColumn(name=name, sql=f"nullif({sql}, 'NaN')", type=exact if fits else "DOUBLE")
    if kind == "money":
        return ServerColumn(name=name, sql=f"{sql}::numeric", type="DECIMAL(21,3)")
    if kind == "float4":
        # Its text has the digits that were entered, which a direct cast would pad with noise.
        return ServerColumn(name=name, sql=f"{sql}::text::float8", type="DOUBLE")
    return ServerColumn(name=name, sql=sql if kind in TYPES else f"{sql}::text", type=TYPES.get(kind, "VARCHAR"))


def copy_rows(
    connection: Any, query: str, types: Mapping[str, str], into: duckdb.DuckDBPyConnection, table: str
) -> int:
    """Add a query's rows to a DuckDB table whose columns have these types, and return their number."""
    import pyarrow as pa

    cast = ", ".join(f"c{at}::{kind}" for at, kind in enumerate(types.values()))
    total = 0
    with connection.cursor().copy(f"COPY ({query}) TO STDOUT") as copy:
        rows = copy.rows()
        while batch := list(islice(rows, max(1, BATCH_CELLS // len(types)))):
            stop_if_interrupted()
            columns = {
                f"c{at}": pa.array(cells, pa.large_string()) for at, cells in enumerate(zip(*batch, strict=True))
            }
            into.from_arrow(pa.table(columns)).project(cast).insert_into(table)
            total += len(batch)
    return total


def definition(types: Mapping[str, str]) -> str:
    """Return the columns of a CREATE TABLE."""
    return f"({', '.join(f'{quoted(name)} {kind}' for name, kind in types.items())})"
