"""The calendar's parts of moments that are given as days since 1970."""

import math

import numpy as np
from numpy.typing import NDArray

from datavet.recipes.contract.chance import SURE
from datavet.recipes.contract.trees import Floats

MONTHS, HOURS = 12, 24
YEAR = 365.25


def days_of_the_month(moments: Floats) -> NDArray[np.int64]:
    dates = np.floor(moments).astype(np.int64).astype("datetime64[D]")
    return np.asarray((dates - dates.astype("datetime64[M]")).astype(np.int64) + 1)


def early_days(moments: Floats) -> NDArray[np.int64]:
    """How many distinct dates fall on each day of the month that could also be a month."""
    return np.bincount(days_of_the_month(np.unique(np.floor(moments))), minlength=MONTHS + 1)[1 : MONTHS + 1]


def has_months_for_days(moments: Floats) -> bool:
    """With day and month exchanged, the first twelve days of March become the third of every month."""
    counts = early_days(moments)
    days = int(np.count_nonzero(counts))
    return bool(days) and int(counts.sum()) * math.log(MONTHS / days) - math.log(math.comb(MONTHS, days)) >= SURE


def by_hour(moments: Floats) -> Floats:
    """How many distinct moments fall in each hour of the day."""
    hours = np.round(np.unique(moments) % 1 * HOURS * 3_600) // 3_600 % HOURS
    return np.bincount(hours.astype(np.int64), minlength=HOURS).astype(float)
