"""The results of queries on a long table, kept so that later stages and runs need not read its rows again.

A result is keyed by its SQL and by the bytes of the columns that it reads, so it outlasts a change to other columns.
One about the training rows lasts only while the split does.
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

from datavet.storage.files import replacing
from datavet.tables.db.database import Database, database
from datavet.tables.db.sql import file_literal, parquet_source, quoted
from datavet.tables.names import RESERVED

Rows = list[tuple[Any, ...]]
QUOTED = re.compile(r"""'[^']*'|"[^"]*\"""")
VALUE_TYPES = {"decimal.Decimal", "datetime.date", "datetime.datetime", "datetime.time", "datetime.timedelta"}
_written: ContextVar[set[Path] | None] = ContextVar("summaries_written", default=None)


@contextmanager
def ignoring_earlier_summaries() -> Iterator[None]:
    """Within this, only the results that were computed within it are reused."""
    token = _written.set(set())
    try:
        yield
    finally:
        _written.reset(token)


def query_key(sql: str, file: Path | None) -> str:
    """Return a hash of the SQL. With the `file` that it reads, it is equal for the same work on the same values."""
    if file:
        read = [(name, each) for name, each in _column_digests(file).items() if name in RESERVED or quoted(name) in sql]
        sql = repr([duckdb.__version__, _renumbered(sql.replace(parquet_source(file), "file")), read])
    return hashlib.sha256(sql.encode()).hexdigest()


def kept_rows(db: Database, sql: str, file: Path) -> Rows:
    """Return the rows of a query on a file of the file store. They are kept there too, and expire alike."""
    path, written = file.with_name(f"{query_key(sql, file)}.summary"), _written.get()
    if written is None or path in written:
        # A damaged pickle can raise any error.
        with suppress(Exception), path.open("rb") as kept:
            rows: Rows = _ValuesOnly(kept).load()
            os.utime(path)
            return rows
    rows = db.rows(sql)
    with replacing(path) as draft:
        draft.write_bytes(pickle.dumps(rows))
    if written is not None:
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
