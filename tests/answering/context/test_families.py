"""Like files as one table."""

import io
import re
from datetime import date

import pandas as pd
import pytest

from datavet.answering.agents.briefing import briefing
from datavet.answering.context.build import map_sources
from datavet.answering.context.sources import gather
from datavet.answering.context.table_names import common_stems, told_apart
from datavet.answering.doubts.reading import reading_doubts
from datavet.answering.doubts.verifier import QueryVerifier
from tests.support.answering import Opened, asked, folder_of, mapped, observations, rows_of
from tests.support.scripted import call


def test_a_folder_of_like_files_is_one_table_and_is_listed_once():
    towns = ["Ely", "Rye", "Wem", "Hay", "Ayr", "Diss", "Looe", "Bude", "Holt", "Deal"]
    files = {f"rain/{town}.csv": f"day,mm\n03/0{at}/2024,{at}\n" for at, town in enumerate(towns[1:], 1)}
    context = mapped({**files, "rain/Ely.csv": "MM,Day\n0.5,25/01/2024\n", "snow/Ely.csv": "depth\n1\n"})
    assert {table.name for table in context.tables} == {"rain", "snow_Ely"}
    assert rows_of(context, "SELECT count(DISTINCT file), sum(mm) FROM rain") == [(10, 45.5)]
    # Ely's day settles the order of the others'.
    assert rows_of(context, "FROM Wem") == [(date(2024, 2, 3), 2)]
    assert rows_of(context, "SELECT mm FROM rain_Ely") == [(0.5,)]
    text = briefing("How wet was Wem?", context, True, 20_000)
    assert (text.count("mm DOUBLE"), "Wem" in text.partition("also a table:")[2].split("\n")[0]) == (1, True)


def test_files_that_prove_different_conventions_are_each_read_by_their_own():
    files = {"s_1.csv": "day,file\n25/01/2024,a\n03/02/2024,b\n", "s_2.csv": "day,file\n01/26/2024,c\n03/02/2024,d\n"}
    context = mapped({**files, "notes.md": "x"})
    assert rows_of(context, "SELECT file, month(day), file_1 FROM s") == [
        ("a", 1, "s_1.csv"),
        ("b", 2, "s_1.csv"),
        ("c", 1, "s_2.csv"),
        ("d", 3, "s_2.csv"),
    ]


def test_look_up_lists_keep_their_own_types_and_joins():
    files = {
        "genres.csv": "id,name\n1,Rock\n2,Jazz\n3,Folk\n",
        "labels.csv": "id,name\nA1,Sun\nB2,Verve\n",
        "albums.csv": "title,genre_id\nx,1\ny,2\nz,2\nw,3\n",
    }
    context = mapped(files)
    assert rows_of(context, "SELECT max(id) FROM genres") == [(3,)]
    assert rows_of(context, "SELECT count(*) FROM context") == [(5,)]
    assert [(join.table, join.to_table) for join in context.joins] == [("albums", "genres")]


def test_large_files_join_the_small_and_repeated_rows_are_told(monkeypatch):
    monkeypatch.setattr("datavet.answering.context.file_tables.TYPED_ALONE_FROM_CELLS", 6)
    context = mapped({"a.csv": "x,y\n1,2\n1,4\n5,6\n", "b.csv": "y;x\n2;1\n0,5;7\n"})
    assert sorted(rows_of(context, "FROM context")) == [
        (1, 2, "a.csv"),
        (1, 2, "b.csv"),
        (1, 4, "a.csv"),
        (5, 6, "a.csv"),
        (7, 0.5, "b.csv"),
    ]
    assert "More than one file has the same row, for 1 row." in context.tables[0].notes


@pytest.mark.parametrize(
    ("files", "stems"),
    [
        (["sales_2023.csv", "sales_2024.xlsx"], ["sales"]),
        (["log-2024-01.csv", "log-2024-02.csv"], ["log-2024"]),
        (["part1.csv", "part12.csv.gz"], ["part"]),
        (["north_sales.csv", "south_sales.csv"], ["sales"]),
        (["Texas.csv", "Tennessee.csv"], []),
        (["2024-01.csv", "2024-02.csv"], []),
    ],
)
def test_a_common_stem_is_whole_words(files, stems):
    assert common_stems(files) == stems


def test_namesakes_get_as_many_folders_as_tell_them_apart():
    paths = ["2023/q1/s.csv", "2024/q1/s.csv", "a/t.csv", "t.csv", "a/u.csv"]
    assert list(told_apart(paths).values()) == ["2023_q1_", "2024_q1_", "a_", "", ""]


def test_a_family_is_masked_by_what_its_files_are_called_and_one_can_be_unmasked(model):
    files = {
        "exports/customers_2023.csv": "name,spent\nAnna Berg,5\nCarl Dunn,7\n",
        "exports/customers_2024.csv": "name,spent\nEva Frost,1\nGus Hale,2\n",
    }
    model.will(
        call("query", sql="FROM exports"),
        call("read_csv", path="customers_2023.csv"),
        call("describe", names=["customers_2023"]),
        call("search_docs", query="5 1", path="customers_2023.csv"),
        call("read_doc", path="customers_2023.csv"),
        call("answer", sql="SELECT min(name) FROM customers_2023"),
    )
    answered = asked(files, unmask=["customers_2024"])
    assert answered.answer.rows == [["Anna Berg"]]
    assert "Berg" not in str(model.requests)
    whole, part, described, found = observations(answered)[:4]
    assert "Eva Frost" in whole
    assert "pii_name" in part
    assert found == 'In "customers_2023"."spent", 1 of 2 rows: "5"'
    assert "is a part of exports" in described


def test_like_documents_are_listed_once():
    context = mapped({f"bills/b{at}.md": f"| item | price |\n| - | - |\n| tea | {at} |\n" for at in range(10, 20)})
    text = briefing("What did b17 cost?", context, True, 20_000)
    assert rows_of(context, "SELECT sum(price) FROM bills") == [(145,)]
    assert re.findall(r"Document (\S+)", text) == ["bills/b17.md", "bills/b10.md"]


JANUARY = "id,shop,amount\n1,Ely,10\n2,Rye,20\n"


@pytest.mark.parametrize(
    ("files", "doubt"),
    [
        ({"sales_1 (1).csv": JANUARY}, "every row of sales_1 (1).csv is also in sales_1.csv"),
        ({"sales_3.csv": "id,shop,amount\n2,Rye,20\n9,Ely,1\n"}, "has 1 row from more than one file"),
        ({"sales_3.csv": "id,shop,amount,note\n8,Ely,1,x\n"}, "The rows of sales_3.csv are not in sales"),
        ({"sales_3.csv": b"\x00\x01\x02" * 9}, "The rows of sales_3.csv are not in sales"),
        ({"sales_3.csv": "id,shop,amount\n7,Ely,$1\n", "sales_4.csv": "id,shop,amount\n8,Ely,€1\n"}, "different units"),
        ({"sales_targets.csv": "region,goal\nEast,1\n"}, None),
    ],
)
def test_an_answer_is_told_of_rows_that_its_family_doubles_or_lacks(files, doubt):
    context = mapped({"sales_1.csv": JANUARY, "sales_2.csv": "id,shop,amount\n3,Ely,10\n", "x.md": "x", **files})
    doubts = list(reading_doubts("SELECT sum(amount) FROM sales", context))
    assert [doubt in found for found in doubts] == ([True] if doubt else [])
    assert not list(reading_doubts("SELECT sum(amount) FROM sales_2", context))


def test_sheets_go_together_by_their_names_whatever_their_order():
    def workbook(**amounts):
        with pd.ExcelWriter(file := io.BytesIO()) as writer:
            for sheet, amount in amounts.items():
                pd.DataFrame({"shop": ["Ely"], "amount": [amount]}).to_excel(writer, sheet_name=sheet, index=False)
        return file.getvalue()

    books = [workbook(Sold=1, Back=10), workbook(Back=20, Sold=2), workbook(Plan=500, Sold=4), workbook(May=8)]
    context = mapped({f"s/{at}.xlsx": book for at, book in enumerate(books)})
    assert rows_of(context, "SELECT (SELECT sum(amount) FROM s), sum(amount) FROM s_Back") == [(15, 30)]


def test_a_result_that_counts_a_row_of_statistics_is_doubted():
    years = "".join(f"{2000 + at},{at % 7 + 1}\n" for at in range(12))
    opened = Opened(folder_of({f"rain/{town}.csv": f"year,mm\n{years}Mean,3.6\nMax,7\nMin,1\n" for town in "ab"}))
    queries = {
        "SELECT sum(mm) FROM rain": 1,
        "WITH wet AS (FROM a WHERE mm > 2) SELECT count(*) FROM wet": 1,
        "SELECT max(mm) FROM a": 0,
        "SELECT sum(mm) FROM a WHERE try_cast(year AS INT) IS NOT NULL": 0,
        "SELECT mm FROM a WHERE year = 'Mean'": 0,
    }
    with opened.view.workspace(opened.agent) as workspace:
        assert {sql: len(QueryVerifier(workspace, sql).doubts()) for sql in queries} == queries


def test_a_lone_wide_table_takes_half_the_map():
    text = ",".join(f"level at sensor {at}" for at in range(250)) + "\n" + ",".join(["1.5"] * 250) + "\n"
    context = map_sources(gather([folder_of({"a.csv": text})]))
    first = briefing("How high is sensor 231?", context, True, 40_000)
    assert (len(first) < 6_300, '"level at sensor 231" DOUBLE' in first) == (True, True)
