"""Small results that are costly to compute, kept for later stages and runs.

A query on a long table is keyed by its SQL and by the bytes of the columns that it reads, so its result outlasts a
change to other columns. One about the training rows lasts only while the split does.
"""

import hashlib
import itertools
import os
import pickle
import re
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Any

import duckdb

from datavet.context import setting
from datavet.db.database import Database, database
from datavet.db.names import RESERVED
from datavet.db.sql import file_literal, parquet_source, quoted
from datavet.storage.blobs import Blob
from datavet.storage.files import replacing

Rows = list[tuple[Any, ...]]
SUFFIX = ".summary"
QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
VALUE_TYPES = {"decimal.Decimal", "datetime.date", "datetime.datetime", "datetime.time", "datetime.timedelta"}
_written: ContextVar[set[Path] | None] = ContextVar("summaries_written", default=None)


@contextmanager
def ignoring_earlier_summaries() -> Iterator[None]:
    """Within this, only the results that were computed within it are reused."""
    with setting(_written, set()):
        yield


def query_key(sql: str, file: Path | None) -> str:
    """Return a hash of the SQL. With the `file` that it reads, it is equal for the same work on the same values."""
    if file:
        read = [(name, each) for name, each in _column_digests(file).items() if name in RESERVED or quoted(name) in sql]
        sql = repr([duckdb.__version__, _renumbered(sql.replace(parquet_source(file), "file")), read])
    return hashlib.sha256(sql.encode()).hexdigest()


def kept_rows(db: Database, sql: str, file: Path) -> Rows:
    """Return the rows of a query on a file of the file store. They are kept there too, and expire alike."""
    path = file.with_name(query_key(sql, file) + SUFFIX)
    rows = recalled(path)
    return kept(path, db.rows(sql)) if rows is None else rows


def summary_path(question: object) -> Path:
    """Return where in the file store the answer to a question is kept. Its `repr` must hold all that it depends on."""
    return Blob(sha256=hashlib.sha256(repr(question).encode()).hexdigest(), suffix=SUFFIX).path


def recalled(path: Path) -> Rows | None:
    """Return the rows that were kept in this file, or None if they must be computed."""
    written = _written.get()
    if written is None or path in written:
        # A damaged pickle can raise any error.
        with suppress(Exception), path.open("rb") as file:
            rows: Rows = _ValuesOnly(file).load()
            os.utime(path)
            return rows
    return None


def kept(path: Path, rows: Rows) -> Rows:
    """Return the rows, having written them to this file."""
    with replacing(path) as draft:
        draft.write_bytes(pickle.dumps(rows))
    if (written := _written.get()) is not None:
        written.add(path)
    return rows


def _renumbered(sql: str) -> str:
    """The SQL with its made-up column names numbered from 0, so that equal queries are equal text."""
    serials: defaultdict[str, int] = defaultdict(itertools.count().__next__)
    return QUOTED.sub(lambda found: f'"\t{serials[found[0]]}"' if found[0].startswith('"\t') else found[0], sql)


@lru_cache(maxsize=8)
def _column_digests(path: Path) -> dict[str, str]:
    """A hash of each column's type and stored bytes, by its name. A file of the store never changes."""
    with database() as db, path.open("rb") as file:
        types = {name: kind for name, kind, *_ in db.rows(f"DESCRIBE FROM {parquet_source(path)}")}
        digests = [hashlib.sha256(kind.encode()) for kind in types.values()]
        for column, start, size in db.rows(
            f"""SELECT column_id, coalesce(dictionary_page_offset, data_page_offset), total_compressed_size
            FROM parquet_metadata({file_literal(path)}) ORDER BY row_group_id, column_id"""
        ):
            file.seek(start)
            digests[column].update(file.read(size))
    return {name: digest.hexdigest() for name, digest in zip(types, digests, strict=True)}


class _ValuesOnly(pickle.Unpickler):
    """Loads cell values and nothing that could run, since a cache may be shared."""

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in VALUE_TYPES:
            raise pickle.UnpicklingError(f"{module}.{name} is no type of a cell.")
        return super().find_class(module, name)
