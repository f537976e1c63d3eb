"""A study uses the subject and the time that its rows show, unless the user overrules that."""

import numpy as np
import pandas as pd
import pytest

from datavet.errors import InputError
from datavet.research.dependent_rows import find_dependence, follows_row_order
from datavet.research.hypotheses.spec import Hypothesis
from datavet.research.hypotheses.variables import Columns
from datavet.research.row_order import POSITION
from datavet.research.sealing import SplitRule
from tests.support.research import Studied, arranged, garden, patients, sealed_rows
from tests.support.tables import saved

A_ON_B = {"outcome": "b", "exposure": "a"}
DAYS = pd.date_range("2020-01-01", periods=300)


@pytest.fixture(autouse=True)
def own_ledgers(monkeypatch):
    monkeypatch.setenv("DATAVET_LEDGERS", "ledgers")


def series():
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(300, 3)), columns=list("abc"))
    return noise.ewm(alpha=0.3).mean().round(6)


def under(name, table, label=int):
    return table.assign(**{name: table.patient_id.map(label)}).drop(columns="patient_id")


def panel():
    table, year = patients(), np.arange(300) // 20
    shocks = np.random.default_rng(1).normal(size=(15, 2))[year]
    return table.assign(year=2000 + year, a=table.a + shocks[:, 0], b=table.b + shocks[:, 1])


def by_age():
    age = np.random.default_rng(0).integers(20, 60, 200)
    return garden().assign(age=age, water=lambda t: t.water + age / 5, height=lambda t: t.height - (age - 35) ** 2 / 30)


@pytest.mark.parametrize(
    ("table", "found"),
    [
        (patients(), {"group": "patient_id"}),
        (patients(150), {"group": "patient_id"}),
        (patients().assign(visit_id=np.arange(300) // 20), {"group": "patient_id"}),
        (patients().assign(patient_id=lambda t: t.patient_id.mask(t.index % 11 == 0)), {"group": "patient_id"}),
        (under("k", patients()), {"group": "k"}),
        (under("who", patients(), "W{}".format), {"group": "who"}),
        (under("school", patients(12)), {"group": "school"}),
        (under("who", (patients() > 0).assign(patient_id=patients().patient_id), "W{}".format), {"group": "who"}),
        (under("brand", patients(8, 160), "B{}".format).assign(year=np.arange(160) // 8), {"group": "brand"}),
        (panel(), {"group": "patient_id", "time": "year"}),
        (series().assign(measured=DAYS), {"time": "measured"}),
        (series().assign(week=np.arange(300) // 5), {"time": "week"}),
        (garden(300).assign(measured=DAYS), {}),
        (garden().assign(hours_per_week=lambda t: t.height.round()), {}),
        (by_age(), {}),
        (garden(), {}),
    ],
)
def test_what_is_found_in_any_order(table, found):
    for rows in (table, table.sample(frac=1, random_state=0)):
        assert find_dependence(Columns(rows)) == SplitRule(**found)


@pytest.mark.parametrize("by", ["bed", "height", "water", "age", ["fed", "height"], ["bed", "age"]])
def test_sorting_makes_no_series(by):
    assert not follows_row_order(Columns(by_age().sort_values(by)))


def test_sorting_by_a_label_and_then_by_a_few_numbers_makes_no_series():
    batch = np.random.default_rng(0).integers(3, size=300)
    table = garden(300).assign(k=2007 + batch, noise=lambda rows: rows.noise + batch)
    assert not follows_row_order(Columns(table.sort_values(["bed", "k"])))


@pytest.mark.parametrize(
    ("table", "rule"),
    [
        (patients(), SplitRule(group="patient_id")),
        (panel(), SplitRule(group="patient_id", time="year")),
        (series().assign(measured=DAYS), SplitRule(time="measured")),
        (series().assign(row=range(300)), SplitRule(time=POSITION)),
    ],
)
def test_the_split_and_the_errors_use_what_is_found(table, rule):
    stated, proposed = Studied(table, {"outcome": "d" if "d" in table else "c", "exposure": "a"}), Studied(table)
    for result in (*stated.results, *proposed.results):
        assert (result.planned.test.cluster, result.planned.test.time) == (rule.group, rule.time)
    assert (proposed.study.sealed.rule, proposed.study.sealed.confirmation_rows) == (rule, 150)
    assert "--independent" in proposed.arrangement.warnings[0]
    first = proposed.results[0]
    assert proposed.notebook_results()[first.id]["p"] == pytest.approx(first.found.adjusted.p)
    assert str(rule) in proposed.files["report.md"].text().replace("\\", "")


@pytest.mark.parametrize(
    ("option", "rule"), [({"independent": True}, SplitRule()), ({"group": "k"}, SplitRule(group="k"))]
)
def test_the_user_overrules_it(option, rule):
    studied = Studied(patients().assign(k=np.arange(300) // 10), **option)
    assert {(result.planned.sealed_by, result.planned.test.cluster) for result in studied.results} == {
        (rule, rule.group)
    }
    assert studied.arrangement.warnings == ()


def test_a_stated_hypothesis_may_compare_the_subjects_or_name_its_own_cluster():
    table = under("school", patients(12), "S{}".format).assign(k=np.arange(300) // 10)
    results = Studied(table, A_ON_B, {"outcome": "b", "exposure": "school"}, {**A_ON_B, "cluster": "k"}).results
    assert [result.planned.test.cluster for result in results] == ["school", None, "k"]


def test_too_few_subjects_to_split_are_refused_with_the_ways_out():
    with pytest.raises(InputError, match=r"--hypotheses.*--independent"):
        Studied(patients(6))


def test_a_time_of_follow_up_is_refused_as_the_time_and_a_clock_is_not():
    chance = np.random.default_rng(0)
    table = garden().assign(time=chance.exponential(300, 200).round() + 1, status=chance.integers(2, size=200))
    stated = Hypothesis(outcome="status", exposure="water", duration="k")
    for rows, request in (
        (table, {"time": "time"}),
        (table.rename(columns={"time": "k"}), {"time": "k", "stated": [stated]}),
    ):
        with pytest.raises(InputError, match="`duration: "):
            arranged(saved(rows), **request)
    visits = table.assign(patient=table.index // 4, time=table.time * (table.index % 4))
    for rows in (table.assign(time=range(200)), visits):
        assert arranged(saved(rows), time="time")[1].split == SplitRule(time="time")


def test_a_panel_is_split_by_its_subjects_or_else_pays_for_sharing_them():
    table = (panel() > 0).assign(patient_id=np.arange(300) % 100, year=np.arange(300) // 100)
    table = table[["patient_id", "year", "a", "b", "c"]]
    both, by_time = Studied(table, group="patient_id", time="year"), Studied(table, time="year")
    sealed = sealed_rows("study.csv", group="patient_id", time="year")
    assert (sealed.patient_id.nunique(), sealed.year.nunique()) == (50, 3)
    assert {result.planned.picked_among for result in both.results} == {1}
    assert min(result.planned.picked_among for result in by_time.results) >= 3
