"""Small results that are costly to compute, kept for later stages and runs.

A query on a long table is keyed by its SQL and by the bytes of the columns that it reads, so its result outlasts a
change to other columns. One about the training rows lasts only while the split does.
"""

import os
import pickle
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from contextvars import ContextVar
from pathlib import Path
from typing import Any

import duckdb

from datavet.context import setting
from datavet.db.contents import digest
from datavet.db.database import Database
from datavet.storage.files import replacing

Rows = list[tuple[Any, ...]]
SUFFIX = ".summary"
VALUE_TYPES = {"decimal.Decimal", "datetime.date", "datetime.datetime", "datetime.time", "datetime.timedelta"}
_written: ContextVar[set[Path] | None] = ContextVar("summaries_written", default=None)


@contextmanager
def ignoring_earlier_summaries() -> Iterator[None]:
    """Within this, only the results that were computed within it are reused."""
    with setting(_written, set()):
        yield


def kept_rows(db: Database, sql: str, folder: Path, key: str) -> Rows:
    """Return the rows of a query on a file of the file store. They are kept in its `folder` too, and expire alike."""
    path = folder / (digest(duckdb.__version__, key) + SUFFIX)
    with db.turn_at(path):
        rows = _recalled(path)
        return _kept(path, db.rows(sql)) if rows is None else rows


def _recalled(path: Path) -> Rows | None:
    """Return the rows that were kept in this file, or None if they must be computed."""
    written = _written.get()
    if written is None or path in written:
        # A damaged pickle can raise any error.
        with suppress(Exception), path.open("rb") as file:
            rows: Rows = _ValuesOnly(file).load()
            os.utime(path)
            return rows
    return None


def _kept(path: Path, rows: Rows) -> Rows:
    """Return the rows, having written them to this file."""
    with replacing(path) as draft:
        draft.write_bytes(pickle.dumps(rows))
    if (written := _written.get()) is not None:
        written.add(path)
    return rows


class _ValuesOnly(pickle.Unpickler):
    """Loads cell values and nothing that could run, since a cache may be shared."""

    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in VALUE_TYPES:
            raise pickle.UnpicklingError(f"{module}.{name} is no type of a cell.")
        return super().find_class(module, name)
