"""A table as SQL expressions over a stored one. Changing a column costs nothing until rows are asked for."""

from __future__ import annotations

import itertools
import uuid
from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

from datavet.db import lookup
from datavet.db.contents import Contents, column_digests, digest
from datavet.db.database import FEWEST_SHARED_CELLS, Database
from datavet.db.export import write_parquet
from datavet.db.names import LINE, RESERVED, find_column, unused
from datavet.db.sql import contains, parquet_source, quoted
from datavet.db.summaries import Rows, kept_rows
from datavet.db.types import SQL_TYPES, ColumnType
from datavet.errors import Refusal
from datavet.system.interrupts import interruptible
from datavet.text.formatting import alternatives

if TYPE_CHECKING:
    import pandas as pd

IN_MEMORY_CELLS = 30_000_000
MOST_ROWS_COPIED = 100_000
"""A longer table is long. Copying a short one into memory spares each query the opening of its file."""
TYPES_BY_SQL = {sql: kind for kind, sql in SQL_TYPES.items()}
T = TypeVar("T")


@dataclass(frozen=True, eq=False)
class Column:
    """In an f-string, a column is its SQL name inside `Frame.rows`.

    That name is never the header, so no header can collide with a name that a query makes up. It is a hash of the
    column's stored bytes, or of its SQL, so a query on unchanged columns is the same text after a correction.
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


def _alias(*definition: str) -> str:
    # No column of a file has a tab in its name.
    return f'"\t{digest(*definition)[:20]}"'


def _new_table() -> str:
    return f"stored_{uuid.uuid4().hex}"


def computed(sql: str, kind: ColumnType, *inputs: Column, never_null: bool = False) -> Column:
    depth = 1 + max((column.depth for column in inputs), default=0)
    origin = inputs[0].origin if inputs else ""
    return Column(_alias(sql, kind), kind, origin, sql, inputs, depth, never_null)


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
    contents: Contents | None = None

    @property
    def is_long(self) -> bool:
        return self.size > MOST_ROWS_COPIED

    @property
    def _known(self) -> Contents | None:
        """What the source holds, unless the frame was given another source since."""
        return self.contents if self.contents and self.contents.source == self.source else None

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
        name = self.name(name)
        items, place = list(self.columns.items()), list(self.columns).index(name)
        before, after = items[:place], items[place + 1 :]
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
        """`parse` of a text column. Parsing is costly, so it is done now, once for each spelling."""
        rows, value = replace(self, filters=()).rows(text), parse(str(text))
        if not self.is_long:
            query = f"""SELECT value FROM (SELECT {text}, row_number() OVER () AS place FROM {rows})
                LEFT JOIN (SELECT {text}, {value} AS value FROM (SELECT DISTINCT {text} FROM {rows})
                           WHERE {text} IS NOT NULL) USING ({text}) ORDER BY place"""
        elif (looked_up := lookup.per_spelling(self.summary, rows, str(text), parse, SQL_TYPES[kind])) != value:
            return computed(looked_up, kind, text)
        else:
            query = f"SELECT {value} AS value FROM {rows}"
        name = "parsed_" + digest(kind, self._known.key(query) if self._known else query)[:24]
        query = f"SELECT value::{SQL_TYPES[kind]} AS {name} FROM ({query})"
        if self._known:
            return Column(name, kind, text.origin, inputs=(text,), kept_in=self.db.kept_table(name, query))
        self.db.run(f"CREATE TABLE IF NOT EXISTS {name} AS {query}")
        return Column(name, kind, text.origin, inputs=(text,), kept_in=name)

    def rows(self, *columns: Column, hidden: bool = False) -> str:
        """A subquery with these columns and `LINE`, or with all `hidden` ones. It computes only what they need."""
        needed: dict[str, Column] = {}
        for column in sorted(lineage([*columns, *self.filters], to_compute=True), key=lambda column: column.depth):
            needed.setdefault(column.alias, column)
        read = (
            f"source.{quoted(column.stored_as)} AS {column}" if column.stored_as else column.alias
            for column in needed.values()
            if not column.sql
        )
        stored = dict.fromkeys([*(name for name in self.hidden if hidden or name == LINE), *read])
        tables = dict.fromkeys([f"{self.source} AS source", *(column.kept_in for column in needed.values())])
        query = f"SELECT {', '.join(stored)} FROM {' POSITIONAL JOIN '.join(filter(None, tables))}"
        derived = (column for column in needed.values() if column.sql)
        for _, layer in itertools.groupby(derived, key=lambda column: column.depth):
            query = f"SELECT *, {', '.join(f'{column.sql} AS {column}' for column in layer)} FROM ({query})"
        if self.filters:
            query = f"SELECT * FROM ({query}) WHERE {' AND '.join(map(str, self.filters))}"
        return f"({query})"

    def query(self, *, hidden: bool = False) -> str:
        named = [f"{column}::{SQL_TYPES[column.type]} AS {quoted(name)}" for name, column in self.columns.items()]
        rows = self.rows(*self.columns.values(), hidden=hidden)
        return f"SELECT {', '.join([*(self.hidden if hidden else ()), *named])} FROM {rows}"

    def summary(self, sql: str) -> Rows:
        """The rows of a query that reads nothing but `rows`. They are computed once for the same values."""
        if not (known := self._known):
            return self.db.rows(sql)
        key = known.key(sql)
        if known.folder:
            return kept_rows(self.db, sql, known.folder, key)
        return self.db.remembered(key, lambda: self.db.rows(sql))

    def remembered(self, work: Hashable, columns: Sequence[Column], compute: Callable[[], T]) -> T:
        """The result of `compute`, which reads only these columns. It is computed once for the same values.

        `work` names the computation, with any other arguments. The result is shared, so nobody may change it.
        """
        if not (known := self._known):
            return compute()
        return self.db.remembered((work, *map(str, columns), known.key(self.rows(*columns))), compute)

    def work_ahead(self, jobs: Iterable[Callable[[], object]]) -> None:
        """Do work side by side whose results are remembered, for code that then asks for them in turn.

        An error is left for that code to meet again, where it can name the part that failed.
        """

        def tried(job: Callable[[], object]) -> None:
            with suppress(Exception), interruptible():
                job()

        if self._known and FEWEST_SHARED_CELLS <= self.size * len(self.columns) <= IN_MEMORY_CELLS:
            self.db.side_by_side(partial(tried, job) for job in jobs)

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
        query = f"SELECT * FROM ({self.query(hidden=True)}) WHERE {LINE} IN ({chosen}) ORDER BY {LINE}"
        return self._over(query, most, chosen)

    def stored(self) -> Frame:
        """The same table, with its expressions and filters computed once and for all."""
        if not self.filters and all(column.stored_as == name for name, column in self.columns.items()):
            return self
        return self._over(self.query(hidden=True), self.size, self.rows())

    def _over(self, query: str, most_rows: int, selection: str) -> Frame:
        """The frame over a copy of the query's rows. `selection` is the SQL that picks them."""
        source = _new_table()
        if most_rows * len(self.columns) <= IN_MEMORY_CELLS:
            self.db.run(f"CREATE TABLE {source} AS {query}")
        else:
            write_parquet(self.db, query, self.db.scratch / source)
            source = parquet_source(self.db.scratch / source)
        columns = {
            name: Column(_alias(old.alias, name), old.type, old.origin, never_null=old.never_null, stored_as=name)
            for name, old in self.columns.items()
        }
        known = self._known
        contents = known and Contents(source, {**known.hidden, LINE: known.key(selection)})
        size = self.db.value(f"SELECT count(*) FROM {source}")
        return replace(self, source=source, size=size, columns=columns, filters=(), contents=contents)


def frame_of(db: Database, source: str, size: int | None = None) -> Frame:
    """The frame of any table or subquery. Nothing about it is remembered, since its rows may change."""
    described = {row[0]: row[1] for row in db.rows(f"DESCRIBE SELECT * FROM {source}")}
    unique = _new_table()
    columns = {
        name: Column(_alias(unique, name), TYPES_BY_SQL[kind], name, stored_as=name)
        for name, kind in described.items()
        if name not in RESERVED
    }
    hidden = tuple(name for name in described if name in RESERVED)
    return Frame(db, source, size or db.value(f"SELECT count(*) FROM {source}"), columns, hidden)


def digests_of(db: Database, file: Path) -> dict[str, str]:
    return db.remembered(("digests", file), lambda: column_digests(db, file))


def open_frame(db: Database, file: Path) -> Frame:
    """The table in a Parquet file of the file store. A long one is read where it lies, and a short one is copied."""
    frame, digests = db.remembered(file, lambda: frame_of(db, parquet_source(file))), digests_of(db, file)
    db.suit_to(frame.size)
    source = frame.source
    if not frame.is_long and frame.size * len(frame.columns) <= IN_MEMORY_CELLS:
        source = db.kept_table(f"file_{digest(source)[:24]}", f"FROM {source}")
    columns = {name: replace(column, alias=_alias(digests[name])) for name, column in frame.columns.items()}
    contents = Contents(source, {name: digests[name] for name in frame.hidden}, file.parent if frame.is_long else None)
    return replace(frame, db=db, source=source, columns=columns, contents=contents)


def fingerprint(columns: Iterable[Column | str]) -> str:
    """SQL for a hash that is equal for equal rows. A list keeps nulls in their places, and the SQL shallow."""
    return f"hash([{', '.join(f'hash({column})' for column in columns)}]::UBIGINT[])"
