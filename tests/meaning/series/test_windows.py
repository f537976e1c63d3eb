import numpy as np
import pandas as pd
import pytest

from datavet.meaning.series.windows import History

CHANCE = np.random.default_rng(0)
GROUPS = np.arange(4).repeat(250)
TARGET = pd.Series((500 + np.cumsum(CHANCE.normal(0, 9, 1000))).round(1))
HISTORY = History(GROUPS, TARGET.to_numpy(), (52,))
WINDOWS = {
    "mean": lambda y: y.rolling(7).mean(),
    "rounded mean": lambda y: y.rolling(3, min_periods=1).mean().round(),
    "long sum": lambda y: y.rolling(90).sum(),
    "highest": lambda y: y.rolling(30).max(),
    "lowest": lambda y: y.rolling(4).min(),
    "spread": lambda y: y.rolling(14).std().round(3),
    "median": lambda y: y.rolling(5).median(),
    "expanding": lambda y: y.expanding().mean(),
    "running total": lambda y: y.cumsum(),
    "record": lambda y: y.cummax(),
    "exponential": lambda y: y.ewm(span=10).mean().round(2),
    "recursive": lambda y: y.ewm(alpha=0.3, adjust=False).mean(),
    "difference": lambda y: y.diff(),
    "growth": lambda y: y.pct_change().round(4),
}
AHEAD = {
    "centred": lambda y: y.rolling(5, center=True).mean(),
    "centred and even": lambda y: y.rolling(4, center=True).sum(),
    "lead": lambda y: y.shift(-2),
    "next week": lambda y: y.rolling(7).mean().shift(-7),
    "change over a year": lambda y: y.diff(52),
}


def last_row_used(column):
    match = HISTORY.best_match(TARGET.groupby(GROUPS).transform(column).to_numpy())
    return match and match.window.last


@pytest.mark.parametrize("name", WINDOWS)
def test_a_window_holds_its_row_until_it_is_shifted(name):
    assert last_row_used(WINDOWS[name]) == 0
    assert last_row_used(lambda y: WINDOWS[name](y.shift())) == -1


@pytest.mark.parametrize("name", AHEAD)
def test_other_windows_hold_their_row_or_later_ones(name):
    assert last_row_used(AHEAD[name]) >= 0


def test_lags_are_told_from_copies_and_from_other_measures():
    assert last_row_used(lambda y: y.shift(52)) == -52
    assert last_row_used(lambda y: y) is None
    assert last_row_used(lambda y: y + CHANCE.normal(size=len(y))) is None


def test_an_extreme_that_is_shifted_by_an_unusual_amount_is_no_leak():
    assert (last_row_used(lambda y: y.shift(5).rolling(100).max()) or -1) < 0
