"""A target that follows from several columns."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import Run

pytestmark = pytest.mark.usefixtures("shared_work")


def leaks(table):
    return {column for kind, column in Run(table).found if kind == "target_leakage"}


@pytest.mark.parametrize("formula", ["a + b + c", "a * b", "a / b", "a / b**2", "a / (b * 9)"])
def test_arithmetic_gives_the_target_away(formula):
    table = pd.DataFrame(np.random.default_rng(0).uniform(1, 50, (300, 4)).round(2), columns=list("abcd"))
    found = leaks(table.assign(y=table.eval(formula).round(3)))
    assert found
    assert found <= set(formula)


def test_the_days_between_two_dates_leave_the_later_one_out():
    chance = np.random.default_rng(0)
    stay = chance.integers(1, 30, 300)
    first = pd.Timestamp("2023-01-01") + pd.to_timedelta(chance.integers(0, 700, 300), "D")
    assert leaks(pd.DataFrame({"came": first, "left": first + pd.to_timedelta(stay, "D"), "y": stay})) == {"left"}


def priced(rows=500, **columns):
    """The target `y` is an amount that depends on `x`. A column is a function of the table and a generator."""
    chance = np.random.default_rng(1)
    table = pd.DataFrame({"x": chance.normal(50, 10, rows).round(2)})
    table["y"] = np.exp(table.x / 30 + chance.normal(6, 0.6, rows)).round()
    for name, values in columns.items():
        table[name] = values(table, chance)
    return table


def amounts(table, chance):
    return chance.integers(50, 1500, len(table))


def moments(table, chance):
    return pd.Timestamp("2021-03-01") + pd.to_timedelta(chance.integers(0, 3_000_000, len(table)), "s")


def sometimes(values, share, chance):
    return values.where(chance.random(len(values)) < share)


CASES = {
    "a total within a few units": {
        "a": amounts,
        "b": amounts,
        "c": amounts,
        "leak": lambda t, c: t.y + t.a + t.b + t.c + c.integers(-5, 6, len(t)) + 9000 * (t.index < 2),
    },
    "a rounded multiple with gaps": {"leak": lambda t, c: sometimes((t.y * 15.6).round(-2), 0.4, c)},
    "a fee within a band": {"leak": lambda t, c: (t.y * c.uniform(0.013, 0.015, len(t))).round(1)},
    "a tax at three rates": {"leak": lambda t, c: (t.y * c.choice([0.06, 0.12, 0.21], len(t))).round(2)},
    "instalments at many rates": {"leak": lambda t, c: (t.y * c.choice(c.uniform(0.02, 0.05, 25), len(t))).round(2)},
    "a rounded rate": {
        "a": lambda t, c: c.uniform(30, 200, len(t)).round(1),
        "leak": lambda t, c: sometimes((t.y / t.a).round(2), 0.85, c),
    },
    "a ratio whose denominator has either sign": {
        "a": lambda t, c: c.normal(300, 400, len(t)).round(2),
        "leak": lambda t, c: (t.y / t.a).round(2),
    },
    "a stop time": {"a": moments, "leak": lambda t, c: t.a + pd.to_timedelta(t.y + c.integers(-1, 2, len(t)), "s")},
    "a mean": {"a": amounts, "b": amounts, "leak": lambda t, c: ((t.y + 9 * t.a + 9 * t.b) / 19).round(2)},
    "a change in percent": {
        "a": lambda t, c: (t.y * c.uniform(0.6, 1.3, len(t))).round(),
        "leak": lambda t, c: (100 * t.y / t.a - 100).round(1),
    },
    "a discount in whole percent": {
        "a": lambda t, c: (t.y / c.uniform(0.2, 1, len(t))).round(),
        "leak": lambda t, c: (100 - 100 * t.y / t.a).round(),
    },
    "a product and a fixed charge": {"a": lambda t, c: c.integers(2, 9, len(t)), "leak": lambda t, c: t.y * t.a + 1500},
    "a copy in half the rows": {"leak": lambda t, c: t.y + c.integers(0, 2, len(t)) * c.integers(0, 600, len(t))},
}


@pytest.mark.parametrize("case", CASES)
def test_only_the_derived_column_is_left_out(case):
    assert leaks(priced(**CASES[case])) == {"leak"}


def test_a_change_as_the_target_leaves_the_new_amount_out():
    chance = np.random.default_rng(0)
    old = chance.integers(300, 900, 300)
    new = (old * chance.uniform(0.8, 1.5, 300)).round()
    assert leaks(pd.DataFrame({"old": old, "new": new, "y": (100 * new / old - 100).round(1)})) == {"new"}


def test_the_marks_whose_mean_settles_a_pass_are_left_out():
    table = pd.DataFrame(np.random.default_rng(0).integers(30, 100, (300, 4)), columns=list("abcd"))
    mean = table[list("abc")].mean(axis=1).round(1)
    assert leaks(table.assign(mean=mean, y=mean >= 60)) == {"a", "b", "c", "mean"}


def test_one_formula_does_not_hide_another():
    ratios = {f"{name}_ratio": lambda t, c, name=name: (t.y / t[name]).round(3) for name in "abcde"}
    assert leaks(priced(**dict.fromkeys("abcde", amounts), **ratios)) == set(ratios)


@pytest.mark.parametrize("noise", [0.08, 0.15])
def test_a_size_that_predicts_the_price_well_is_no_leak(noise):
    assert not leaks(priced(area=lambda t, c: (t.y / 30 * c.lognormal(0, noise, len(t))).round(1)))


def test_working_days_between_two_dates_leave_the_later_one_out():
    chance = np.random.default_rng(0)
    came = np.datetime64("2023-01-01") + chance.integers(0, 700, 300)
    left = came + chance.integers(1, 90, 300)
    assert leaks(pd.DataFrame({"came": came, "left": left, "y": np.busday_count(came, left)})) == {"left"}


def test_goals_give_away_who_won():
    chance = np.random.default_rng(0)
    table = pd.DataFrame(chance.poisson([1.5, 1.2, 9, 9], (400, 4)), columns=["ours", "theirs", "fouls", "shots"])
    result = np.sign(table.ours - table.theirs).map({1: "won", 0: "drew", -1: "lost"})
    assert leaks(table.assign(y=result)) == {"ours", "theirs"}


def test_a_fixed_multiple_is_proven_and_an_offer_on_its_cells_is_only_noted():
    table = priced(gross=lambda t, c: (t.y * 15.6).round(-1))
    table.loc[0, "gross"] *= 1000
    states = Run(table).states
    assert (states["target_leakage:gross"], states["outliers:gross"]) == ({"fixed"}, {"noted"})
