"""What readiness makes of a column of numbers as people write them: unasked, and with every offer accepted."""

import calendar

import numpy as np
import pandas as pd
import pytest

import datavet
from tests.support.tables import Run, plain_table, saved
from tests.support.workbooks import xlsx

pytestmark = pytest.mark.usefixtures("shared_work")

AMOUNTS = [f"{100 + 17.37 * at:.2f}" for at in range(30)]
WHOLE = [str(1500 + 37 * at) for at in range(30)]
PROVEN = {
    "apostrophe": (["'-12.50", *AMOUNTS], [-12.5]),
    "trailing_minus": (["12.50-", *AMOUNTS], [-12.5]),
    "angle_brackets": (["<12.50>", *AMOUNTS], [-12.5]),
    "yen": (["1億2,000万円", "3億円", *(f"{at}万円" for at in WHOLE)], [1.2e8, 3e8, 1.5e7]),
    "yuan": (["1.5亿", "2千万", *(f"{at}万" for at in WHOLE)], [1.5e8, 2e7, 1.5e7]),
    "won": (["3억 5000만원", *(f"{at}만원" for at in WHOLE)], [3.5e8, 1.5e7]),
    "rupees": (["₹1.2 Cr", *(f"₹{at} Lakh" for at in range(20, 50))], [1.2e7, 2e6]),
    "hits": (["1.1K", "2.3K", *map(str, range(100, 900, 30))], [1100, 2300, 100]),
    "both_signs": (["1880.31-", "4171.61+", *(f"{at}+" for at in AMOUNTS)], [-1880.31, 4171.61]),
    "minus_then_unit": (["8162.55- kg", *(f"{at} kg" for at in AMOUNTS)], [-8162.55, 100]),
    "bankers": (["$40MM", "$27K", *(f"${at}MM" for at in range(2, 30))], [4e7, 27_000]),
    "full_width": (["１２３", *WHOLE], [123]),
}
OFFERED = {
    "credits": (["$403.66 CR", *(f"${at}" for at in AMOUNTS)], [-403.66, 100]),
    "ledger": (["12.50 Dr", "3.25 Cr", *(f"{at} Cr" for at in AMOUNTS)], [-12.5, 3.25]),
    "soll_haben": (["12.50 S", "3.25 H", *(f"{at} H" for at in AMOUNTS)], [-12.5, 3.25]),
    "rupee_ledger": (["Rs. 8,122.73 Dr", *(f"Rs. {at} Cr" for at in AMOUNTS)], [-8122.73, 100]),
    "rupee_credits": (["₹29,955.76 Cr", *(f"₹78,{at}" for at in AMOUNTS)], [-29_955.76, 78_100]),
    "shorthand": (["5万2", *(f"{at}.5万" for at in range(30))], [None, 5000]),
    "breaks": (["44.4 b", *AMOUNTS], [44.4]),
    "both_marks": (["1,5", "x", *AMOUNTS], [1.5, None, 100]),
    "vacation": (["24 labour days", *WHOLE], [24]),
    "twins": (["0.1", "0.10", "0.2", "0.25", "x", *(f"{at}.3" for at in range(12))], [0.1, 0.1]),
    "triangles": (["▲1,200", *WHOLE], [-1200]),
    "flags": (["61.2 p", "58.1 be", ":", *AMOUNTS], [61.2, 58.1, None]),
    "stars": (["61.2*", *AMOUNTS], [61.2]),
    "remarks": (["1200 (estimated)", *WHOLE], [1200]),
    "words": ([*["ns"] * 70, *["on request"] * 20, *WHOLE], [None]),
    "none": (["none", "5", "10", "20"], [0, 5]),
    "infinite": (["inf", *AMOUNTS], [None, 100]),
}
LABELS = {
    "layouts": ["1K", "2LDK", "1DK", "3LDK", "2K", "Studio"],
    "carats": ["14K", "18K", "10K", "22K", "24K"],
    "houses": ["12a", "12b", "7c", *map(str, range(1, 30))],
    "дома": ["12а", "12б", "7а", "9а", *map(str, range(1, 30))],
    "firmware": ["1.1", "1.10", "1.2", "1.20", "1.9"],
    "python": ["3.8", "3.9", "3.10", "3.11", "3.12"],
    "grades": ["5-", "4", "4-", "3+", "2"],
    "wells": [f"{row}E{column}" for row in (11, 12, 14) for column in (1, 4, 9)],
    "ready": ["Ready to move"] * 9 + [f"{day}-{month}" for day in (18, 19) for month in calendar.month_abbr[1:]],
    "long": [str(10**19 + at) for at in range(30)],
}
CASES = {name: cells for name, (cells, __) in (PROVEN | OFFERED).items()} | LABELS


@pytest.fixture(scope="module")
def table(tmp_path_factory):
    return saved(plain_table(120, **CASES), tmp_path_factory.mktemp("numbers") / "table.csv")


@pytest.fixture(scope="module")
def unasked(table):
    return Run(table, None)


@pytest.fixture(scope="module")
def accepted(table):
    return Run(table, None, accept=["all"])


def first(run, name, count):
    return [None if pd.isna(value) else value for value in run.output("clean")[name][:count]]


@pytest.mark.parametrize("name", PROVEN)
def test_a_spelling_with_one_reading_is_read_unasked(unasked, name):
    expected = PROVEN[name][1]
    assert first(unasked, name, len(expected)) == expected
    assert unasked.states[f"numeric_as_text:{name}"] == {"fixed"}


@pytest.mark.parametrize("name", OFFERED)
def test_a_reading_that_takes_something_for_granted_is_an_offer(unasked, accepted, name):
    cells, expected = OFFERED[name]
    assert first(unasked, name, len(cells)) == cells
    assert "open" in {state for key, states in unasked.states.items() if key.endswith(name) for state in states}
    assert first(accepted, name, len(expected)) == expected
    assert {cells[0], "x"} & set(accepted.output("changes").query("column == @name")["before"])


@pytest.mark.parametrize("name", LABELS)
def test_labels_keep_their_cells_with_every_offer_accepted(accepted, name):
    assert first(accepted, name, len(LABELS[name])) == LABELS[name]


def test_a_word_in_a_remark_is_no_unit():
    cells = [*WHOLE, "90 или больше", "100 или около того", "120 или меньше"]
    clean = Run(plain_table(99, v=cells), None, accept=["all"]).output("clean")
    assert list(clean) == ["x", "colour", "y", "v"]
    assert list(clean["v"][:30].astype(float)) == list(map(float, WHOLE))


def test_an_outlier_among_numbers_with_a_unit_keeps_its_value():
    loads = [7000.0, *(50 + at / 2 for at in range(119))]
    result = datavet.vet(saved(plain_table(120, load=[f"{load} kg" for load in loads])), "y")
    assert list(result.clean["load"]) == loads
    assert result.findings.filter(kind="outliers", column="load")


def test_a_typed_bound_among_a_sheets_percent_cells_is_on_their_scale():
    path = xlsx([["key", "share"], ["k", "<0.5%"], *([f"k{at}", (at / 100, "0%")] for at in range(1, 30))])
    assert list(datavet.vet(path, accept="all").clean["share"]) == [0.5, *range(1, 30)]


def test_amounts_outnumbered_by_words_are_a_regression_target():
    table = plain_table(400)
    amounts = (table["x"] + table.index % 7).map("${:.2f}".format)
    run = Run(table.assign(y=np.where(table.index % 4, "ns", amounts)))
    assert run.split.target.task == "regression"
    assert len(run.output("train")) + len(run.output("test")) == 100
    assert run.score.baseline.mean > 0.5
