"""Placeholders, slips and a spreadsheet's damage, which only the table's own structure shows."""

import numpy as np
import openpyxl
import pandas as pd
import pytest

from datavet.errors import InputError
from datavet.values.cells import DistinctCells
from datavet.values.dates.accidental import accidental_dates
from tests.support.tables import Run, plain_table, saved

pytestmark = pytest.mark.usefixtures("shared_work")

ROWS = 400
CHANCE = np.random.default_rng(11)
PLACES = [("Paris", "Paris", "Paris"), *((f"town {at}", f"county {at // 2}", f"zone {at // 4}") for at in range(16))]


def among(values, odd, every):
    return [odd if at % every == 0 else value for at, value in enumerate(values)]


def drawn(*labels):
    return list(CHANCE.choice(labels, ROWS))


def numbers(low, high):
    return CHANCE.integers(low, high, ROWS)


def led_by(word, *labels):
    return drawn(word, word, word, *labels)


WEIGHTS = CHANCE.lognormal(2, 0.6, ROWS).round(3) + 1
WEIGHTS = np.where(np.arange(ROWS) % 8, WEIGHTS, WEIGHTS.round(1)).round(3)
SIZES = np.append(40_000, CHANCE.lognormal(5, 0.8, ROWS - 1).round())
HOMES = [PLACES[at] for at in np.maximum(0, numbers(-8, 17))]
FORMS = {
    "fach": led_by("Bitte wählen", "Recht", "Kunst", "Handel"),
    "stadt": led_by("Bitte wählen", "Ulm", "Bonn", "Kiel"),
    "anrede": led_by("Bitte wählen", "Frau", "Herr"),
    "tarif": led_by("Bitte wählen", "Gold", "Basis", "Probe"),
}
MENDED = {
    "preis": ("disguised_missing", among(CHANCE.lognormal(9, 0.9, ROWS).round(-1), 0, 20), None),
    "precio": ("disguised_missing", among(CHANCE.uniform(20, 300, ROWS).round(2), 0, 12), None),
    "breite": ("disguised_missing", among(CHANCE.normal(-23.5, 0.2, ROWS).round(5), 0, 50), None),
    "laenge": ("disguised_missing", among(CHANCE.normal(-0.1, 0.2, ROWS).round(5), 0, 50), None),
    "offer": ("disguised_missing", among([f"${low}K-${low + 20}K" for low in numbers(30, 90)], "-1", 4), None),
    "pressure": ("outliers", among(numbers(10, 15) * 10, 12, ROWS), 120),
    "vikt": ("mixed_units", np.where(WEIGHTS.round(2) == WEIGHTS, WEIGHTS, (WEIGHTS * 1000).round()), WEIGHTS[0]),
    "ages": ("inconsistent_categories", among(drawn("4-Jan", "9-May", "15-19", "20-24", "25+"), "Oct-14", 6), "10-14"),
    "paradas": ("numeric_as_text", among(drawn("1 parada", "2 paradas", "3 paradas"), "sem paradas", 3), 0),
    "樓層": (
        "numeric_as_text",
        among([f"{tens}十{one}層" for tens in "二三" for one in "一二三四五"] * 40, "十層", 9),
        10,
    ),
    "日期": (
        "date_as_text",
        [1081215, *(1070001 + numbers(1, 13) * 100 + numbers(0, 28))[1:]],
        pd.Timestamp("2019-12-15"),
    ),
    "skill": ("numeric_as_text", among(drawn("1 ★", "2 ★", "3 ★"), "4 ★", 4), 4),
    "fare": ("mixed_units", among([f"USD {value}" for value in numbers(100, 900)], "EUR 120", 9), None),
    "tall": ("mixed_units", among([f"{value}cm" for value in numbers(160, 200)], "5'10\"", 20), 177.8),
}
SOUND = {
    **{name: [home[at] for home in HOMES] for at, name in enumerate(("town", "county", "zone"))},
    "garage": led_by("None", "Attached", "Detached", "Carport"),
    "fence": led_by("None", "Wood", "Wire", "Hedge"),
    "pool": led_by("None", "Indoor", "Outdoor", "Shared"),
    **{f"question_{at}": led_by("Sim", "Talvez", "Nunca", "Depende") for at in range(3)},
    "verdienst": np.maximum(0, CHANCE.normal(9000, 7000, ROWS)).round(2),
    "dent": among(CHANCE.exponential(0.1, ROWS).round(5), 0, 30),
    "dent_points": among(CHANCE.exponential(0.05, ROWS).round(5), 0, 30),
    "visits": among([f"{low}-{low + 4}" for low in numbers(0, 14) * 5 + 1], "0", 5),
    "staff": SIZES,
    "turnover": (SIZES * CHANCE.lognormal(0, 0.3, ROWS)).round(1),
}
PARTS = {
    "floor": (among([f"{low} out of {low + 3}" for low in numbers(1, 20)], "Ground out of 4", 4), {"1": None, "2": 4}),
    "楼": (
        among([f"{CHANCE.choice(list('高中低'))} {top}" for top in numbers(5, 30)], "顶 26", 9),
        {"1": "顶", "2": 26},
    ),
    "pick": (
        among(
            [f"{CHANCE.choice(['Owls', 'Red Foxes'])} / {at}th pick" for at in numbers(4, 60)], "Owls / 54th pick", 9
        ),
        {"1": "Owls", "2": 54},
    ),
    "lands": (
        among([f"{at % 24:02}:{at % 59:02}{' 2 Mar' if at % 2 else ''}" for at in range(ROWS)], "01:05 22 Mar", ROWS),
        {"hour": 1, "minute": 5, "rest": "22 Mar"},
    ),
    "chip": (among([f"Core {at}00 {at / 10}GHz" for at in numbers(11, 40)], "Core i5 2.5GHz", 9), {"ghz": 2.5}),
}


def first(column):
    return None if pd.isna(column.iloc[0]) else column.iloc[0]


@pytest.fixture(scope="module")
def table():
    columns = {name: case[1] for name, case in MENDED.items()} | {name: case[0] for name, case in PARTS.items()}
    return plain_table(ROWS, **FORMS, **columns, **SOUND)


@pytest.fixture(scope="module")
def run(table):
    return Run(table, accept=["all"])


@pytest.fixture(scope="module")
def clean(run):
    return run.output("clean")


@pytest.mark.parametrize("name", MENDED)
def test_with_every_offer_accepted_a_cell_is_right(run, clean, name):
    kind, __, right = MENDED[name]
    assert run.finding(kind, name).count
    assert first(clean[name]) == right


def test_a_repair_touches_no_other_cell(table, clean):
    assert list(clean["vikt"]) == list(WEIGHTS)
    assert list(clean["pressure"][1:]) == list(table["pressure"][1:])
    assert set(clean["ages"]) == {"1-4", "5-9", "10-14", "15-19", "20-24", "25+"}
    assert set(clean["樓層"]) == {10, *range(21, 26), *range(31, 36)}


@pytest.mark.parametrize("name", FORMS)
def test_a_word_that_leads_unrelated_columns_is_offered_as_missing(run, table, clean, name):
    assert run.finding("disguised_missing", name).certainty == "confirmed"
    assert list(clean[name].isna()) == list(table[name] == "Bitte wählen")


@pytest.mark.parametrize("name", SOUND)
def test_a_look_alike_keeps_its_values_with_every_offer_accepted(table, clean, name):
    assert list(clean[name]) == list(table[name])


def test_a_stray_that_another_column_bears_out_is_only_noted(run):
    assert run.finding("outliers", "staff").incidental


@pytest.mark.parametrize("name", PARTS)
def test_words_and_numbers_in_fixed_places_are_parts(clean, name):
    assert {part: first(clean[f"{name}_{part}"]) for part in PARTS[name][1]} == PARTS[name][1]


@pytest.mark.parametrize(
    ("cells", "originals"),
    [
        (["TP53", "KRT1", "ZNF2", "EGFR", "2-Sep", "1-Mar"], {}),
        (["TP53", "KRT1", "ZNF2", "2023-09-02 00:00:00"], {}),
        (["1-0", "3-0", "0-2", "0-0", "2-Jan"], {}),
        (["1-Apr", "5-Sep", "15+"], {"1-Apr": "1-4", "5-Sep": "5-9"}),
        (["2024-05-09", "2014-10-01", "15-19", "20-24"], {"2024-05-09": "5-9", "2014-10-01": "10-14"}),
        (["14.25", "0.5", "33.1", "01. Mai", "Mai 75"], {"01. Mai": "1.5", "Mai 75": "5.75"}),
        (["Jan-03", "Feb-12", "Mar-09"], None),
        (["paid", "refunded", "2024-05-09"], None),
        (["18-Dec", "19-May", "20-Apr", "Ready To Move"], None),
    ],
)
def test_labels_that_became_dates_are_restored_only_where_the_others_show_how(cells, originals):
    found = accidental_dates(DistinctCells("", dict.fromkeys(cells, 5)))
    assert (found and found.originals) == originals


def test_a_gene_that_became_a_date_is_an_open_question():
    run = Run(plain_table(gene=["TP53", "KRT1", "ZNF2", "EGFR", "2-Sep"]), None)
    assert run.states["inconsistent_categories:gene"] == {"open"}


@pytest.mark.parametrize(
    ("kind", "name"), [("mixed_units", "vikt"), ("invalid_target", "preis"), ("invalid_target", "heat")]
)
def test_the_target_gets_the_same_offers(table, kind, name):
    heat = among(np.random.default_rng(0).normal(36.8, 0.4, ROWS).round(1), 372, ROWS)
    run = Run(table.assign(heat=heat)[["x", name]], name, accept=[f"{kind}:{name}"])
    assert first(run.output("clean")[name]) == {"vikt": WEIGHTS[0], "preis": None, "heat": 37.2}[name]


def test_a_column_that_was_text_in_the_file_can_bear_a_stray_out(table):
    turnover = [f"{value} kg" for value in table["turnover"]]
    assert Run(table[["staff"]].assign(turnover=turnover), None).finding("outliers", "staff").incidental


def test_a_long_tail_in_the_target_is_only_noted():
    run = Run(plain_table(y=list((ROWS / np.arange(1, ROWS + 1)) ** 1.2)), accept=["all"])
    assert run.finding("outliers", "y").incidental
    assert run.output("clean")["y"].notna().all()


def test_words_among_numbers_are_one_question_until_they_are_kept():
    table = plain_table(pay=["ns", *range(100, 140)])
    assert [Run(table, None).states[f"{kind}:pay"] for kind in ("disguised_missing", "numeric_as_text")] == [
        {"open"},
        {"noted"},
    ]
    assert Run(table, None, refuse=["disguised_missing:pay"]).states["numeric_as_text:pay"] == {"open"}


def test_a_sheets_errors_are_found():
    book = openpyxl.Workbook()
    for row in [("n", "ratio"), *((at, "#DIV/0!" if at % 5 == 0 else at / 4) for at in range(40))]:
        book.active.append(row)
    book.save(path := saved(b"", "ratios.xlsx"))
    assert Run(path, None).finding("disguised_missing", "ratio").count == 8


CAPPED = plain_table(minutes=[29_900, *range(101, 500)], ratio=[9_000, *(400 / np.arange(1, ROWS))])


def highest(run, name):
    return max(run.output(part)[name].max() for part in ("train", "test")), run.output("clean")[name].max()


@pytest.mark.parametrize("keys", ["[outliers:minutes:guess, outliers:ratio]", "[all]"])
def test_a_cap_that_format_1_accepted_stays_a_cap(keys):
    run = Run(CAPPED, choices=f"format: 1\naccept: {keys}")
    cap = run.finding("outliers", "minutes").steps[0].high
    assert 490 < cap <= 499
    assert highest(run, "minutes") == (cap, 29_900)
    assert highest(run, "ratio")[0] <= 400
    again = Run(CAPPED, choices=run.report.files["choices.yaml"].text())
    assert [finding.steps for finding in again.evaluation.findings] == [
        finding.steps for finding in run.evaluation.findings
    ]


def test_a_cap_is_never_offered_and_can_be_stated():
    assert [step.op for step in Run(CAPPED).finding("outliers", "minutes").steps] == ["mend_range"]
    run = Run(CAPPED, choices="accept: [{'outliers:minutes': {clip: {high: 450}}}]")
    assert highest(run, "minutes") == (450, 29_900)
    with pytest.raises(InputError, match="takes numbers"):
        Run(CAPPED, choices="accept: [{'outliers:minutes': {clip: {high: many}}}]")


@pytest.mark.parametrize(
    "cells", [[*"123456", "more than 6"], ["< 1 year", "1 year", *(f"{n} years" for n in range(2, 10)), "10+ years"]]
)
def test_accepting_all_keeps_every_step_of_a_scale(cells):
    run = Run(plain_table(scale=cells), accept=["all"])
    assert set(run.output("clean").scale) == set(cells)
    assert run.output("train").scale_code.nunique() == len(cells)


def test_absurd_targets_of_many_sizes_do_not_hide_each_other():
    absurd = [45_000, 86_000, 86_100, 350_000, 900_000, 3_526_282]
    seconds = np.random.default_rng(0).lognormal(6.5, 0.8, 900).round()
    seconds[:7] = [20_000, *absurd]
    changes = Run(plain_table(900, y=lambda t, c: seconds), accept=["invalid_target:y"]).output("clean").y
    assert changes.isna()[1:7].all()
    assert changes[7:].tolist() == seconds[7:].tolist()
