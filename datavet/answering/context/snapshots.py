"""A PostgreSQL database as it is now: a copy of each small table, and a sample of each large one."""

import hashlib
import uuid
from collections.abc import Iterator
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from datavet.answering.context.repairs.records import OnServer, Snapshot, SnapshotTable
from datavet.db.database import Database, database
from datavet.db.names import unused
from datavet.db.sql import literal, quoted
from datavet.errors import InputError, UnreadableFile, is_out_of_space
from datavet.storage.blobs import store
from datavet.tables.databases.address import Address
from datavet.tables.databases.catalog import catalog_of
from datavet.tables.databases.postgres import connected
from datavet.tables.databases.postgres_tables import RELATIONS, Relation, begin, copy_rows, definition, relation_of
from datavet.tables.databases.selection import selection
from datavet.tables.options import ReadOptions
from datavet.text.translation import _

SAMPLE_ROWS = 10_000
SAMPLED_PAGES_HOLD = 20
"""The pages that are drawn hold this many samples, since the rows of one page are alike."""
VIEW_SECONDS = 30
LOCK_SECONDS = 10


class Taken(NamedTuple):
    """A snapshot's file, a hash that changes whenever its source's rows may have, and what was left out, with why."""

    path: Path
    sha256: str
    snapshot: Snapshot
    left_out: dict[str, str]


class _Listed(NamedTuple):
    name: str
    source: str
    is_stored: bool = False
    estimate: float = -1
    may_be_read: bool = True


def snapshot_of(address: Address, options: ReadOptions) -> Taken:
    """Return the snapshot of every table and view, or of what `--table` or `--query` names."""
    writer = _Writer(address, options)
    try:
        file = store(".duckdb", writer.write)
        constraints = () if options.query else catalog_of(address).constraints
    except InputError as error:
        raise UnreadableFile(address.url, str(error)) from None
    snapshot = Snapshot(tables=writer.tables, constraints=constraints)
    return Taken(file.path, hashlib.sha256(repr(writer.contents).encode()).hexdigest(), snapshot, writer.left_out)


def content_of(db: Database, table: str) -> object:
    """Return what tells a table's rows from others, in whatever order they are."""
    return db.row(f"SELECT count(*), sum(md5_number_lower(to_json(whole)::VARCHAR)::HUGEINT) FROM {table} AS whole")


class _Writer:
    def __init__(self, address: Address, options: ReadOptions) -> None:
        self.address, self.options = address, options
        self.tables: dict[str, SnapshotTable] = {}
        self.left_out: dict[str, str] = {}
        self.contents: list[object] = []

    def write(self, path: Path) -> None:
        with connected(self.address) as connection, database() as db:
            import psycopg

            begin(connection)
            connection.execute(f"SET LOCAL lock_timeout = '{LOCK_SECONDS}s'")
            db.run(f"ATTACH {literal(str(path))} AS snapshot")
            for listed in self._listed(connection):
                try:
                    with connection.transaction(force_rollback=True):
                        self._add(connection, db, listed)
                except (psycopg.Error, duckdb.ConversionException, InputError) as error:
                    if self.options.table or self.options.query or connection.broken or is_out_of_space(error):
                        raise
                    db.run(f"DROP TABLE IF EXISTS snapshot.{quoted(listed.name)}")
                    self.left_out[listed.name] = str(error).splitlines()[0]
            db.run("DETACH snapshot")
        if not self.tables:
            raise InputError(_("It has no table that you may read."))

    def _listed(self, connection: Any) -> Iterator[_Listed]:
        found = connection.execute(RELATIONS).fetchall()
        names = [(name,) if is_visible else (schema, name) for schema, name, is_visible, *__ in found]
        chosen = selection(self.options, lambda: names, None) if self.options.table or self.options.query else None
        if chosen and self.options.query:
            yield _Listed("query", f"({chosen}) AS given")
            return
        taken: set[str] = set()
        for parts, (schema, name, __, *facts) in zip(names, found, strict=True):
            if chosen in (None, f"SELECT * FROM {'.'.join(map(quoted, parts))}"):
                taken.add((free := unused(".".join(parts), taken, "_")).lower())
                yield _Listed(free, f"{quoted(schema)}.{quoted(name)}", *facts)

    def _add(self, connection: Any, db: Database, listed: _Listed) -> None:
        if not listed.may_be_read:
            raise InputError(_("You may not read it."))
        if not (listed.is_stored or self.options.table or self.options.query):
            connection.execute(f"SET LOCAL statement_timeout = '{VIEW_SECONDS}s'")
        relation, most = relation_of(connection, listed.source), db.settings.max_copied_rows
        if not relation.columns:
            raise InputError(_("It has no columns."))
        counting = f"SELECT count(*) FROM (SELECT FROM {listed.source} LIMIT {most + 1}) AS first_rows"
        is_large = connection.execute(counting).fetchone()[0] > most
        rows = _row_count(connection, listed, most) if is_large else None
        table = f"snapshot.{quoted(listed.name)}"
        db.run(f"CREATE TABLE {table} {definition(relation.types)}")
        query = _sample_query(relation, listed, rows) if rows else relation.query
        copy_rows(connection, query, relation.types, db.connection, table)
        self.contents.append(_state_of(connection, listed) if rows else content_of(db, table))
        server = OnServer(url=self.address.url, relation=relation)
        self.tables[listed.name] = SnapshotTable(server=server, rows_in_place=rows)


def _row_count(connection: Any, listed: _Listed, fewest: int) -> int:
    """Return the planner's estimate, or else the count."""
    if listed.estimate > fewest:
        return round(listed.estimate)
    return int(connection.execute(f"SELECT count(*) FROM {listed.source}").fetchone()[0])


def _sample_query(relation: Relation, listed: _Listed, rows: int) -> str:
    if not listed.is_stored:
        return f"{relation.query} LIMIT {SAMPLE_ROWS}"
    percent = min(100, 100 * SAMPLED_PAGES_HOLD * SAMPLE_ROWS / rows)
    drawn = f"{relation.query} TABLESAMPLE SYSTEM ({percent}) REPEATABLE (0)"
    return f"{drawn} ORDER BY md5(ctid::text) LIMIT {SAMPLE_ROWS}"


def _state_of(connection: Any, listed: _Listed) -> str:
    """Return a text that changes with any write to the server. A view may read the clock, so its text never recurs."""
    if not listed.is_stored:
        return uuid.uuid4().hex
    return str(connection.execute("SELECT txid_current_snapshot()::text || pg_postmaster_start_time()").fetchone()[0])
