"""What the reader takes for rows that are no data, and how sure it is."""

import csv
import io
import re

import openpyxl
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from datavet.db.database import database
from datavet.tables.reader import read_cells
from tests.support.tables import saved

SOLD = [100 + 37 * n % 400 for n in range(12)]
HEADER = "shop,sold,price\n"
BODY = "".join(f"Shop {n},{sold},{n + 1}.5\n" for n, sold in enumerate(SOLD))
SUMS = f"{sum(SOLD)},84"
MEAN, MAX, MIN = f"{sum(SOLD) / 12:.1f},7", f"{max(SOLD)},12.5", f"{min(SOLD)},1.5"
DAYS = "day,value\n" + "".join(f"2024-01-{n:02},{n * 7 % 11}\n" for n in range(1, 21))


@pytest.fixture(scope="module")
def db():
    with database() as db:
        db.suit_to(100)
        yield db


@pytest.fixture(params=["csv", "workbook"])
def read(request, db):
    def read(content):
        if request.param == "csv":
            return read_cells(db, saved(content))
        book = openpyxl.Workbook()
        for row in csv.reader(io.StringIO(content)):
            book.active.append([float(cell) if re.fullmatch("[0-9.]+", cell) else cell for cell in row])
        book.save(path := saved("", "book.xlsx"))
        return read_cells(db, path)

    return read


def claims(cells):
    return [(group.role, group.proven, list(group.rows)) for group in cells.summary_rows]


@pytest.mark.parametrize(
    ("ending", "found"),
    [
        (f"Total,{SUMS}", [("total", True, [14])]),
        (f"Итого,{SUMS}", [("total", True, [14])]),
        (f",{SUMS}", [("total", True, [14])]),
        (f"Razem,{SUMS}\n{BODY}Razem,{SUMS}", [("total", True, [14, 27])]),
        (f"---,---,---\nTotal,{SUMS}", [("title", True, [14]), ("total", True, [15])]),
        (f"Total,{SUMS}\nAverage,{MEAN}", [("total", True, [14]), ("statistic", True, [15])]),
        ("Total,9000,99", [("total", False, [14])]),
        (",9000,", [("total", False, [14])]),
        (f"Mean,{MEAN}", [("statistic", False, [14])]),
        (f"Maximum,{MAX}", [("statistic", False, [14])]),
        (f"Mean,{MEAN}\nMax,{MAX}\nMin,{MIN}", [("statistic", False, [14, 15, 16])]),
        (f"Overall mean,{MEAN}\nHighest,{MAX}\nLowest,{MIN}", [("statistic", False, [14, 15, 16])]),
        (f"Total,{SUMS}\nMean,{MEAN}\nMax,{MAX}", [("total", True, [14]), ("statistic", False, [15, 16])]),
        ("Source: a census", [("footer", True, [14])]),
        ("Max,200,3.5", []),
        ("Mean Streets,200,3.5", []),
        ("Total Recall,200,3.5\nHeat,300,4.5", []),
        ("Cy Young,,\nHeat,300,4.5", []),
    ],
    ids=lambda value: ascii(value)[:24],
)
def test_the_rows_that_end_a_table(read, ending, found):
    assert claims(read(f"{HEADER}{BODY}{ending}\n")) == found


@pytest.mark.parametrize("last", [",3,47", ",3,85", "Total,3,47", "Total care,3,85", "All,3,85", "Mean,1.5,42.5"])
def test_coincidence_in_a_short_table_is_only_an_offer(read, last):
    cells = read(f"who,visits,age\nAsh,1,34\nBirch,2,51\n{last}\n")
    assert (cells.rows, [group.proven for group in cells.summary_rows]) == (3, [False])


def test_a_footer_with_too_many_cells_is_claimed_whole(db):
    [footer] = read_cells(db, saved(f"{HEADER}{BODY}Source: one, two, three, four\n")).summary_rows
    assert footer.rows == {14: ("Source: one, two, three, four", "", "")}


def test_a_doubling_series_has_no_total(read):
    assert not read("step,n\n" + "".join(f"step {n},{2**n}\n" for n in range(30))).summary_rows


def test_titles_between_rows(read):
    assert claims(read(f"{HEADER}North,,\n{BODY}South,,\n{BODY}")) == [("title", False, [2, 15])]
    years = BODY.replace("Shop ", "19")
    assert claims(read(f"{HEADER}Early years,,\n{years}Later years,,\n{years}")) == [("title", True, [2, 15])]


@pytest.mark.parametrize(
    "lines",
    [
        "Which shop?,How many sold?,At what price?",
        "Laden,Verkauft,Preis",
        "商店,销量,价格",
        ",Number of units sold,Mean price of a unit",
        "Shop name,Units sold,Price in euros\nLoja,Vendas,Preço\nQID1,QID2,QID3",
        "Shop name,Units sold,Unit price\n,pcs,EUR",
    ],
    ids=ascii,
)
def test_lines_below_a_complete_header_describe_it(read, lines):
    cells = read(f"{HEADER}{lines}\n{BODY}")
    described = lines.split("\n")[0].split(",")
    assert (cells.names, cells.rows, list(cells.descriptions)) == (("shop", "sold", "price"), 12, described)
    assert {cells.find(name) for name in ("price", described[2].lower(), f"price {described[2]}")} == {"price"}


@pytest.mark.parametrize("row", ["Ann,absent,sick", "Ann Lee,not tested,no show", "Blank,ND,BLQ"])
def test_a_first_row_of_words_may_be_data(read, row):
    cells = read(f"{HEADER}{row}\n{BODY}")
    assert (cells.rows, claims(cells)) == (13, [("description", False, [2])])


def test_questions_above_labels(read):
    assert read("q1,q2\nDo you?,Is it so?\n" + "yes,agree\nno,disagree\n" * 6).rows == 12


@pytest.mark.parametrize("table", [HEADER + BODY, DAYS], ids=["wide", "narrow"])
@pytest.mark.parametrize(
    "preamble",
    [
        "Source,Open data\n\nUpdated,2024-01-02\n\n",
        "Source,Open data\nYear,2024\n",
        "Station,Leeds\nLatitude,53.8\nLongitude,-1.5\nElevation,50\n\n",
        "Report\nAccount,Main\nNumber,12345\n\nFrom,2024-01-01\nTo,2024-02-01\n\n",
        "".join(f"Key {n},{value}\n" for n, value in enumerate(["x", "1", "2024-01-01", "y z"] * 3)),
    ],
    ids=lambda text: text[:12],
)
def test_a_preamble_is_no_table(read, preamble, table):
    cells, (header, *rows) = read(preamble + table), table.splitlines()
    assert (",".join(cells.names), cells.rows, cells.tables_above, cells.next_table) == (header, len(rows), (), None)


def test_a_table_of_two_columns_is_no_preamble(read):
    first = "region,total\nN,5\nS,6\nE,12\n\n"
    assert read(first + HEADER + BODY).tables_above == (1,)
    assert read(first + DAYS).next_table == 6


@pytest.mark.parametrize(
    "lines",
    [
        "1999 320 4000",
        "0 1 2",
        "NA 4 5",
        "a@x.org bo@y.com cy@z.net",
        "AB-1042 CD-2210 EF-9921",
        "red green red green red",
        "12kg 5kg 7kg",
        "P1,2020 P2,5 P3,7",
        "yes,red no,blue yes,blue no,red",
    ],
)
def test_a_list_with_no_header_keeps_its_first_value(read, lines):
    cells = read(lines.replace(" ", "\n"))
    assert (cells.names[0], cells.rows) == ("column_1", len(lines.split()))


@pytest.mark.parametrize("lines", ["name Ann Bo", "Q1 A1 B2 C3", "x1 5 6", "Fruit Apple Pear", "col1,col2 a1,b1 a2,b2"])
def test_a_list_keeps_its_header(read, lines):
    assert ",".join(read(lines.replace(" ", "\n")).names) == lines.split()[0]


LABELS = ["Ann", "Bo Chan", "Max", "Mean", "Total", "Subtotal", "North total", "All", "Source: a census", "Итого", ""]
NUMBERS = st.integers(0, 9).map(str)
CELLS = st.one_of(NUMBERS, NUMBERS, NUMBERS, st.sampled_from(["", "absent", "not tested", "How many?", "kg", "---"]))
ODD_ROWS = st.one_of(st.tuples(st.sampled_from(LABELS), CELLS, CELLS), st.sampled_from(["sum", "header", "gap"]))
PLAIN_ROWS = st.tuples(st.sampled_from(["Ash", "Elm", "Fir"]), NUMBERS, NUMBERS)


@settings(max_examples=250)
@given(
    drawn=st.lists(st.one_of(PLAIN_ROWS, ODD_ROWS), max_size=14), label=st.sampled_from(LABELS), at=st.integers(0, 14)
)
def test_no_row_disappears_without_a_claim(db, drawn, label, at):
    names = ("who", "visits", "age")
    rows = []
    for row in [*drawn[:at], ("Oak", "11", "12"), *drawn[at:]]:
        sums = (str(sum(int(above[n]) for above in rows if above[n].isdigit())) for n in (1, 2))
        rows.append({"sum": (label, *sums), "header": names, "gap": ("", "", "")}.get(row, row))
    cells = read_cells(db, saved("".join(",".join(row) + "\n" for row in [names, *rows]), "drawn.csv"))
    kept = {line: tuple(cell or "" for cell in row) for line, *row in db.rows("FROM cells")}
    claimed = {line: row for group in cells.summary_rows if group.left_out for line, row in group.rows.items()}
    # What follows another table's header is reported as unread.
    written = {line: row for line, row in enumerate(rows, 2) if any(row) and line < (cells.next_table or 99)}
    assert (cells.names, cells.rows) == (names, len(kept))
    assert kept | claimed == written
    assert kept.keys().isdisjoint(claimed)
    assert all(group.rows.keys() <= kept.keys() for group in cells.summary_rows if not group.left_out)
