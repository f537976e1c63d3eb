"""Tables and queries in SQLite, DuckDB and PostgreSQL."""

import socket
import sqlite3
from contextlib import closing
from datetime import date, datetime
from pathlib import Path

import duckdb
import pytest

from datavet.db.database import database
from datavet.errors import InputError
from datavet.tables.databases.address import locate
from datavet.tables.options import ReadOptions
from datavet.tables.reader import read_cells
from datavet.tables.stored import read_input
from tests.support.postgres import needs_postgres, new_database
from tests.support.tables import Read, saved

SHOP = """CREATE TABLE orders (n INTEGER, price DECIMAL(9, 3), day DATE, note TEXT);
    INSERT INTO orders VALUES (1, 1.234, '2024-03-01', 'a, "b"
c'), (2, 2.5, NULL, 'São'), (3, NULL, '2024-03-02', NULL);
    CREATE TABLE "Old Orders" (n INTEGER); INSERT INTO "Old Orders" VALUES (7);"""


@pytest.fixture(params=["sqlite", "duckdb", pytest.param("postgres", marks=needs_postgres)])
def shop(request):
    if request.param == "postgres":
        return locate(new_database(SHOP))
    with closing((sqlite3 if request.param == "sqlite" else duckdb).connect("shop.db")) as connection:
        getattr(connection, "executescript", connection.execute)(SHOP)
    return Path("shop.db").resolve()


def test_a_table_keeps_its_values(shop):
    assert Read(shop, table="ORDERS").values == {
        "n": [1, 2, 3],
        "price": [1.234, 2.5, None],
        "day": [date(2024, 3, 1), None, date(2024, 3, 2)],
        "note": ['a, "b"\nc', "São", None],
    }
    assert Read(shop, table="Old Orders").values == {"n": [7]}


@pytest.mark.parametrize("ending", [";\n", " -- the large ones"])
def test_a_query_is_taken_as_people_type_it(shop, ending):
    query = f"SELECT n * 2 AS twice FROM orders WHERE n > 1 AND 'a%' LIKE 'a%' ORDER BY n DESC{ending}"
    assert Read(shop, query=query).values == {"twice": [6, 4]}


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"table": "order"}, "no table 'order'. Did you mean 'orders'.*'Old Orders'"),
        ({}, "--table with one of: .*'orders'"),
        ({"table": "orders", "query": "SELECT 1"}, "not both"),
        ({"query": "SELECT cost FROM orders"}, "says: .*cost"),
        ({"query": "SELECT * FROM orders WHERE n > 9"}, "no rows"),
    ],
)
def test_a_wrong_choice_names_its_cause(shop, options, message):
    with pytest.raises(InputError, match=message):
        Read(shop, **options)


@pytest.mark.parametrize("query", ["DELETE FROM orders RETURNING n", "SELECT 1; DELETE FROM orders"])
def test_a_query_cannot_write(shop, query):
    with pytest.raises(InputError):
        Read(shop, query=query)
    assert Read(shop, table="orders").profile.rows == 3


def test_the_hash_follows_the_rows_and_not_their_order(shop):
    endings = ("ORDER BY n", "ORDER BY n DESC", "WHERE n < 3")
    rising, falling, fewer = (
        read_input(shop, ReadOptions(query=f"SELECT * FROM orders {ending}")) for ending in endings
    )
    assert rising.sha256 == falling.sha256 != fewer.sha256


def test_a_file_that_is_no_database_has_no_table():
    with pytest.raises(InputError, match="no database"):
        Read(saved("a,b\n1,2\n"), table="orders")


@needs_postgres
def test_the_types_of_postgresql():
    address = new_database(
        """CREATE SCHEMA shop; CREATE SEQUENCE counter; CREATE TABLE shop.t AS SELECT true AS yes, '007'::text AS code,
        '2024-03-01 12:00+02'::timestamptz AS seen, 12345678901234567890::numeric AS long, ARRAY[1, 2] AS items"""
    )
    assert Read(locate(address), table="shop.t").values == {
        "yes": [True],
        "code": ["007"],
        "seen": [datetime(2024, 3, 1, 10)],
        "long": ["12345678901234567890"],
        "items": ["{1,2}"],
    }
    assert Read(locate(address), query="VALUES (1), (NULL), (3)").values == {"column1": [1, None, 3]}
    with pytest.raises(InputError, match="read-only transaction"):
        Read(locate(address), query="SELECT nextval('counter')")


@needs_postgres
def test_postgresql_rules_out_numbers_in_points_and_keeps_infinities():
    query = """SELECT point(1, 25) AS place, int4range(1, 25) AS span, B'101' AS bits, '12'::varchar(9) AS label,
        'infinity'::date AS until, '-infinity'::timestamptz(0) AS since, 2.5::numeric(30, 20) AS price"""
    with database() as db:
        cells = read_cells(db, locate(new_database("SELECT 1")), ReadOptions(query=query))
        assert db.row("FROM cells")[1:] == ("(1,25)", "[1,25)", "101", "12", "infinity", "-infinity", "2.5")
    assert (cells.verbatim, cells.native) == (("place", "span", "bits"), ("until", "since", "price"))


def test_a_server_that_is_down_is_named_without_the_password():
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        with pytest.raises(InputError, match=r"postgresql://ana@127.*refused") as raised:
            Read(locate(f"postgresql://ana:hunter2@127.0.0.1:{closed.getsockname()[1]}/shop"), table="t")
    assert "hunter2" not in str(raised.value)


@pytest.mark.parametrize(
    ("given", "url", "password"),
    [
        ("postgresql://ana:p%40ss@db:5433/shop", "postgresql://ana@db:5433/shop", "p@ss"),
        (
            "postgres://ana@firm:p@ss#@db/shop?application_name=a@b",
            "postgresql://ana%40firm@db/shop?application_name=a@b",
            "p@ss#",
        ),
        ("jdbc:postgresql://[::1]:5432/shop?user=ana&PASSWORD=x", "postgresql://[::1]:5432/shop?user=ana", "x"),
        ("postgresql+psycopg://db/shop?password=x&sslmode=require", "postgresql://db/shop?sslmode=require", "x"),
        ("postgresql://db:5432/shop?user=ana@firm", "postgresql://db:5432/shop?user=ana@firm", None),
    ],
)
def test_a_password_is_taken_out_of_an_address(given, url, password):
    assert (str(locate(given)), locate(given).password) == (url, password)


@pytest.mark.parametrize(
    "given", ["postgresql://ana:hunter/2@db/shop", "host=db password=hunter2", "mysql://a:hunter2@db"]
)
def test_an_address_that_is_not_understood_is_not_quoted(given):
    with pytest.raises(InputError, match="postgresql://") as raised:
        locate(given)
    assert "hunter" not in str(raised.value)
