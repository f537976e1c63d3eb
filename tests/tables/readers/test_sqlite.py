"""A SQLite file gives its committed rows, and neither it nor its folder changes."""

import shutil
import sqlite3
import subprocess
import sys
from contextlib import closing, contextmanager
from pathlib import Path

import pytest

from datavet.answering.context.sources import gather
from datavet.tables.readers import sqlite
from tests.support.tables import Read

WRITER = """import sqlite3, sys
connection = sqlite3.connect("data/shop.db", isolation_level=None)
connection.executescript(sys.argv[1])
print(flush=True)
sys.stdin.read()"""
ROWS = """CREATE TABLE t (state, padding);
    WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < 400)
    INSERT INTO t SELECT 'committed', hex(zeroblob(500)) FROM n;"""
UNFINISHED = "PRAGMA cache_size = 2; BEGIN; UPDATE t SET state = 'unsettled';"
WAL = "PRAGMA journal_mode = WAL;"


@contextmanager
def writing(script):
    """Another program, which has run the script and keeps the database open."""
    Path("data").mkdir()
    command = [sys.executable, "-S", "-c", WRITER, script]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as writer:
        writer.stdout.readline()
        yield writer


def content():
    return {path.name: path.read_bytes() for path in Path("data").iterdir()}


@pytest.mark.parametrize("mode", ["", WAL])
@pytest.mark.parametrize("writer_is", ["running", "killed", "gone"])
def test_only_committed_rows_are_read_even_through_a_link(mode, writer_is, monkeypatch):
    monkeypatch.setattr(sqlite, "LOCK_SECONDS", 0)
    (link := Path("link.db")).symlink_to("data/shop.db")
    with writing(mode + ROWS + UNFINISHED) as writer:
        if writer_is == "killed":
            writer.kill()
        if writer_is != "running":
            writer.communicate()
        before = content()
        Path("data").chmod(0o555)
        try:
            assert Read(link).values["state"] == ["committed"] * 400
            assert sqlite.query(link, "SELECT DISTINCT state FROM t", 5, 10).rows == [["committed"]]
        finally:
            Path("data").chmod(0o755)
        assert content() == before


def test_a_log_that_was_copied_without_its_index_is_read_and_hashed():
    with writing(WAL + ROWS):
        shutil.copy("data/shop.db", "shop.db")
        without_log = gather([Path("shop.db")]).key
        shutil.copy("data/shop.db-wal", "shop.db-wal")
    assert Read(Path("shop.db")).profile.rows == 400
    assert not Path("shop.db-shm").exists()
    assert gather([Path("shop.db")]).key != without_log


def test_bytes_are_no_numbers():
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript("CREATE TABLE t AS SELECT 1 AS n, x'12e4' AS hash")
    cells = Read(Path("shop.db")).cells
    assert (cells.verbatim, cells.native, cells.has_nulls) == (("hash",), ("n",), True)


def test_a_column_of_mixed_types_keeps_every_digit():
    with closing(sqlite3.connect("mixed.db")) as connection, connection:
        connection.execute("CREATE TABLE t (share, key)")
        connection.executemany("INSERT INTO t VALUES (?, ?)", [(0.1 + 0.2, 2**53 + 3), (0.3, 2**53 + 5), ("n/a", 0.5)])
    values = Read(Path("mixed.db")).values
    assert (values["share"], values["key"][:2]) == ([0.1 + 0.2, 0.3, None], [str(2**53 + 3), str(2**53 + 5)])
