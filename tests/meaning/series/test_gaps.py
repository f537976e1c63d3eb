import numpy as np
import pandas as pd
import pytest
from pandas.tseries.holiday import USFederalHolidayCalendar

from datavet.meaning.series.clock import clock_changes
from datavet.meaning.series.gaps import gaps_in
from tests.support.series import every, lined_up

HOURS, DAYS, MONTHS = every("h", 24 * 200), every("D", 1095), every("MS", 72)
HOLIDAYS = USFederalHolidayCalendar().holidays("2021", "2024")
EASTERS = pd.to_datetime(["2021-04-04", "2022-04-17", "2023-04-09"])
SOUND = {
    "office hours": HOURS[(HOURS.day_of_week < 5) & (HOURS.hour >= 9) & (HOURS.hour < 18)],
    "daylight": HOURS[np.abs(HOURS.hour - 12) <= 3 + HOURS.day_of_year / 40],
    "trading days": every("B", 700).difference(HOLIDAYS),
    "a shop": DAYS[(DAYS.strftime("%m%d") != "1225") & ~DAYS.isin(EASTERS)],
    "summers": DAYS[DAYS.month.isin([5, 6, 7, 8, 9])],
    "no August": MONTHS[MONTHS.month != 8],
    "numbered months": MONTHS.year * 100 + MONTHS.month,
    "a late logger": every("min", 900) + pd.to_timedelta(np.random.default_rng(0).integers(0, 9, 900), "s"),
}


def gaps(times, groups=None):
    timeline, cadence = lined_up(times, groups)
    found = gaps_in(timeline, cadence)
    return list(zip(timeline.rows[found.after].tolist(), found.missing.tolist(), strict=True))


@pytest.mark.parametrize("times", SOUND.values(), ids=SOUND)
def test_only_what_the_calendar_would_have_is_missing(times):
    assert gaps(times) == []
    at = len(times) // 2 + 1
    assert gaps(times.delete(range(at, at + 4))) == [(at - 1, 4)]


def test_each_series_has_its_own_days_off_and_its_own_ends():
    first, second = DAYS[:140][DAYS[:140].day_of_week != 6], DAYS[30:100][DAYS[30:100].day_of_week != 0].delete(20)
    assert gaps(first.append(second), ["a"] * len(first) + ["b"] * len(second)) == [(len(first) + 19, 1)]


def test_a_working_day_that_one_series_lacks_is_no_holiday():
    days = every("B", 100)
    assert gaps(days.append(days.delete(52)), ["a"] * 100 + ["b"] * 99) == [(151, 1)]


def test_every_step_that_is_lost_at_random_is_counted():
    kept = np.r_[True, np.random.default_rng(0).random(len(HOURS) - 2) > 0.05, True]
    assert sum(missing for __, missing in gaps(HOURS[kept])) == (~kept).sum()


@pytest.mark.parametrize(("zone", "step"), [("Europe/Berlin", "h"), ("Australia/Sydney", "15min")])
def test_a_change_of_clock_explains_its_own_hours_and_no_others(zone, step):
    times = pd.date_range("2021-01-01", "2021-12-01", freq=step, tz=zone).tz_localize(None)
    timeline, cadence = lined_up(times[times.floor("h") != "2021-06-13 02:00"].append(times[[2]]))
    found, repeats = gaps_in(timeline, cadence), np.flatnonzero(np.diff(timeline.times) == 0)
    skipped, doubled = clock_changes(timeline, cadence, found, repeats)
    assert sorted(skipped) == [False, True]
    assert doubled.tolist() == [False, *[True] * round(3600 / cadence.step)]
