"""The likely joins among a question's tables."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

from datavet.answering.context.context_map import Join, TableInfo
from datavet.db.database import Database
from datavet.db.frame import TYPES_BY_SQL
from datavet.db.sql import quoted
from datavet.db.types import ColumnType
from datavet.meaning.schema.declared import declared_schema
from datavet.meaning.schema.discovery import discover
from datavet.meaning.schema.records import Link, Schema
from datavet.meaning.schema.sample import Source, all_filled
from datavet.tables.databases.catalog import Constraint

TYPES: dict[str, ColumnType] = {**TYPES_BY_SQL, "TIMESTAMP WITH TIME ZONE": "datetime"}


def likely_joins(db: Database, tables: Sequence[TableInfo], constraints: Sequence[Constraint]) -> list[Join]:
    """Return the links that a database declares or the tables show, and the keys that they share."""
    sources = {
        table.name: Source(
            f"catalog.{quoted(table.name)}",
            {column.name: TYPES[column.type] for column in table.columns if column.type in TYPES},
        )
        for table in tables
        # Like files that have tables of their own are joined as such.
        if all(member.is_view for member in table.members)
    }
    known = declared_schema(constraints, {name: list(source.types) for name, source in sources.items()})
    if len(sources) < 2 and not known.links:
        return []
    schema, __ = discover(db, sources, known)
    return [_join(db, link, sources) for link in schema.links] + list(_shared(schema))


def _join(db: Database, link: Link, sources: Mapping[str, Source]) -> Join:
    key = ", ".join(map(quoted, link.parent_columns))
    rows = f"{sources[link.parent].sql} WHERE {all_filled(link.parent_columns)}"
    return Join(
        table=link.child,
        columns=link.child_columns,
        to_table=link.parent,
        to_columns=link.parent_columns,
        found=1 - link.orphans,
        unique=db.value(f"SELECT count(*) = count(DISTINCT row({key})) FROM {rows}"),
    )


def _shared(schema: Schema) -> Iterator[Join]:
    for key in schema.shared:
        for (table, ours), (other, theirs) in pairwise(key.columns.items()):
            yield Join(table=table, columns=ours, to_table=other, to_columns=theirs, found=None, unique=False)
