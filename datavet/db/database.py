"""A private DuckDB database that spills to a scratch folder, and that the stages of one run share."""

import itertools
import threading
from collections.abc import Callable, Hashable, Iterable, Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager, suppress
from contextvars import ContextVar
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar, cast

import duckdb

from datavet.context import setting
from datavet.errors import DatavetError
from datavet.settings import Settings, settings
from datavet.storage.scratch import scratch_folder
from datavet.system.interrupts import interruptible, stop_if_interrupted
from datavet.system.threads import in_threads
from datavet.text.formatting import numeral
from datavet.text.translation import _

T = TypeVar("T")
OFFLINE = dict.fromkeys(
    ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements"), False
)
NO_IO_THREADS = {"async_threads": 0}
"""Local files need none, and a forked process would wait for them for ever."""
ROW_GROUP = 122_880
FEWEST_SHARED_CELLS = 50_000
"""The columns of a smaller table are not worth sharing out among threads."""
SESSION = "SET TimeZone = 'UTC'; SET parquet_metadata_cache = true"
FOR_LONG_TABLES = "RESET threads; RESET disabled_optimizers"
FOR_SHORT_TABLES = (
    "SET threads = 1; "
    "SET disabled_optimizers = 'statistics_propagation,compressed_materialization,common_subplan,join_filter_pushdown'"
)
ALL_SHORT = "all tables are short"
"""While that holds, the stages stay on one thread. DuckDB frees all spare memory when its threads change in number."""

_in_its_place: ContextVar[dict[int, duckdb.DuckDBPyConnection]] = ContextVar("connections_of_job")
"""By the id of a database's first connection."""


@dataclass(frozen=True)
class Database:
    first_connection: duckdb.DuckDBPyConnection
    scratch: Path
    settings: Settings
    schema: str = "main"
    """Where its tables go. Those in `main` last as long as the session."""
    memory: dict[Hashable, Any] = field(default_factory=dict)
    """What the session has worked out."""
    _turns: dict[Hashable, threading.RLock] = field(default_factory=dict)

    @property
    def connection(self) -> duckdb.DuckDBPyConnection:
        """The first one, or within `side_by_side` the job's own."""
        return _in_its_place.get({}).get(id(self.first_connection), self.first_connection)

    def remembered(self, key: Hashable, compute: Callable[[], T]) -> T:
        """Return the result of `compute`, which runs once in a session. `key` must hold all that it depends on."""
        if key not in self.memory:
            with self.turn_at(key):
                if key not in self.memory:
                    self.memory[key] = compute()
        return cast(T, self.memory[key])

    def turn_at(self, work: Hashable) -> threading.RLock:
        """Return the lock with which a thread waits while another does the same work."""
        return self._turns.setdefault(work, threading.RLock())

    def kept_table(self, name: str, query: str) -> str:
        """Return a table of the query's rows that lasts for the session. `name` must follow from those rows."""
        self.remembered(name, lambda: self.run(f"CREATE TABLE main.{name} AS {query}"))
        return f"main.{name}"

    def evaluated(self, sql: str) -> list[tuple[Any, ...]]:
        """Return the rows of a query that reads no table. It runs once in a session."""
        return self.remembered(sql, lambda: self.rows(sql))

    @contextmanager
    def cursor(self, schema: str | None = None) -> Iterator["Database"]:
        """Yield a connection for another thread. It sees all but the temporary tables."""
        schema = schema or self.schema
        with self.connection.cursor() as connection:
            connection.execute(f"{SESSION}; SET schema = '{schema}'")
            hide_progress(connection)
            yield replace(self, first_connection=connection, schema=schema)

    def suit_to(self, rows: int) -> None:
        """Use only the threads and optimizers that pay on a table of this length.

        One thread reads a whole row group. Waking the others would take a third of each short query's time, and
        planning for many rows another sixth.
        """
        self.memory[ALL_SHORT] = rows <= ROW_GROUP and self.memory.get(ALL_SHORT, True)
        self.run(FOR_SHORT_TABLES if rows <= ROW_GROUP else FOR_LONG_TABLES)

    def side_by_side(self, jobs: Iterable[Callable[[], T]], most: int = 2) -> list[T]:
        """Return each job's result. In its thread, this database and its frames use a connection of their own.

        Python and parts of a query use one core only, and a second job fills the gaps. More jobs on a long table would
        overrun the memory limit.
        """
        jobs, idle = list(jobs), SimpleQueue[duckdb.DuckDBPyConnection]()

        def done(job: Callable[[], T]) -> T:
            connection = idle.get()
            try:
                with setting(_in_its_place, {**_in_its_place.get({}), id(self.first_connection): connection}):
                    return job()
            finally:
                idle.put(connection)

        with ExitStack() as cursors:
            for __ in jobs[:most]:
                idle.put(cursors.enter_context(self.cursor()).connection)
            return in_threads(*(partial(done, job) for job in jobs), most=most)

    def run(self, sql: str) -> None:
        stop_if_interrupted()
        self.connection.execute(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        stop_if_interrupted()
        return self.connection.execute(sql).fetchall()

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.rows(sql)[0]

    def value(self, sql: str) -> Any:
        return self.row(sql)[0]

    def values(self, sql: str) -> list[Any]:
        return [row[0] for row in self.rows(sql)]


def hide_progress(connection: duckdb.DuckDBPyConnection) -> None:
    """Turn DuckDB's progress bar off. In a notebook without ipywidgets it is off, and setting it is an error."""
    if connection.execute("SELECT current_setting('enable_progress_bar')").fetchall()[0][0]:
        connection.execute("SET enable_progress_bar = false")


class Session:
    """One database for all the stages of a run, and for the runs that follow from it by other choices.

    It opens on first use, and again after `close`.
    """

    def __init__(self) -> None:
        self._held, self._lock, self._serial = ExitStack(), threading.Lock(), itertools.count()
        self._db: Database | None = None
        self._parts_in_use = 0

    def entered(self) -> AbstractContextManager[None]:
        """Return a context in which `database` gives a part of this one."""
        return setting(_session, self)

    @contextmanager
    def part(self) -> Iterator[Database]:
        """Yield a connection with a schema and a scratch folder of its own, which are deleted afterwards."""
        with self._lock:
            shared = self._db = self._db or self._held.enter_context(_new_database())
            schema = f"stage_{next(self._serial)}"
            is_suited = self._parts_in_use or shared.memory.get(ALL_SHORT)
            shared.connection.execute(f"CREATE SCHEMA {schema}; {'' if is_suited else FOR_LONG_TABLES}")
            self._parts_in_use += 1
        try:
            with scratch_folder() as scratch, shared.cursor(schema) as db:
                yield replace(db, scratch=scratch)
        finally:
            # After a fatal error the database takes no more commands, and that error is the one to report.
            with self._lock, suppress(duckdb.Error):
                self._parts_in_use -= 1
                shared.connection.execute(f"DROP SCHEMA {schema} CASCADE")
                if not self._parts_in_use:
                    # An idle session holds no threads, so that the process can fork.
                    shared.connection.execute("SET threads = 1")

    def close(self) -> None:
        with self._lock:
            self._db = None
            self._held.close()


_session: ContextVar[Session | None] = ContextVar("database_session", default=None)


@contextmanager
def database() -> Iterator[Database]:
    """Yield an empty database, whose tables and scratch folder are deleted afterwards."""
    session = _session.get()
    try:
        with session.part() if session else _new_database() as db, interruptible():
            yield db
    except duckdb.OutOfMemoryException as error:
        raise DatavetError(
            _(
                "This table needs more than {memory_mb} MB. Raise DATAVET_MEMORY_MB.",
                memory_mb=numeral(settings().memory_mb),
            )
        ) from error


@contextmanager
def spilling_early() -> Iterator[None]:
    """Within this, `database` spills to disk at half the usual limit. Grouping many millions of rows would fill it.

    DuckDB overshoots its limit, and the process holds more than DuckDB does.
    """
    usual = settings().memory_mb
    with closing(Session()) as session, session.entered():
        with database() as db:
            db.run(f"SET memory_limit = '{max(usual // 2, min(usual, 500))}MB'")
        yield


@contextmanager
def _new_database() -> Iterator[Database]:
    current = settings()
    with scratch_folder() as scratch:
        limits = {"memory_limit": f"{current.memory_mb}MB", "temp_directory": str(Path(scratch, "spill"))}
        with duckdb.connect(config={**OFFLINE, **NO_IO_THREADS, **limits}) as connection:
            connection.execute(SESSION)
            hide_progress(connection)
            yield Database(connection, scratch, current)
