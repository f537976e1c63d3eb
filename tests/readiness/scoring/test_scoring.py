"""What only the baseline shows: a flattering split, the columns that it leans on, and wrong labels."""

import numpy as np
import pandas as pd
import pytest

from datavet.readiness.scoring import suspects
from tests.support.tables import Run, plain_table, saved


def found(run, kind):
    return [finding for finding in run.content["findings"] if finding["kind"] == kind]


@pytest.fixture(scope="module")
def visits():
    """Each patient has traits and an outcome of their own, and the traits say nothing of the outcome."""
    chance = np.random.default_rng(0)
    patients = np.repeat(np.arange(60), 10)
    traits = chance.normal(size=(60, 3))[patients] + chance.normal(0, 0.02, (600, 3))
    table = pd.DataFrame(traits.round(4), columns=["a", "b", "c"])
    return saved(
        table.assign(patient=[f"P{patient:03}" for patient in patients], y=chance.integers(0, 2, 60)[patients])
    )


def test_subjects_on_both_sides_give_both_scores_and_the_option(visits):
    run = Run(visits)
    [finding], [other] = found(run, "repeated_entities"), run.score.other_splits
    assert (finding["column"], finding["state"], run.content["status"]) == ("patient", "open", "ready_with_issues")
    assert "--group patient" in finding["action"]
    assert other.random.mean > 0.9 > 0.7 > other.score.mean


def test_a_split_by_subject_or_a_refusal_settles_it(visits):
    assert not found(Run(visits, group="patient"), "repeated_entities")
    assert found(Run(visits, refuse=["repeated_entities:patient"]), "repeated_entities")[0]["state"] == "noted"


def test_a_random_split_of_a_series_is_flattering():
    chance = np.random.default_rng(1)
    days = pd.date_range("2020-01-01", periods=600).strftime("%Y-%m-%d")
    table = pd.DataFrame({"day": days, "x": chance.normal(size=600), "y": chance.normal(size=600).cumsum()})
    [finding] = found(Run(table), "time_order")
    assert "--time day" in finding["action"]


def test_a_sound_table_shows_only_what_the_baseline_leans_on():
    run = Run(plain_table(1000))
    assert run.score.findings == ()
    assert [loss.column for loss in run.score.reliance] == ["x", "colour"]
    assert run.score.reliance[0].mean > 0.1 > run.score.reliance[1].mean


def test_flipped_labels_are_listed_and_never_changed():
    chance = np.random.default_rng(2)
    y = chance.integers(0, 2, 600)
    table = pd.DataFrame((chance.normal(size=(600, 6)) + 1.6 * y[:, None]).round(3)).add_prefix("v")
    flipped = chance.choice(600, 30, replace=False)
    y[flipped] = 1 - y[flipped]
    run = Run(table.assign(y=y), accept=["all"])
    listed = {suspect.row for suspect in run.score.suspects}
    assert len(listed & set(flipped)) >= max(20, 0.8 * len(listed))
    assert found(run, "suspect_labels")[0]["column"] == "y"
    assert list(run.output("clean")["y"]) == list(y)


def test_a_subject_that_pandas_wrote_as_a_float_is_seen(visits):
    table = pd.read_csv(visits)
    table["patient"] = table["patient"].str[1:].astype(float).mask(table.index == 0)
    assert found(Run(table), "repeated_entities")


@pytest.mark.parametrize("codes", [np.arange(1, 61), np.random.default_rng(1).choice(899_999, 60) + 100_000])
def test_a_subject_is_seen_by_its_numeric_code_in_any_order_of_rows(codes):
    chance = np.random.default_rng(0)
    who = chance.integers(0, 60, 480)
    build, level = chance.normal(size=(2, 60))
    table = pd.DataFrame({"vp": codes[who], "x": build[who] + chance.normal(0, 0.01, 480)})
    table = table.assign(y=level[who] + chance.normal(0, 0.2, 480))
    assert [(other.column, other.is_lower) for other in Run(table).score.other_splits] == [("vp", True)]


def test_a_whole_number_that_predicts_smoothly_is_no_subject():
    dose = np.random.default_rng(0).integers(1, 61, 400)
    table = plain_table(level=dose, y=lambda table, chance: dose + chance.normal(0, 3, 400))
    assert not Run(table).score.other_splits


def test_the_verdict_says_when_there_are_too_many_classes_to_judge_the_labels(monkeypatch):
    monkeypatch.setattr(suspects, "MOST_CLASSES", 1)
    table = plain_table(y=lambda table, chance: np.where(table["x"] + chance.normal(0, 5, 400) > 50, "yes", "no"))
    assert "The search for wrong labels was skipped for size" in Run(table).verdict.summary
