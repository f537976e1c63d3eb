"""A run with related tables: their repairs, their findings, and the user's word on both."""

import json
import re
import sqlite3
from contextlib import closing
from xml.etree import ElementTree

import pandas as pd
import pytest

import datavet
from datavet.errors import InputError
from datavet.readiness.choices.file import choices_text
from datavet.readiness.choices.records import Choices
from datavet.readiness.report.buttons import buttons_of
from tests.support.scripted import call
from tests.support.shop import LINKS, shop
from tests.support.tables import parquet, saved


def faulty_shop():
    tables = shop()
    customers = tables["customers"]
    customers["joined"] = customers["joined"].dt.strftime("%y%m%d 00:00:00")
    customers["city"] = ["Lima", "Quito", "Lima", "lima", "Quito", "Lima"] * 10
    customers.loc[[1, 2], "id"] = 1, 3
    items = tables["items"].assign(grams=range(1_000, 9_000, 20), shelf=["a", "b", "c", "d"] * 100)
    tables["items"] = pd.concat([items, items[:30]])
    return tables


def vetted(tables, choices="", **options):
    file = saved(choices, "given.yaml") if choices else None
    return datavet.vet(tables["orders"], table="orders", related=tables, choices=file, **options)


def links_of(result):
    return set(map(str, result._vetting.related.schema_.links))


def states(result):
    return {finding.key: finding.state for finding in result.findings}


def test_a_whole_database_is_checked_and_its_choices_can_be_passed_back():
    first = vetted(faulty_shop())
    expected = {
        "orphan_rows:customer_id": "open",
        "repeated_keys:customers.id": "open",
        "duplicate_rows:items": "open",
        "inconsistent_categories:customers.city": "fixed",
        "date_as_text:customers.joined": "noted",
        "table_link:items.order_id": "noted",
    }
    assert states(first).items() >= expected.items()
    found = first._vetting.findings
    for judged in (judged for judged in found if judged.finding.kind in ("table_link", "date_as_text")):
        assert [button.label for button in buttons_of(judged, found)] == ["Refuse"]
    chosen = first.choose(accept="duplicate_rows:items", refuse=["table_link:customer_id"])
    folder = chosen.save("run")
    assert json.loads((folder / "schema.json").read_text()) == chosen.schema
    assert links_of(chosen) == {"items.order_id -> orders.id"}
    assert chosen.schema["times"] == {"orders": "placed", "customers": "joined", "items": "orders.placed"}
    customers = parquet(folder / "related/customers.parquet")
    assert set(customers["city"]) == {"Lima", "Quito"}
    assert customers["joined"].tolist() == shop()["customers"]["joined"].tolist()
    assert set(parquet(folder / "related/customers.changes.parquet")["before"]) == {"lima"}
    assert (len(parquet(folder / "related/items.parquet")), len(chosen.clean)) == (400, 200)
    again = vetted(faulty_shop(), (folder / "choices.yaml").read_text())
    assert (again.schema, states(again)) == (chosen.schema, states(chosen))
    assert states(again)["duplicate_rows:items"] == "fixed"


def test_the_user_states_links_times_and_columns():
    tables = shop() | {"audit": object()}
    tables["customers"].loc[0, "age"] = 50
    tables["customers"]["tutor"] = [1, 2, 3] * 20
    result = vetted(
        tables,
        """
        links: [Customers.tutor -> customers.id]
        tables: {items: {time: orders.placed, known: at_once}, customers: {time: none}, audit: {use: false}}
        columns: {customers.age: {missing: [50]}}
        """,
    )
    related = result._vetting.related
    assert links_of(result) == {*LINKS, "customers.tutor -> customers.id"}
    assert related.schema_.links[0].certainty == "confirmed"
    assert (related.schema_.at_once, list(related.schema_.times)) == (("items",), ["orders", "items"])
    assert list(related.tables) == ["customers", "items"]
    assert states(result)["disguised_missing:customers.age"] == "fixed"


@pytest.mark.parametrize(
    ("choices", "message"),
    [
        ("links: [orders.customer_id]", "Write a link as"),
        ("links: [orders.customer_id -> customer.id]", "no table 'customer'. Did you mean 'customers'"),
        ("links: [orders.buyer -> customers.id]", "no column 'buyer'"),
        ("links: ['orders.(id, late) -> customers.id']", "the same number of columns"),
        ("tables: {customers: {time: orders.placed}}", "No link leads from 'customers' to 'orders'"),
        ("tables: {customers: {time: joind}}", "Did you mean 'joined'"),
        ("tables: {items: {known: soon}}", "items: known"),
        ("tables: {orders: {use: false}}", "'orders' is the base table"),
    ],
)
def test_a_wrong_choice_is_named(choices, message):
    with pytest.raises(InputError, match=message):
        vetted({name: table[:25] for name, table in shop().items()}, choices)


def test_a_declared_link_is_proven_and_drawn_with_its_names_as_text():
    tables = shop()
    with closing(sqlite3.connect("shop.db")) as connection:
        connection.executescript(
            """CREATE TABLE "<i>people" (id INTEGER PRIMARY KEY, age, joined);
            CREATE TABLE orders (id INTEGER PRIMARY KEY, customer_id, placed, late REFERENCES "<i>people");"""
        )
        tables["customers"].to_sql("<i>people", connection, if_exists="append", index=False)
        tables["orders"].to_sql("orders", connection, if_exists="append", index=False)
    result = datavet.vet("shop.db", table="ORDERS", related="shop.db")
    link = result.schema["links"][0]
    assert (link["child_columns"], link["parent_columns"], link["certainty"]) == (["late"], ["id"], "proven")
    assert link["orphans"] == (tables["orders"]["late"] == 0).mean()
    folder = result.save("run")
    assert "<i>people" in ElementTree.parse(folder / "schema.svg").getroot().itertext()
    assert "<i>people" not in (folder / "report.html").read_text()


def test_the_evaluator_sees_and_settles_related_tables_and_the_user_has_the_last_word(model):
    tables = faulty_shop()
    tables["customers"]["email"] = [f"user{at}@example.com" for at in range(60)]
    placed = tables["orders"]["placed"][:150]
    tables["calls"] = pd.DataFrame(
        {"who": [*range(4, 54)] * 3, "opened": placed, "logged": placed + pd.Timedelta("9D")}
    )

    def submit(request):
        def remarks(*names):
            lines = request["messages"][1]["content"]
            found = (re.search(rf'#(\d+) {kind} .* in "{column}"', lines) for kind, column in names)
            return [{"id": int(number[1]), "reason": "Known."} for number in found]

        links = ("calls.who -> customers.id", "items.price -> customers.id")
        return call(
            "submit_evaluation",
            summary="Fine.",
            confirm=remarks(("table_link", "items.order_id"), ("duplicate_rows", "items")),
            dismiss=remarks(
                ("table_link", "customer_id"), ("orphan_rows", "customer_id"), ("untimed_table", "items.order_id")
            ),
            links=[{"link": link, "reason": "Known."} for link in links],
            times=[{"table": "calls", "time": "logged", "reason": "Known."}],
            add=[{"kind": "target_leakage", "column": "customers.age", "reason": "It is today's."}],
        )

    model.will(call("query", sql="FROM customers", limit=1), submit, call("submit_evaluation", summary="Fine."))
    result = vetted(tables, target="late", time="placed", model="scripted")
    assert ("@xxxxxxx.xxx" in model.last_message(1), "example.com" in model.everything_sent()) == (True, False)
    assert ("would have no parent" in model.last_message(2), len(model.requests)) == (True, 3)
    assert (links_of(result), result.schema["times"]["calls"]) == ({*LINKS, "calls.who -> customers.id"}, "logged")
    assert {finding.kind for finding in result._vetting.evaluation.dismissed} == {"orphan_rows", "untimed_table"}
    expected = {
        "duplicate_rows:items": "fixed",
        "open_question:customer_id": "open",
        "target_leakage:customers.age": "open",
    }
    assert states(result).items() >= expected.items()
    confirmed = {finding.key for finding in result.findings if finding.settled_by == "scripted"}
    assert confirmed == {
        "table_link:items.order_id",
        "table_link:calls.who",
        "table_time:calls",
        "duplicate_rows:items",
    }
    assert "customers.age" not in result._vetting.evaluation.context.context.origins.values()

    chosen = result.choose(refuse=["table_link:calls.who", "table_time:calls", "target_leakage:customers.age"])
    assert (links_of(chosen), chosen.schema["times"].get("calls") == "logged") == (LINKS, False)
    assert "customers.age" in chosen._vetting.evaluation.context.context.origins.values()

    [leak] = [finding for finding in result._vetting.evaluation.findings if finding.kind == "target_leakage"]
    choices = choices_text(Choices().deciding([leak], accepts=True), (), (), ())
    alone = vetted(tables, target="late", time="placed", choices=choices)
    assert "customers.age" not in alone._vetting.evaluation.context.context.origins.values()
    assert states(alone)["target_leakage:customers.age"] == "fixed"


def test_the_base_table_of_a_workbook_is_named_after_its_sheet():
    with pd.ExcelWriter("shop.xlsx") as book:
        for name, table in shop().items():
            table.to_excel(book, sheet_name=name, index=False)
    assert links_of(datavet.vet("shop.xlsx", sheet="orders", related="shop.xlsx")) == LINKS


def test_links_without_related_tables_are_warned_of():
    with pytest.warns(UserWarning, match="no effect without"):
        datavet.vet(shop()["orders"], choices=saved("links: [orders.id -> items.order_id]", "given.yaml"))


def test_personal_keys_stay_masked():
    mails = [f"person{number}@example.com" for number in range(40)]
    tables = {"orders": pd.DataFrame({"email": mails * 3}), "people": pd.DataFrame({"email": mails[:35], "age": 30})}
    [orphans] = [found for found in vetted(tables)._vetting.evaluation.findings if found.kind == "orphan_rows"]
    assert (orphans.count, len(orphans.examples)) == (15, 4)
    assert not any("person3" in example for example in orphans.examples)
