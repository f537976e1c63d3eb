"""Finding keys, links and times."""

import numpy as np
import pandas as pd
import pytest

from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.meaning.schema import sample
from datavet.meaning.schema.discovery import discover
from datavet.meaning.schema.names import ALIKE, SAME, UNLIKE, column_names, likeness, table_names
from datavet.meaning.schema.sample import Source
from datavet.meaning.schema.times import own_time
from tests.support.shop import LINKS, shop


@pytest.fixture
def chance():
    return np.random.default_rng(0)


def schema_of(counted_in=None, **tables):
    with database() as db:
        sources = {}
        for name, columns in tables.items():
            frame = pd.DataFrame(columns)
            db.connection.register("given", frame.astype(dict.fromkeys(frame.select_dtypes("datetime"), "M8[us]")))
            db.run(f"CREATE TABLE {name} AS SELECT *, row_number() OVER () AS __line FROM given")
            frame = frame_of(db, name)
            types = {label: column.type for label, column in frame.columns.items()}
            sources[name] = Source(name, types, own_time(frame, counted_in))
        return discover(db, sources, base=next(iter(tables)))[0]


def links_of(**tables):
    return set(map(str, schema_of(**tables).links))


def days(numbers):
    return pd.Timestamp("2022-01-01") + pd.to_timedelta(numbers, unit="D")


@pytest.mark.parametrize(
    ("column", "table", "expected"),
    [
        ("customer_id", "customers", SAME),
        ("CategoryID", "dim_categories", SAME),
        ("cod_item", "tb_itens", SAME),
        ("idcliente", "clientes", SAME),
        ("客户编号", "客户", SAME),
        ("OwnerUserId", "users", ALIKE),
        ("dept_no", "departments", ALIKE),
        ("custkey", "customer", ALIKE),
        ("store_id", "stock", UNLIKE),
        ("product_id", "profiles", UNLIKE),
        ("id", "ideas", UNLIKE),
    ],
)
def test_a_name_points_to_its_table(column, table, expected):
    assert likeness(column_names([column])[column], table_names([table])[table]) == expected


def test_keys_links_and_times_of_a_shop():
    schema = schema_of(**shop())
    assert set(map(str, schema.links)) == LINKS
    assert (schema.key_of("orders"), schema.key_of("items")) == (("id",), ())
    assert schema.times == {"orders": "placed", "customers": "joined", "items": "orders.placed"}
    link, column = schema.time_of("items")
    assert (link.parent, column, schema.time_of("orders")) == ("orders", "placed", (None, "placed"))


def test_small_numbers_that_include_each_other_are_no_links(chance):
    assert links_of(
        votes={"id": range(1, 301), "vote_type_id": chance.integers(1, 6, 300), "stars": chance.integers(1, 13, 300)},
        stores={"id": range(1, 13), "city": list("abcdefghijkl")},
        users={"id": range(1, 301), "store_id": chance.integers(1, 13, 300), "age": chance.integers(18, 80, 300)},
    ) == {"users.store_id -> stores.id"}


def test_a_shared_name_links_stores_and_not_ranks():
    assert links_of(films={"rank": range(1, 11), "a": 1}, books={"rank": range(1, 21), "b": 1}) == set()
    assert links_of(sales={"store": [1, 2, 3] * 4}, sizes={"store": [1, 2, 3], "b": 1}) == {
        "sales.store -> sizes.store"
    }


def test_values_link_columns_that_no_name_connects(chance):
    codes, gapped = [f"{letter}X{letter}" for letter in "ABCDEFGH"], np.cumsum(chance.integers(2, 9, 100)) + 500
    flights = {"origin": chance.choice(codes, 400), "dest": chance.choice(codes, 400)}
    flights |= {"captain": chance.choice(gapped, 400), "miles": chance.integers(500, 1_000, 400)}
    flights["ParentId"] = chance.integers(1, 41, 400)
    assert links_of(flights=flights, airports={"faa": codes}, crew={"badge": gapped}, routes={"id": range(1, 41)}) == {
        "flights.origin -> airports.faa",
        "flights.dest -> airports.faa",
        "flights.captain -> crew.badge",
        "flights.ParentId -> routes.id",
    }


@pytest.mark.parametrize("most_sampled", [50_000, 100])
def test_orphans_are_counted_in_all_rows(monkeypatch, most_sampled):
    monkeypatch.setattr(sample, "SAMPLE_ROWS", most_sampled)
    monkeypatch.setattr(sample, "FEWEST_SAMPLED", most_sampled)
    buyers = np.where(np.arange(1_000) % 5 < 2, 9_000, np.arange(1_000) % 300 + 1)
    [link] = schema_of(orders={"customer_id": buyers}, customers={"id": [*range(1, 301), 7, 8]}).links
    assert (str(link), link.orphans) == ("orders.customer_id -> customers.id", 0.4)


def test_a_link_by_two_columns(chance):
    weather = pd.merge(pd.Series(list("ABC"), name="site"), pd.Series(days(range(50)), name="day"), how="cross")
    sales = {"site": chance.choice(list("ABC"), 300), "sold": days(chance.integers(0, 50, 300))}
    assert links_of(sales=sales, weather=weather) == {"sales.(site, sold) -> weather.(site, day)"}
    numbered = weather.assign(id=range(150))[["id", "site", "day"]]
    assert links_of(sales=sales, weather=numbered) == {"sales.(site, sold) -> weather.(site, day)"}


def test_tables_with_the_same_two_parents_stand_side_by_side():
    pairs = {"race_id": np.repeat(range(1, 11), 8), "driver_id": np.tile(range(1, 9), 10)}
    tables = {"results": pairs | {"grid": 1}, "standings": pairs | {"points": 0.5}}
    found = schema_of(**tables, races={"id": range(1, 11)}, drivers={"id": range(1, 9), "team": "a"})
    assert {link.parent for link in found.links} == {"races", "drivers"}


def test_a_key_that_is_shared_with_no_parent(chance):
    schema = schema_of(
        loans={"client_no": chance.integers(0, 50, 200), "age": chance.integers(18, 80, 200)},
        calls={"ClientNo": chance.integers(0, 50, 500), "age": chance.integers(18, 80, 500)},
    )
    assert (schema.links, [key.columns for key in schema.shared]) == (
        (),
        [{"loans": ("client_no",), "calls": ("ClientNo",)}],
    )


def test_of_two_tables_with_one_key_the_owner_or_else_the_other_is_the_parent():
    ids = {"customer_id": range(1, 81)}
    assert links_of(customers=ids | {"a": 1}, notes=ids | {"b": 1}) == {"notes.customer_id -> customers.customer_id"}
    assert links_of(loans=ids | {"a": 1}, notes=ids | {"b": 1}) == {"loans.customer_id -> notes.customer_id"}


def test_a_time_is_when_the_row_came_to_be(chance):
    start = chance.integers(0, 700, 100)
    people = {"dob": days(start - 9_000), "last_seen": days(start + 50), "left": days(start + 9), "came": days(start)}
    assert schema_of(people=people, planes={"year": start}).times == {"people": "came"}
    assert schema_of("year", harvests={"yield": start, "crop_year": start % 9}).times == {"harvests": "crop_year"}


def test_the_day_that_opens_an_account_does_not_date_its_cards(chance):
    opened, account = chance.integers(0, 500, 50), chance.integers(0, 50, 300)
    schema = schema_of(
        payments={"account_id": account, "paid": days(opened[account] + chance.integers(0, 400, 300))},
        accounts={"id": range(50), "opened": days(opened)},
        cards={"account_id": account[:80]},
    )
    assert schema.times == {"payments": "paid", "accounts": "opened"}
