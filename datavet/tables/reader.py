"""The one table reader: any supported file or database table becomes the view `cells`."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path

from datavet.db.database import Database, database
from datavet.errors import InputError, NoRows, UnreadableFile
from datavet.tables.cells import Cells, Dialect
from datavet.tables.databases.address import Address, Location
from datavet.tables.options import ReadOptions
from datavet.tables.profile import Profile, profile_cells
from datavet.tables.readers.archives import check_readable, unpack
from datavet.tables.readers.delimited import check_not_a_document, read_delimited
from datavet.tables.readers.encoding import as_utf8, detect
from datavet.tables.readers.json_records import looks_like_json, read_json_table
from datavet.tables.source_facts import SourceFacts
from datavet.text.messages import joined
from datavet.text.translation import _

NO_OPTIONS = ReadOptions()
NOTHING_RECORDED = Dialect()
HEAD_ROWS = 1000


def read_cells(
    db: Database,
    path: Location,
    options: ReadOptions = NO_OPTIONS,
    recorded: Dialect = NOTHING_RECORDED,
    may_be_empty: bool = False,
) -> Cells:
    """Return the description of a file's table, which is loaded as the view `cells`.

    `recorded` is how an earlier file of the same kind was read. It is followed only where this file is ambiguous.
    """
    with _naming_errors(path):
        cells = _loader(db, path, options, recorded)(None)
        return cells if may_be_empty else _with_rows(cells)


def read_head(path: Location, options: ReadOptions = NO_OPTIONS, recorded: Dialect = NOTHING_RECORDED) -> Cells:
    """Return the names and dialect that `read_cells` gives, having loaded only the first rows where they suffice.

    The row count and the notes describe the rows that were loaded. The whole table is loaded if later rows could
    change the answer: in JSON, if a column has neither header nor values so far, or if the first rows are refused.
    """
    with _naming_errors(path), database() as db:
        load = _loader(db, path, options, recorded)
        with suppress(InputError):
            if not (head := _with_rows(load(HEAD_ROWS))).empty_columns:
                return head
        return _with_rows(load(None))


def profile_file(path: Location, options: ReadOptions = NO_OPTIONS) -> Profile:
    with database() as db:
        return profile_cells(db, read_cells(db, path, options), options)


@contextmanager
def _naming_errors(path: Location) -> Iterator[None]:
    """Check that the file can be opened, and put its name in front of any refusal."""
    if isinstance(path, Path):
        check_readable(path)
    try:
        yield
    except InputError as error:
        raise UnreadableFile(path.name if isinstance(path, Path) else path.url, str(error)) from error


def _with_rows(cells: Cells) -> Cells:
    if not cells.rows:
        raise NoRows(joined([_("It has a header but no rows of data."), *cells.notes[-1:]]))
    return cells


def _loader(db: Database, path: Location, options: ReadOptions, recorded: Dialect) -> Callable[[int | None], Cells]:
    """Return a function that loads at most so many rows of the file, or all of them for None.

    Only the reader that is needed is imported, since importing all takes longer than reading a small file.
    """
    if isinstance(path, Address):
        from datavet.tables.databases.postgres import read_postgres

        return partial(read_postgres, db, path, options)
    given = path
    path, kind = unpack(db, path)
    is_packed = path != given
    if kind in ("sqlite", "duckdb"):
        from datavet.tables.databases.files import read_duckdb, read_sqlite

        return partial(read_sqlite if kind == "sqlite" else read_duckdb, db, path, options)
    if options.table or options.query:
        raise InputError(_("It is no database, so --table and --query do not apply. A workbook takes --sheet."))
    if kind == "parquet":
        from datavet.tables.readers.parquet import read_parquet

        return partial(read_parquet, db, path, recorded)
    if kind == "workbook":
        from datavet.tables.readers.excel import read_workbook

        return partial(read_workbook, db, path, options, recorded)
    if kind != "text":
        from datavet.tables.readers.statistical import read_statistical

        return partial(read_statistical, db, path, given, kind, options.encoding or options.earlier_encoding, recorded)
    earlier = options.earlier_encoding
    if earlier and (earlier.startswith("utf") or detect(path).startswith("utf")):
        earlier = None
    path, encoding, notes, guessed_cell = as_utf8(db, path, options.encoding or earlier, recorded.encoding)
    is_json = not options.separator and looks_like_json(path)
    # That of `sales.csv.gz` is `.csv`.
    suffix = (Path(given.stem).suffix if is_packed and Path(given.stem).suffix else given.suffix).lower()
    if not options.separator and not is_json:
        check_not_a_document(path, suffix)

    def load_text(most_rows: int | None) -> Cells:
        if is_json:
            cells = read_json_table(db, path, options.sheet)
        else:
            cells = read_delimited(db, path, options, recorded, most_rows, suffix)
        dialect = cells.dialect.model_copy(update={"encoding": encoding})
        facts = SourceFacts(guessed_cell=guessed_cell)
        return cells.model_copy(update={"notes": (*notes, *cells.notes), "dialect": dialect, "facts": facts})

    return load_text
