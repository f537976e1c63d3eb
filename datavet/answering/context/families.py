"""Like files as one table, a family. Their cells are typed together, so that one file's dates settle another's."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from uuid import uuid4

from datavet.answering.context.context_map import Member, TableInfo
from datavet.answering.context.repairs.precedents import Precedent
from datavet.db.database import Database
from datavet.db.names import LINE, match_name
from datavet.db.sql import literal, quoted
from datavet.tables.cells import Cells
from datavet.tables.columns import ColumnProfile
from datavet.tables.options import ReadOptions
from datavet.tables.profile import Profile, profile_cells, typed_query
from datavet.text.formatting import examples
from datavet.values.conventions import Conventions
from datavet.values.formats import ColumnFormat

WIDER_TYPES = (("BIGINT", "DOUBLE"), ("DATE", "TIMESTAMP", "TIMESTAMP WITH TIME ZONE"))
"""Within each, a later type holds the values of the earlier ones."""


@dataclass(frozen=True)
class Typed:
    """A table with typed columns and no name yet. Its column `LINE` holds the number of each row's file."""

    table: str
    columns: tuple[ColumnProfile, ...]
    notes: tuple[str, ...]
    """On how its columns were read."""
    rows: int
    conventions: Conventions

    def select(self, *more: str) -> str:
        return f"SELECT {', '.join([*(quoted(column.name) for column in self.columns), *more])} FROM {self.table}"

    def of_file(self, db: Database, number: int) -> "Typed":
        """Return a copy of one file's rows."""
        table = _new_table()
        rows = db.value(f"CREATE TABLE {table} AS FROM {self.table} WHERE {LINE} = {number}")
        return replace(self, table=table, rows=rows)


def _new_table() -> str:
    return f"catalog.typed_{uuid4().hex}"


def type_cells(
    db: Database, cells: Cells, options: ReadOptions, precedent: Precedent | None, file_number: str = LINE
) -> Typed:
    """Type the view `cells` into a new table of the catalog. `file_number` is SQL."""
    earlier, types = (precedent.conventions, precedent.types) if precedent else (Conventions(), {})
    if cells.rows:
        profile = profile_cells(db, cells.model_copy(update={"notes": ()}), options, earlier=earlier)
    else:
        profile = Profile(rows=0, columns=tuple(map(_empty_column, cells.names)), notes=(), conventions=earlier)
    table = _new_table()
    columns = (
        f"NULL::{kind} AS {quoted(one.name)}"
        if one.missing == cells.rows and (kind := types.get(one.name))
        else _with_zone(one)
        for one in profile.columns
    )
    selected = ", ".join([*columns, f"{file_number} AS {LINE}"])
    db.run(f"CREATE TABLE {table} AS SELECT {selected} FROM ({typed_query(db, cells, profile)})")
    return Typed(table, profile.columns, profile.notes, cells.rows, profile.conventions)


def _empty_column(name: str) -> ColumnProfile:
    return ColumnProfile(name=name, format=ColumnFormat(type="text"), missing=0, distinct=0, min=None, max=None)


def _with_zone(column: ColumnProfile) -> str:
    """Return the SQL that selects a column, as TIMESTAMPTZ if its values named a time zone."""
    name = quoted(column.name)
    return f"{name}::TIMESTAMPTZ AS {name}" if column.zoned else name


@dataclass
class Stack:
    """The cells of files that were written alike, as text, one file below another."""

    cells: Cells
    """Those of the first file."""
    options: ReadOptions
    precedent: Precedent | None
    table: str = field(default_factory=lambda: f"stack_{uuid4().hex}")
    rows: dict[int, int] = field(default_factory=dict)
    """By the number of the file."""

    def add(self, db: Database, cells: Cells, number: int) -> None:
        """Add the view `cells`, whose columns may be in another order."""
        theirs = (cells.column(match_name(name, cells.names) or name) for name in self.cells.names)
        columns = ", ".join(f"{column} AS c{at}" for at, column in enumerate(theirs))
        rows = f"SELECT {number} AS {LINE}, {columns} FROM cells"
        db.run(f"INSERT INTO {self.table} {rows}" if self.rows else f"CREATE TABLE {self.table} AS {rows}")
        self.rows[number] = cells.rows

    def typed(self, db: Database, only: int | None = None) -> Typed:
        """Return the typed rows of all the files, or of one as if it stood alone."""
        db.run(f"CREATE OR REPLACE VIEW cells AS FROM {self.table}{'' if only is None else f' WHERE {LINE} = {only}'}")
        rows = sum(self.rows.values()) if only is None else self.rows[only]
        try:
            return type_cells(db, self.cells.model_copy(update={"rows": rows}), self.options, self.precedent)
        finally:
            db.run("DROP VIEW cells")


def _common_type(types: set[str]) -> str:
    wider = next((kinds for kinds in (*WIDER_TYPES, tuple(types)[:1]) if types and types <= set(kinds)), None)
    return max(types, key=wider.index) if wider else "VARCHAR"


def column_types(db: Database, parts: Sequence[Typed]) -> dict[str, set[str]]:
    """Return the types that each column has in those parts where it holds anything, or else in the first."""
    types: dict[str, set[str]] = {column.name: set() for column in parts[0].columns}
    first: dict[str, str] = {}
    for part in parts:
        for column, (__, kind, *__) in zip(part.columns, db.rows(f"DESCRIBE {part.table}"), strict=False):
            first.setdefault(name := match_name(column.name, types) or column.name, kind)
            if column.missing < part.rows:
                types[name].add(kind)
    return {name: kinds or {first[name]} for name, kinds in types.items()}


def text_columns(db: Database, parts: Sequence[Typed]) -> set[str]:
    """Return the columns that are text once the parts are one table."""
    return {name.casefold() for name, types in column_types(db, parts).items() if _common_type(types) == "VARCHAR"}


def write_family(db: Database, name: str, parts: Sequence[Typed], files: Sequence[str], file_column: str) -> list[str]:
    """Write the parts to the catalog as one table, and return the notes on it. `files` are in the order of numbers."""
    table, types = f"catalog.{quoted(name)}", column_types(db, parts)
    columns = ", ".join(f"{quoted(column)} {_common_type(kinds)}" for column, kinds in types.items())
    db.run(f"CREATE TABLE {table} ({columns}, {quoted(file_column)} VARCHAR)")
    file = f"[{', '.join(literal(file_label(file)) for file in files)}][{LINE} + 1] AS {quoted(file_column)}"
    for part in parts:
        db.run(f"INSERT INTO {table} BY NAME {part.select(file)}")
    notes = list(dict.fromkeys(note for part in parts for note in part.notes))
    if mixed := [column for column, kinds in types.items() if len(kinds) > 1 and _common_type(kinds) == "VARCHAR"]:
        notes.append(f"The files give {examples(mixed)} different types, so here that is text.")
    return notes


def file_label(file: str) -> str:
    """Return what a family's column of files holds for this one."""
    return file.rpartition("/")[2]


def create_member_views(db: Database, schema: str, table: TableInfo) -> None:
    """Give each file of a family its own name in a schema, such as `catalog`, that has the family's table."""
    if views := list(_views(schema, table)):
        db.run(f"BEGIN; {'; '.join(views)}; COMMIT")


def _views(schema: str, table: TableInfo) -> Iterable[str]:
    for member in table.members:
        if member.is_view:
            rows = member_rows(table, member, quoted(table.name))
            yield f"CREATE VIEW IF NOT EXISTS {schema}.{quoted(member.name)} AS {rows}"


def member_rows(table: TableInfo, member: Member, source: str) -> str:
    """Return the query for one file's rows among those of its family in `source`."""
    column = quoted(table.file_column)
    return f"SELECT * EXCLUDE ({column}) FROM {source} WHERE {column} = {literal(file_label(member.file))}"
