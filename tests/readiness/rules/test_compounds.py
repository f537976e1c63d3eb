"""Cells that hold several quantities, or a list."""

import numpy as np
import pandas as pd
import pytest

from datavet.errors import Refusal
from datavet.recipes.steps import parse_step
from tests.support.tables import Run, plain_table, saved

pytestmark = pytest.mark.usefixtures("shared_work")

CHANCE = np.random.default_rng(5)


def cells(first, pattern, *ranges):
    """400 cells: the `first`, and others that fill a `pattern` with numbers from these ranges."""
    return [first, *(pattern.format(*(CHANCE.choice(each) for each in ranges)) for _ in range(399))]


def ticked(first, items, separator):
    return [first, *(separator.join(sorted(CHANCE.choice(items, CHANCE.integers(1, 4), False))) for _ in range(399))]


PARTS = {
    "pay": (cells("$40K-$60K", "${}K-${}K", range(20, 60), range(60, 150)), {"low": 40_000, "high": 60_000}),
    "wage": (cells("$45,000-60K", "${}-{}K", range(20, 60), range(60, 150)), {"low": 45_000, "high": 60_000}),
    "fee": (["$2-6K", *cells("$661-1.8K", "${}-{}K", range(1, 9), range(9, 50))[:-1]], {"low": 2_000, "high": 6_000}),
    "load": (cells("5-10 kg", "{}-{} kg", range(1, 20), range(20, 90)), {"low": 5, "high": 10}),
    "tension": (cells("120/80", "{}/{}", range(100, 180), range(50, 99)), {"1": 120, "2": 80}),
    "screen": (cells("1920x1080", "{}x{}", range(1000, 4000, 80), range(600, 2000, 40)), {"1": 1920, "2": 1080}),
    "disk": (cells("256GB SSD + 1TB HDD", "{}GB {}", [128, 256, 500, 512], ["SSD", "HDD"]), {"ssd": 256, "hdd": 1000}),
    "flat": (cells("2 BHK", "{} {}", range(1, 7), ["BHK", "Bedroom"]), {"number": 2, "label": "BHK"}),
}
ONE_NUMBER = {
    "film": (cells("1 hr. 39 min.", "{} hr. {} min.", [1, 2], range(1, 60)), 99),
    "tall": (cells("5'7\"", "{}'{}\"", [4, 5, 6], range(12)), 67),
    "race": (cells("43:37:00", "{}:{:02}:{:02}", range(15, 48), range(60), range(60)), 157_020),
    "worked": (cells("20:25", "{}:{:02}:00", range(24, 60), range(60)), 73_500),
    "track_length": (cells("2:39", "{}:{:02}", range(2, 7), range(60)), 159),
    "tenure": (cells("4y 6m", "{}y {}m", range(1, 9), range(1, 12)), 54),
    "stars": (cells("3 out of 5", "{} out of 5", range(1, 6)), 3),
}
LISTS = {
    "tools": (ticked("R;SQL", ["Python", "R", "SQL", "Julia", "Stata"], ";"), {"R": 1, "SQL": 1, "Python": 0}),
    "three": (["1,3", *CHANCE.choice(["1", "2", "3", "1,2", "2,3"], 398), "1,3"], {"1": 1, "2": 0, "3": 1}),
    "heard": (
        ticked("Web (blogs, ads), TV", ["Web (blogs, ads)", "TV", "Radio", "Friend"], ", "),
        {"TV": 1, "count": 2},
    ),
    "origin": (
        ticked(
            "Hispanic, Latino, or Spanish, White", ["Hispanic, Latino, or Spanish", "Asian", "Black", "White"], ", "
        ),
        {"Hispanic_Latino_or_Spanish": 1, "White": 1, "count": 2},
    ),
    "route": (ticked("BOM → DEL", ["BLR", "BOM", "CCU", "DEL"], " → "), {"BOM": 1, "BLR": 0, "count": 2}),
    "seldom": (
        ["Tea, Milk", "Tea, Soda", "Soda, Milk", "Tea, Milk", *CHANCE.choice(["Tea", "Soda", "Milk"], 396)],
        {"Tea": 1, "Soda": 0},
    ),
    "boxes": (ticked("1,3", list("12345"), ","), {"1": 1, "2": 0, "3": 1}),
}
TOWNS = [("Boston", "MA"), ("Salem", "MA"), ("Salem", "OR"), ("Austin", "TX"), ("Dallas", "TX"), ("Reno", "NV")]
LOOK_ALIKES = {
    "home": [form.format(*town) for town in TOWNS for form in ("{}, {}", "{}", "{1}", "{}, {}, USA")],
    "trade": ["Farming, Forestry, Fishing", "Arts, Sports, Leisure", "Mining, Oil, Gas", "Farming", "Arts", "Retail"],
    "wind": [f"Wind, from the {side}" for side in ("north", "south", "east", "west")] + ["Calm, no wind", "Wind"],
    "place": cells("Austin, TX", "{}, {}", ["Salem", "Dover", "Troy"], ["OR", "NY", "OH"]),
    "season": [f"{year}-{year + 1}" for year in CHANCE.integers(1990, 2020, 400)],
    "extension": cells("555-0142", "555-0{}", range(100, 130)),
    "inches": cells("67 3/4", "{} {}", range(9, 70), ["1/2", "1/4", "3/8"]),
    "hours": cells("9am-9pm", "{}am-{}pm", range(5, 11), range(1, 10)),
    "kids": ["1 child", *(f"{each} children" for each in range(2, 8))],
    "ratio": ["1,2", "1,4", "1,5", "1,6", "2,4", "2,5", "1", "2", "3", "4", "5"],
    "engine": cells("V8", "V{}", [4, 6, 8, 10, 12]),
}


@pytest.fixture(scope="module")
def table():
    return plain_table(**{name: each[0] for name, each in (PARTS | ONE_NUMBER | LISTS).items()}, **LOOK_ALIKES)


@pytest.fixture(scope="module")
def run(table):
    return Run(table)


@pytest.fixture(scope="module")
def later(run, table):
    features, failed = run.apply(table)
    assert not failed
    return features.iloc[0]


@pytest.mark.parametrize("name", PARTS)
def test_each_part_is_a_column_and_the_cell_stays(run, table, later, name):
    clean, parts = run.output("clean"), {f"{name}_{part}": value for part, value in PARTS[name][1].items()}
    assert run.states[f"compound_values:{name}"] == {"fixed"}
    assert dict(clean.iloc[0][list(parts)]) == parts
    assert list(clean[name]) == list(table[name])
    assert all(later[part] == value for part, value in parts.items() if not isinstance(value, str))


@pytest.mark.parametrize("name", ONE_NUMBER)
def test_one_quantity_in_several_units_is_one_number(run, later, name):
    assert [run.output("clean")[name][0], later[name]] == pytest.approx([ONE_NUMBER[name][1]] * 2)


@pytest.mark.parametrize("name", LISTS)
def test_each_item_of_a_list_is_a_feature(run, later, name):
    assert run.states[f"list_values:{name}"] == {"fixed"}
    assert run.output("clean")[name][0] == LISTS[name][0][0]
    assert {item: later[f"{name}_{item}"] for item in LISTS[name][1]} == LISTS[name][1]


@pytest.mark.parametrize("name", LOOK_ALIKES)
def test_a_label_with_a_separator_is_left_whole(run, name):
    assert not {("compound_values", name), ("list_values", name), ("date_as_text", name)} & run.found


def test_refusing_leaves_the_table_without_parts():
    run = Run(saved(plain_table(tension=PARTS["tension"][0])), refuse=["compound_values:tension"])
    assert list(run.output("clean")) == ["x", "colour", "y", "tension"]


def test_a_later_cell_in_another_pattern_has_no_parts_and_a_new_item_is_no_error(run, table):
    features = run.apply(pd.concat([table[:1].assign(pay="negotiable", tools="Rust;R"), table[1:]]))[0]
    assert features["pay_low"][0] == run.output("train")["pay_low"].median()
    assert list(features.iloc[0][["tools_R", "tools_SQL", "tools_count"]]) == [1, 0, 2]


def test_an_extract_needs_a_group():
    with pytest.raises(Refusal, match="put brackets around"):
        parse_step({"op": "extract", "column": "a", "name": "b", "pattern": "[0-9]+"})
