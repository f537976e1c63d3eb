import pytest
import yaml

import datavet
from datavet.errors import InputError
from datavet.readiness.choices.resolve import unmatched_keys
from tests.support.tables import Run, plain_table, saved

pytestmark = pytest.mark.usefixtures("shared_work")


def table():
    rows = plain_table(
        marker=lambda rows, chance: (rows["y"] == "yes") * 2.6 + chance.normal(size=len(rows)),
        rent=[None, *range(800, 840)],
        weight=["500 g", *(f"{number} kg" for number in range(2, 9))],
        city=["Roma", "Rome", "Oslo"],
        day=["2024-01-05", "2024-01-06"],
        row=range(400),
    )
    rows.loc[:3, "y"] = None
    return rows


def warnings(run):
    return list(unmatched_keys(run.choices, run.evaluation.findings, run.table.cells))


@pytest.mark.parametrize(
    ("options", "reason"),
    [
        ({"accept": ["strong_predictor:marker"]}, "offers no step.*`use: false`"),
        ({"choices": "accept: ['strong_predictor:marker']"}, "offers no step"),
        ({"accept": ["identifier_column:row"], "target": None}, "none without --target"),
        ({"accept": ["mixed_units:weight"], "refuse": ["numeric_as_text:weight"]}, "with 'numeric_as_text:weight'"),
        ({"refuse": ["missing_values:rent"]}, "numbers with no gaps"),
        ({"choices": "refuse: ['missing_target:y']"}, "no target can be neither"),
        ({"refuse": ["column_mismatch:city"], "test": table().drop(columns="city")}, "test table lacks"),
        ({"refuse": ["inconsistent_categories:city"], "choices": "columns: {city: {merge: {Roma: [Rome]}}}"}, "Remove"),
        ({"choices": "columns: {colour: {kind: date}}"}, "'colour' cannot be read as the kind 'date'"),
        ({"choices": "columns: {day: {merge: {2024-01-05: [2024-01-06]}}}"}, "`merge` is for labels"),
    ],
)
def test_a_choice_that_cannot_be_carried_out_is_refused_with_the_reason(options, reason):
    with pytest.raises(InputError, match=reason):
        warnings(Run(table(), **options))


def test_vet_and_the_preparer_refuse_it_at_once():
    rows = table().dropna(subset="y")
    with pytest.raises(InputError, match="offers no step"):
        datavet.vet(rows, "y", accept="strong_predictor:marker")
    with pytest.raises(InputError, match="offers no step"):
        datavet.Preparer(accept="strong_predictor:marker").fit(rows.drop(columns="y"), rows["y"])


def test_a_finding_with_no_step_is_still_closed_by_refusing_it():
    run = Run(table(), refuse=["strong_predictor:marker"])
    assert (run.states["strong_predictor:marker"], warnings(run)) == ({"noted"}, [])
    assert not warnings(Run(table(), None, refuse=["missing_values:rent"]))


def test_format_1_may_hold_keys_that_never_had_an_effect():
    run = Run(table(), choices="format: 1\naccept: ['strong_predictor:marker']\nrefuse: ['missing_values:rent']")
    assert (len(warnings(run)), run.states["missing_values:rent"]) == (2, {"fixed"})
    kept = yaml.safe_load(run.report.files["choices.yaml"].text())
    assert (kept["accept"], kept["refuse"]) == (None, None)


def test_an_empty_column_fits_any_kind():
    run = Run(saved(plain_table(seen=[None])), choices="columns: {seen: {kind: date}}")
    assert run.states == {"constant_column:seen": {"fixed"}}
