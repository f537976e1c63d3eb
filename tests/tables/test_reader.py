import gzip
import json
import zipfile
from datetime import date, datetime, time

import duckdb
import openpyxl
import pytest

from datavet.db import lookup
from datavet.db.database import database
from datavet.db.sql import literal, position_in
from datavet.errors import InputError
from datavet.tables.reader import HEAD_ROWS, profile_file, read_cells, read_head
from datavet.tables.readers import delimited, json_records
from tests.support.tables import CUSTOMERS, Read, saved

CLEAN = "town,people,area\nKöln,1084831,405.02\nSão Paulo,11451245,1521.11\nLeeds,536280,111.6\nOslo,709037,454.12\n"
HEADER, BODY = CLEAN.split("\n", 1)
VALUES = {
    "town": ["Köln", "São Paulo", "Leeds", "Oslo"],
    "people": [1084831, 11451245, 536280, 709037],
    "area": [405.02, 1521.11, 111.6, 454.12],
}
RECORDS = [dict(zip(VALUES, row, strict=True)) for row in zip(*VALUES.values(), strict=True)]


@pytest.fixture(params=["row by row", "in bulk"])
def either_route(request, monkeypatch):
    if request.param == "in bulk":
        monkeypatch.setattr(delimited, "BULK_FROM_BYTES", 0)
        monkeypatch.setattr(json_records, "STREAM_FROM_BYTES", 0)
        monkeypatch.setattr(lookup, "FROM_ROWS", 0)


@pytest.mark.parametrize(
    ("content", "note"),
    [
        (CLEAN.encode("utf-8-sig"), ""),
        (CLEAN.encode("utf-16"), "utf-16"),
        (CLEAN.encode("utf-16-be"), "utf-16-be"),
        (CLEAN.encode("cp1252"), "cp1252"),
        (gzip.compress(CLEAN.encode(), mtime=0), ""),
        (CLEAN.replace("\n", "\r\n"), ""),
        (CLEAN.replace("\n", "\r"), ""),
        (CLEAN.replace(",", "\t"), "separated"),
        (CLEAN.replace(",", ";").replace(".", ","), "decimal mark ','"),
        ("sep=|\n" + CLEAN.replace(",", "|"), "names the separator"),
        (CLEAN.replace(",", ", "), "Trimmed"),
        (CLEAN.replace("\n", ",\n"), "neither a header nor values"),
        ("Big towns,,\n,,\n" + CLEAN, "line 1 above the header"),
        ("Towns, by size\nExported:,2024-01-05\n\n" + CLEAN, "2 lines above the header"),
        ("Place,Size,\n" + CLEAN, "above the header"),
        (f"{HEADER}\n,,km²\n{BODY}", "gives units"),
        (f"{HEADER}\n,-,\n{BODY}", "line 2, which holds only dashes"),
        (f"{HEADER}\n----,---,--\n{BODY}", "line 2, which holds only dashes"),
        (CLEAN.replace("Leeds", f"\n,,\n{HEADER}\nLeeds"), "repeat of the header on line 6"),
        (CLEAN + "Total,13781393,2491.85\n", "totals on line 6"),
        (CLEAN + ",13781393,\n", "totals on line 6"),
        (CLEAN + "Source: a census\n", "footer on line 6"),
        (CLEAN + ",,\nFigures are provisional,,\n", "line 7"),
        (CLEAN + "\nland,rivers,lakes\nPeru,3,4\n", "--header-line 7"),
        (f"```csv\n{CLEAN}```\n", "footer"),
        (CLEAN.replace("405.02", "４０５．０２"), ""),
        (json.dumps(RECORDS), ""),
        (json.dumps({"table": "t", "records": RECORDS}, indent=1), "under 'records'"),
        (json.dumps(VALUES), ""),
        ("\n".join(map(json.dumps, RECORDS)), ""),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_a_file_as_people_save_it_gives_the_clean_table(content, note, either_route):
    read = Read(content)
    assert read.values == VALUES
    assert note in read.notes


def column(*cells, name="v", separator=",", **options):
    lines = [f"key{separator}{name}", *(f'k{at}{separator}"{cell}"' for at, cell in enumerate(cells))]
    read = Read("\n".join(lines), **options)
    return read.types[name], read.values[name]


@pytest.mark.parametrize(
    ("cells", "kind", "values"),
    [
        (["1", "2", "3.7"], "float", [1, 2, 3.7]),
        (["1", "2", "three"], "text", ["1", "2", "three"]),
        (["501", "00501"], "text", ["501", "00501"]),
        (["12345678901234567890", "1"], "text", ["12345678901234567890", "1"]),
        (["9007199254740993", "1"], "integer", [9007199254740993, 1]),
        (["1,234.50", "(20.25)", "−3"], "float", [1234.5, -20.25, -3]),
        (["1.234,5", "12.500"], "float", [1234.5, 12500]),
        (["$1,200", "($35)", "-$4", "7"], "integer", [1200, -35, -4, 7]),
        (["1 234,50 €", "3,00 €"], "float", [1234.5, 3]),
        (["$5", "€5"], "text", ["$5", "€5"]),
        (["12%", "7.5%"], "float", [12, 7.5]),
        (["1e-3", "NA", " ", "?", "inf"], "float", [0.001, None, None, None, None]),
        (["TRUE", "false", "null"], "boolean", [True, False, None]),
        (["None", "Some", "N/A"], "text", ["None", "Some", None]),
        (["EU", "NA", "AS"], "text", ["EU", "NA", "AS"]),
        (["25/04/24", "03/05/24"], "date", [date(2024, 4, 25), date(2024, 5, 3)]),
        (["4/25/2024", "3/5/2024"], "date", [date(2024, 4, 25), date(2024, 3, 5)]),
        (
            ["2024-01-02", "Jan 3, 2024", "4-Jan-24", "5 de janeiro de 2024"],
            "date",
            [date(2024, 1, d) for d in (2, 3, 4, 5)],
        ),
        (["13/01/44", "13/01/55", "13/01/99"], "date", [date(year, 1, 13) for year in (1944, 1955, 1999)]),
        (["13/01/2024 1:05 PM", "13/01/2024"], "datetime", [datetime(2024, 1, 13, 13, 5), datetime(2024, 1, 13)]),
        (
            ["2024-01-02T03:00:00+02:00", "2024-01-02T03:00Z"],
            "datetime",
            [datetime(2024, 1, 2, hour) for hour in (1, 3)],
        ),
        (["18.00.00", "9:30", "12:15 am"], "time", [time(18), time(9, 30), time(0, 15)]),
        (["2024-02-30", "2024-02-01"], "text", ["2024-02-30", "2024-02-01"]),
        (["13/01/2024", "01/13/2024"], "text", ["13/01/2024", "01/13/2024"]),
        (["line one\nline two", "b"], "text", ["line one\nline two", "b"]),
    ],
    ids=str,
)
def test_types_and_values(cells, kind, values, either_route):
    assert column(*cells) == (kind, values)


def test_an_ambiguous_date_stays_text_until_something_settles_it():
    read = Read("k,due\na,03/04/24\nb,05/06/24\n")
    assert read.values["due"] == ["03/04/24", "05/06/24"]
    assert "'due'" in read.notes
    assert "--date-order" in read.notes
    assert column("03/04/24", date_order="mdy") == ("date", [date(2024, 3, 4)])
    assert Read("paid,due\n25/03/24,03/04/24\n").values["due"] == [date(2024, 4, 3)]


def test_an_ambiguous_number_stays_text_until_something_settles_it():
    assert column("12.500", "3.250", separator=";") == ("text", ["12.500", "3.250"])
    assert "--decimal" in Read("k,v\na,12.500\nb,850\n").notes
    assert column("12.500", "3.250", separator=";", decimal=",") == ("integer", [12500, 3250])
    assert Read("rate;v\n1,5;12.500\n").values["v"] == [12500]


def test_a_type_that_changes_in_the_last_of_many_rows():
    read = Read("a,b,c\n" + "1,501,2024-01-02\n" * 70_000 + "3.7,00501,never\n")
    assert [values[-1] for values in read.values.values()] == [3.7, "00501", "never"]


def test_ragged_rows_are_reported_by_line(either_route):
    read = Read('a,b,c\n1,"two\nlines",3\n4,x\n5,y,6,7\n8,z,9\n')
    assert read.values["a"] == [1, 4, 8]
    assert "fewer cells than the header's 3 on line 4" in read.notes
    assert "left out line 5" in read.notes


def test_a_stray_quote_swallows_nothing(either_route):
    read = Read('name,n\nann,1\n"bob,2\ncid,3\n"Big" Joe,4\n"say \\"hi\\"",5\n')
    assert read.values == {"name": ["ann", '"bob', "cid", '"Big" Joe', 'say "hi"'], "n": [1, 2, 3, 4, 5]}
    assert "lines 3, 5 and 6" in read.notes


@pytest.mark.parametrize(
    ("content", "names", "rows"),
    [
        (",a,a,A, b \n1,2,3,4,5\n", ["Unnamed: 0", "a", "a.1", "A.2", "b"], 1),
        ("land,2020,2021\nPeru,5,6\nChad,7,8\n", ["land", "2020", "2021"], 2),
        ("5.1,3.5,a\n4.9,3.0,a\n", ["column_1", "column_2", "column_3"], 2),
        (
            ",Sales,,Costs,\nyear,Q1,Q2,Q1,Q2\n2020,1,2,3,4\n2021,5,6,7,8\n",
            ["year", "Sales Q1", "Sales Q2", "Costs Q1", "Costs Q2"],
            2,
        ),
        ("firm,staff\nShell,90\nBP,70\nTotal,80\n", ["firm", "staff"], 3),
        ("name,note\nAnn Lee,x\nBo Chan,y\nCy Young,\n", ["name", "note"], 3),
        ("price\n1,5\n2,25\n", ["price"], 2),
        ("__line,rowid\n1,2\n", ["__line.1", "rowid"], 1),
    ],
)
def test_headers_and_rows_that_only_look_odd(content, names, rows):
    read = Read(content)
    assert (list(read.values), read.profile.rows) == (names, rows)


def test_chinese_in_gb18030():
    assert Read("城市,人口\n北京,2189\n上海,2487\n".encode("gb18030")).values == {
        "城市": ["北京", "上海"],
        "人口": [2189, 2487],
    }


def test_nested_json():
    read = Read(
        '[{"id": 12345678901234567890, "who": {"name": "a", "tags": [1, "b"]}}, {"id": 1, "who": null, "new": 2}]'
    )
    assert read.values == {
        "id": ["12345678901234567890", "1"],
        "who.name": ["a", None],
        "who.tags": ['[1, "b"]', None],
        "new": [None, 2],
    }


def test_parquet_in_an_awkward_folder_keeps_exact_values(tmp_path):
    path = tmp_path / "ano=2024 [cópia]" / "it's *.parquet"
    path.parent.mkdir()
    duckdb.sql(
        f"COPY (SELECT 0.1::DOUBLE + 0.2 AS f, 1.25::DECIMAL(9, 3) AS d, {{'a': '007'}} AS s) TO {literal(str(path))}"
    )
    assert Read(path).values == {"f": [0.1 + 0.2], "d": [1.25], "s.a": ["007"]}


def test_a_workbook_with_a_cover_sheet_and_merged_headers(tmp_path):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Figures")
    for row in (
        ["Results"],
        ["day", "Sales", None, "Costs"],
        [None, "Q1", "Q2", "Q1"],
        *([date(2024, 3, d), 1.125, d, "007"] for d in (1, 2, 3)),
    ):
        sheet.append(row)
    for cells in ("A1:D1", "A2:A3", "B2:C2"):
        sheet.merge_cells(cells)
    book.save(path := tmp_path / "book.xlsx")
    read = Read(path)
    assert {name: values[0] for name, values in read.values.items()} == {
        "day": date(2024, 3, 1),
        "Sales Q1": 1.125,
        "Sales Q2": 1,
        "Costs Q1": "007",
    }
    assert "--sheet" in read.notes
    with pytest.raises(InputError, match="Did you mean 'Figures'"):
        Read(path, sheet="figurs")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "empty"),
        (b"%PDF-1.7 ...", "PDF"),
        (bytes(range(256)) * 9, "binary"),
        (b"<!DOCTYPE html><p>hello", "web page"),
        (gzip.compress(CLEAN.encode(), mtime=0)[:-12], "damaged"),
        (b"PAR1\x15 not really", "damaged Parquet"),
        (b'[{"a": 1}, {"a": ', "not valid JSON"),
        (b'// a remark\n[{"a": 1}]', "comment"),
        (
            b"It was a long day and nobody in the whole of the town knew what to do about it\nThe end\n",
            "not look like a table",
        ),
    ],
    ids=lambda value: ascii(value)[:16],
)
def test_what_is_no_table_is_refused(content, message):
    with pytest.raises(InputError, match=message):
        Read(content)


@pytest.mark.parametrize(
    ("setting", "limit", "content"),
    [
        ("MAX_FILE_MB", 1, "a\n" * 600_000),
        ("MAX_UNPACKED_MB", 1, gzip.compress(b"a\n" * 2_000_000, mtime=0)),
        ("MAX_COLUMNS", 2, CLEAN),
        ("MAX_COLUMNS", 2, json.dumps(RECORDS)),
        ("MAX_CELL_CHARS", 50, f"a,b\n1,{'x' * 60}\n"),
        ("MAX_CELL_CHARS", 50, json.dumps([{"a": "x" * 60}])),
        ("MAX_NESTING", 3, '[{"a": [[[[[1]]]]]}]'),
        ("MAX_NESTING", 50, '{"a":' * 100_000),
    ],
    ids=lambda value: ascii(value)[:16],
)
def test_a_limit_names_its_setting(setting, limit, content, monkeypatch):
    monkeypatch.setenv(f"DATAVET_{setting}", str(limit))
    with pytest.raises(InputError, match=f"DATAVET_{setting}"):
        Read(content)


def test_one_cell_in_a_far_corner_of_a_sheet_is_refused(tmp_path):
    book = openpyxl.Workbook()
    book.active["A1"], book.active["XFD1000000"] = "a", "b"
    book.save(path := tmp_path / "far.xlsx")
    with pytest.raises(InputError, match="DATAVET_MAX_IN_MEMORY_MB"):
        Read(path)


def test_a_zip_of_one_table_is_read():
    with zipfile.ZipFile(path := saved("", "t.zip"), "w") as archive:
        archive.writestr("towns.csv", CLEAN)
    assert Read(path).values == VALUES


def test_a_first_row_of_dashes_among_others_is_data():
    assert Read("a,b\n-,-\n1,2\n-,-\n3,4\n").values["a"] == [None, 1, None, 3]
    assert Read("ER,PR\n-,-\n+,+\n+,-\n-,+\n").values["ER"] == ["-", "+", "+", "-"]


def test_day_numbers_stay_numbers_with_a_note():
    read = Read("order date,salary_to_date\n45123,45123\n45200,45200\n")
    assert read.values["order date"] == [45123, 45200]
    assert "'order date' may hold a spreadsheet's day numbers" in read.notes
    assert "salary" not in read.notes


def as_parquet(query):
    duckdb.sql(f"COPY ({query}) TO {literal(str(path := saved('', 't.parquet')))}")
    return path


def as_workbook(rows):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    book.save(path := saved("", "t.xlsx"))
    return path


@pytest.mark.parametrize(
    ("make", "where"),
    [
        (lambda: saved("k,v\na,x\nb,y\0z\n"), "on line 3"),
        (lambda: saved(json.dumps([{"v": "x"}, {"v": "y\0z"}])), "in these rows: 2"),
        (lambda: as_parquet("SELECT unnest(['x', 'y' || chr(0) || 'z']) AS v"), "in these rows: 2"),
        (lambda: as_workbook([["k", "v"], ["a", "x"], ["b", "y_x0000_z"]]), "on line 3"),
    ],
)
def test_a_removed_nul_is_noted(make, where, either_route):
    read = Read(make())
    assert read.values["v"] == ["x", "yz"]
    assert f"Removed NUL characters {where}." in read.notes


MANY = HEAD_ROWS + 200


@pytest.mark.parametrize(
    ("make", "is_cut"),
    [
        (lambda: saved("Title\n\n;a;a\n" + "1;2;é\n" * MANY), True),
        (lambda: saved(gzip.compress(("a,b\n" + "1,x\n" * MANY + "2,é\n").encode("cp1252"))), True),
        (lambda: saved("1,2\n" * MANY), True),
        (lambda: as_parquet(f"SELECT range AS n, {{'a': 1}} AS s FROM range({MANY})"), True),
        (lambda: as_workbook([["a", "b"], *[[1, 2]] * MANY]), True),
        (lambda: saved("a,b,\n" + "1,2,\n" * MANY), False),
        (lambda: saved("a,b,\n" + "1,2,\n" * MANY + "1,2,late\n"), False),
        (lambda: saved("a,b\n" + ",\n" * MANY + "1,2\n"), False),
        (lambda: saved("a,b\n" + "1,2\n" * 300 + "1,2,3\n" * 800 + "1,2\n" * MANY), False),
        (lambda: saved('{"a": 1}\n' * MANY + '{"late": 2}\n'), False),
    ],
)
def test_the_head_has_the_names_and_dialect_of_the_whole(make, is_cut):
    path = make()
    with database() as db:
        head, whole = read_head(path), read_cells(db, path)
    assert (head.names, head.dialect) == (whole.names, whole.dialect)
    assert head.rows == (HEAD_ROWS if is_cut else whole.rows)


@pytest.mark.parametrize("content", [b"", b"a,b\n", b"%PDF-1.7", b"PAR1\x15 not really", b"[{"])
def test_the_head_is_refused_as_the_whole_is(content):
    path, messages = saved(content), set()
    for read in (read_head, profile_file):
        with pytest.raises(InputError) as refusal:
            read(path)
        messages.add(str(refusal.value))
    assert len(messages) == 1


def test_a_column_is_profiled_alike_alone_and_among_others(monkeypatch):
    together = Read(CUSTOMERS).profile
    monkeypatch.setattr("datavet.tables.spellings.MOST_BLOCK_CELLS", 1)
    assert Read(CUSTOMERS).profile == together


def test_a_position_among_many_keys_is_found_and_a_miss_is_null():
    keys = [f"k'{number}" for number in range(3_000)]
    with database() as db:
        cells = "unnest(['k''2999', 'k''0', 'other', NULL]) t(v)"
        assert db.values(f"SELECT {position_in('v', keys)} FROM {cells}") == [3_000, 1, None, None]
