"""Reading every file once: tables into one database, and documents into text."""

import re
from contextlib import suppress
from functools import partial
from itertools import islice
from pathlib import Path

import ijson

from datavet.agents.injection import addresses_a_model
from datavet.answering.context.context_map import ContextMap, DocumentInfo, TableInfo
from datavet.answering.context.database_files import add_database
from datavet.answering.context.file_tables import TABLES, FileTables, noting_failure
from datavet.answering.context.formats.convert import DOCUMENTS, convert, is_plain_text
from datavet.answering.context.formats.ocr import Ocr
from datavet.answering.context.joins import likely_joins
from datavet.answering.context.reading_options import NO_OPTIONS
from datavet.answering.context.sources import Sources
from datavet.answering.context.summaries import describe_document, describe_table, has_prompt_injection
from datavet.answering.context.table_names import Names, extension_of, stem_of
from datavet.db.database import Database, database
from datavet.db.names import tidy, word_set
from datavet.db.sql import literal
from datavet.errors import InputError
from datavet.storage.blobs import store
from datavet.tables.databases.catalog import Constraint
from datavet.tables.options import ReadOptions
from datavet.tables.readers.archives import DATABASES, kind_of
from datavet.text.translation import N_, _

UNSUPPORTED = {
    **dict.fromkeys(word_set("""mp4 mov avi mkv webm m4v mpg mpeg wmv flv"""), N_("Video")),
    **dict.fromkeys(word_set("""mp3 wav flac ogg m4a"""), N_("Audio")),
}
OLDER_DOCUMENTS = word_set("""doc ppt odt odp rtf""")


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
        databases = [file for file, path in paths.items() if path.is_file() and kind_of(path) in DATABASES]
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
                    files.add(file, path, self._options(file), only_regular=True)
        elif not file.endswith(("-wal", ".wal", "-shm", "-journal", ".sas7bcat")):
            if extension in ("json", "geojson") and (structure := _json_structure(path)):
                self.structures[file] = structure
            self._add_tables_or_text(db, files, file, path)

    def _add_tables_or_text(self, db: Database, files: FileTables, file: str, path: Path) -> None:
        """Text of an unknown kind is a document, unless it is a regular table."""
        if extension_of(file) in TABLES or not is_plain_text(path):
            files.add(file, path, self._options(file))
            return
        with suppress(InputError):
            if files.add(file, path, self._options(file), only_regular=True):
                return
        self._add_document(db, files, file, path)
        if file in self.sources.reading or " " not in self.documents[-1].opening.partition("\n")[0]:
            # It may be a list, or a table with ragged rows.
            with suppress(InputError):
                files.add(file, path, self._options(file))

    def _add_document(self, db: Database, files: FileTables, file: str, path: Path) -> None:
        converted = convert(db, path, extension_of(file), self.ocr)
        text = converted.text.encode(errors="replace").decode()
        self.documents.append(describe_document(file, text, tuple(converted.notes)))
        files.add_inner(file, text, converted.tables)
        if converted.unread:
            self.unread[f"{file} (OCR)"] = converted.unread
        if addresses_a_model(text):
            self.suspect.append(file)

    def _options(self, file: str) -> ReadOptions:
        return self.sources.reading.get(file, NO_OPTIONS)

    def _name_in(self, database: str, table: str) -> str:
        """Return a free name for a database's table. That of `sales.orders` is `sales_orders`."""
        name = tidy(table).replace(".", "_")
        return self.names.take(name, f"{stem_of(database)}_{name}")

    def _record(self, db: Database, table: TableInfo) -> None:
        self.tables.append(table)
        if has_prompt_injection(db, table):
            self.suspect.append(table.file)

    def _add_database(self, db: Database, file: str, path: Path) -> None:
        snapshot = self.sources.snapshots.get(file)
        # A snapshot holds only what the options chose.
        added = add_database(db, path, NO_OPTIONS if snapshot else self._options(file), partial(self._name_in, file))
        for origin, name in added.names.items():
            self._record(db, describe_table(db, name, file, ()).model_copy(update={"origin": origin}))
        self.constraints += added.renamed(snapshot.constraints if snapshot else added.constraints)
        self.unread |= {f"{file} ({part})": why for part, why in added.unread.items()}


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
