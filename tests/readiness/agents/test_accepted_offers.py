"""An offer of the evaluator that the user accepted is carried out from the choices alone, and before the split."""

import json

import numpy as np
import pandas as pd
import pytest

import datavet
from datavet.errors import InputError
from tests.readiness.agents.test_additions import ROWS, flats, submit
from tests.support.tables import plain_table, saved

RATES = {"kind": "mixed_units", "column": "rent", "convert_by": "currency", "unit": "USD"}
ADD = [
    RATES | {"factors": {"USD": 1, "EUR": 1.25}},
    {"kind": "numeric_as_text", "column": "fee", "mapping": {"Incluso": 0, "Sem info": None}},
    {"kind": "outliers", "column": "built", "expression": "if(built < 100, built + 1900, built)"},
    {"kind": "derived_column", "name": "age", "expression": "2020 - built"},
    {"kind": "compound_values", "column": "door", "extract": r"flat (\d+)", "name": "number"},
    {"kind": "target_leakage", "column": "load"},
]


def test_accepted_offers_last_with_a_model_and_without(model):
    file = saved(flats())
    model.otherwise = submit(add=ADD)
    first = datavet.vet(file, target="rent", model="scripted").choose(accept="all")
    choices = first.save("first") / "choices.yaml"
    assert (first.clean["rent"][3], first.clean["age"][0]) == (1.25 * flats()["rent"][3], 35)
    alone = datavet.vet(file, target="rent", choices=choices)
    again = datavet.vet(file, target="rent", choices=choices, model="scripted")
    assert len(model.requests) == 2, "nothing that the model repeats is refused"
    for result in (alone, again):
        pd.testing.assert_frame_equal(result.clean, first.clean)
        pd.testing.assert_frame_equal(result.train, first.train)

    undone = alone.choose(refuse="mixed_units:rent")
    assert list(undone.clean["rent"]) == list(flats()["rent"])

    other = datavet.vet(file, target="built", choices=choices)
    [leak] = [finding for finding in other.findings if finding.kind == "derived_column"]
    assert ("age" in other.clean, "reads the target" in leak.action) == (False, True)


def test_the_task_and_the_split_follow_an_accepted_repair_of_the_target(model):
    stays = np.random.default_rng(0).integers(1, 26, ROWS)
    table = plain_table(ROWS).assign(y=[f"ward {'abcdefghijklmnopqrstuvwxyz'[days]}" for days in stays])
    mapping = dict(zip(table["y"], map(int, stays), strict=True)) | {"ward b": None}
    model.will(submit(add=[{"kind": "numeric_as_text", "column": "y", "mapping": mapping}]))
    result = datavet.vet(table, target="y", model="scripted", accept="numeric_as_text:y")
    assert json.loads((result.save("run") / "recipe.json").read_text())["task"] == "regression"
    assert [finding.count for finding in result.findings if finding.kind == "missing_target"] == [(stays == 1).sum()]


def test_the_split_follows_an_accepted_repair_of_the_time(model):
    table = plain_table(ROWS).assign(year=[*range(1801, 1991), *range(91, 101)])
    model.will(submit(add=[{"kind": "outliers", "column": "year", "expression": "if(year < 200, year + 1900, year)"}]))
    result = datavet.vet(table, target="y", time="year", model="scripted")
    assert result.clean["year"].min() == 91
    chosen = result.choose(accept="outliers:year:evaluator")
    assert (chosen.train["year"].max(), chosen.test["year"].max()) == (1960, 2000)


def test_a_leak_takes_along_an_accepted_column_that_reads_it():
    table = flats().assign(tax=lambda flats: flats["rent"] * 0.3)
    step = "{compute: {expression: load * 100 + tax, name: mixed, part_of: load}}"
    choices = saved(f'accept: [{{"derived_column:load:evaluator": {step}}}]', "choices.yaml")
    features = datavet.Preparer(choices=choices).fit_transform(table[["load", "built", "tax"]], table["rent"])
    assert ("built" in features, {"tax", "mixed"} & set(features)) == (True, set())


def test_a_wrongly_written_step_is_named():
    choices = saved('accept: [{"outliers:x:evaluator": {recompute: {expression: "max(x)"}}}]', "choices.yaml")
    with pytest.raises(InputError, match="'outliers:x:evaluator' cannot be accepted"):
        datavet.vet(plain_table(ROWS), choices=choices)
