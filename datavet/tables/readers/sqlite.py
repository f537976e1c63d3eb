"""Reading SQLite files, which are never changed."""

import shutil
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import groupby
from pathlib import Path

from datavet.db.database import Database
from datavet.db.names import distinct_names
from datavet.db.read_only import Rows, plain
from datavet.db.sql import quoted
from datavet.db.types import EXACT_IN_A_FLOAT
from datavet.errors import Refusal
from datavet.storage.scratch import scratch_folder
from datavet.text.translation import _

BATCH_CELLS = 500_000
VIEW_SECONDS = 10
LOCK_SECONDS = 2
LONGEST_VALUE = 100_000_000
READING = (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_READ, sqlite3.SQLITE_FUNCTION, sqlite3.SQLITE_RECURSIVE)
DESCRIBING = ("table_info", "table_xinfo", "table_list", "foreign_key_list", "index_list", "index_info")


def is_sqlite(path: Path) -> bool:
    return path.is_file() and _header(path).startswith(b"SQLite format 3\0")


def logs_of(path: Path) -> list[Path]:
    """Return the database's write-ahead log and its rollback journal, where they hold anything."""
    logs = (Path(f"{path.resolve()}{ending}") for ending in ("-wal", "-journal"))
    return [log for log in logs if log.is_file() and log.stat().st_size]


@contextmanager
def opened(path: Path) -> Iterator[sqlite3.Connection]:
    """Yield a connection that sees the rows as they were last committed, and writes nothing in or beside the file."""
    path = path.resolve()
    with scratch_folder() as scratch:
        try:
            with closing(_in_place(path) or _copy(path, Path(scratch))) as connection:
                connection.text_factory = lambda raw: raw.decode(errors="replace")
                connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, LONGEST_VALUE)
                # SQLite's own text for a real has only 15 digits.
                connection.create_function("with_every_digit", 1, repr, deterministic=True)
                yield connection
        except (sqlite3.Error, sqlite3.Warning) as error:
            raise Refusal(f"SQLite says: {error}.") from None


def _header(path: Path) -> bytes:
    with path.open("rb") as file:
        return file.read(20)


def _in_place(path: Path) -> sqlite3.Connection | None:
    """Return a connection to the file itself, or None if that would take a write, or a wait for a writer.

    SQLite creates the two files of a write-ahead log where they are absent, and must undo what a crash left.
    """
    uses_log = _header(path)[19:] == b"\2" or Path(f"{path}-wal").exists()
    if uses_log and not all(Path(f"{path}{ending}").exists() for ending in ("-wal", "-shm")):
        return None
    try:
        return _snapshot(f"{path.as_uri()}?mode=ro&readonly_shm=1")
    except sqlite3.OperationalError:
        return None


def _copy(path: Path, folder: Path) -> sqlite3.Connection:
    """Return a connection to a copy of the database and its logs, in which SQLite undoes what was not committed."""

    def state() -> dict[Path, tuple[int, int]]:
        return {file: (file.stat().st_size, file.stat().st_mtime_ns) for file in (path, *logs_of(path))}

    with suppress(FileNotFoundError):
        before = state()
        for file in before:
            shutil.copyfile(file, folder / f"copy{file.name.removeprefix(path.name)}")
        if state() == before:
            return _snapshot((folder / "copy").as_uri())
    raise Refusal(_("Another program is writing to it. Run again once that has finished."))


def _snapshot(address: str) -> sqlite3.Connection:
    """Return a connection whose queries all see one state of the database."""
    connection = sqlite3.connect(address, uri=True, timeout=LOCK_SECONDS)
    try:
        connection.execute("BEGIN")
        connection.execute("SELECT count(*) FROM sqlite_master").fetchall()
    except sqlite3.Error:
        connection.close()
        raise
    return connection


def schema(connection: sqlite3.Connection, kinds: str = "'table'") -> dict[str, str]:
    """Return the statement that creates each table, by name."""
    return dict(
        connection.execute(f"SELECT name, sql FROM sqlite_master WHERE type IN ({kinds}) AND name NOT GLOB 'sqlite_*'")
    )


def constraints(connection: sqlite3.Connection, table: str) -> Iterator[tuple[list[str], str | None, list[str]]]:
    """Yield the primary key, and then each foreign key with its parent and any columns that it names there."""
    if key := connection.execute("SELECT name FROM pragma_table_info(?) WHERE pk ORDER BY pk", [table]).fetchall():
        yield [name for (name,) in key], None, []
    parts = connection.execute(
        'SELECT id, "table", "from", "to" FROM pragma_foreign_key_list(?) ORDER BY id, seq', [table]
    )
    for (__, parent), group in groupby(parts.fetchall(), key=lambda part: part[:2]):
        pairs = [part[2:] for part in group]
        yield [ours for ours, __ in pairs], parent, [theirs for __, theirs in pairs if theirs]


def query(path: Path, sql: str, most_rows: int, seconds: float) -> Rows:
    """Return the first rows of a query that may only read, and is stopped after `seconds`."""

    def authorise(action: int, name: str | None, *__: str | None) -> int:
        allowed = action in READING or (action == sqlite3.SQLITE_PRAGMA and (name or "").lower() in DESCRIBING)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    deadline = time.monotonic() + seconds
    with opened(path) as connection:
        connection.set_authorizer(authorise)
        connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
        cursor = connection.execute(sql)
        rows = cursor.fetchmany(most_rows + 1)
        columns = [column[0] for column in cursor.description or ()]
    return Rows(columns, [list(map(plain, row)) for row in rows[:most_rows]], len(rows) > most_rows)


def copy_table(connection: sqlite3.Connection, table: str, db: Database, target: str) -> None:
    """Copy a table into DuckDB as `target`. Types follow the values, since SQLite does not enforce declared ones."""
    import pandas as pd

    names = [column[0] for column in connection.execute(f"SELECT * FROM {quoted(table)} LIMIT 0").description]
    kinds = [_column_type(connection, table, quoted(name)) for name in names]
    columns = ", ".join(f"{quoted(name)} {kind}" for name, (kind, __) in zip(distinct_names(names), kinds, strict=True))
    db.run(f"SET pandas_analyze_sample = {BATCH_CELLS}; CREATE TABLE {target} ({columns})")
    cursor = connection.execute(f"SELECT {', '.join(value for __, value in kinds)} FROM {quoted(table)}")
    while rows := cursor.fetchmany(max(1, BATCH_CELLS // len(names))):
        db.connection.register("batch", pd.DataFrame(rows, dtype=object))
        db.run(f"INSERT INTO {target} FROM batch")
        db.connection.unregister("batch")


def blob_columns(connection: sqlite3.Connection, table: str) -> list[int]:
    """Return the positions of the columns that hold bytes."""
    names = [column[0] for column in connection.execute(f"SELECT * FROM {quoted(table)} LIMIT 0").description]
    tests = ", ".join(f"max(typeof({quoted(name)}) = 'blob')" for name in names)
    return [
        at for at, found in enumerate(connection.execute(f"SELECT {tests} FROM {quoted(table)}").fetchone()) if found
    ]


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
    is_long = f"{column} NOT BETWEEN -{EXACT_IN_A_FLOAT} AND {EXACT_IN_A_FLOAT}"
    found = connection.execute(f"SELECT DISTINCT typeof({column}), {is_long} FROM {quoted(table)} WHERE {column} <> ''")
    kinds = {"long" if kind == "integer" and long else kind for kind, long in found}
    if kinds and kinds <= {"integer", "long"}:
        return "BIGINT", f"nullif({column}, '')"
    if kinds and kinds <= {"integer", "real"}:
        return "DOUBLE", f"CAST(nullif({column}, '') AS REAL)"
    cases = f"WHEN 'blob' THEN lower(hex({column})) WHEN 'real' THEN with_every_digit({column})"
    return "VARCHAR", f"CASE typeof({column}) {cases} ELSE CAST({column} AS TEXT) END"
