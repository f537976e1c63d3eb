"""The tables in which a schema is sought, each with a bounded sample of the columns that could be keys."""

import uuid
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Any

from datavet.db.database import Database
from datavet.db.sql import quoted
from datavet.db.types import CALENDAR, EXACT_IN_A_FLOAT, ColumnType
from datavet.meaning.schema.names import Name, column_names, table_names

SAMPLE_ROWS, SAMPLE_CELLS, FEWEST_SAMPLED = 50_000, 1_000_000, 2_000
LONGEST_KEY = 80
"""In characters, on average."""


@dataclass(frozen=True)
class Source:
    sql: str
    """A table, or a subquery in brackets."""
    types: Mapping[str, ColumnType]
    time: str | None = None
    """Its own column that dates its rows."""


@dataclass(frozen=True, eq=False)
class Field:
    """A column of whole numbers, short texts or dates. The counts are of the sample."""

    table: str
    column: str
    type: ColumnType
    name: Name
    place: int
    filled: int
    distinct: int
    low: Any
    high: Any
    length: float

    @property
    def is_number(self) -> bool:
        return self.type in ("integer", "float")

    @property
    def is_date(self) -> bool:
        return self.type in CALENDAR

    @property
    def text(self) -> str:
        return as_key(quoted(self.column), self.type)


@dataclass(eq=False)
class SampledTable:
    db: Database
    name: str
    subject: Name
    source: Source
    rows: int
    sample: str
    sampled: int
    fields: dict[str, Field]
    _counts: dict[tuple[str, ...], tuple[int, int]] = field(default_factory=dict)

    def is_like(self, other: "SampledTable") -> bool:
        """Whether another table has the same columns, as the parts of one table do."""
        return other is not self and self.source.types.keys() == other.source.types.keys()

    def counts(self, columns: Sequence[str]) -> tuple[int, int]:
        """In the whole table, the rows in which these columns are all filled, and their distinct values."""
        if len(columns) == 1 and self.rows == self.sampled and (only := self.fields.get(columns[0])):
            return only.filled, only.distinct
        if (key := tuple(sorted(columns))) not in self._counts:
            self._counts[key] = self.db.row(
                f"""SELECT count(*), count(DISTINCT hash({", ".join(map(quoted, key))}))
                FROM {self.source.sql} WHERE {all_filled(key)}"""
            )
        return self._counts[key]

    def distinct_in_sample(self, combinations: Sequence[Sequence[str]]) -> tuple[int, ...]:
        counts = (f"count(DISTINCT hash({', '.join(map(quoted, columns))}))" for columns in combinations)
        return self.db.row(f"SELECT {', '.join(counts)} FROM {self.sample}") if combinations else ()


def as_key(column: str, kind: ColumnType) -> str:
    """SQL for a value as text, in which 7 and 7.0 are spelled alike, and so are a date and its midnight."""
    if kind == "float":
        return rf"regexp_replace({column}::VARCHAR, '\.0$', '')"
    return f"{column}::TIMESTAMP::VARCHAR" if kind in CALENDAR else f"{column}::VARCHAR"


def all_filled(columns: Sequence[str], alias: str = "") -> str:
    return " AND ".join(f"{alias}{quoted(column)} IS NOT NULL" for column in columns)


def matching(child: Source, child_columns: Sequence[str], parent: Source, parent_columns: Sequence[str]) -> str:
    """The condition that joins the tables under the aliases `child` and `parent`."""
    conditions = []
    for ours, theirs in zip(child_columns, parent_columns, strict=True):
        sides = [(f"child.{quoted(ours)}", child.types[ours]), (f"parent.{quoted(theirs)}", parent.types[theirs])]
        is_alike = child.types[ours] == parent.types[theirs]
        conditions.append(" = ".join(sql if is_alike else as_key(sql, kind) for sql, kind in sides))
    return " AND ".join(conditions)


def new_table(db: Database, query: str) -> str:
    name = f"schema_{uuid.uuid4().hex}"
    db.run(f"CREATE TEMP TABLE {name} AS {query}")
    return name


def sampled_tables(db: Database, sources: Mapping[str, Source]) -> dict[str, SampledTable]:
    subjects = table_names(list(sources))
    return {name: _sampled(db, name, subjects[name], source) for name, source in sources.items()}


def _sampled(db: Database, name: str, subject: Name, source: Source) -> SampledTable:
    columns = [column for column, kind in source.types.items() if kind not in ("boolean", "time")]
    rows = db.value(f"SELECT count(*) FROM {source.sql}")
    query = f"SELECT {', '.join(map(quoted, columns)) or 'NULL'} FROM {source.sql}"
    if rows > (most := max(FEWEST_SAMPLED, min(SAMPLE_ROWS, SAMPLE_CELLS // max(len(columns), 1)))):
        query += f" QUALIFY hash(row_number() OVER ()) % {rows} < {most}"
    sample = new_table(db, query)
    summaries = ["count(*)", *(_summary(quoted(column), source.types[column]) for column in columns)]
    # Each distinct count takes megabytes of memory, however few the rows.
    batches = (", ".join(summaries[at : at + 50]) for at in range(0, len(summaries), 50))
    sampled, *found = (summary for batch in batches for summary in db.row(f"SELECT {batch} FROM {sample}"))
    names, places = column_names(list(source.types)), list(source.types)
    fields = {
        column: Field(name, column, source.types[column], names[column], places.index(column), *summary[1:])
        for column, summary in zip(columns, found, strict=True)
        if summary[0]
    }
    return SampledTable(db, name, subject, source, rows, sample, sampled, fields)


def _summary(column: str, kind: ColumnType) -> str:
    length = f"avg(length({column}))" if kind == "text" else "0"
    fits = {
        "float": f"bool_and({column} = floor({column}) AND abs({column}) < {EXACT_IN_A_FLOAT})",
        "text": f"{length} <= {LONGEST_KEY}",
    }.get(kind, f"count({column}) > 0")
    return f"row({fits}, count({column}), count(DISTINCT {column}), min({column}), max({column}), {length})"
