"""`datavet mcp`: once through the official SDK's client, and otherwise by the function that answers each call."""

import json
import os
from contextlib import closing
from pathlib import Path

import anyio
import duckdb
import numpy as np
import pandas as pd
import pytest
from mcp import ClientSession, StdioServerParameters, stdio_client

from datavet.errors import InputError
from datavet_cli.mcp_server.folders import Folders
from datavet_cli.mcp_server.session import Session
from datavet_cli.mcp_server.stdio import answer
from tests.support.commands import installed

GIVEN = ("Anna", "Maria", "John", "Peter", "Laura", "David", "James", "Sarah")
FAMILY = ("Quill", "Marsh", "Thorne", "Vance", "Okafor", "Lindqvist", "Abara", "Whitlock")
OUTSIDE = "Only paths in these folders"


def write_orders(folder):
    chance, people = np.random.default_rng(0), [(given, family) for given in GIVEN for family in FAMILY]
    orders = pd.DataFrame(
        {
            "customer_name": [" ".join(person) for person in people],
            "email": [f"{given}.{family}@mail.example" for given, family in people],
            "town": chance.choice(["Lima", "Quito", "Cali"], len(people)),
            "age": np.where(np.arange(len(people)) % 16 == 0, -1, chance.integers(20, 70, len(people))),
            "weight": [f"{kilos:.1f} kg" for kilos in chance.uniform(1, 9, len(people))],
        }
    )
    orders.loc[1, "customer_name"] = "  ANNA MARSH"
    orders.to_csv(folder / "orders.csv", index=False)
    orders.assign(town=orders.town.where(orders.index % 2 == 0)).to_csv(folder / "later.csv", index=False)
    strays = orders.town.mask(orders.index % 4 == 0, "Annex").mask(orders.index % 8 == 1, "Anna Quill")
    orders.assign(town=strays).to_csv(folder / "shifted.csv", index=False)
    with pd.ExcelWriter(folder / "book.xlsx") as book:
        for sheet in ("This year", "Last year"):
            orders.head(3).to_excel(book, sheet_name=sheet, index=False)


@pytest.fixture(scope="module")
def served(tmp_path_factory):
    """Return a folder with orders, beside one that is not served."""
    top = tmp_path_factory.mktemp("mcp")
    for name in ("served", "served/parts", "private"):
        (top / name).mkdir()
    write_orders(top / "served")
    (top / "private/pay.csv").write_text("who,pay\nboss,987654\nclerk,1\n")
    (top / "served/.env").write_text("a,b\n1,2\n")
    (top / "served/link.csv").symlink_to(top / "private/pay.csv")
    (top / "served/parts/a.csv").symlink_to(top / "private/pay.csv")
    (top / "served/door").symlink_to(top / "private")
    return top / "served"


@pytest.fixture(scope="module")
def ask(served):
    """Return a function that gives a call's text, in a session whose run1 is that of the orders."""
    with closing(Session(Folders([served]), ())) as session:

        def text_of(name, /, **arguments):
            result = answer(session, name, arguments)
            return ("Error: " if result.isError else "") + result.content[0].text

        assert json.loads(text_of("vet", path="orders.csv"))["masked"] == ["customer_name", "email"]
        yield text_of


def test_the_sdks_client_vets_accepts_an_offer_and_checks_a_later_file(served):
    command = StdioServerParameters(command=installed("datavet"), args=["mcp", str(served)], env=dict(os.environ))
    not_protocol = []

    async def note(message):
        if isinstance(message, Exception):
            not_protocol.append(message)

    async def work():
        with Path("errors.log").open("w") as log:
            async with stdio_client(command, log) as streams, ClientSession(*streams, message_handler=note) as client:
                await client.initialize()
                assert {tool.name for tool in (await client.list_tools()).tools} >= {"vet", "choose", "check", "query"}

                async def call(name, **arguments):
                    result = await client.call_tool(name, arguments)
                    assert not result.isError, result.content
                    return result.structuredContent

                first = await call("vet", path="orders.csv")
                [offer] = [found for found in first["findings"] if found.get("column") == "age"]
                chosen = await call("choose", run=first["run"], accept=[offer["key"]])
                [taken] = [found for found in chosen["findings"] if found["key"] == offer["key"]]
                assert (offer["state"], taken["state"]) == ("open", "fixed")
                gaps = await call("query", run=chosen["run"], sql="SELECT count(*) - count(age) FROM data")
                assert gaps["rows"] == [[4]]
                later = await call("check", run=chosen["run"], path="later.csv")
                assert (later["status"], later["alarms"][0]["column"]) == ("broken", "town")

    anyio.run(work)
    assert not_protocol == []


@pytest.mark.parametrize("path", ["../private/pay.csv", "link.csv", "door/pay.csv", "../private/absent.csv", ".env"])
def test_no_argument_reaches_outside_the_folders(ask, served, path):
    for given in (path, str(served / path)):
        texts = [
            ask("vet", path=given),
            *(ask("vet", path="orders.csv", **{name: given}) for name in ("test", "choices")),
            ask("vet", path="orders.csv", related=[given]),
            ask("choose", run="run1", choices=given),
            ask("check", run="run1", path=given),
            ask("check", run=given, path="orders.csv"),
            ask("query", sql="SELECT 1", paths=[given]),
            ask("save", run="run1", out=given),
        ]
        assert [text for text in texts if not text.startswith(f"Error: {OUTSIDE}")] == []


def test_a_folder_with_a_link_out_and_an_address_are_refused(ask):
    assert "a.csv leads out" in ask("check", run="run1", path="parts")
    assert OUTSIDE in ask("vet", path="postgresql:///shop")


def test_sql_opens_no_file_in_a_query_a_rule_or_a_view(ask, served):
    outside = served.parent / "private/pay.csv"
    (served / "rule.yaml").write_text(f"""rules: ["age < (SELECT max(pay) FROM '{outside}')"]""")
    with duckdb.connect(served / "views.duckdb") as db:
        db.execute(f"CREATE VIEW pay AS FROM '{outside}'")
    texts = [
        ask("query", run="run1", sql=f"FROM '{outside}'"),
        ask("query", run="run1", sql=f"COPY data TO '{served}/copy.csv'"),
        ask("choose", run="run1", choices="rule.yaml"),
        ask("vet", path="views.duckdb", reading={"table": "pay"}),
        ask("query", paths=["views.duckdb"], sql="FROM pay"),
    ]
    assert [text for text in texts if not text.startswith("Error") or "987654" in text] == []
    assert "holds no query" in texts[2]


def test_no_result_or_error_has_a_personal_cell(ask, served):
    (served / "lift.yaml").write_text("refuse: [personal_data]")
    ask("save", run="run1", out="runs/orders")
    results = [
        ask("findings", run="run1"),
        ask("check", run="runs/orders", path="shifted.csv"),
        *(
            ask("query", sql=f"SELECT *, lower(customer_name) FROM {table}", **where)
            for table, where in (("data", {"run": "run1"}), ("raw.orders", {"paths": ["orders.csv"]}))
        ),
    ]
    errors = [
        ask("query", run="run1", sql="SELECT customer_name::INT FROM data"),
        ask("choose", run="run1", refuse=["personal_data:customer_name"]),
        ask("choose", run="run1", choices="lift.yaml"),
        ask("vet", path="orders.csv", target="customer_name"),
        ask("vet", path="orders.csv", time="customer_name"),
        ask("vet", path="orders.csv", reading={"header_line": 2}),
        ask("check", run="run1", path="orders.csv", reading={"header_line": 2}),
    ]
    assert [text.startswith("Error") for text in (*results, *errors)] == [False] * 4 + [True] * 7
    assert [text for text in (*results, *errors) if any(name.lower() in text.lower() for name in FAMILY)] == []
    assert ('"column": "town"' in results[1], "Xxxx Xxxxx" in results[2]) == (True, True)
    assert "--unmask customer_name" in errors[1]


def test_an_error_still_names_columns_sheets_and_files(ask):
    assert "'Last year'" in ask("vet", path="book.xlsx", reading={"sheet": "2019"})
    assert "Did you mean orders.csv?" in ask("vet", path="order.csv")
    assert "'twon'" in (error := ask("vet", path="orders.csv", target="twon"))
    assert "'town'" in error


def test_the_user_can_lift_one_mask(served):
    with closing(Session(Folders([served]), ["email"])) as session:
        found = answer(session, "query", {"paths": ["orders.csv"], "sql": "SELECT email, customer_name FROM orders"})
        email, name = found.structuredContent["rows"][0]
        assert (email, "Quill" in name) == ("Anna.Quill@mail.example", False)


def test_no_value_is_sent_if_the_user_withholds_them(ask, monkeypatch):
    monkeypatch.setenv("DATAVET_SEND_VALUES", "false")
    assert ask("query", run="run1", sql="FROM data").startswith("Error: The user withholds")
    assert not any(
        found.keys() & {"evidence", "examples"} for found in json.loads(ask("findings", run="run1"))["findings"]
    )


def test_a_folder_that_is_absent_is_named():
    with pytest.raises(InputError, match="absent is not a folder"):
        Folders([Path("absent")])
