"""A private DuckDB database that spills to a scratch folder."""

import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import duckdb

from datavet.errors import DatavetError
from datavet.settings import Settings, settings

OFFLINE = dict.fromkeys(
    ("autoinstall_known_extensions", "autoload_known_extensions", "python_enable_replacements"), False
)
SESSION = "SET TimeZone = 'UTC'; SET enable_progress_bar = false; SET parquet_metadata_cache = true"


@dataclass(frozen=True)
class Database:
    connection: duckdb.DuckDBPyConnection
    scratch: Path
    settings: Settings

    def run(self, sql: str) -> None:
        self.connection.execute(sql)

    def rows(self, sql: str) -> list[tuple[Any, ...]]:
        return self.connection.execute(sql).fetchall()

    def row(self, sql: str) -> tuple[Any, ...]:
        return self.rows(sql)[0]

    def value(self, sql: str) -> Any:
        return self.row(sql)[0]

    def values(self, sql: str) -> list[Any]:
        return [row[0] for row in self.rows(sql)]


@contextmanager
def database() -> Iterator[Database]:
    """Yield a new database, which is deleted afterwards with its scratch folder."""
    current = settings()
    with tempfile.TemporaryDirectory(prefix="datavet-") as scratch:
        connection = duckdb.connect(
            config={**OFFLINE, "memory_limit": f"{current.memory_mb}MB", "temp_directory": str(Path(scratch, "spill"))}
        )
        try:
            connection.execute(SESSION)
            yield Database(connection, Path(scratch), current)
        except duckdb.OutOfMemoryException as error:
            raise DatavetError(
                f"This table needs more than {current.memory_mb:,} MB. Raise DATAVET_MEMORY_MB."
            ) from error
        finally:
            connection.close()
