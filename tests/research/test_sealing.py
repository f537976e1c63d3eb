import numpy as np
import pandas as pd
import pytest

from datavet.meaning.infer import columns_with_false_numbers
from datavet.research.agents.hypothesis import propose_by_rules
from datavet.research.hypotheses.candidates import rank_candidates
from datavet.research.ledger import note_tests, respecting_origins
from datavet.research.request import StudyRequest
from datavet.research.sealing import SplitRule, confirmation_mask
from datavet.research.study import explore, split_table
from tests.support.research import arranged, garden, result_of
from tests.support.tables import saved


def study_of(frame, **given):
    table, arrangement = arranged(saved(frame), **given)
    return explore(
        split_table(table, arrangement.split, StudyRequest(**given)), arrangement.errors, StudyRequest(**given)
    )


def test_the_sealed_rows_never_change():
    assert np.flatnonzero(confirmation_mask(garden(10), SplitRule())).tolist() == [0, 2, 5, 7, 9]
    groups = pd.DataFrame({"g": list("abcdabcd")})
    assert "".join(groups.g[confirmation_mask(groups, SplitRule(group="g"))]) == "abab"


def test_the_later_half_is_sealed_by_time():
    study = study_of(garden().assign(day=np.arange(200)[::-1] // 4), time="DAY")
    assert (study.sealed.sample().day.max(), study.sealed.confirmation_rows) == (24, 100)


@pytest.mark.parametrize(
    ("table", "options", "warning"),
    [
        (garden().assign(site=np.arange(200) % 12), {"group": "site"}, "too small"),
        (garden().assign(subject=np.arange(200) // 5), {"group": "subject"}, None),
        (garden().assign(subject=np.arange(200) % 20, t=np.arange(200) // 20), {"time": "t"}, "has the same ones"),
        (garden().sort_values("bed"), {}, None),
    ],
)
def test_warnings(table, options, warning):
    warnings = study_of(table, **options).warnings
    assert warning in warnings[0] if warning else not warnings


def test_a_panel_split_by_time_is_compared_within_its_subjects():
    table = garden().assign(subject=np.arange(200) % 20, t=np.arange(200) // 20)
    table["trait"] = table.groupby("subject").height.transform("mean") + table.subject % 2
    study = study_of(table, time="t")
    proposed = rank_candidates(study.planner(), "height", 5)
    assert {"subject" in each.test.adjust_for for each in proposed} == {True}
    assert "trait" not in {each.test.exposure for each in proposed}


def test_a_short_panels_odds_ratio_gets_no_term_for_each_subject():
    table = garden().assign(subject=np.arange(200) % 50, t=np.arange(200) // 50)
    study = study_of(table, time="t")
    [first] = rank_candidates(study.planner(), "fed", 1)
    assert (first.test.cluster, "subject" in first.test.adjust_for) == ("subject", False)


def test_rules_adjust_for_the_confounder_skip_ids_and_recodings_and_never_repeat():
    table = garden().assign(plant_id=range(200), tall=lambda t: t.height > 48)
    study = study_of(table, outcome="height")
    first = propose_by_rules(study, [])
    water = next(each for each in first if each.test.exposure == "water")
    assert (water.test.adjust_for, water.hypothesis.direction) == (("bed",), "positive")
    exposures = [each.test.exposure for each in (*first, *propose_by_rules(study, first))]
    assert sorted(exposures) == ["bed", "fed", "noise", "water"]


@pytest.mark.parametrize("recoded", [lambda water: water / 365.25, lambda water: water.rank() // 25])
def test_rules_take_one_variable_in_two_units_for_one(recoded):
    study = study_of(garden().assign(other=lambda table: recoded(table.water)), outcome="height")
    first = propose_by_rules(study, [])
    tests = [planned.test for planned in (*first, *propose_by_rules(study, first))]
    assert sum(test.exposure in ("water", "other") for test in tests) == 1
    assert not any({"water", "other"} <= set(test.adjust_for) for test in tests)


def test_two_groups_do_not_stand_for_the_number_that_happens_to_tell_them_apart():
    table = garden().assign(bed=lambda table: np.where(table.water > 1, "dry", "damp"))
    exposures = {planned.test.exposure for planned in propose_by_rules(study_of(table, outcome="height"), [])}
    assert {"bed", "water"} <= exposures


def test_a_proposed_hypothesis_stays_on_the_sealed_rows_and_a_stated_one_keeps_all():
    stated, other = (result_of(garden(), "height", name).planned for name in ("water", "noise"))
    proposed = [each.model_copy(update={"sealed_by": SplitRule()}) for each in (stated, other)]
    respecting_origins("content", [other])
    respecting_origins("content", proposed)
    tests, cautions = respecting_origins("content", [stated, other])
    assert [test.sealed_by for test in tests] == [SplitRule(), None]
    assert "An earlier run proposed H1" in cautions[0]


def test_the_ledger_counts_different_tests_only():
    assert [note_tests("ledger", each) for each in ({"a": 0.1}, {"a": 0.1}, {"b": 0.2})] == [[], [], [0.1]]


def test_codes_for_missing_values_are_warned_of_and_kept_out_of_proposals():
    table = garden()
    table.loc[::7, "water"] = -999
    sealed = study_of(table).sealed
    study = explore(
        sealed, sealed.rule, StudyRequest(outcome="height"), columns_with_false_numbers(sealed.exploration.path)
    )
    assert study.warnings[0].startswith("water may hold codes")
    assert "water" not in [name for each in propose_by_rules(study, []) for name in each.columns]


def test_another_split_of_an_explored_file_is_cautioned_against():
    first, second = (result_of(garden(), "height", name).planned for name in ("water", "noise"))
    respecting_origins("resplit", [first.model_copy(update={"sealed_by": SplitRule()})])
    assert (
        "another way"
        in respecting_origins("resplit", [second.model_copy(update={"sealed_by": SplitRule(group="bed")})])[1][0]
    )


def test_a_panels_subject_is_the_cluster_of_every_proposal():
    study = study_of(garden().assign(subject=np.arange(200) % 20, t=np.arange(200) // 20), time="t")
    first = propose_by_rules(study, [])
    assert {each.test.cluster for each in (*first, *propose_by_rules(study, first))} == {"subject"}
