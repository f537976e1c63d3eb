"""Tables kept in the file store between tasks."""

import hashlib
import json
from collections.abc import Iterable, Mapping
from pathlib import Path

from datavet.db.database import Database, database
from datavet.db.export import write_csv, write_parquet
from datavet.db.sql import parquet_source
from datavet.errors import DatavetError
from datavet.records import Record
from datavet.settings import settings
from datavet.storage.blobs import Blob, store
from datavet.system.progress import advance
from datavet.tables.cells import Cells, Dialect
from datavet.tables.columns import ColumnProfile
from datavet.tables.databases.address import Address, Location
from datavet.tables.fingerprint import fingerprint
from datavet.tables.limits import check_size
from datavet.tables.options import ReadOptions
from datavet.tables.policy import NO_OFFERS, Policy
from datavet.tables.profile import Profile, profile_cells, typed_query
from datavet.tables.reader import NOTHING_RECORDED, read_cells
from datavet.tables.readers.archives import check_readable, is_database_file
from datavet.text.formulas import escape_notes
from datavet.text.translation import _


class SourceFile(Record):
    path: Path
    sha256: str

    @property
    def name(self) -> str:
        return self.path.name


class TextTable(Record):
    file: Blob
    cells: Cells

    def naming(self, wanted: Iterable[str | None]) -> "TextTable":
        return TextTable(file=self.file, cells=self.cells.naming(wanted))

    def open(self, db: Database) -> Cells:
        """Return the description of the cells, having made them the view `cells`."""
        db.run(f"CREATE OR REPLACE VIEW cells AS SELECT * FROM {parquet_source(self.file.path)}")
        return self.cells


class Input(Record):
    """A table that was read, with the name and the hash that `run.json` gives it."""

    name: str
    sha256: str
    text: TextTable


class Table(Record):
    """Typed columns under their own names, and `__line`."""

    file: Blob
    cells: Cells
    profile: Profile
    text: Blob
    """The cells as written: the file of the `TextTable`."""

    @property
    def profiles(self) -> dict[str, ColumnProfile]:
        return {column.name: column for column in self.profile.columns}


class Repaired(Record):
    """A table whose file has other values than were read. Its profile still describes those."""

    table: Table
    notes: tuple[str, ...] = ()
    """What was changed. They may quote cells."""
    units: dict[str, str] = {}
    """By column, the unit that its cells named."""


class Written(Record):
    """A file, and what was changed in writing it."""

    file: Blob
    notes: tuple[str, ...] = ()


def source_file(path: Path) -> SourceFile:
    check_readable(path)
    check_size(path.stat().st_size, _("the file"), "max_file_mb", settings())
    return SourceFile(path=path.resolve(), sha256=fingerprint(path.resolve()))


def store_query(db: Database, query: str, copied: Mapping[str, str] | None = None) -> Blob:
    """`copied` has the digests of the columns that the query takes, row for row, from another stored file."""
    return store(".parquet", lambda path: write_parquet(db, query, path, copied))


def store_csv(db: Database, query: str, name: str) -> Written:
    """Store the rows as a CSV file for people. Its notes call it `name`."""
    escaped: list[int] = []
    file = store(".csv", lambda path: escaped.append(write_csv(db, query, path)))
    return Written(file=file, notes=tuple(escape_notes(name, sum(escaped))))


def read_text_table(source: SourceFile, options: ReadOptions, recorded: Dialect = NOTHING_RECORDED) -> TextTable:
    with database() as db:
        cells = read_cells(db, source.path, options, recorded)
        advance(1, 2)
        if fingerprint(source.path) != source.sha256:
            raise DatavetError(
                _("{name} changed while it was read. Run again once it is complete.", name=source.path.name)
            )
        return text_table(db, cells)


def text_table(db: Database, cells: Cells) -> TextTable:
    """Return the view `cells`, stored."""
    return TextTable(file=store_query(db, "SELECT * FROM cells"), cells=cells)


def is_database(location: Location) -> bool:
    return isinstance(location, Address) or is_database_file(location)


def read_database(location: Location, options: ReadOptions) -> Input:
    """Return the rows as they are now. Their hash does not depend on their order, which a database may change."""
    with database() as db:
        cells = read_cells(db, location, options)
        row = f"to_json([{', '.join(map(cells.column, cells.names))}])"
        content = db.value(f"SELECT sum(md5_number_lower({row})::HUGEINT) FROM cells")
        return Input(
            name=f"{location.name} ({options.table or 'query'})" if options.table or options.query else location.name,
            sha256=hashlib.sha256(json.dumps([cells.names, content]).encode()).hexdigest(),
            text=text_table(db, cells),
        )


def read_input(location: Location, options: ReadOptions, recorded: Dialect = NOTHING_RECORDED) -> Input:
    if isinstance(location, Address) or is_database(location):
        return read_database(location, options)
    source = source_file(location)
    return Input(name=location.name, sha256=source.sha256, text=read_text_table(source, options, recorded))


def type_table(
    text: TextTable, options: ReadOptions, policy: Policy = NO_OFFERS, known: Profile | None = None
) -> Table:
    """The table with each column in the format that the policy takes. `known` spares the columns that stay alike."""
    with database() as db:
        profile = profile_cells(db, text.open(db), options, policy, known.columns if known else ())
        return Table(
            file=store_query(db, typed_query(db, text.cells, profile)),
            cells=text.cells,
            profile=profile,
            text=text.file,
        )
