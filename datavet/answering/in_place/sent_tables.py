"""A small local table as part of a server's query, so that the server can join it to a large one."""

from collections.abc import Collection

import duckdb

from datavet.answering.in_place.served import ServedTable, postgres_type
from datavet.db.sql import literal, quoted
from datavet.tables.databases.postgres_tables import TYPES, ServerColumn

MOST_SENT_ROWS = 10_000
SENT_TYPES = (*TYPES.values(), "INTEGER", "SMALLINT", "DECIMAL")


def as_sent(connection: duckdb.DuckDBPyConnection, table: str, used: Collection[str], url: str) -> ServedTable | None:
    """Return the table's `used` columns as arrays in PostgreSQL's SQL. None if it is too long, or has another type."""
    relation = connection.sql(f"FROM {table}")
    types = {
        name: str(kind) for name, kind in zip(relation.columns, relation.types, strict=True) if name.lower() in used
    }
    if not types or any(kind.partition("(")[0] not in SENT_TYPES for kind in types.values()):
        return None
    texts = ", ".join(f"{quoted(name)}::VARCHAR" for name in types)
    rows = connection.execute(f"SELECT {texts} FROM {table} LIMIT {MOST_SENT_ROWS + 1}").fetchall()
    if len(rows) > MOST_SENT_ROWS or any("\0" in cell for row in rows for cell in row if cell):
        return None
    arrays = (
        f"ARRAY[{', '.join(literal(row[at]) for row in rows)}]::{postgres_type(kind)}[]"
        for at, kind in enumerate(types.values())
    )
    columns = {name: ServerColumn(name=name, sql=f"c{at}", type=kind) for at, (name, kind) in enumerate(types.items())}
    source = f"unnest({', '.join(arrays)}) AS sent({', '.join(column.sql for column in columns.values())})"
    return ServedTable(table, url, source, columns, in_place=False)
