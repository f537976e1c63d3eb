"""The keys and links that a database declares, under the names that its tables and columns were read with."""

from collections.abc import Iterable, Mapping, Sequence

from datavet.db.names import match_name
from datavet.meaning.schema.records import Key, Link, Schema
from datavet.tables.databases.catalog import Constraint


def declared_schema(constraints: Sequence[Constraint], columns: Mapping[str, Sequence[str]]) -> Schema:
    """Those among the tables whose `columns` are given. SQLite lets a link name what does not exist."""

    def found(table: str | None, names: Iterable[str]) -> Key | None:
        if (name := match_name(table or "", columns)) is None:
            return None
        matched = [match_name(column, columns[name]) for column in names]
        return Key(table=name, columns=tuple(filter(None, matched))) if matched and all(matched) else None

    keys = [key for given in constraints if not given.parent and (key := found(given.table, given.columns))]
    links = []
    for given in constraints:
        primary = next((key.columns for key in keys if match_name(given.parent or "", [key.table])), ())
        child, parent = found(given.table, given.columns), found(given.parent, given.parent_columns or primary)
        if child and parent and len(child.columns) == len(parent.columns):
            links.append(
                Link(
                    child=child.table,
                    child_columns=child.columns,
                    parent=parent.table,
                    parent_columns=parent.columns,
                    certainty="proven",
                )
            )
    return Schema(keys=tuple(keys), links=tuple(dict.fromkeys(links)))
