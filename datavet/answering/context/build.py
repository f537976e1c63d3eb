"""Reading every file once: tables into one database, and documents into text."""

import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import islice
from pathlib import Path, PurePosixPath

import duckdb
import ijson

from datavet.agents.injection import addresses_a_model
from datavet.answering.context import documents
from datavet.answering.context.context_map import ContextMap, DocumentInfo, TableInfo
from datavet.answering.context.joins import likely_joins
from datavet.answering.context.sources import Sources
from datavet.answering.context.summaries import describe_document, describe_table, has_prompt_injection
from datavet.db.database import Database, database
from datavet.db.names import tidy, unused, word_set
from datavet.db.sql import literal, quoted
from datavet.errors import DatavetError, InputError, Refusal, UnreadableFile, is_out_of_space
from datavet.storage.blobs import store
from datavet.tables.cells import Cells
from datavet.tables.columns import ColumnProfile
from datavet.tables.databases.catalog import Constraint
from datavet.tables.options import ReadOptions
from datavet.tables.profile import profile_cells, typed_query
from datavet.tables.reader import read_cells
from datavet.tables.readers import sqlite
from datavet.text.translation import N_, _

DOCUMENT_EXTENSIONS = word_set("""md markdown txt text rst pdf html htm xml yaml yml sql log""")
UNSUPPORTED = {
    N_("Video"): word_set("""mp4 mov avi mkv webm m4v mpg mpeg wmv flv"""),
    N_("Audio"): word_set("""mp3 wav flac ogg m4a"""),
    N_("This kind of document"): word_set("""doc docx ppt pptx odt"""),
}
MAX_TABLES_IN_A_FILE = 100


def map_sources(sources: Sources) -> ContextMap:
    """Return the context map of the files. One that cannot be read is listed as unread, with the reason."""
    builder = _ContextMapBuilder(sources)
    return ContextMap(
        catalog=store(".duckdb", builder.write_catalog),
        tables=tuple(builder.tables),
        documents=tuple(builder.documents),
        joins=tuple(builder.joins),
        structures=builder.structures,
        unread=builder.unread,
        suspect=tuple(dict.fromkeys(builder.suspect)),
    )


def _why_unread(error: Exception) -> str:
    """Return the error's first line, without the name of the file, beside which it is listed."""
    return (error.reason if isinstance(error, UnreadableFile) else str(error)).splitlines()[0][:300]


def _stem(file: str) -> str:
    return tidy(PurePosixPath(re.sub(r"\.(gz|bz2|xz)$", "", file)).stem) or "table"


def _extension(file: str) -> str:
    return PurePosixPath(file).suffix[1:].lower()


def _column_with_zone(column: ColumnProfile) -> str:
    """Return the SQL that selects a column, as TIMESTAMPTZ if its values named a time zone."""
    name = quoted(column.name)
    return f"{name}::TIMESTAMPTZ AS {name}" if column.zoned else name


class _ContextMapBuilder:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.tables: list[TableInfo] = []
        self.documents: list[DocumentInfo] = []
        self.structures: dict[str, str] = {}
        self.unread = dict(sources.left_out)
        self.suspect: list[str] = []
        self.constraints: list[Constraint] = []

    def write_catalog(self, catalog: Path) -> None:
        with database() as db:
            db.run(f"ATTACH {literal(str(catalog))} AS catalog")
            # Databases come last, so that a file gets its own stem as its table's name.
            for file, path in sorted(self.sources.paths.items(), key=lambda item: sqlite.is_sqlite(item[1])):
                try:
                    self._add_file(db, file, path)
                except (DatavetError, duckdb.Error, UnicodeError) as error:
                    if is_out_of_space(error):
                        raise
                    self.unread[file] = _why_unread(error)
            self.joins = likely_joins(db, self.tables, self.constraints)
            db.run("DETACH catalog")

    def _add_file(self, db: Database, file: str, path: Path) -> None:
        extension = _extension(file)
        for what, extensions in UNSUPPORTED.items():
            if extension in extensions:
                raise InputError(_("{what} is not supported.", what=_(what)))
        if sqlite.is_sqlite(path):
            self._add_database(db, file, path)
        elif extension in DOCUMENT_EXTENSIONS:
            self._add_document(db, file, path)
            if extension == "txt":
                with suppress(InputError):
                    self._add_tables(db, file, path, fewest_columns=2)
        elif not file.endswith(("-wal", "-shm", "-journal", ".sas7bcat")):
            if extension in ("json", "geojson") and (structure := _json_structure(path)):
                self.structures[file] = structure
            self._add_tables(db, file, path)

    def _add_document(self, db: Database, file: str, path: Path) -> None:
        text = documents.read_text(db, path).encode(errors="replace").decode()
        self.documents.append(describe_document(file, text))
        if addresses_a_model(text):
            self.suspect.append(file)

    def _free_name(self, *wanted: str) -> str:
        """Return the first of these names that no table has, or else the last with a number added."""
        taken = {table.name.lower() for table in self.tables}
        return next((wanted_name for wanted_name in wanted if wanted_name.lower() not in taken), None) or unused(
            wanted[-1], taken, "_"
        )

    def _record_table(self, db: Database, name: str, file: str, notes: tuple[str, ...] = ()) -> None:
        self.tables.append(describe_table(db, name, file, notes))
        if has_prompt_injection(db, self.tables[-1]):
            self.suspect.append(file)

    def _is_duplicate(self, db: Database, name: str, file: str) -> bool:
        """Return whether the table repeats the one that the reader found first in the same sheet."""

        def content(table: str) -> object:
            return db.row(f"SELECT count(*), sum(hash(whole::VARCHAR)) FROM catalog.{quoted(table)} AS whole")

        siblings = [
            loaded.name for loaded in self.tables if loaded.file == file and name.startswith(f"{loaded.name}_line")
        ]
        return any(content(sibling) == content(name) for sibling in siblings)

    def _add_database(self, db: Database, file: str, path: Path) -> None:
        with sqlite.opened(path) as connection:
            names: dict[str, str] = {}
            for table in sqlite.schema(connection):
                names[table] = name = self._free_name(tidy(table), f"{_stem(file)}_{tidy(table)}")
                sqlite.copy_table(connection, table, db, f"catalog.{quoted(name)}")
                self._record_table(db, name, file)
            self.constraints += [
                Constraint(
                    table=name,
                    columns=tuple(columns),
                    parent=parent and names.get(parent, parent),
                    parent_columns=tuple(key),
                )
                for table, name in names.items()
                for columns, parent, key in sqlite.constraints(connection, table)
            ]
            for view in sqlite.schema(connection, "'view'"):
                name = self._free_name(tidy(view), f"{_stem(file)}_{tidy(view)}")
                try:
                    sqlite.copy_view(connection, view, db, f"catalog.{quoted(name)}")
                except Refusal as error:
                    self.unread[f"{file} (view {view})"] = str(error)
                else:
                    self._record_table(db, name, file)

    def _add_tables(self, db: Database, file: str, path: Path, fewest_columns: int = 1) -> None:
        """Add every table in a file. The first is named after the file, and the others get a suffix."""
        stem = _stem(file)
        stem = self._free_name(stem, f"{stem}_{_extension(file)}")
        pending, known = [(stem, ReadOptions())], {ReadOptions()}
        while pending and len(known) - len(pending) < MAX_TABLES_IN_A_FILE:
            wanted, options = pending.pop(0)
            try:
                cells = read_cells(db, path, options)
                if len(cells.names) < fewest_columns or (fewest_columns > 1 and cells.ragged_lines):
                    return
                profile, name = profile_cells(db, cells, options), self._free_name(wanted)
                selected = ", ".join(map(_column_with_zone, profile.columns))
                typed = f"SELECT {selected} FROM ({typed_query(db, cells, profile)})"
                db.run(f"CREATE TABLE catalog.{quoted(name)} AS {typed}")
                if self._is_duplicate(db, name, file):
                    db.run(f"DROP TABLE catalog.{quoted(name)}")
                else:
                    self._record_table(db, name, file, profile.notes)
                more = [further for further in _other_tables(stem, options, cells) if further[1] not in known]
                pending += more
                known |= {further for __, further in more}
            except InputError as error:
                if options == ReadOptions():
                    raise
                self.unread[f"{file} ({options.sheet or f'line {options.header_line}'})"] = _why_unread(error)
            finally:
                db.run("DROP VIEW IF EXISTS cells; DROP TABLE IF EXISTS grid")


def _other_tables(stem: str, options: ReadOptions, cells: Cells) -> Iterator[tuple[str, ReadOptions]]:
    """Yield a name and reading options for each further table that the reader noticed in the file."""
    base = f"{stem}_{tidy(options.sheet)}" if options.sheet else stem
    for line in filter(None, [*cells.tables_above, cells.next_table]):
        yield f"{base}_line{line}", ReadOptions(sheet=options.sheet, header_line=line)
    if options == ReadOptions():
        yield from ((f"{stem}_{tidy(sheet)}", ReadOptions(sheet=sheet)) for sheet in cells.other_sheets)


def _json_structure(path: Path) -> str | None:
    """Return the paths near a JSON file's start, such as `orders[].lines[].price`, or None for flat records."""
    kinds: dict[str, str] = {}
    with path.open("rb") as file, suppress(ijson.JSONError, UnicodeError, ValueError):
        for prefix, event, __ in islice(ijson.parse(file), 5_000):
            if event in ("string", "number", "boolean"):
                kinds.setdefault(re.sub(r"(?:^|\.)item(?=\.|$)", "[]", prefix), event)
    if all(kind == "table" or re.fullmatch(r"(?:records)?\[\]\.[^.\[]+", kind) for kind in kinds):
        return None
    first = ", ".join(f"{where[:80]}: {kind}" for where, kind in islice(kinds.items(), 25))
    return f"{first}, …" if len(kinds) > 25 else first
