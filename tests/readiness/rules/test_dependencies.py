"""One column settles another, but for a few cells."""

import numpy as np
import pandas as pd
import pytest

from datavet.readiness.rules.dependencies import broken as offers
from datavet.readiness.rules.dependencies import screening, search
from tests.support.tables import Run, plain_table, saved

TOWNS = ["Salem", "Dover", "Troy", "Reno", "Waco", "Yuma", "Erie", "Bend", "Ames", "Provo"]


def with_towns():
    shops = np.random.default_rng(2).integers(0, 20, 400)
    return plain_table(shop=[f"shop {chr(65 + shop)}" for shop in shops], town=[TOWNS[shop % 10] for shop in shops])


@pytest.fixture(scope="module")
def broken():
    table = with_towns()
    table.loc[[3, 50, 111], "town"] = ["Paris", "Lyon", "Nice"]
    table.loc[7, "town"] = None
    return table


def test_the_cells_that_break_a_dependency_are_only_offered(broken):
    run = Run(broken)
    assert run.states["broken_dependency:town"] == {"open"}
    assert ("Paris", with_towns()["town"][3]) in run.finding("broken_dependency", "town").preview
    assert list(run.output("clean")["town"][[3, 50]]) == ["Paris", "Lyon"]


def test_an_accepted_dependency_repairs_and_fills_now_and_later(broken):
    run = Run(broken, accept=["broken_dependency:town"])
    assert list(run.output("clean")["town"]) == list(with_towns()["town"])
    assert sorted(run.output("changes")["row"]) == [3, 7, 50, 111]
    assert run.apply(broken)[0].equals(run.apply(with_towns())[0])


def test_a_correlation_is_no_dependency():
    table = with_towns()
    others = np.random.default_rng(0).choice(TOWNS, 400)
    table["town"] = table["town"].where(np.arange(400) % 3 > 0, others)
    assert not [each for each in Run(table).found if each[0] == "broken_dependency"]


def with_a_habit():
    """Each shop mostly serves one town. Every 16th row is from another."""
    table = with_towns()
    table.loc[::16, "town"] = np.resize(TOWNS, 25)
    return table


def test_a_habit_is_no_dependency():
    assert ("broken_dependency", "town") not in Run(with_a_habit()).found


def test_an_exception_that_one_key_keeps_making_is_no_error():
    table = with_towns()
    table.loc[table.index[table["shop"] == "shop A"][::5], "town"] = "Dover"
    assert ("broken_dependency", "town") not in Run(table).found


def test_beside_a_habit_only_near_spellings_are_repaired():
    table, rows = with_a_habit(), with_towns().query("town == 'Salem' and index % 16 > 0").index[:3]
    table.loc[rows, "town"] = ["Xalem", "Salen", None]
    run = Run(table, accept=["broken_dependency:town"])
    assert run.output("changes")[["row", "after"]].values.tolist() == [[rows[0], "Salem"], [rows[1], "Salem"]]


def test_several_reports_of_one_thing_follow_the_most():
    chance, ships = np.random.default_rng(0), np.arange(600) % 40
    true = {"length": 100 + 7 * ships, "draught": 900 - 11 * ships}
    off = {name: values + chance.choice([0, -2, -1, 1, 2], 600, p=[0.68, *[0.08] * 4]) for name, values in true.items()}
    clean = Run(plain_table(600, ship=[f"ship {ship}" for ship in ships], **off), accept=["all"]).output("clean")
    assert all((clean[name] == values).mean() > 0.95 for name, values in true.items())


def test_of_very_many_keys_the_recipe_holds_those_that_need_the_repair(monkeypatch):
    for module, name, value in ((search, "MANY_KEYS", 50), (offers, "MANY_KEYS", 50), (screening, "SAMPLE_ROWS", 60)):
        monkeypatch.setattr(module, name, value)
    codes = np.arange(3_000) % 750
    table = pd.DataFrame({"code": [f"K{code}" for code in codes], "town": np.array(TOWNS)[codes % 10]})
    table = table.assign(x=np.random.default_rng(0).normal(size=len(table)))
    table.loc[[5, 17], "town"] = "Salem"
    run = Run(table, target=None, accept=["broken_dependency:town"])
    assert run.finding("broken_dependency", "town").steps[0].only == {"code": ("K17", "K5")}
    assert list(run.output("changes")["after"]) == [TOWNS[5], TOWNS[7]]


def test_a_likely_pair_that_is_not_counted_is_named(broken, monkeypatch):
    monkeypatch.setattr(search, "MOST_COUNTED_PAIRS", 1)
    table = broken.assign(city=[f"{shop[-1]}ville" for shop in broken["shop"]])
    table.loc[[9, 90], "city"] = "Rome"
    evaluation = Run(table).evaluation
    [skipped] = evaluation.skipped_checks
    repaired = [finding.column for finding in evaluation.findings if finding.kind == "broken_dependency"]
    assert len(repaired) <= 1
    assert {*skipped.columns, *repaired} >= {"city", "town"}


def test_the_target_is_never_repaired_by_a_vote(broken):
    run = Run(saved(broken), "town", accept=["all"])
    assert run.output("clean")["town"][50] == "Lyon"


def test_a_later_file_that_the_vote_mostly_contradicts_fails(broken):
    run = Run(broken, accept=["broken_dependency:town"])
    assert (run.apply(broken)[1], run.apply(broken.assign(town=broken["town"][::-1].values))[1]) == (set(), {"town"})
