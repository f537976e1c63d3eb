"""Finding and reading related tables."""

import sqlite3
from contextlib import closing
from pathlib import Path

import duckdb
import pandas as pd
import pytest

from datavet.errors import InputError
from datavet.tables.databases.address import locate
from datavet.tables.databases.catalog import Constraint, catalog_of
from datavet.tables.related import read_related
from tests.support.postgres import needs_postgres, new_database
from tests.support.tables import saved

ROWS = pd.DataFrame({"id": [1, 2, 3], "size": [4, 5, 6]})
TABLES = """CREATE TABLE shelves (room INTEGER, place INTEGER, PRIMARY KEY (room, place));
    CREATE TABLE books (id INTEGER PRIMARY KEY, a INTEGER, b INTEGER,
        FOREIGN KEY (a, b) REFERENCES shelves (room, place));
    CREATE TABLE unused (id INTEGER); CREATE VIEW again AS SELECT * FROM books;
    INSERT INTO shelves VALUES (1, 1), (1, 2); INSERT INTO books VALUES (1, 1, 2);"""
DECLARED = {
    Constraint(table="shelves", columns=("room", "place")),
    Constraint(table="books", columns=("id",)),
    Constraint(table="books", columns=("a", "b"), parent="shelves", parent_columns=("room", "place")),
}


def rows_of(tables):
    return {name: table.text.cells.rows for name, table in tables.items()}


def test_a_folder_gives_its_tables_but_for_the_base_and_documents():
    Path("shop/visits/year=2024").mkdir(parents=True)
    for name in ("orders.csv", "customers.csv.gz"):
        ROWS.to_csv(f"shop/{name}", index=False)
    ROWS.to_parquet("shop/visits/year=2024/part-0.parquet")
    for name, text in {"README.txt": "About these tables", "notes.md": "# Notes", "returns.csv": "id,size\n"}.items():
        saved(text, f"shop/{name}")
    assert rows_of(read_related("shop", base="orders")) == {"customers": 3, "visits": 3}
    assert rows_of(read_related(["shop"], wanted=["Orders", "absent"])) == {"Orders": 3}


def test_a_workbook_gives_its_sheets_and_frames_keep_their_names():
    with pd.ExcelWriter("shop.xlsx") as book:
        pd.DataFrame({"About": ["Two tables"]}).to_excel(book, sheet_name="Notes", index=False)
        ROWS.to_excel(book, sheet_name="orders", index=False)
        ROWS[:2].to_excel(book, sheet_name="items", index=False)
    assert rows_of(read_related("shop.xlsx")) == {"orders": 3, "items": 2}
    assert rows_of(read_related({"a": ROWS, "b": saved(ROWS[:2])})) == {"a": 3, "b": 2}


@pytest.mark.parametrize("engine", ["sqlite", "duckdb"])
def test_a_database_gives_its_tables_and_what_it_declares(engine):
    with closing((sqlite3 if engine == "sqlite" else duckdb).connect("library.db")) as connection:
        (connection.executescript if engine == "sqlite" else connection.execute)(TABLES)
    assert rows_of(read_related("library.db")) == {"shelves": 2, "books": 1}
    assert set(catalog_of(Path("library.db")).constraints) == DECLARED


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("absent", "There is no file absent"),
        ("empty", "empty holds no table"),
        (["a/t.csv", "b/t.csv"], "Two related tables are called 't'"),
        ("broken", r"t.parquet.*tables: \{t: \{use: false\}\}"),
        ([ROWS], "frames by name"),
        ({"t": 5}, "The related table 't'"),
    ],
)
def test_a_wrong_input_is_named(given, message):
    for folder in ("empty", "a", "b", "broken"):
        Path(folder).mkdir()
    saved(ROWS, "a/t.csv"), saved(ROWS[:2], "b/t.csv"), saved(b"PAR1\x15 and no more", "broken/t.parquet")
    with pytest.raises(InputError, match=message):
        read_related(given)


@needs_postgres
def test_postgresql_gives_its_tables_and_what_it_declares():
    address = new_database(f"{TABLES} CREATE SCHEMA old; CREATE TABLE old.books AS SELECT * FROM books;")
    assert rows_of(read_related(address)) == {"shelves": 2, "books": 1, "old.books": 1}
    assert set(catalog_of(locate(address)).constraints) == DECLARED
