"""A table as SQL expressions over a stored one. Changing a column costs nothing until rows are asked for."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

from datavet.db import lookup
from datavet.db.database import Database
from datavet.db.export import write_parquet
from datavet.db.names import LINE, RESERVED, find_column, unused
from datavet.db.sql import contains, parquet_source, quoted
from datavet.db.summaries import Rows, kept_rows, query_key
from datavet.db.types import SQL_TYPES, ColumnType
from datavet.errors import Refusal
from datavet.text.formatting import alternatives

if TYPE_CHECKING:
    import pandas as pd

IN_MEMORY_CELLS = 30_000_000
MOST_ROWS_COPIED = 100_000
"""A longer table is long. Copying a short one into memory spares each query the opening of its file."""
TYPES_BY_SQL = {sql: kind for kind, sql in SQL_TYPES.items()}
_serial = itertools.count()


@dataclass(frozen=True, eq=False)
class Column:
    """In an f-string, a column is its SQL name inside `Frame.rows`.

    That name is never the header, so no header can collide with a name that a query makes up.
    """

    alias: str
    type: ColumnType
    origin: str = ""
    """The file's column from which this one came."""
    sql: str | None = None
    inputs: tuple[Column, ...] = ()
    depth: int = 0
    never_null: bool = False
    kept_in: str | None = None
    """A table of its values, row for row with the frame's source."""
    stored_as: str | None = None
    """Its name in the frame's source."""

    def __str__(self) -> str:
        return self.alias


def _new_alias() -> str:
    # No column of a file has a tab in its name.
    return f'"\t{next(_serial)}"'


def _new_table() -> str:
    # A name that another process could give to other rows would let a summary of those be reused.
    return f"stored_{uuid.uuid4().hex}"


def computed(sql: str, kind: ColumnType, *inputs: Column, never_null: bool = False) -> Column:
    depth = 1 + max((column.depth for column in inputs), default=0)
    origin = inputs[0].origin if inputs else ""
    return Column(_new_alias(), kind, origin, sql, inputs, depth, never_null)


def as_text(column: Column) -> Column:
    """The column as text, in which 7 and 7.0 are spelled alike."""
    if column.type == "text":
        return column
    return computed(rf"regexp_replace({column}::VARCHAR, '\.0$', '')", "text", column)


def lineage(columns: Iterable[Column], *, to_compute: bool = False) -> list[Column]:
    """These columns and all from which they come, or only those that it takes to compute them."""
    found: dict[Column, None] = {}
    waiting = list(columns)
    while waiting:
        if (column := waiting.pop()) not in found:
            found[column] = None
            waiting.extend(() if to_compute and column.kept_in else column.inputs)
    return list(found)


PART = Column("__part", "text")
"""`train`, `test`, or null for a row without a target."""
UNIT = Column("__unit", "integer")
"""Rows that share this must stay on one side of any split."""
FOLD = Column("__fold", "integer")
COPY = Column("__copy", "boolean")
"""The row repeats an earlier one exactly."""


@dataclass(frozen=True)
class Frame:
    db: Database
    source: str
    size: int
    """Rows in the source, before any filter."""
    columns: Mapping[str, Column]
    hidden: tuple[str, ...] = (LINE,)
    filters: tuple[Column, ...] = ()
    is_training: Column = field(default_factory=lambda: computed(f"{PART} = 'train'", "boolean", PART))
    file: Path | None = None
    """The Parquet file of a long table, which is read where it lies."""
    beside: str | None = None
    """A table of the hidden columns but `LINE`, row for row. Joining it confines a query to one core."""

    def name(self, name: str) -> str:
        return find_column(name, self.columns)

    def column(self, name: str, *types: ColumnType) -> Column:
        column = self.columns[self.name(name)]
        if types and column.type not in types:
            raise Refusal(f"{name!r} is {column.type}, and this needs {alternatives(types)}.")
        return column

    def put(self, name: str, column: Column) -> Frame:
        return replace(self, columns={**self.columns, name: column})

    def swap(self, name: str, new: Iterable[tuple[str, Column]]) -> Frame:
        """The frame with `new` columns in the place of `name`. One whose name is taken is numbered."""
        before = list(itertools.takewhile(lambda item: item[0] != name, self.columns.items()))
        after = list(self.columns.items())[len(before) + 1 :]
        taken = set(map(str.lower, self.columns)) - {name.lower()}
        for wanted, column in new:
            before.append((unused(wanted, taken, "_"), column))
            taken.add(before[-1][0].lower())
        return replace(self, columns=dict(before + after))

    def only(self, names: Iterable[str]) -> Frame:
        return replace(self, columns={name: self.columns[name] for name in names})

    def where(self, condition: str, *inputs: Column) -> Frame:
        return replace(self, filters=(*self.filters, computed(condition, "boolean", *inputs)))

    def training(self) -> Frame:
        return self.where(str(self.is_training), self.is_training)

    def has_only_ascii_letters(self, text: Column) -> bool:
        """Whether no cell has a letter such as `é` or `к`, in the rows that are filtered out too."""
        has_another = contains(str(text), r"[^\PLA-Za-z]")
        return not replace(self, filters=()).count(f"if(strlen({text}) > length({text}), {has_another}, false)", text)

    def parsed(self, text: Column, parse: Callable[[str], str], kind: ColumnType) -> Column:
        """`parse` of a text column. Parsing is costly, so it is done now, once, and its result is kept."""
        rows = replace(self, filters=()).rows(text)
        table = "parsed_" + query_key(f"{parse(str(text))} {rows}", self.file)[:24]
        if not self.db.rows(f"SELECT 1 FROM duckdb_tables() WHERE table_name = '{table}'"):
            value = lookup.per_spelling(self.summary, rows, str(text), parse, SQL_TYPES[kind])
            self.db.run(f"CREATE TABLE {table} AS SELECT {value} AS {table} FROM {rows}")
        return Column(table, kind, text.origin, inputs=(text,), kept_in=table)

    def rows(self, *columns: Column, hidden: bool = False) -> str:
        """A subquery with these columns and `LINE`, or with all `hidden` ones. It computes only what they need."""
        needed = lineage([*columns, *self.filters], to_compute=True)
        is_alone = bool(self.beside) and not hidden and not any(column.alias in self.hidden for column in needed)
        read = (
            f"source.{quoted(column.stored_as)} AS {column}" if column.stored_as else column.alias
            for column in needed
            if not column.sql
        )
        stored = dict.fromkeys([*([LINE] if is_alone else self.hidden), *read])
        tables = [f"{self.source} AS source", None if is_alone else self.beside, *(column.kept_in for column in needed)]
        query = f"SELECT {', '.join(stored)} FROM {' POSITIONAL JOIN '.join(filter(None, dict.fromkeys(tables)))}"
        by_depth = sorted((column for column in needed if column.sql), key=lambda column: column.depth)
        for _, layer in itertools.groupby(by_depth, key=lambda column: column.depth):
            query = f"SELECT *, {', '.join(f'{column.sql} AS {column}' for column in layer)} FROM ({query})"
        return f"(SELECT * FROM ({query}) WHERE {' AND '.join(map(str, self.filters)) or 'true'})"

    def query(self, *, hidden: bool = False) -> str:
        named = [f"{column}::{SQL_TYPES[column.type]} AS {quoted(name)}" for name, column in self.columns.items()]
        rows = self.rows(*self.columns.values(), hidden=hidden)
        return f"SELECT {', '.join([*(self.hidden if hidden else ()), *named])} FROM {rows}"

    def summary(self, sql: str) -> Rows:
        """The rows of a query that reads nothing but `rows`. For a long table, they are computed only once."""
        return kept_rows(self.db, sql, self.file) if self.file else self.db.rows(sql)

    def count(self, condition: str = "true", *inputs: Column) -> int:
        return int(self.summary(f"SELECT count(*) FROM {self.rows(*inputs)} WHERE {condition}")[0][0])

    def to_pandas(self, *, hidden: bool = False) -> pd.DataFrame:
        return self.db.connection.execute(self.query(hidden=hidden)).df()

    def sample(self, most: int, by: Column | None = None) -> Frame:
        """At most `most` rows, the same ones each time, in their order and stored in memory.

        With `by`, values of that column are sampled, each with all its rows. Only the last may be cut short.
        """
        if self.size <= most:
            return self.stored()
        rows = self.rows(by) if by else self.rows()
        chosen = f"SELECT {LINE} FROM {rows} ORDER BY hash({by or LINE}), {LINE} LIMIT {most}"
        return self._over(f"SELECT * FROM ({self.query(hidden=True)}) WHERE {LINE} IN ({chosen}) ORDER BY {LINE}", most)

    def stored(self) -> Frame:
        """The same table, with its expressions and filters computed once and for all."""
        if not self.filters and all(column.stored_as == name for name, column in self.columns.items()):
            return self
        return self._over(self.query(hidden=True), self.size)

    def _over(self, query: str, most_rows: int) -> Frame:
        source = _new_table()
        if most_rows * len(self.columns) <= IN_MEMORY_CELLS:
            self.db.run(f"CREATE TABLE {source} AS {query}")
        else:
            write_parquet(self.db, query, self.db.scratch / source)
            source = parquet_source(self.db.scratch / source)
        columns = {
            name: Column(_new_alias(), column.type, column.origin, never_null=column.never_null, stored_as=name)
            for name, column in self.columns.items()
        }
        size = self.db.value(f"SELECT count(*) FROM {source}")
        return replace(self, source=source, size=size, columns=columns, filters=(), file=None, beside=None)


def frame_of(db: Database, source: str, size: int | None = None) -> Frame:
    described = {row[0]: row[1] for row in db.rows(f"DESCRIBE SELECT * FROM {source}")}
    columns = {
        name: Column(_new_alias(), TYPES_BY_SQL[kind], name, stored_as=name)
        for name, kind in described.items()
        if name not in RESERVED
    }
    hidden = tuple(name for name in described if name in RESERVED)
    return Frame(db, source, size or db.value(f"SELECT count(*) FROM {source}"), columns, hidden)


def open_frame(db: Database, file: Path, hidden: Path | None = None) -> Frame:
    """The table in a Parquet file of the file store. Another may hold `hidden` columns for it, row for row."""
    alone = frame_of(db, parquet_source(file))
    db.suit_to(alone.size)
    beside = f'{parquet_source(hidden)} AS "\thidden"' if hidden else None
    joined = f'(FROM {alone.source} AS "\tfile" POSITIONAL JOIN {beside})'
    frame = frame_of(db, joined, alone.size) if beside else alone
    if frame.size > MOST_ROWS_COPIED:
        # Every query reads `LINE`, so a file that lacks it, as the clean table's does, is always joined.
        if LINE not in alone.hidden:
            return replace(frame, file=file)
        return replace(frame, file=file, source=alone.source, beside=beside)
    if frame.size * len(frame.columns) > IN_MEMORY_CELLS:
        return frame
    table = _new_table()
    db.run(f"CREATE TABLE {table} AS SELECT * FROM {frame.source}")
    return replace(frame, source=table)


def fingerprint(columns: Iterable[Column | str]) -> str:
    """SQL for a hash that is equal for equal rows. A list keeps nulls in their places, and the SQL shallow."""
    return f"hash([{', '.join(f'hash({column})' for column in columns)}]::UBIGINT[])"
