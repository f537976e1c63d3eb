"""A target that follows from several columns."""

import numpy as np
import pandas as pd
import pytest

from tests.support.tables import Run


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
