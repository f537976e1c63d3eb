"""Likely join keys: suggested by names or declared, and then checked against the values."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice
from typing import NamedTuple

from datavet.answering.context.context_map import ColumnInfo, Join, TableInfo
from datavet.db.database import Database
from datavet.db.names import words_in
from datavet.db.sql import quoted

MAX_CHECKED = 150
SAMPLE_VALUES = 20_000
KEY_WORDS = ("id", "code", "key", "no", "number", "ref", "sku", "编号", "代码")


class Reference(NamedTuple):
    """A column that may refer to another table's key."""

    table: str
    column: str
    to_table: str
    to_column: str | None


def likely_joins(db: Database, tables: Sequence[TableInfo], declared: Sequence[Reference]) -> list[Join]:
    """Return the declared or name-matched references for which at least half of the values are found."""
    columns = {
        candidate.name: {column.name.lower(): column.name for column in candidate.columns} for candidate in tables
    }
    joins: list[Join] = []
    for table, column, other, key in islice(dict.fromkeys([*declared, *_references_by_name(tables)]), MAX_CHECKED):
        ours, theirs = columns[table].get(column.lower()), columns.get(other, {}).get((key or "id").lower())
        mirrored = any(
            (known_join.table, known_join.column, known_join.to_table) == (other, theirs, table) for known_join in joins
        )
        if ours and theirs and not mirrored and (join := _measure_join(db, table, ours, other, theirs)).found >= 0.5:
            joins.append(join)
    return list(dict.fromkeys(joins))


def _is_key(table: TableInfo, column: ColumnInfo) -> bool:
    """Return whether a column could be its table's key: never missing, and mostly distinct."""
    return column.type in ("BIGINT", "VARCHAR") and not column.missing and column.distinct >= max(2, 0.7 * table.rows)


def _singular(word: str) -> str:
    return word.removesuffix("ies") + "y" if word.endswith("ies") else word.removesuffix("s")


def _references_by_name(tables: Sequence[TableInfo]) -> Iterator[Reference]:
    """Yield the references that names suggest: `eye_colour_id` to `colour.id`, or `raceId` to a key of that name."""
    keys: dict[str, list[tuple[str, str]]] = defaultdict(list)
    for table in tables:
        subject = _singular("".join(words_in(table.name)))
        for column in (column_info for column_info in table.columns if _is_key(table, column_info)):
            name = "".join(words_in(column.name))
            if name in KEY_WORDS:
                keys[subject + name].append((table.name, column.name))
                keys[subject].append((table.name, column.name))
            elif name.endswith(KEY_WORDS) or (column.type == "VARCHAR" and name != "name"):
                keys[name].append((table.name, column.name))
    for table in tables:
        for column in table.columns:
            name = "".join(words_in(column.name))
            loosely = len(name) > 5 and name.endswith(KEY_WORDS)
            related = (
                [key_column for key_column in keys if name.endswith(key_column) or key_column.endswith(name)]
                if loosely
                else [name]
            )
            for other, key in (found for link in related for found in keys.get(link, [])[:3] if found[0] != table.name):
                yield Reference(table.name, column.name, other, key)


def _measure_join(db: Database, table: str, column: str, other: str, key: str) -> Join:
    """Return the join, with the share of sampled values that the key has, and whether the key is unique."""
    theirs = f"SELECT {quoted(key)}::VARCHAR AS v FROM catalog.{quoted(other)}"
    ours = f"SELECT {quoted(column)}::VARCHAR AS v FROM catalog.{quoted(table)}"
    ours = f"FROM ({ours}) WHERE v IS NOT NULL LIMIT {SAMPLE_VALUES}"
    found, unique = db.row(
        f"""SELECT (SELECT avg(coalesce(v IN ({theirs}), false)::INTEGER) FROM (SELECT DISTINCT v FROM ({ours}))),
            (SELECT count(DISTINCT v) = count(v) FROM ({theirs}))"""
    )
    return Join(table=table, column=column, to_table=other, to_column=key, found=found or 0, unique=unique)
