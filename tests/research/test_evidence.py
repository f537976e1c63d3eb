"""Primary hypotheses, sensitivity analyses, what sealed rows can show, and repairs."""

import numpy as np
import pytest

from datavet.approval import Decision, parse_decision
from datavet.errors import InputError
from datavet.research.agents.hypothesis import propose_by_rules, with_errors
from datavet.research.design_checks import halving_warnings
from datavet.research.hypotheses.planned import Proposal, digest, with_primary
from datavet.research.hypotheses.power import smallest_shown
from datavet.research.questions import hypotheses_question
from datavet.research.sealing import SplitRule, confirmation_mask
from tests.support.release import FORMAT_1
from tests.support.research import Studied, garden, loaded, result_of

WATER = {"outcome": "height", "exposure": "water", "adjust_for": ["bed"]}
NOISE, FED, BED = ({"outcome": "height", "exposure": each} for each in ("noise", "fed", "bed"))


@pytest.fixture(autouse=True)
def own_ledgers(monkeypatch, tmp_path):
    monkeypatch.setenv("DATAVET_HOME", str(tmp_path / "home"))


def factors(results):
    return [result.p_adjusted and round(result.p_adjusted / result.found.adjusted.p, 6) for result in results]


def test_a_primary_hypothesis_is_not_corrected_and_opens_the_gate():
    studied = Studied(garden(), BED, {**WATER, "primary": True}, NOISE)
    assert [result.verdict for result in studied.results] == ["supported", "supported", "inconclusive"]
    assert factors(studied.results)[1:] == [1, 1]
    reproduced = studied.notebook_results()
    assert [reproduced[result.id]["p_adjusted"] for result in studied.results] == [
        result.p_adjusted for result in studied.results
    ]


@pytest.mark.parametrize("primary", [NOISE, {**WATER, "direction": "negative"}, {**WATER, "where": "water > 99"}])
def test_nothing_is_supported_unless_the_primary_hypothesis_is(primary):
    studied = Studied(garden(), {**primary, "primary": True}, BED)
    other = studied.results[1]
    assert (other.verdict, "only if the primary" in other.notes()[0]) == ("inconclusive", True)
    assert studied.notebook_results()["H2"]["p_adjusted"] == other.p_adjusted


def test_naming_the_primary_after_seeing_results_gains_nothing_and_a_repeat_loses_nothing():
    assert [factors(Studied(garden(), {**WATER, "primary": True}, NOISE).results)[0] for _ in range(2)] == [1, 1]
    Studied(garden(seed=2), WATER, NOISE, FED)
    assert factors(Studied(garden(seed=2), {**WATER, "primary": True}).results) == [3]


def test_a_sensitivity_analysis_claims_and_costs_nothing_until_it_is_made_a_claim():
    variants = [{**each, "sensitivity": True} for each in ({**WATER, "adjust_for": ["bed", "fed"]}, NOISE)]
    results = Studied(garden(), WATER, *variants).results
    assert (factors(results), results[1].verdict) == ([1, None, None], "sensitivity")
    assert Studied(garden(), WATER).confirmed.earlier_p_values == ()
    assert len(Studied(garden(), {**variants[0], "sensitivity": False}).confirmed.earlier_p_values) == 2


def test_only_one_hypothesis_is_primary():
    with pytest.raises(InputError, match="Only one"):
        Studied(garden(), {**WATER, "primary": True}, {**BED, "primary": True})


def test_the_question_says_what_each_test_could_show_and_takes_a_primary():
    study = Studied(garden(2_000)[["bed", "water", "height"]], outcome="height").study
    tests = with_errors(Proposal(tests=propose_by_rules(study, [])), study).tests
    water = next(test for test in tests if test.test.exposure == "water")
    assert smallest_shown(water.error, 1) == pytest.approx(2.8 / np.sqrt(1_000), rel=0.15)
    question = hypotheses_question(tests, 1, study, True, True, False)
    assert all("would probably show: ±" in choice for choice in question.choices)
    question.check(decision := parse_decision("approve 1 2 primary 2"))
    assert [each.hypothesis.primary for each in with_primary(tests, decision.primary)] == [False, True]
    with pytest.raises(InputError, match="only if you approve it"):
        question.check(Decision(choice="approve", numbers=(1,), primary=2))


def test_a_small_table_is_warned_of_with_the_way_out():
    assert ("--hypotheses" in halving_warnings(189)[0], halving_warnings(400)) == (True, [])


def test_the_whole_sample_is_given_after_a_sealed_test_only():
    first = Studied(garden()[["noise", "height"]], outcome="height").results[0].content()
    assert (first["n"], first["whole_sample"]["n"]) == (100, 200)
    assert first["whole_sample"]["estimate"] == pytest.approx(np.polyfit(garden().noise, garden().height, 1)[0])
    assert Studied(garden(), BED).results[0].content()["whole_sample"] is None


def test_the_keys_of_a_released_ledger_still_name_the_same_tests():
    released = loaded(FORMAT_1 / "waiting" / "research.json")["proposal-1"]
    for planned, stored in zip(Proposal(**released).tests, released["tests"], strict=True):
        assert planned.key == digest([stored["test"], stored["conditions"], stored["sealed_by"]])


def test_an_exposure_of_0_and_1_is_a_contrast_with_the_key_of_its_slope():
    planned = result_of(garden().assign(fed=lambda each: (each.fed == "Yes").astype(int)), "height", "fed").planned
    assert planned.in_words() == "height differs where fed is 1 from where it is 0."
    assert planned.key == result_of(garden().assign(fed=garden().noise), "height", "fed").planned.key


def messy():
    table = garden(400).assign(water=lambda each: each.water.round(2))
    return table.assign(water=table.water.astype(str) + " kg", height=table.height.mask(table.index % 25 == 0, 999))


def test_proven_faults_are_repaired_and_said():
    clean = garden(400).assign(water=lambda each: each.water.round(2))
    studied, expected = Studied(messy(), WATER), result_of(clean[clean.index % 25 > 0], **WATER)
    assert studied.results[0].found.adjusted.estimate == pytest.approx(expected.found.adjusted.estimate)
    report = studied.files["report.md"].text()
    assert all(each in report for each in ("Treat 999 as missing. 16 cells became empty.", "water: water (kg)"))


def test_the_sealed_rows_are_no_evidence_for_a_repair():
    table = garden(400).assign(subject=np.arange(400) // 4)
    table.loc[confirmation_mask(table, SplitRule(group="subject")) & (table.index % 10 == 0), "height"] = 999
    assert Studied(table, outcome="height").repaired.notes == ()
    assert Studied(messy(), outcome="height").repaired.units == {"water": "kg"}
