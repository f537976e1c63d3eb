from datetime import date

import numpy as np
import pandas as pd
import pytest

from datavet.db.database import database
from datavet.db.frame import frame_of
from datavet.db.sql import literals
from datavet.errors import Refusal
from datavet.readiness.planning.step_runner import StepRunner
from datavet.recipes.steps import parse_step
from datavet.recipes.steps.base import Goal
from tests.support.tables import Run, in_one_database, plain_table


@in_one_database()
def after(values, **step):
    with database() as db:
        db.run(f"CREATE TABLE t AS SELECT 1 AS __line, 'train' AS __part, unnest([{literals(values)}]) AS v")
        if isinstance(values[0], int):
            db.run("ALTER TABLE t ALTER v TYPE BIGINT")
        frame = frame_of(db, "t")
        frame = parse_step({"column": "v", **step}).fit(frame, Goal("y", "regression")).apply(frame)
        rows = db.rows(frame.query())
    return {name: [row[at] for row in rows] for at, name in enumerate(frame.columns)}


@pytest.mark.parametrize(
    ("arguments", "cells"),
    [
        ({}, {"$1,200.50": 1200.5, "($30)": -30, "-$4": -4, "$2.5k": 2500, "7": 7, "call us": None, "€5": None}),
        ({}, {"Rs. 4.35 Lakh": 435_000, "₹1.2 crore": 12_000_000, "₹ 1,25,000": 125_000}),
        ({"m_is_million": True}, {"1.5M": 1.5e6, "2B": 2e9, "3 million": 3e6, "900K": 9e5}),
        ({"unit": "kg", "whole": False}, {"~3 KG": 3, "10-20 kg": None}),
        ({"unit": "kg"}, {"2 kg": 2, "500g": 0.5, "10 lbs.": 4.5359237, "~3 KG": None, "4 km": None, "10-20 kg": None}),
        ({"unit": "cm"}, {"5 ft 11 in": 180.34, "5'11\"": 180.34, "1.8 m": 180}),
        ({"unit": "min"}, {"1h 30m": 90, "2 hours": 120, "45 mins": 45, "1h30": 90}),
        ({"unit": "°C"}, {"212 °F": 100, "20°C": 20, "-5 C": -5}),
        ({"unit": "fraction"}, {"12%": 0.12, "0.3": 0.3}),
        ({"unit": "nm", "whole": False}, {"190Nm@ 2000rpm": 190, "10@ 2,700(kgm@ rpm)": 98.0665}),
        ({"unit": "sqft"}, {"100 sq. ft": 100, "10 Sq. Yards": 90}),
        ({"decimal": ","}, {"1.234,5 €": 1234.5, "1.200 €": 1200}),
        ({}, {"50 m2": 50, "61m2": 61, "8 M2": 8, "70 m²": 70, "1 ha": 1e4, "5 m": None, "1m80": None}),
        ({"unit": "l"}, {"2 m3": 2000, "500 cm3": 0.5}),
        ({"unit": "кг"}, {"5 кг": 5, "7кг": 7, "3 шт": None}),
        ({"unit": "yr"}, {"6 mês": 0.5, "2 anos": 2}),
        ({"unit": "$", "factors": {"eur": 1.1}}, {"€10": 11, "10 USD": 10}),
    ],
)
def test_parse_numbers(arguments, cells):
    assert after(list(cells), op="parse_numbers", **arguments)["v"] == pytest.approx(list(cells.values()))
    beside_another_script = after(["нет", *cells], op="parse_numbers", **arguments)["v"]
    assert beside_another_script == pytest.approx([None, *cells.values()])


def test_units_that_do_not_convert_are_split():
    cells = ["$500/month", "$9,000 per year", "$450/month"]
    assert after(cells, op="parse_numbers", split=["$/year"]) == {
        "v": [500, None, 450],
        "v_dollar_year": [None, 9000, None],
    }


@pytest.mark.parametrize(
    ("step", "cells", "expected"),
    [
        (
            {"op": "parse_dates", "order": "dmy"},
            ["03/04/24", "May 5th, 2020", "soon"],
            {"v": [date(2024, 4, 3), date(2020, 5, 5), None]},
        ),
        ({"op": "codes_to_null", "codes": [999], "below": 0}, [1, 999, -2], {"v": [1, None, None]}),
        ({"op": "codes_to_null", "codes": ["n.k."]}, ["a", "N.K."], {"v": ["a", None]}),
        ({"op": "replace_text", "old": "'; --"}, ["a'; --", "'; --"], {"v": ["a", None]}),
        ({"op": "replace_text", "old": r"\s*\(.*\)", "regex": True}, ["a (b)"], {"v": ["a"]}),
        (
            {"op": "merge_spellings"},
            ["New York", "new-york", "New York", "C+", "C-"],
            {"v": ["New York"] * 3 + ["C+", "C-"]},
        ),
        ({"op": "map_values", "mapping": {"low": 1, "high": 2}}, ["low", "high"], {"v": [1, 2]}),
        ({"op": "map_values", "mapping": {"1": "one"}}, [1, 2], {"v": ["one", "2"]}),
        ({"op": "rescale", "factor": 100, "below": 3}, [1.8, 170.0], {"v": [180, 170]}),
        ({"op": "rename", "name": 'a "b"'}, [1], {'a "b"': [1]}),
        ({"op": "drop_rows", "where": ">", "value": 1}, [1, 2, None], {"v": [1, None]}),
        ({"op": "mend_range", "low": 8, "high": 12, "factor": 10}, [0, 9, 90], {"v": [0, 90, 90]}),
        ({"op": "mend_range", "low": 8, "high": 12}, [0, 9, 90], {"v": [0, None, 90]}),
        ({"op": "clip", "high": 5}, [1, 9, None], {"v": [1, 5, None]}),
        ({"op": "impute"}, [1, 2, 9, None], {"v": [1, 2, 9, 2], "v_missing": [0, 0, 0, 1]}),
        ({"op": "impute", "strategy": "mode"}, [4, 4, 9], {"v": [4, 4, 9]}),
        ({"op": "scale", "method": "minmax"}, [10, 15, 20], {"v": [0, 0.5, 1]}),
        (
            {"op": "encode"},
            ["a", "a", "rare", None],
            {"v_a": [1, 1, 0, 0], "v_other": [0, 0, 1, 0], "v_missing": [0, 0, 0, 1]},
        ),
        ({"op": "encode", "method": "frequency"}, ["a", "a", "a", "b"], {"v_frequency": [0.75, 0.75, 0.75, 0]}),
    ],
)
def test_a_step(step, cells, expected):
    assert after(cells, **step) == expected


@pytest.fixture
def runner():
    table = plain_table(
        weight=[f"{n} kg" for n in range(30)], born=["2000-01-31"], seen=["2000-03-01"], gap=[1, 2, None]
    )
    with database() as db:
        yield StepRunner(db, Run(table).split)


def add(runner, **step):
    return runner.add(parse_step(step))


def test_a_step_says_what_it_changed_and_can_be_undone(runner):
    applied = add(runner, op="parse_numbers", column=" Weight")
    assert (applied.change.cells_changed, applied.change.examples) == (400, (("0 kg", 0),))
    runner.undo(applied.number)
    assert runner.frame.columns["weight"].type == "text"


def test_a_step_that_another_needs_is_not_undone(runner):
    parsed = add(runner, op="parse_numbers", column="weight")
    add(runner, op="scale", column="weight")
    with pytest.raises(Refusal, match=r"Step 2 \(scale\) would no longer work"):
        runner.undo(parsed.number)
    assert len(runner.applied) == 2


def test_a_late_repair_runs_before_the_features(runner):
    add(runner, op="impute", column="gap")
    add(runner, op="codes_to_null", column="gap", codes=[1])
    assert set(runner.frame.to_pandas()["gap"]) == {2}
    assert runner.clean.to_pandas()["gap"].isna().sum() == 267


def test_dropping_a_column_takes_the_features_made_from_it(runner):
    add(runner, op="impute", column="gap")
    add(runner, op="drop_columns", columns=["gap"])
    assert not [name for name in runner.frame.columns if name.startswith("gap")]


def test_derive_and_expand_dates(runner):
    add(runner, op="derive", name="days", left="seen", operator="-", right="born")
    add(runner, op="derive", name="ratio", left="x", operator="/", right=0)
    add(runner, op="expand_dates", column="seen")
    row = runner.frame.to_pandas().iloc[0]
    assert (row["days"], row["seen_year"], row["seen_month"], row["seen_weekday"]) == (30, 2000, 3, 3)
    assert pd.isna(row["ratio"])


@pytest.mark.parametrize(
    ("step", "message"),
    [
        ({"op": "impute", "column": "gapp"}, "Did you mean 'gap'"),
        ({"op": "imput", "column": "gap"}, "Did you mean 'impute'"),
        ({"op": "impute", "column": "gap", "stratgy": "mean"}, "Did you mean 'strategy'"),
        ({"op": "impute", "column": "gap", "strategy": "average"}, "'median', 'mean' or 'mode'"),
        ({"op": "impute", "column": "gap", "fitted": {"value": 1, "indicator": True}}, "no argument 'fitted'"),
        ({"op": "impute", "column": "colour"}, "is text"),
        ({"op": "parse_dates", "column": "colour"}, "into nulls"),
        ({"op": "replace_text", "column": "colour", "old": "(", "regex": True}, "cannot be computed"),
        ({"op": "rename", "column": "x", "name": "COLOUR"}, "taken"),
        ({"op": "drop_columns", "columns": ["y"]}, "is the target"),
        ({"op": "drop_rows", "column": "y", "where": "=", "value": "yes"}, "nothing to learn"),
    ],
)
def test_a_wrong_step_is_refused_in_words_and_changes_nothing(runner, step, message):
    with pytest.raises(Refusal, match=message):
        add(runner, **step)
    assert not runner.applied


def test_target_encoding_never_shows_a_training_row_its_own_target():
    table = plain_table(2000, shop=lambda t, c: [f"s{n}" for n in c.integers(0, 600, len(t))])
    with database() as db:
        runner = StepRunner(db, Run(table).split)
        add(runner, op="encode", column="shop", method="target")
        train = runner.frame.training().to_pandas()
    assert abs(np.corrcoef(train["shop_rate_yes"], train["y"] == "yes")[0, 1]) < 0.08


def test_labels_and_words_that_tell_become_features():
    def review(table, chance):
        moods = np.where(table["y"] == "yes", "lovely", "awful")
        return [f"a {mood if chance.random() < 0.7 else 'plain'} stay in room {at}" for at, mood in enumerate(moods)]

    def shop(table, chance):
        return [f"s{n}" for n in (table["x"] * 3 + chance.normal(0, 5, len(table))).astype(int)]

    def tag(table, chance):
        return [f"{text.split()[1]} n{at // 2}" for at, text in enumerate(review(table, chance))]

    features = Run(plain_table(1500, review=review, tag=tag, shop=shop)).output("train")
    assert {"review_words_rate_yes", "tag_has_lovely", "tag_has_awful", "shop_rate_yes"} <= set(features)


def test_an_unseen_label_borrows_from_those_that_are_spelled_like_it():
    chance = np.random.default_rng(0)
    stems = chance.choice(["strong", "light"], 600)
    names = [f"{''.join(chance.choice(list('bcdfk'), 4))}{stem}" for stem in stems]
    table = plain_table(600, brew=names[:450] + names[:150]).assign(
        y=lambda t: t["brew"].str.contains("strong") * 3 + t["x"] / 9
    )
    features = Run(table).apply(table[:2].assign(brew=["zzstrong", "zzlight"]))[0]
    strong, light = features["brew_spelling_mean_target"]
    assert strong - light > 1.5
