"""Files as particular programs and habits leave them."""

import bz2
import json

import openpyxl
import pytest

from datavet.db.database import database
from datavet.errors import InputError
from tests.support.tables import Read, saved

SCORES = "".join(f"P{n},{'ab'[n % 2]},{n}\n" for n in range(40))
PAIRS = "".join(f"r{n},{n},{n}.5,{n + 1},{n}.25\n" for n in range(8))


def workbook(rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path := saved("", "book.xlsx"))
    return path


@pytest.mark.parametrize(
    "body",
    [
        "Ann,x,absent\n" + SCORES,
        "Ann,x,<0.5\n" + SCORES,
        "Ann,ND,ND\n" + SCORES,
        SCORES.replace("P3,b,3\n", "P3,b,3\n\nCy,a,pending\n"),
        SCORES + "Page,Smith,\n",
        SCORES.replace("P3,b,3\nP4,a", 'P3,",3\nP4,"') + "Z,b,1\n",
    ],
)
def test_an_odd_row_of_data_is_neither_header_nor_footer(body):
    read = Read("name,group,score\n" + body)
    assert (list(read.values), read.profile.rows) == (["name", "group", "score"], 41)


@pytest.mark.parametrize(
    ("header", "names"),
    [
        ("Region,Sales,,Cost,\n,2022,2023,2022,2023\n", "Region|Sales 2022|Sales 2023|Cost 2022|Cost 2023"),
        (",x,x,y,y\n,mean,std,mean,std\ng,,,,\n", "g|x mean|x std|y mean|y std"),
        ("a,b,c,d,e\nA?,B?,C?,D?,E?\n" + ",".join(['"{""ImportId"":""q""}"'] * 5) + "\n", "a|b|c|d|e"),
    ],
)
def test_headers_of_several_rows(header, names):
    read = Read(header + PAIRS)
    assert ("|".join(read.values), read.profile.rows) == (names, 8)


def test_years_merged_above_names():
    rows = [["Region", 2022, None, 2023], [None, "n", "v", "n", "v"], *([f"r{n}", n, 2, 3, 4] for n in range(6))]
    read = Read(workbook(rows, ["A1:A2", "B1:C1", "D1:E1"]))
    assert list(read.values) == ["Region", "2022 n", "2022 v", "2023 n", "2023 v"]


@pytest.mark.parametrize(
    ("labels", "encoding"), [(["APLICAÇÃO", "MANUTENÇÃO", "PIX"], "cp1252"), (["女", "女", "男"], "gb18030")]
)
def test_few_words_tell_the_encoding(labels, encoding):
    content = "id,label\n" + "".join(f"{at},{label}\n" for at, label in enumerate(labels * 9))
    assert Read(content.encode(encoding)).values["label"] == labels * 9


def test_codes_keep_their_zeros_and_names_are_not_nulls():
    assert Read("icd,name\n008.45,Nan\n250.0,Nat\n").values == {"icd": ["008.45", "250.0"], "name": ["Nan", "Nat"]}
    assert Read(json.dumps([{"a": "1.10"}, {"a": "1.1"}])).values == {"a": ["1.10", "1.1"]}


def test_a_real_number_beside_a_typed_comma_keeps_its_value():
    assert Read(workbook([["k", "v"], ["a", 1.125], ["b", "2,5"], ["c", 3]])).values["v"] == [1.125, 2.5, 3]


def test_formulas_without_results_are_noted():
    assert "no saved result" in Read(workbook([["a", "b"], [1, "=A2"], [2, "=A3"]])).notes


@pytest.mark.parametrize(
    "body", ["N,a,10\nN,b,20\nN Total,,30\nS,c,5\nS Total,,5\n", "Total,,35\nN,a,10\nN,b,20\nS,c,5\n"]
)
def test_totals_that_add_up_are_skipped_wherever_they_are(body):
    assert Read("region,city,n\n" + body).values["n"] == [10, 20, 5]


def test_an_accountants_dash_is_zero():
    assert Read('k,v\na," $1,234.50 "\nb, $-  \nc,$(20.00)\n').values["v"] == [1234.5, 0, -20]


def test_rs_table_of_spaces():
    assert Read('"x" "kind"\n"1" 0.5 "a"\n"2" 1.5 "b"\n"3" 2.5 "a"\n').values["x"] == [0.5, 1.5, 2.5]


def test_a_narrower_table_below_a_title_ends_the_first():
    read = Read("rank,name,n\n1,a,5\n2,b,6\n,,\nOther things,,\nrank,kind,\n1,c,\n2,d,\n")
    assert (read.values["n"], read.cells.next_table) == ([5, 6], 6)


def test_a_named_pandas_index_is_a_column():
    with database() as db:
        db.run("COPY (SELECT 1 AS x, 'a' AS __index_level_0__) TO 'indexed.parquet'")
    path = saved("", "other").with_name("indexed.parquet")
    assert Read(path).values == {"x": [1], "index": ["a"]}


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("letter.txt", "Dear Bob,\n\nThanks, it was useful.\nI will look, and write back.\n"),
        ("settings.yaml", "name: x\nport: 80\n"),
        ("cut.csv.bz2", bz2.compress(SCORES.encode())[:20] + bytes(60)),
    ],
)
def test_what_is_no_table_is_refused(name, content):
    with pytest.raises(InputError, match=r"not a table|damaged"):
        Read(saved(content, name))
