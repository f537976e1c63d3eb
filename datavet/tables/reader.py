"""The one table reader: any supported file becomes the view `cells`."""

from pathlib import Path

from datavet.errors import InputError
from datavet.tables.cells import Cells, Dialect
from datavet.tables.db.database import Database, database
from datavet.tables.options import ReadOptions
from datavet.tables.profile import Profile, profile_cells
from datavet.tables.readers.archives import check_readable, unwrap
from datavet.tables.readers.delimited import check_not_a_document, read_delimited
from datavet.tables.readers.encoding import as_utf8
from datavet.tables.readers.excel import read_workbook
from datavet.tables.readers.json_records import looks_like_json, read_json_table
from datavet.tables.readers.parquet import read_parquet

NO_OPTIONS = ReadOptions()
NOTHING_RECORDED = Dialect()


def read_cells(
    db: Database, path: Path, options: ReadOptions = NO_OPTIONS, recorded: Dialect = NOTHING_RECORDED
) -> Cells:
    """`recorded` is how an earlier file of the same kind was read. It settles doubts, and yields to evidence."""
    check_readable(path)
    try:
        cells = _read(db, path, options, recorded)
        if not cells.rows:
            raise InputError(" ".join(["It has a header but no rows of data.", *cells.notes[-1:]]))
    except InputError as error:
        raise InputError(f"Cannot read {path.name}. {error}") from error
    return cells


def profile_file(path: Path, options: ReadOptions = NO_OPTIONS) -> Profile:
    with database() as db:
        return profile_cells(db, read_cells(db, path, options), options)


def _read(db: Database, path: Path, options: ReadOptions, recorded: Dialect) -> Cells:
    suffix = path.suffix.lower()
    path, kind = unwrap(db, path)
    if kind == "parquet":
        return read_parquet(db, path)
    if kind == "workbook":
        return read_workbook(db, path, options, recorded)
    path, encoding, notes = as_utf8(db, path, options.encoding, recorded.encoding)
    if not options.separator and looks_like_json(path):
        cells = read_json_table(db, path, options.sheet)
    else:
        if not options.separator:
            check_not_a_document(path, suffix)
        cells = read_delimited(db, path, options, recorded)
    dialect = cells.dialect.model_copy(update={"encoding": encoding})
    return cells.model_copy(update={"notes": (*notes, *cells.notes), "dialect": dialect})
