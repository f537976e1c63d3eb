"""A folder whose files are the parts of one table: plain files of any format, or a partitioned Parquet dataset."""

import re
from collections.abc import Iterator
from pathlib import Path

from datavet.db.database import database
from datavet.db.names import match_name, tidy
from datavet.db.sql import literal, parquet_source
from datavet.errors import InputError, NoRows, UnreadableFile
from datavet.records import Record
from datavet.tables.cells import Cells, Dialect
from datavet.tables.options import ReadOptions
from datavet.tables.readers.parquet_folders import TABLE_LOGS, partition_of
from datavet.tables.stored import Input, SourceFile, TextTable, read_text_table, source_file, text_table
from datavet.text.translation import _


class Part(Record):
    name: str
    """Its path inside the folder."""
    source: SourceFile
    partition: dict[str, str | None]
    """The values that folder names such as `year=2024` give to all its rows."""


def files_in(folder: Path) -> list[Path]:
    """Return the files in the order of their paths, in which `2` comes before `10`. Raises `InputError` for none."""
    try:
        files = list(_files_under(folder))
    except OSError as error:
        raise InputError(_("Cannot read {path}: {reason}.", path=error.filename, reason=error.strerror)) from None
    if not files:
        raise InputError(_("The folder {path} has no files.", path=folder))
    return sorted(files, key=lambda path: re.sub("[0-9]+", lambda digits: digits[0].zfill(20), path.as_posix()))


def _files_under(folder: Path) -> Iterator[Path]:
    """Names that start with `_` or `.` are a writer's own records, such as `_SUCCESS`."""
    if any((folder / name).exists() for name in TABLE_LOGS):
        raise InputError(
            _("{path} is a Delta or Hudi table, whose files also hold deleted rows. Export it first.", path=folder)
        )
    for path in folder.iterdir():
        if path.name.startswith(".") or (path.name.startswith("_") and "=" not in path.name):
            continue
        yield from _files_under(path) if path.is_dir() and not path.is_symlink() else [path]


def parts_in(folder: Path) -> list[Part]:
    return [
        Part(name=path.relative_to(folder).as_posix(), source=source_file(path), partition=partition_of(path, folder))
        for path in files_in(folder)
    ]


def read_part(part: Part, options: ReadOptions, recorded: Dialect) -> Input | None:
    """Return the part with its partition's columns, or None if it has a header and no rows."""
    try:
        text = read_text_table(part.source, options, recorded)
    except UnreadableFile as error:
        if isinstance(error.__cause__, NoRows):
            return None
        raise UnreadableFile(part.name, error.reason) from error
    return Input(name=part.name, sha256=part.source.sha256, text=_with_constants(text, part.partition))


def _with_constants(text: TextTable, values: dict[str, str | None]) -> TextTable:
    cells = text.cells
    if not (added := {tidy(name): value for name, value in values.items() if not match_name(name, cells.names)}):
        return text
    fields = {"names": (*cells.names, *added), "headers": cells.headers and (*cells.headers, *added)}
    constants = [f"{literal(value)}::VARCHAR AS c{at}" for at, value in enumerate(added.values(), len(cells.names))]
    with database() as db:
        source = parquet_source(text.file.path)
        db.run(f"CREATE VIEW cells AS SELECT *, {', '.join(constants)} FROM {source}")
        return text_table(db, Cells(**cells.model_dump() | fields))
