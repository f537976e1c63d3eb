"""Reading every file once: tables into one database, and documents into text."""

import re
from contextlib import suppress
from itertools import islice
from pathlib import Path

import ijson

from datavet.agents.injection import addresses_a_model
from datavet.answering.context.context_map import ContextMap, DocumentInfo, TableInfo
from datavet.answering.context.file_tables import FileTables, noting_failure
from datavet.answering.context.formats.convert import DOCUMENTS, convert, is_plain_text
from datavet.answering.context.formats.ocr import Ocr
from datavet.answering.context.joins import likely_joins
from datavet.answering.context.sources import Sources
from datavet.answering.context.summaries import describe_document, describe_table, has_prompt_injection
from datavet.answering.context.table_names import Names, extension_of, stem_of
from datavet.db.database import Database, database
from datavet.db.names import tidy, word_set
from datavet.db.sql import literal, quoted
from datavet.errors import InputError, Refusal
from datavet.storage.blobs import store
from datavet.tables.databases.catalog import Constraint
from datavet.tables.readers import sqlite
from datavet.text.translation import N_, _

UNSUPPORTED = {
    **dict.fromkeys(word_set("""mp4 mov avi mkv webm m4v mpg mpeg wmv flv"""), N_("Video")),
    **dict.fromkeys(word_set("""mp3 wav flac ogg m4a"""), N_("Audio")),
}
OLDER_DOCUMENTS = word_set("""doc ppt odt odp rtf""")
TABLES = word_set("""csv tsv tab psv json jsonl ndjson geojson""")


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


class _ContextMapBuilder:
    def __init__(self, sources: Sources) -> None:
        self.sources = sources
        self.tables: list[TableInfo] = []
        self.documents: list[DocumentInfo] = []
        self.structures: dict[str, str] = {}
        self.unread = dict(sources.left_out)
        self.suspect: list[str] = []
        self.constraints: list[Constraint] = []
        self.names, self.ocr = Names(), Ocr(sources.ocr)

    def write_catalog(self, catalog: Path) -> None:
        paths = self.sources.paths
        databases = [file for file, path in paths.items() if sqlite.is_sqlite(path)]
        with database() as db:
            db.run(f"ATTACH {literal(str(catalog))} AS catalog")
            files = FileTables(db, self.sources, self.unread)
            # Documents and then databases come last, so that a table's own file gets its stem as its name.
            for file in sorted(paths, key=lambda file: extension_of(file) in DOCUMENTS):
                if file not in databases:
                    with noting_failure(self.unread, file):
                        self._add_file(db, files, file, paths[file])
            for table in files.write(self.names):
                self._record(db, table)
            for file in databases:
                with noting_failure(self.unread, file):
                    self._add_database(db, file, paths[file])
            self.joins = likely_joins(db, self.tables, self.constraints)
            db.run("DETACH catalog")

    def _add_file(self, db: Database, files: FileTables, file: str, path: Path) -> None:
        extension = extension_of(file)
        if extension in UNSUPPORTED:
            raise InputError(_("{what} is not supported.", what=_(UNSUPPORTED[extension])))
        if extension in OLDER_DOCUMENTS:
            raise InputError(_("This kind of document is not read. Save it as DOCX, PPTX or PDF."))
        if extension in DOCUMENTS:
            self._add_document(db, files, file, path)
            if extension == "txt":
                with suppress(InputError):
                    files.add(file, path, only_regular=True)
        elif not file.endswith(("-wal", "-shm", "-journal", ".sas7bcat")):
            if extension in ("json", "geojson") and (structure := _json_structure(path)):
                self.structures[file] = structure
            self._add_tables_or_text(db, files, file, path)

    def _add_tables_or_text(self, db: Database, files: FileTables, file: str, path: Path) -> None:
        """Text of an unknown kind is a document, unless it is a regular table."""
        if extension_of(file) in TABLES or not is_plain_text(path):
            files.add(file, path)
            return
        with suppress(InputError):
            if files.add(file, path, only_regular=True):
                return
        self._add_document(db, files, file, path)
        with suppress(InputError):
            files.add(file, path)

    def _add_document(self, db: Database, files: FileTables, file: str, path: Path) -> None:
        converted = convert(db, path, extension_of(file), self.ocr)
        text = converted.text.encode(errors="replace").decode()
        self.documents.append(describe_document(file, text, tuple(converted.notes)))
        files.add_inner(file, text, converted.tables)
        if converted.unread:
            self.unread[f"{file} (OCR)"] = converted.unread
        if addresses_a_model(text):
            self.suspect.append(file)

    def _free_name(self, *wanted: str) -> str:
        """Return the first of these names that no table has, or else the last with a number added."""
        return self.names.take(*wanted)

    def _record_table(self, db: Database, name: str, file: str) -> None:
        self._record(db, describe_table(db, name, file, ()))

    def _record(self, db: Database, table: TableInfo) -> None:
        self.tables.append(table)
        if has_prompt_injection(db, table):
            self.suspect.append(table.file)

    def _add_database(self, db: Database, file: str, path: Path) -> None:
        with sqlite.opened(path) as connection:
            names: dict[str, str] = {}
            for table in sqlite.schema(connection):
                names[table] = name = self._free_name(tidy(table), f"{stem_of(file)}_{tidy(table)}")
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
                name = self._free_name(tidy(view), f"{stem_of(file)}_{tidy(view)}")
                try:
                    sqlite.copy_view(connection, view, db, f"catalog.{quoted(name)}")
                except Refusal as error:
                    self.unread[f"{file} (view {view})"] = str(error)
                else:
                    self._record_table(db, name, file)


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
