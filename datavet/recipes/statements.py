"""Queries that DuckDB plans once and runs on many sets of rows. Planning a recipe takes far longer than a row does."""

import itertools
import json
import os
import threading
from collections.abc import Callable, Hashable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from weakref import WeakKeyDictionary

import duckdb

from datavet.db.database import NO_IO_THREADS, OFFLINE, SESSION, Database, hide_progress
from datavet.db.names import LINE
from datavet.db.sql import literal
from datavet.settings import settings
from datavet.system.interrupts import interruptible

MOST_STATEMENTS = 64
ROWS = f"""(SELECT unnest(given) AS cells, generate_subscripts(given, 1) AS {LINE}
    FROM (SELECT from_json($1::VARCHAR, '[["VARCHAR"]]') AS given))"""
"""What a statement reads: each row as the list `cells`. It reads no table, so that its plan stays valid."""


class Statements:
    """The prepared statements of one connection. Beyond `MOST_STATEMENTS`, the longest unused one is let go."""

    def __init__(self, db: Database) -> None:
        self.db, self.lock = db, threading.RLock()
        self._names: dict[Hashable, str] = {}
        self._serial = itertools.count()

    def run(
        self, key: Hashable, query: Callable[[], str], rows: Sequence[Sequence[str | None]]
    ) -> duckdb.DuckDBPyConnection:
        """Run a query of `ROWS` on these rows. It is built only for a new `key`, which must tell it from any other."""
        if not (name := self._names.pop(key, None)):
            name = f"statement_{next(self._serial)}"
            self.db.run(f"PREPARE {name} AS {query()}")
        self._names[key] = name
        if len(self._names) > MOST_STATEMENTS:
            self.db.run(f"DEALLOCATE {self._names.pop(next(iter(self._names)))}")
        return self.db.connection.execute(f"EXECUTE {name}({literal(json.dumps(rows))})")


_kept: WeakKeyDictionary[object, dict[int, Statements]] = WeakKeyDictionary()
"""By their owner, and then by process. A forked child leaves its parent's connection and lock alone."""


@contextmanager
def kept_statements(owner: object) -> Iterator[Statements]:
    """Yield the statements that last as long as `owner` does. One thread has them at a time."""
    by_process = _kept.setdefault(owner, {})
    statements = by_process.get(os.getpid()) or by_process.setdefault(os.getpid(), Statements(_small_database()))
    with statements.lock, interruptible():
        statements.db = replace(statements.db, settings=settings())
        yield statements


def _small_database() -> Database:
    """One for a few rows. It starts no thread and writes no file, so nothing is left to clean up."""
    connection = duckdb.connect(config={**OFFLINE, **NO_IO_THREADS, "threads": 1, "temp_directory": ""})
    connection.execute(SESSION)
    hide_progress(connection)
    return Database(connection, Path(os.devnull), settings())
