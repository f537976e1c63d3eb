"""One column settles another, but for a few cells."""

import numpy as np
import pytest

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


def test_the_target_is_never_repaired_by_a_vote(broken):
    run = Run(saved(broken), "town", accept=["all"])
    assert run.output("clean")["town"][50] == "Lyon"


def test_a_later_file_that_the_vote_mostly_contradicts_fails(broken):
    run = Run(broken, accept=["broken_dependency:town"])
    assert (run.apply(broken)[1], run.apply(broken.assign(town=broken["town"][::-1].values))[1]) == (set(), {"town"})
