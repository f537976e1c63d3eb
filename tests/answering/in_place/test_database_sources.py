"""PostgreSQL and DuckDB as sources. A table of over 200 rows counts as large here."""

from pathlib import Path

import duckdb
import pytest

from datavet.answering.answer import Table
from datavet.answering.context.opening import open_sources
from datavet.answering.masks.stand_ins import STAND_IN
from datavet.answering.results import are_same
from datavet.answering.tables import add_result
from datavet.errors import InputError, Refusal
from datavet.settings import settings
from datavet.tables.options import ReadOptions
from tests.support.answering import Opened, folder_of, observations
from tests.support.faulty import BY_CLINIC, TRUE, WRITTEN, true_means
from tests.support.postgres import execute, needs_postgres, new_database
from tests.support.scripted import call

SHOP = f"""
    CREATE TABLE customers (id int PRIMARY KEY, email text, "Town" varchar(20));
    INSERT INTO customers SELECT i, 'buyer' || i || '@mail.example', (ARRAY['Ely', 'Rye', 'Wem'])[i % 3 + 1]
        FROM generate_series(1, 40) AS i;
    CREATE TABLE orders (id int PRIMARY KEY, customer int REFERENCES customers, "Amount" numeric(8, 2), share real,
        placed timestamp, paid bool, contact text, note text);
    INSERT INTO orders SELECT i, i % 37 + 1, nullif(i % 101, 7) * 1.25, i % 10 / 10.0,
        timestamp '2023-12-01' + i * interval '97 minutes', i % 4 = 0, 'buyer' || i % 37 + 1 || '@mail.example',
        CASE WHEN i = 2999 THEN 'write to rare@post.example' ELSE (ARRAY['a_b', 'gift', 'late\\'])[i % 3 + 1] END
        FROM generate_series(1, 3000) AS i;
    CREATE SCHEMA care;
    CREATE TABLE care.visits (patient_id int, clinic text, age int, weight text);
    INSERT INTO care.visits VALUES {", ".join(map(repr, WRITTEN))};
    CREATE VIEW broken AS SELECT 1 / (id - id) AS never FROM customers"""
QUERIES = [
    'SELECT count(*), count(amount), sum(amount), avg("Amount"), median(amount), sum(share), max(id) / 7 FROM orders',
    "SELECT paid, round(avg(share), 2), count_if(amount > 9), sum(id) FILTER (id < 9) FROM orders GROUP BY ALL",
    "SELECT year(placed), month(placed), dayofweek(placed) AS day, count(*) FROM orders GROUP BY 1, 2, day",
    "SELECT date_trunc('month', placed), strftime(placed, '%Y-%m'), min(placed::DATE) FROM raw.orders GROUP BY ALL",
    "SELECT town, sum(amount) FROM orders o JOIN customers c ON c.id = o.customer GROUP BY town",
    "WITH t AS (SELECT customer, sum(amount) AS s FROM orders GROUP BY 1) FROM t WHERE s = (SELECT max(s) FROM t)",
    "SELECT id, amount FROM orders QUALIFY rank() OVER (ORDER BY amount DESC) = 1",
    "FROM orders ORDER BY amount DESC, id LIMIT 3",
    "SELECT note, count(*) FROM orders WHERE note LIKE '%\\' OR note ILIKE 'A_B' GROUP BY 1",
    "SELECT count(*) FROM customers WHERE NOT EXISTS (SELECT 1 FROM orders WHERE customer = customers.id)",
    "SELECT arg_max(customer, s) FROM (SELECT customer, sum(amount) + customer AS s FROM orders GROUP BY 1)",
    "SELECT zone, sum(amount) FROM orders JOIN zones USING (customer) WHERE paid AND zone <> 'b' GROUP BY 1",
    "SELECT zone, count(o.id) FROM zones LEFT JOIN (FROM orders WHERE id < 3) o USING (customer) GROUP BY 1",
    "SELECT zone, count(o.id), sum(amount) FROM zones LEFT JOIN orders o USING (customer) GROUP BY 1",
    "SELECT count(*) FROM orders WHERE customer NOT IN (SELECT customer FROM zones WHERE zone <> 'a')",
    "SELECT arg_max(zone, id) FROM orders JOIN zones USING (customer) WHERE paid AND id > 2900",
]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    """Its address, and its tables in place and as copies."""
    address = new_database(SHOP)
    zones = folder_of({"zones.csv": "customer,zone\n1,a\n2,b\n3,c\n99,d\n"}, tmp_path_factory.mktemp("zones"))
    copied = Opened(address, zones)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("DATAVET_MAX_COPIED_ROWS", "200")
        patch.setattr("datavet.answering.context.snapshots.SAMPLE_ROWS", 250)
        yield address, Opened(address, zones), copied


@needs_postgres
def test_a_large_table_stays_on_the_server_and_gives_what_its_copy_gives(shop):
    __, in_place, copied = shop
    assert {table.name: table.in_place for table in in_place.context.tables} == {
        "zones": False,
        "customers": False,
        "orders": True,
        "care_visits": True,
    }
    assert "division by zero" in "".join(in_place.context.unread.values())
    assert ("orders", "customers") in [(join.table, join.to_table) for join in in_place.context.joins]
    assert in_place.rows("SELECT count(*) FROM inputs.samples.orders") == [[250]]
    with in_place.view.workspace(in_place.agent) as there, copied.view.workspace(copied.agent) as here:
        for sql in QUERIES:
            ours, theirs = there.query(sql, 1000), here.query(sql, 1000)
            assert ours.columns == theirs.columns
            assert are_same(ours.rows, theirs.rows), sql
        assert there.query("SELECT id FROM orders ORDER BY id DESC", 2).rows == [[3000], [2999]]
        with pytest.raises(Refusal, match=r"(?i)arg_max.*over 2,000 rows"):
            there.query("SELECT arg_max(id, placed) FROM orders", 1)


@needs_postgres
@pytest.mark.parametrize(
    "sql",
    [
        "DELETE FROM orders",
        "WITH gone AS (DELETE FROM orders RETURNING id) FROM gone",
        "SELECT id FROM orders; DROP TABLE orders",
        "SELECT pg_terminate_backend(id) FROM orders",
        "SELECT current_setting('data_directory') FROM orders",
        "SELECT rolname FROM orders, pg_authid",
        "FROM query_table('orders') WHERE id < 9",
    ],
)
def test_a_query_can_only_read_the_tables(shop, sql):
    address, in_place, __ = shop
    with pytest.raises(Refusal):
        in_place.rows(sql)
    assert execute(address, "SELECT count(*) FROM orders") == [(3000,)]


@needs_postgres
def test_an_earlier_result_is_joined_to_a_large_table_on_its_server(shop):
    __, in_place, __ = shop
    rows = [["late\\", "2023-12-02", 0.5], ["it's 5%", None, None]]
    joined = (
        "SELECT note, day, sum(part), count(id) FROM result_1 LEFT JOIN orders USING (note) GROUP BY ALL ORDER BY 1"
    )
    with in_place.view.workspace(in_place.agent) as workspace:
        add_result(workspace, "result_1", Table(columns=("note", "day", "part"), rows=rows))
        assert workspace.query(joined, 9).rows == [["it's 5%", None, None, 0], ["late\\", "2023-12-02", 499.5, 999]]
        add_result(workspace, "result_1", Table(columns=("note", "day", "part"), types=("VARCHAR", "DATE", "DOUBLE")))
        assert workspace.query(joined, 9).rows == []


@needs_postgres
def test_a_large_table_is_repaired_where_it_is(shop):
    __, in_place, __ = shop
    assert in_place.rows(BY_CLINIC.replace("patients", "care_visits")) == [
        pytest.approx(row) for row in true_means(TRUE)
    ]
    assert in_place.rows("SELECT max(age) FROM raw.care_visits") == [[999]]
    assert [effect.rows for effect in in_place.effects("SELECT max(age) FROM care_visits")] == [[[999]]]


@needs_postgres
def test_masks_hold_on_the_server_and_the_password_stays_in_memory(model, shop):
    address, in_place, __ = shop

    def about_the_first(request):
        stand_in = STAND_IN.search(request["messages"][-1]["content"])[0]
        return call("answer", sql=f"SELECT note, upper(note) FROM orders WHERE note = '{stand_in}'")

    model.will(
        call("query", sql="SELECT contact, upper(contact), replace(contact, '@', ' ') FROM raw.orders"),
        call(
            "query",
            sql="SELECT count(*) FROM orders JOIN "
            "(SELECT arg_min(email, id) AS contact FROM customers) USING (contact) WHERE paid",
        ),
        call("query", sql="SELECT count(*) FROM orders WHERE contact = 'buyer2@mail.example'"),
        call("execute_python", code="sql('FROM orders WHERE id < 9')"),
        call("query", sql="SELECT note, replace(note, '@', ' ') FROM orders WHERE id = 2999"),
        about_the_first,
    )
    answered = in_place.asked("What did buyer2@mail.example order?")
    seen = observations(answered)
    assert ("[20]" in seen[1], "[82]" in seen[2], "stays on its PostgreSQL server" in seen[3]) == (True, True, True)
    sent = model.everything_sent().replace("buyer2@mail.example", "").replace("BUYER2@MAIL.EXAMPLE", "")
    assert ".example" not in sent.replace("buyer2 mail.example", "").lower()
    assert answered.answer.rows == [["write to rare@post.example", "WRITE TO RARE@POST.EXAMPLE"]]
    password = address.partition("@")[0].rpartition(":")[2]
    records = (in_place.sources, in_place.context, answered)
    assert password not in sent + "".join(repr(record) + record.model_dump_json() for record in records)
    assert not any(password.encode() in path.read_bytes() for path in settings().home.rglob("*") if path.is_file())


@needs_postgres
def test_the_key_of_a_cached_answer_changes_with_the_rows(shop):
    address, *__ = shop
    for table, change in [("customers", "\"Town\" = 'Diss'"), ("orders", "paid = NOT paid")]:
        chosen = ReadOptions(table=table)
        before = open_sources([address], chosen)
        assert list(*(snapshot.tables for snapshot in before.snapshots.values())) == [table]
        assert table == "orders" or open_sources([address], chosen).key == before.key
        execute(address, f"UPDATE {table} SET {change} WHERE id = 40")
        assert open_sources([address], chosen).key != before.key
    with pytest.raises(InputError, match="password authentication failed") as raised:
        open_sources([address.replace("@", "wrong@").replace("postgresql://datavet", "postgresql://nobody")])
    assert "wrong" not in str(raised.value)


def test_a_duckdb_file_gives_all_its_tables_and_is_masked_and_unchanged(model):
    with duckdb.connect("shop.duckdb") as file:
        file.execute(
            """CREATE TABLE shops (id INTEGER PRIMARY KEY, owner STRUCT(email VARCHAR), phones VARCHAR[]);
            INSERT INTO shops VALUES (1, {'email': 'ann@mail.example'}, ['+44 20 7946 0958']);
            CREATE SCHEMA books; CREATE TABLE books.sales (shop TINYINT, amount DECIMAL(6, 2));
            INSERT INTO books.sales VALUES (1, 0.10), (1, 0.20);
            CREATE VIEW totals AS SELECT shop, sum(amount) AS total FROM books.sales GROUP BY 1;
            COPY shops TO 'outside.csv'; CREATE VIEW outside AS FROM 'outside.csv'"""
        )
    content, opened = Path("shop.duckdb").read_bytes(), Opened("shop.duckdb")
    assert [table.name for table in opened.context.tables] == ["shops", "books_sales", "totals"]
    assert list(opened.context.unread) == ["shop.duckdb (view outside)"]
    total = 'SELECT "owner.email", sum(amount) FROM shops JOIN books_sales ON shop = id GROUP BY 1'
    model.will(call("query", sql="FROM shops"), call("answer", sql=total))
    assert opened.asked().answer.rows == [["ann@mail.example", 0.3]]
    assert "ann@" not in model.everything_sent()
    assert "7946" not in model.everything_sent()
    assert Path("shop.duckdb").read_bytes() == content
