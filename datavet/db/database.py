"""A private DuckDB database that spills to a scratch folder."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any, TypeVar

import duckdb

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
ROW_GROUP = 122_880
SESSION = "SET TimeZone = 'UTC'; SET parquet_metadata_cache = true"


@dataclass(frozen=True)
class Database:
    connection: duckdb.DuckDBPyConnection
    scratch: Path
    settings: Settings

    def suit_to(self, rows: int) -> None:
        """Use as many threads as a table of this length can keep busy.

        One thread reads a whole row group. Waking the others would take a third of each short query's time.
        """
        self.run("SET threads = 1" if rows <= ROW_GROUP else "RESET threads")

    def side_by_side(self, jobs: Sequence[Callable[["Database"], T]]) -> list[T]:
        """Return each job's result. Each gets a connection of its own, which sees all but the temporary tables.

        Parts of a query use one core only, and a second query fills the gaps. More would overrun the memory limit.
        """

        def done(job: Callable[[Database], T]) -> T:
            with self.connection.cursor() as connection:
                connection.execute(SESSION)
                hide_progress(connection)
                return job(replace(self, connection=connection))

        return in_threads(*(partial(done, job) for job in jobs), most=2)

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


@contextmanager
def database() -> Iterator[Database]:
    """Yield a new database, which is deleted afterwards with its scratch folder."""
    current = settings()
    with scratch_folder() as scratch:
        connection = duckdb.connect(
            config={**OFFLINE, "memory_limit": f"{current.memory_mb}MB", "temp_directory": str(Path(scratch, "spill"))}
        )
        try:
            connection.execute(SESSION)
            hide_progress(connection)
            with interruptible():
                yield Database(connection, scratch, current)
        except duckdb.OutOfMemoryException as error:
            raise DatavetError(
                _(
                    "This table needs more than {memory_mb} MB. Raise DATAVET_MEMORY_MB.",
                    memory_mb=numeral(current.memory_mb),
                )
            ) from error
        finally:
            connection.close()
