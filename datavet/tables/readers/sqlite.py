"""Reading SQLite files, which are never changed."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

from datavet.db.database import Database
from datavet.db.names import distinct_names
from datavet.db.read_only import Rows, plain
from datavet.db.sql import quoted
from datavet.errors import Refusal
from datavet.storage.scratch import scratch_folder

BATCH_CELLS = 500_000
VIEW_SECONDS = 10
LONGEST_VALUE = 100_000_000
READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
DESCRIBING = ("table_info", "table_xinfo", "table_list", "foreign_key_list", "index_list", "index_info")


def is_sqlite(path: Path) -> bool:
    with path.open("rb") as file:
        return file.read(16) == b"SQLite format 3\0"


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a read-only connection.

    A database with a write-ahead log is read from a copy, since reading the log would write beside it.
    """
    with scratch_folder() as scratch:
        address, log = f"{path.absolute().as_uri()}?mode=ro&immutable=1", Path(f"{path}-wal")
        if log.is_file() and log.stat().st_size:
            address = shutil.copyfile(path, Path(scratch, "copy")).as_uri()
            shutil.copyfile(log, Path(scratch, "copy-wal"))
        try:
            with closing(sqlite3.connect(address, uri=True)) as connection:
                connection.text_factory = lambda raw: raw.decode(errors="replace")
                connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
                yield connection
        except (sqlite3.Error, sqlite3.Warning) as error:
            raise Refusal(f"SQLite says: {error}.") from None


def schema(connection: sqlite3.Connection, kinds: str = "'table'") -> dict[str, str]:
    """Return the statement that creates each table, by name."""
    return dict(
        connection.execute(f"SELECT name, sql FROM sqlite_master WHERE type IN ({kinds}) AND name NOT GLOB 'sqlite_*'")
    )


def foreign_keys(connection: sqlite3.Connection, table: str) -> list[tuple[str, str, str | None]]:
    """Return each foreign key's column, and the table and column to which it refers."""
    return connection.execute('SELECT "from", "table", "to" FROM pragma_foreign_key_list(?)', [table]).fetchall()


def query(path: Path, sql: str, most_rows: int, seconds: float) -> Rows:
    """Return the first rows of a query that may only read, and is stopped after `seconds`."""

    def authorise(action: int, name: str | None, *_: str | None) -> int:
        allowed = action in READING or (action == sqlite3.SQLITE_PRAGMA and (name or "").lower() in DESCRIBING)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    deadline = time.monotonic() + seconds
    with opened(path) as connection:
        connection.set_authorizer(authorise)
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        cursor = connection.execute(sql)
        rows = cursor.fetchmany(most_rows + 1)
        columns = [each[0] for each in cursor.description or ()]
    return Rows(columns, [list(map(plain, row)) for row in rows[:most_rows]], len(rows) > most_rows)


def copy_table(connection: sqlite3.Connection, table: str, db: Database, target: str) -> None:
    """Copy a table into DuckDB as `target`. Types follow the values, since SQLite does not enforce declared ones."""
    import pandas as pd

    names = [each[0] for each in connection.execute(f"SELECT * FROM {quoted(table)} LIMIT 0").description]
    kinds = [_column_type(connection, table, quoted(name)) for name in names]
    columns = ", ".join(f"{quoted(name)} {kind}" for name, (kind, _) in zip(distinct_names(names), kinds, strict=True))
    db.run(f"SET pandas_analyze_sample = {BATCH_CELLS}; CREATE TABLE {target} ({columns})")
    cursor = connection.execute(f"SELECT {', '.join(value for _, value in kinds)} FROM {quoted(table)}")
    while rows := cursor.fetchmany(max(1, BATCH_CELLS // len(names))):
        db.connection.register("batch", pd.DataFrame(rows, dtype=object))
        db.run(f"INSERT INTO {target} FROM batch")
        db.connection.unregister("batch")


def copy_view(connection: sqlite3.Connection, view: str, db: Database, target: str) -> None:
    """Copy a view into DuckDB as `target`. One that fails or takes too long is refused, and leaves no table."""
    deadline = time.monotonic() + VIEW_SECONDS
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    try:
        copy_table(connection, view, db, target)
    except sqlite3.Error as error:
        db.run(f"DROP TABLE IF EXISTS {target}")
        late = time.monotonic() > deadline
        raise Refusal(f"It takes over {VIEW_SECONDS} s to compute." if late else f"SQLite says: {error}.") from None
    finally:
        connection.set_progress_handler(None, 0)


def _column_type(connection: sqlite3.Connection, table: str, column: str) -> tuple[str, str]:
    """Return a column's DuckDB type, and the SQLite expression for its values. Among numbers, '' is missing."""
    found = connection.execute(f"SELECT DISTINCT typeof({column}) FROM {quoted(table)} WHERE {column} <> ''")
    kinds = {kind for (kind,) in found}
    if kinds == {"integer"}:
        return "BIGINT", f"nullif({column}, '')"
    if kinds and kinds <= {"integer", "real"}:
        return "DOUBLE", f"CAST(nullif({column}, '') AS REAL)"
    return "VARCHAR", f"CASE typeof({column}) WHEN 'blob' THEN lower(hex({column})) ELSE CAST({column} AS TEXT) END"
