"""A sheet gives what its reader saw, in each format of workbook."""

import re
import zipfile
from pathlib import Path

import openpyxl
import pytest

from datavet.db.database import database
from datavet.errors import InputError
from datavet.tables.cells import Dialect
from datavet.tables.reader import read_cells
from datavet.tables.readers.sheets.number_formats import as_shown
from tests.support.tables import Read, in_one_database
from tests.support.workbooks import ods, xls, xlsb, xlsx, zipped

every_format = pytest.mark.parametrize("write", [xlsx, xls, xlsb, ods])
ORDERS = [
    ["order", "item", "amount"],
    *(["A", "x", 177], [None, "y"], [None, "z"]),
    *(["B", "x", 48], [None, "y"], ["C", "z", 5]),
]
MERGED = [(1, 3, 0, 0), (1, 3, 2, 2), (4, 5, 0, 0), (4, 5, 2, 2)]


@in_one_database()
def texts(path, **recorded):
    with database() as db:
        cells = read_cells(db, path, recorded=Dialect(**recorded))
        return {name: db.values(f"SELECT {cells.column(name)} FROM cells") for name in cells.names}


def beside_keys(*cells):
    """A table that starts in the sheet's second row and column."""
    return [[], [None, "key", "v"], *([None, f"k{at}", cell] for at, cell in enumerate(cells))]


@every_format
def test_percent_cells_give_the_values_of_the_saved_csv(write):
    path = write(beside_keys(*((share, "0%") for share in (0.07, 0.123456, -0.5, 1, 0))))
    assert texts(path)["v"] == ["7%", "12.3456%", "-50%", "100%", "0%"]
    assert Read(path).values["v"] == [7, 12.3456, -50, 100, 0]


@every_format
def test_codes_keep_the_zeros_of_their_format(write):
    path = write(beside_keys((501, "00000", "00501"), (12345, "00000"), (1234567, r"000\-00\-0000", "001-23-4567")))
    assert Read(path).values["v"] == ["00501", "12345", "001-23-4567"]


@pytest.mark.parametrize(
    ("number", "code", "shown"),
    [
        (0.125, "0.0%;[Red]-0.0%", "12.5%"),
        (1e-9, "0.00%", "0.0000001%"),
        (12, '0"%"', None),
        (12, r"0.0\%", None),
        (42, '"ID-"0000', "ID-0042"),
        (123456, "0000", "123456"),
        (501, r"[<=99999]00000;00000\-0000", "00501"),
        (5011234, r"[<=99999]00000;00000\-0000", "00501-1234"),
        (8.45, "000.00", "008.45"),
        (1.5, "00000", None),
        (-5, "000", None),
        (5, "#,##0.00", None),
        (5, "0.00E+00", None),
        (5, '_("$"* #,##0_);_("$"* \\(#,##0\\)', None),
        (1.25, "yyyy-mm-dd h:mm", None),
        (45000.5, "h:mm", None),
    ],
)
def test_only_formats_that_change_the_meaning_are_applied(number, code, shown):
    assert as_shown(number, code) == shown


@every_format
@pytest.mark.parametrize("code", ["[h]:mm:ss", "h:mm:ss"])
def test_durations_keep_their_sign_their_days_and_their_fractions(write, code):
    path = write(beside_keys(*((seconds / 86_400, code) for seconds in (-5400, 131_400, -1.5, 86_400.25, 60))))
    assert texts(path)["v"] == ["-01:30:00", "36:30:00", "-00:00:01.5", "24:00:00.25", "00:01:00"]


@every_format
def test_a_merged_label_is_repeated_and_a_merged_amount_counts_once(write):
    read = Read(write(ORDERS, MERGED))
    assert (read.values["order"], read.values["amount"]) == (list("AAABBC"), [177, None, None, 48, None, 5])
    assert "'amount' counts once" in read.notes


@pytest.mark.parametrize(
    ("first", "second", "is_repeated"),
    [(2024, 2023, True), (1001, 1002, True), (90, 20, False), (1.5, 2.5, False), ("$10", "$20", False)],
)
def test_merged_numbers_at_the_left_edge_are_labels_only_as_years_or_keys(first, second, is_repeated):
    rows = [["v", "item", "n"], [first, "x", 1], [None, "y", 2], [second, "x", 4], [None, "y", 8]]
    found = texts(xlsx(rows, [(1, 2, 0, 0), (3, 4, 0, 0)]))["v"]
    assert found[1] == (found[0] if is_repeated else None)


@pytest.mark.parametrize("text", ["100,50 zł", "10 kg", "10.50 CR", "43:37:00", "500"])
def test_a_merged_amount_counts_once_however_it_is_written(text):
    rows = [["v", "item", "n"], [text, "x", 1], [None, "y", 2], ["1200", "x", 4], [None, "y", 8]]
    assert texts(xlsx(rows, [(1, 2, 0, 0)]))["v"][:2] == [text, None]


def test_an_amount_merged_across_columns_counts_once():
    rows = [["k", "a", "b"], ["x", 1, 2], ["y", 30], ["z", 5, 7]]
    assert Read(xlsx(rows, [(2, 2, 1, 2)])).values == {"k": list("xyz"), "a": [1, 30, 5], "b": [2, None, 7]}


@every_format
def test_hidden_rows_are_read_and_named(write):
    read = Read(write(beside_keys(5, 7, 20), hidden=[0, 3]))
    assert (read.values["v"], read.cells.facts.hidden_lines) == ([5, 7, 20], (4,))
    assert "hides, on line 4" in read.notes


@pytest.mark.parametrize("write", [xlsx, ods])
def test_formulas_without_results_are_counted(write):
    read = Read(write(beside_keys(5, "=C3", "=C4")))
    assert (read.values["v"], read.cells.facts.uncalculated) == ([5, None, None], {1: 2})


@pytest.mark.parametrize(("asks", "values"), [(b"1", [None, None]), (b"0", [0, 0])])
def test_zeros_are_no_results_in_a_workbook_that_asks_to_be_calculated(asks, values):
    with zipfile.ZipFile(xlsx(beside_keys("=1+1", "=2+2"))) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet, workbook = "xl/worksheets/sheet1.xml", "xl/workbook.xml"
    parts[sheet] = parts[sheet].replace(b"</f>", b"</f><v>0</v>")
    for empty in (b"<v></v>", b"<v/>", b"<v />"):
        parts[sheet] = parts[sheet].replace(empty, b"")
    parts[workbook] = parts[workbook].replace(b'fullCalcOnLoad="1"', b'fullCalcOnLoad="%s"' % asks)
    assert Read(zipped("zeros.xlsx", parts)).values["v"] == values


def test_cells_may_have_no_references_and_tags_a_prefix():
    with zipfile.ZipFile(xlsx([["k", "v"], ["a", (0.5, "0%")], ["b", (0.25, "0%")]], hidden=[2])) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    sheet = re.sub(rb' r="\w+"', b"", parts["xl/worksheets/sheet1.xml"]).replace(b"xmlns=", b"xmlns:x=")
    parts["xl/worksheets/sheet1.xml"] = re.sub(rb"(</?)(?=[a-z])", rb"\1x:", sheet)
    read = Read(zipped("bare.xlsx", parts))
    assert (read.values["v"], read.cells.facts.hidden_lines) == ([50, 25], (3,))


@pytest.mark.parametrize(
    ("name", "cell", "is_read"),
    [
        ("Recovery", "text", True),
        ("Credit notes", 5, True),
        ("Land cover", 5, True),
        ("1. Notes", 5, False),
        ("About this data", "text", False),
    ],
)
def test_a_sheet_is_a_cover_only_if_its_name_says_so(name, cell, is_read):
    book = openpyxl.Workbook()
    book.active.title = name
    for sheet, rows in ((book.active, 4), (book.create_sheet("Other"), 8)):
        for row in [["key", "v"], *([f"k{at}", cell] for at in range(rows))]:
            sheet.append(row)
    book.save("two.xlsx")
    assert Read(Path("two.xlsx")).cells.dialect.sheet == (name if is_read else "Other")


def test_an_open_document_that_repeats_a_cell_without_end_is_refused():
    cell = '<table:table-cell table:number-columns-repeated="9000" office:value-type="float" office:value="1"/>'
    with pytest.raises(InputError, match="DATAVET_MAX_IN_MEMORY_MB"):
        Read(ods(ORDERS, more=f'<table:table-row table:number-rows-repeated="999999">{cell}</table:table-row>'))


@every_format
def test_a_workbook_that_was_cut_off_is_refused(write):
    path = write(ORDERS)
    path.write_bytes(path.read_bytes()[:700])
    with pytest.raises(InputError, match="damaged"):
        Read(path)


def test_a_recipe_may_ask_for_the_stored_numbers():
    assert texts(xlsx(beside_keys((0.12, "0%"), (501, "00000"))), raw_numbers=True)["v"] == ["0.12", "501"]
    assert texts(xlsx(ORDERS, MERGED), raw_numbers=True)["amount"][:3] == ["177"] * 3
