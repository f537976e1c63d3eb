"""A server's tables as a query may see them: with their repairs and their masks, in PostgreSQL's dialect."""

import json
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass

from datavet.answering.context.context_map import TableInfo
from datavet.answering.context.repairs.records import RAW, Replacements
from datavet.db.sql import literal
from datavet.tables.databases.postgres_tables import ServerColumn

Name = tuple[str, str]
"""A schema of the catalog, and a table's name in lower case."""
Mask = Callable[[str, TableInfo, ServerColumn], ServerColumn | None]
"""For a schema, a table and a column, what may be seen of that column. None if the server cannot mask it."""


@dataclass(frozen=True)
class ServedTable:
    name: str
    url: str
    source: str
    columns: Mapping[str, ServerColumn]
    """By name. A small table lacks those that only its copy has right."""
    in_place: bool


def postgres_type(kind: str) -> str:
    return {"DOUBLE": "float8", "VARCHAR": "text"}.get(kind, kind)


def looked_up(column: ServerColumn, replacements: Replacements) -> ServerColumn:
    """Return the column with its cells replaced. If its type changes, the replacements cover every cell."""
    table, key = f"{literal(json.dumps(replacements.cells))}::jsonb", f"({column.sql})::text"
    new = f"({table} ->> {key})::{postgres_type(replacements.type)}"
    if replacements.type == column.type:
        new = f"CASE WHEN {table} -> {key} IS NULL THEN {column.sql} ELSE {new} END"
    return ServerColumn(name=column.name, sql=new, type=replacements.type)


def served_tables(tables: Sequence[TableInfo], mask: Mask = lambda _, __, column: column) -> dict[Name, ServedTable]:
    """Return the plain and the raw form of each table that a server holds."""
    served = {}
    for table in tables:
        if not (server := table.server):
            continue
        raw = server.relation.columns
        plain = [
            looked_up(column, found) if (found := server.repaired.get(column.name)) else column
            for column in raw
            if server.repaired.get(column.name, True)
        ]
        for schema, columns in (("main", plain), (RAW, raw)):
            shown = {seen.name: seen for column in columns if (seen := mask(schema, table, column))}
            source = server.relation.source
            served[schema, table.name.lower()] = ServedTable(table.name, server.url, source, shown, table.in_place)
    return served
