"""What the values prove is fixed unasked. Anything less is an offer."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import Run, plain_table, saved

pytestmark = pytest.mark.usefixtures("shared_work")

CHANCE = np.random.default_rng(3)


def some(odd, usual, every=20):
    """400 of the `usual` values, with an `odd` one first and now and then."""
    return [odd if at % every == 0 else usual[at % len(usual)] for at in range(400)]


def spread(mean, deviation):
    return list(CHANCE.normal(mean, deviation, 400).round(1))


KILOS = [f"{each} kg" for each in range(50, 99)]
DAYS = [f"{day} March 2024" for day in range(1, 29)]
PROVEN = {
    "sensor": (some(-200, spread(20, 3)), "disguised_missing", None),
    "benzene": (some(-200, range(7, 1975, 9)), "disguised_missing", None),
    "agreement": (some(99, [1, 2, 3, 4, 5]), "disguised_missing", None),
    "years": (some(999, range(18, 80)), "disguised_missing", None),
    "dose": (some(-99, range(3000)), "disguised_missing", None),
    "answer": (some("?", ["agree", "disagree"]), "disguised_missing", None),
    "built": (some("unknown", range(1950, 2020)), "disguised_missing", None),
    "ratio": (some("#DIV/0!", ["low", "high"]), "disguised_missing", None),
    "load": (KILOS, "numeric_as_text", 50),
    "cargo": (some("500 g", KILOS), "mixed_units", 0.5),
    "takings": (some("$1.5M", [f"${each}K" for each in range(100, 140)]), "numeric_as_text", 1_500_000),
    "cost": (some("0", [f"${each}k" for each in range(1, 40)]), "numeric_as_text", 0),
    "film": (some("1 hr. 39 min.", [f"{each} min." for each in range(20, 59)]), "compound_values", 99),
    "city": (some("NEW  york", ["New York", "Boston"]), "inconsistent_categories", "New York"),
    "smokes": (some("NO", ["yes", "no", "no"]), "inconsistent_categories", "no"),
}
OFFERED = {
    "rent": (some(0, spread(900, 90)), "disguised_missing", None),
    "stage": (some("unknown", ["T1", "T2", "T3"]), "disguised_missing", None),
    "doses": (some("None", [1, 2, 3]), "numeric_as_text", 0),
    "cohort": ([98, 99, 0, 1, 2, 3], "disguised_missing", None),
    "allele": (some("allele a", ["allele A", "allele B"]), "inconsistent_categories", "allele A"),
    "plan": (some(99, [5, 10, 12, 15, 20, 25]), "disguised_missing", None),
    "owed": (some(-500, range(4, 397, 3)), "disguised_missing", None),
    "likes": ([f"{each}K" for each in range(14, 90, 3)], "numeric_as_text", 14_000),
    "link": (some("MBps", ["Mbps", "Gbps"]), "inconsistent_categories", "Mbps"),
    "disk": (some("309 Mb", [f"{each} MB" for each in range(100, 140)]), "numeric_as_text", 309),
    "visits": (some(-1, range(40)), "disguised_missing", None),
    "health": (some(9, [1, 2, 3, 4, 5, 3, 4]), "disguised_missing", None),
    "altitude": (some(9999, range(100, 500), every=400), "disguised_missing", None),
    "job": (some("unknown", ["cook", "nurse", "clerk"]), "disguised_missing", None),
    "ended": (some("9999-12-31", [f"2024-03-{day:02}" for day in range(1, 28)]), "disguised_missing", None),
    "area": (some("2100 - 2850", range(600, 2600, 7)), "numeric_as_text", None),
    "span": (some("60 kg to 70 kg", KILOS), "numeric_as_text", None),
    "either": (some("10 or 15", range(40)), "numeric_as_text", None),
    "assay": (some("<5", range(5, 60)), "numeric_as_text", 5),
    "crate": (some("21 kg net", KILOS), "numeric_as_text", 21),
    "boxes": (some("60 kg 3 boxes", KILOS), "numeric_as_text", None),
    "mass": (some("70 kg", range(50, 99)), "numeric_as_text", 70),
    "views": (some("2M", [f"{each}M" for each in range(3, 40)]), "numeric_as_text", 2e6),
    "joined": (some("soon", DAYS), "date_as_text", None),
    "cells": (some("macrocytic", ["microcytic", "normal", "normal"], 50), "inconsistent_categories", "microcytic"),
    "town": (some("Sao Paulo", ["São Paulo", "Lisboa", "Porto"]), "inconsistent_categories", "São Paulo"),
    "power_unit": (some("mW", ["MW", "kW", "GW"]), "inconsistent_categories", "MW"),
    "order_amount": (some(5000.5, spread(50, 5), 400)[:320] + spread(5000, 500)[:80], "mixed_units", 50.005),
    "age": (some(150, range(1, 90), 400), "outliers", None),
}


def first_cell(run, name):
    cell = run.output("clean")[name][0]
    return None if pd.isna(cell) else cell


@pytest.fixture(scope="module")
def table():
    return saved(plain_table(**{name: list(each[0]) for name, each in (PROVEN | OFFERED).items()}))


@pytest.fixture(scope="module")
def unasked(table):
    return Run(table)


@pytest.fixture(scope="module")
def accepted(table):
    """Columns that repeat in step settle each other, which is beside the point here."""
    return Run(table, accept=["all"], choices=f"refuse: {[f'broken_dependency:{name}' for name in OFFERED]}")


@pytest.mark.parametrize("name", PROVEN)
def test_a_proven_fault_is_fixed_unasked(unasked, name):
    _, kind, expected = PROVEN[name]
    assert (unasked.finding(kind, name).certainty, unasked.states[f"{kind}:{name}"]) == ("proven", {"fixed"})
    assert first_cell(unasked, name) == expected


@pytest.mark.parametrize("name", OFFERED)
def test_a_guess_changes_nothing_and_says_how_to_accept_it(unasked, table, name):
    key = f"{OFFERED[name][1]}:{name}"
    [found] = [each for each in unasked.content["findings"] if each["key"] == key]
    assert (found["certainty"], found["state"]) == ("guess", "open")
    assert f"--accept {key}" in found["action"]
    assert "→" in found["action"]
    assert found["preview"]
    assert name not in set(unasked.output("changes")["column"])
    assert list(unasked.output("clean")[name].astype(str)) == list(
        pd.read_csv(table, keep_default_na=False)[name].astype(str)
    )


@pytest.mark.parametrize("name", OFFERED)
def test_an_accepted_offer_is_confirmed_and_fixed(accepted, name):
    _, kind, expected = OFFERED[name]
    assert (accepted.finding(kind, name).certainty, accepted.states[f"{kind}:{name}"]) == ("confirmed", {"fixed"})
    assert first_cell(accepted, name) == pytest.approx(expected)


def test_numbers_with_an_unreadable_cell_are_numbers_in_the_features_meanwhile(unasked, table):
    features, failed = unasked.apply(table)
    assert not failed
    assert list(features["area_missing"][:2]) == [1, 0]
    assert features["area"][1] == 607
    assert features["joined_day_missing"][0] == 1


def test_the_proven_and_the_guessed_cells_of_a_column_are_separate_findings():
    run = Run(plain_table(job=["cook", "nurse", "?", "unknown"]))
    assert run.states["disguised_missing:job"] == {"fixed", "open"}
    assert set(run.output("clean")["job"].dropna()) == {"cook", "nurse", "unknown"}


def test_a_code_that_one_column_proves_is_proven_where_it_is_less_far_out():
    run = Run(plain_table(narrow=some(-300, spread(20, 3)), wide=some(-300, range(5, 2000, 5))))
    assert run.states["disguised_missing:wide"] == {"fixed"}
    assert Run(plain_table(wide=some(-300, range(5, 2000, 5)))).states["disguised_missing:wide"] == {"open"}


@pytest.mark.parametrize(
    ("ids", "state", "rows"),
    [
        ({}, "open", 425),
        ({"order": [f"A-{n}" for n in range(400)]}, "fixed", 400),
        ({"n": range(400)}, "fixed", 400),
        ({"customer": [f"C-{n}" for n in range(150)]}, "open", 425),
    ],
)
def test_copies_are_proven_only_by_an_identifier_that_repeats_with_them(ids, state, rows):
    table = plain_table(z=lambda t, chance: chance.normal(size=len(t)), **ids)
    run = Run(pd.concat([table, table[:25]]))
    assert (run.states["duplicate_rows"], len(run.output("clean"))) == ({state}, rows)
    assert run.parts.groupby("z")["__part"].nunique().max() == 1


def test_rows_alike_by_chance_are_dropped_only_by_name():
    table = saved(plain_table(size=["S", "M", "L", "M", "S"]).drop(columns="x"))
    assert Run(table, accept=["all"]).states["duplicate_rows"] == {"noted"}
    assert len(Run(table, accept=["duplicate_rows"]).output("clean")) == 18


@pytest.mark.parametrize(
    ("name", "values", "states"),
    [
        ("n", range(1, 401), {"fixed"}),
        ("finish", CHANCE.permutation(400) + 1, {"open"}),
        ("customer_id", CHANCE.permutation(90_000)[:400], {"open"}),
        ("lines_of_code", CHANCE.permutation(90_000)[:400], None),
        ("key_presses", CHANCE.permutation(90_000)[:250], None),
    ],
)
def test_only_a_proven_identifier_leaves_the_features(name, values, states):
    run = Run(plain_table(**{name: list(values)}))
    assert run.states.get(f"identifier_column:{name}") == states
    assert (name in run.output("train")) == (states != {"fixed"})


def test_a_suspected_leak_or_name_stays_out_and_open_until_refused():
    def margin(table, chance):
        return (table["y"] == "yes") * 10 + chance.random(len(table))

    table = saved(plain_table(margin=margin, surname=["Ames", "Bell", "Cole", "Dunn"]))
    run = Run(table)
    assert run.states["target_leakage:margin"] == run.states["personal_data:surname"] == {"open"}
    assert set(run.prepared.used) == {"x", "colour"}
    assert (run.content["status"], run.score.with_leaks.mean > 0.99) == ("ready_with_issues", True)
    assert "Ames" not in run.report.files["report.html"].text()
    refused = Run(table, refuse=["target_leakage:margin", "personal_data:surname"])
    assert {"margin", "surname"} <= set(refused.prepared.used)
    assert (refused.content["status"], refused.evaluation.masked) == ("ready", set())


def test_a_guess_does_not_change_the_target():
    table = saved(plain_table(y=["stays", "leaves", "stays", "leaves", "unknown"]))
    assert set(Run(table).output("train")["y"]) == {"stays", "leaves", "unknown"}
    assert set(Run(table, accept=["disguised_missing:y"]).output("train")["y"]) == {"stays", "leaves"}


def test_a_target_with_an_unreadable_cell_is_still_a_number_and_the_clean_table_keeps_the_cell():
    run = Run(plain_table(y=some("see notes", spread(50, 9), 100)))
    assert (run.split.target.task, run.states["numeric_as_text:y"]) == ("regression", {"open"})
    assert run.output("clean")["y"][0] == "see notes"
    assert len(run.output("train")) + len(run.output("test")) == 396
    assert run.score.baseline
    assert not run.apply(run.path)[1]
