"""A study's design is noticed: stated hypotheses that ignore it are warned of, and the rules follow it."""

import numpy as np
import pytest

from datavet.research.hypotheses.study_design import StudyDesign
from datavet.research.hypotheses.variables import Columns
from tests.support.research import Studied, garden, results_of
from tests.support.studies import ARM, DESIGNS, counts, trial

TABLE = trial()


@pytest.mark.parametrize(
    ("outcome", "named"),
    [
        ({"outcome": "time"}, "'died'"),
        ({"outcome": "died"}, "'time'"),
        ({"outcome": "accidents"}, "'person_years'"),
        ({"outcome": "mass_after"}, "'mass_before'"),
        ({"outcome": "relief", "event": "marked"}, "ordered scale"),
    ],
)
def test_a_hypothesis_that_ignores_the_design_is_warned_of(outcome, named):
    [warning] = results_of(TABLE, {**ARM, **outcome})[0].warnings
    assert named in warning


def test_one_that_follows_it_is_not():
    assert [each.warnings for each in results_of(TABLE, *DESIGNS.values())] == [[]] * len(DESIGNS)
    assert results_of(TABLE, {**ARM, "outcome": "mass_after", "adjust_for": "mass_before"})[0].warnings == []


@pytest.mark.parametrize(
    ("name", "values", "is_noticed"),
    [
        ("weight", TABLE.w8, True),
        ("sampling_weight", TABLE.w8.round(), True),
        ("wt", TABLE.w8 / TABLE.w8.mean(), True),
        ("weight", TABLE.mass_before, False),
        ("weight_kg", TABLE.w8, False),
        ("weight", TABLE.w8.round(), False),
    ],
)
def test_sampling_weights_are_told_from_a_bodys(name, values, is_noticed):
    assert StudyDesign(Columns(TABLE[["arm"]].assign(**{name: values}))).weights == (name if is_noticed else None)


def test_a_schedule_of_visits_or_a_marital_status_is_no_survival():
    table = garden().assign(weeks=np.tile(range(10), 20), relapse=np.arange(200) % 2)
    assert not StudyDesign(Columns(table)).survival
    assert not StudyDesign(Columns(TABLE.rename(columns={"died": "marital_status"}))).survival


@pytest.mark.parametrize(
    ("columns", "keys"),
    [
        (["time", "died"], {"outcome": "died", "duration": "time", "event": 1}),
        (["person_years", "accidents"], {"outcome": "accidents", "offset": "person_years"}),
        (["mass_before", "mass_after"], {"outcome": "mass_after", "before": "mass_before"}),
        (["relief"], {"outcome": "relief", "order": ["none", "mild", "marked"]}),
        (["pay"], {"outcome": "pay", "exposure": "age", "shape": "curve"}),
    ],
)
def test_the_rules_propose_the_model_that_the_design_asks_for(columns, keys):
    first = Studied(trial(600)[["arm", "age", *columns]], outcome=columns[-1]).results[0]
    assert first.planned.hypothesis.model_dump(include=set(keys)) == keys
    assert (first.verdict, first.warnings) == ("supported", [])


def test_a_table_of_counts_is_halved_by_its_cases():
    table = counts(trial(2_000)[["arm", "town", "well"]])
    assert "'Freq'" in results_of(table, {**ARM, "outcome": "well"})[0].warnings[0]
    studied = Studied(table, outcome="well")
    sealed, first = studied.study.sealed, studied.results[0]
    assert (sealed.exploration_rows + sealed.confirmation_rows, len(sealed.sample())) == (
        2_000,
        sealed.exploration_rows,
    )
    assert (first.found.n, first.context.whole_n, first.verdict) == (sealed.confirmation_rows, 2_000, "supported")
    assert studied.notebook_results()["H1"]["p"] == pytest.approx(first.found.adjusted.p)


def test_a_panel_is_one_even_where_shared_shocks_hide_its_subjects():
    chance, year = np.random.default_rng(0), np.repeat(range(2000, 2020), 10)
    x, y = 5 * chance.normal(size=(2, 20))[:, year - 2000] + chance.normal(size=(2, 200))
    table = garden()[[]].assign(firm=list("abcdefghij") * 20, year=year, x=x, y=y + x)
    [result] = Studied(table, time="year").results
    assert (result.planned.test.cluster, result.planned.test.labels, result.verdict) == (
        "firm",
        ("firm", "year"),
        "supported",
    )


@pytest.mark.parametrize(
    ("name", "is_noticed"), [("dtime", True), ("days_to_death", True), ("yearsSmoking", False), ("diag_time", False)]
)
def test_only_a_time_until_something_is_a_duration(name, is_noticed):
    table = TABLE[["time", "died"]].rename(columns={"time": name})
    assert [each.duration for each in StudyDesign(Columns(table)).survival] == [name] * is_noticed


def test_late_entry_and_a_change_against_its_own_start_are_warned_of():
    late, own = results_of(
        TABLE.assign(start=TABLE.time // 2), DESIGNS["survival"], {**DESIGNS["paired"], "exposure": "mass_before"}
    )
    assert ("delayed entry" in late.warnings[0], "regression to the mean" in own.warnings[0]) == (True, True)


def test_a_baseline_pairs_with_a_later_visit():
    table = TABLE.rename(columns={"mass_before": "wt_baseline", "mass_after": "wt_week12"})
    assert StudyDesign(Columns(table)).pairs == {"wt_week12": "wt_baseline"}
