"""Tables kept in the file store between tasks."""

from collections.abc import Iterable, Mapping
from pathlib import Path

from datavet.errors import DatavetError
from datavet.records import Record
from datavet.settings import settings
from datavet.storage.blobs import Blob, store
from datavet.storage.files import sha256_of
from datavet.tables.cells import Cells
from datavet.tables.db.database import Database, database
from datavet.tables.db.export import write_parquet
from datavet.tables.db.sql import parquet_source
from datavet.tables.formats import ColumnFormat
from datavet.tables.limits import check_size
from datavet.tables.options import ReadOptions
from datavet.tables.profile import ColumnProfile, Profile, profile_cells, typed_query
from datavet.tables.reader import read_cells
from datavet.tables.readers.archives import check_readable


class SourceFile(Record):
    path: Path
    sha256: str


class TextTable(Record):
    file: Blob
    cells: Cells

    def naming(self, wanted: Iterable[str | None]) -> "TextTable":
        return TextTable(file=self.file, cells=self.cells.naming(wanted))


class Table(Record):
    """Typed columns under their own names, and `__line`."""

    file: Blob
    cells: Cells
    profile: Profile
    text: Blob
    """The cells as written: the file of the `TextTable`."""
    overruled: dict[str, ColumnProfile] = {}
    """How each column would have been read, had its format not been given."""

    @property
    def as_inferred(self) -> dict[str, ColumnProfile]:
        return {each.name: each for each in self.profile.columns} | self.overruled


def source_file(path: Path) -> SourceFile:
    check_readable(path)
    check_size(path.stat().st_size, "the file", "max_file_mb", settings())
    return SourceFile(path=path.resolve(), sha256=sha256_of(path))


def store_query(db: Database, query: str) -> Blob:
    return store(".parquet", lambda path: write_parquet(db, query, path))


def read_text_table(source: SourceFile, options: ReadOptions) -> TextTable:
    with database() as db:
        cells = read_cells(db, source.path, options)
        if sha256_of(source.path) != source.sha256:
            raise DatavetError(f"{source.path.name} changed while it was read. Run again once it is complete.")
        return TextTable(file=store_query(db, "SELECT * FROM cells"), cells=cells)


def type_table(text: TextTable, options: ReadOptions, formats: Mapping[str, ColumnFormat] | None = None) -> Table:
    """The table with each column in its given format, or else in the one that its cells show."""
    with database() as db:
        db.run(f"CREATE VIEW cells AS SELECT * FROM {parquet_source(text.file.path)}")
        profile = profile_cells(db, text.cells, options, recorded=formats)
        return Table(
            file=store_query(db, typed_query(db, text.cells, profile)),
            cells=text.cells,
            profile=profile,
            text=text.file,
        )
