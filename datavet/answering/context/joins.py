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
from datavet.meaning.schema.names import column_names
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
    by_name = {table.name: table for table in tables}
    links = [link for link in schema.links if link.certainty != "guess" or not _is_by_row_number(db, link, by_name)]
    return [_join(db, link, sources) for link in links] + list(_shared(schema))


def _is_by_row_number(db: Database, link: Link, tables: Mapping[str, TableInfo]) -> bool:
    """Return whether both columns only count their rows, and no name says that they count the same things."""
    if link.child_columns[1:]:
        return False
    ends = ((tables[link.child], link.child_columns[0]), (tables[link.parent], link.parent_columns[0]))
    return not any(_names_a_subject(name) for __, name in ends) and all(_counts_rows(db, *end) for end in ends)


def _names_a_subject(column: str) -> bool:
    """`customer_id` and `客户编号` do. `id`, `S.No` and `序号` do not."""
    name = column_names([column])[column]
    return name.marks_a_key and len(name.stem) > (2 if name.stem.isascii() else 1)


def _counts_rows(db: Database, table: TableInfo, name: str) -> bool:
    """Return whether the column runs from 0 or 1 without a gap or a repeat. Among like files, each may start anew."""
    column = next(column for column in table.columns if column.name == name)
    if column.type not in ("BIGINT", "DOUBLE") or column.min not in (0, 1):
        return False
    cell, file = quoted(name), quoted(table.file_column) if table.members else "NULL"
    has_no_gap = f"max({cell}) - min({cell}) + 1 = count(DISTINCT {cell})"
    has_no_repeat = f"count(*) = count(DISTINCT ({file}, {cell}))"
    rows = f"catalog.{quoted(table.name)} WHERE {cell} IS NOT NULL"
    return bool(db.value(f"SELECT {has_no_gap} AND {has_no_repeat} FROM {rows}"))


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
