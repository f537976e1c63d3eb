import json

import pytest

from datavet.answering.agents.briefing import ABOUT_NOTES, briefing
from datavet.answering.context.sources import gather
from tests.support.answering import SHOP, folder_of, mapped, pdf_with


def test_the_first_message_maps_every_kind_of_file():
    nested = json.dumps([{"id": 1, "lines": [{"price": 2}]}])
    files = {**SHOP, "knowledge.md": "Takings are amounts.", "doc/a.md": "# Leases\ntext", "orders.json": nested}
    text = briefing("How much?", mapped(files), True, 20_000)
    for part in (
        "sales (csv/sales.csv, 4 rows)",
        'town VARCHAR: only "Ely", "Rye", "Wem"',
        "sales.shop_id = shops.id",
        "staff (db/staff.db, 3 rows)",
        "Takings are amounts.",
        '"# Leases" at 0',
        "[].lines[].price: number",
    ):
        assert part in text


def test_files_that_cannot_be_read_are_listed_and_the_rest_go_on():
    broken = {"clip.mp4": b"\0\1", "bad.pdf": b"%PDF-1.4 junk", "bad.db": b"SQLite format 3\0junk", "empty.csv": ""}
    context = mapped({**SHOP, **broken})
    assert set(context.unread) == set(broken)
    assert context.unread["clip.mp4"] == "Video is not supported."
    assert context.unread["empty.csv"] == "It is empty."
    assert {table.name for table in context.tables} == {"sales", "shops", "staff"}


def test_a_file_named_like_a_full_disk_does_not_end_the_run():
    assert list(mapped({**SHOP, "No space left on device.csv": ""}).unread) == ["No space left on device.csv"]


def test_the_analyst_gets_every_note_on_reading():
    context = mapped({"a.csv": "town;share;day\n Ely;12%;01/02/2024\nRye;7%;03/04/2024\n"})
    text = briefing("q", context, True, 20_000)
    assert all(part in text for part in (*context.tables[0].notes, "12% is read as 12.", ABOUT_NOTES))
    assert ABOUT_NOTES not in briefing("q", context, False, 20_000)


@pytest.mark.parametrize(("question", "name"), [("Which rainfall?", "rainfall"), ("哪一天的降雨量最大", "每日降雨量")])
def test_hundreds_of_tables_fit_and_the_relevant_one_keeps_its_detail(question, name):
    context = mapped({"part.csv": "key,value\n1,a\n2,b\n", f"{name}.csv": "day,mm\n1,7\n2,9\n"})
    parts = [context.tables[0].model_copy(update={"name": f"part_{at}"}) for at in range(200)]
    text = briefing(question, context.model_copy(update={"tables": (*parts, context.tables[1])}), True, 3_000)
    assert len(text) < 3_300
    assert "mm BIGINT: only 7, 9" in text
    assert "more are not shown" in text


def test_a_wide_table_shows_the_columns_that_the_question_touches():
    context = mapped({"wide.csv": "id,kind\n1,serous\n2,clear\n"})
    key, kind = context.tables[0].columns
    genes = [key.model_copy(update={"name": f"gene_{at}"}) for at in range(3_000)]
    wide = context.tables[0].model_copy(update={"columns": (key, *genes, kind)})
    text = briefing("How many are serous?", context.model_copy(update={"tables": (wide,)}), True, 60_000)
    assert len(text) < 12_500
    assert 'kind VARCHAR: only "clear", "serous"' in text
    assert "more columns" in text


def test_names_that_collide_stay_apart():
    context = mapped({"a/t.csv": "x\n1\n", "b/t.csv": "x\n2\n", "t.db": "CREATE TABLE t (x); INSERT INTO t VALUES (3)"})
    assert len({table.name for table in context.tables}) == 3


def test_views_become_tables_unless_they_are_broken_or_endless(monkeypatch):
    monkeypatch.setattr("datavet.tables.readers.sqlite.VIEW_SECONDS", 1)
    script = """CREATE TABLE t (x); INSERT INTO t VALUES (1), (2), (3);
        CREATE VIEW broken AS SELECT y FROM t;
        CREATE VIEW endless AS WITH n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i FROM n;
        CREATE VIEW big AS SELECT x FROM t WHERE x > 1"""
    context = mapped({"a.db": script})
    assert {table.name: table.rows for table in context.tables} == {"t": 3, "big": 2}
    assert "no such column" in context.unread["a.db (view broken)"]
    assert "over 1 s" in context.unread["a.db (view endless)"]


def test_each_of_a_files_stacked_tables_is_there_once():
    rows = "".join(f"town {at},{at},{at * 2}\n" for at in range(9))
    context = mapped({"r.csv": f"Kinds,,\nkind,count,\na,1,\nb,2,\n,,\nTowns,,\ntown,men,women\n{rows}"})
    assert sorted(table.rows for table in context.tables) == [2, 9]


def test_without_values_the_map_has_names_only():
    text = briefing("q", mapped({**SHOP, "knowledge.md": "secret", "a.pdf": pdf_with("secret")}), False, 20_000)
    assert "town VARCHAR" in text
    assert "Ely" not in text
    assert "secret" not in text


def test_hidden_files_and_links_out_of_the_folder_are_not_taken():
    folder = folder_of({"a.csv": "x\n1\n", ".env": "KEY=1", "../gold.csv": "x\n1\n"})
    (folder / "link.csv").symlink_to("../gold.csv")
    sources = gather([folder])
    assert (list(sources.paths), list(sources.left_out)) == (["a.csv"], ["link.csv"])
