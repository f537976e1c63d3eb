"""Steps of a series that have no row, though its own calendar would have one."""

from datetime import date, timedelta
from typing import NamedTuple

import numpy as np
import pandas as pd
from dateutil.easter import easter

from datavet.meaning.series.cadence import Cadence
from datavet.meaning.series.recurrence import MOST_CYCLES, Spells
from datavet.meaning.series.timeline import DAY, WEEK, YEAR, Flags, Integers, Timeline

FEWEST_CYCLES = 3
MOST_SLOTS = 20_000_000
LONGEST_HOLIDAY = 2
"""In working days."""
HOLIDAYS_A_YEAR = 20
MONDAY = 4 * DAY
"""The first one of 1970."""


class Gaps(NamedTuple):
    after: Integers
    """The last row before each gap, in the timeline."""
    missing: Integers
    """The steps at which the series usually has a row."""

    def where(self, chosen: Flags) -> "Gaps":
        return Gaps(self.after[chosen], self.missing[chosen])


def gaps_in(timeline: Timeline, cadence: Cadence) -> Gaps:
    axis = cadence.axis(timeline)
    steps = np.diff(axis) / cadence.step
    after = np.flatnonzero(timeline.continues & (steps > 1.5))
    gaps = Gaps(after, np.rint(steps[after]).astype(np.int64) - 1)
    if not len(after):
        return gaps
    is_habit = _recur(timeline, cadence, gaps)
    if cadence.unit != "seconds" or cadence.step > DAY:
        return gaps.where(~is_habit)
    gaps = Gaps(after, np.minimum(gaps.missing, _open_steps(timeline, cadence, gaps)))
    gaps = gaps.where(~is_habit & (gaps.missing > 0))
    return gaps.where(~_are_holidays(timeline, cadence, gaps))


def _recur(timeline: Timeline, cadence: Cadence, gaps: Gaps) -> Flags:
    """Nights that grow and shrink, closed seasons, and the jumps of a count such as 202312, 202401."""
    axis = cadence.axis(timeline)
    spells = Spells(timeline.groups[gaps.after], axis[gaps.after], axis[gaps.after + 1])
    is_habit = spells.follow_the_calendar(timeline, cadence)
    if cadence.unit == "number":
        between = np.diff(spells.starts)[np.diff(spells.groups) == 0]
        if len(between) and np.mean(between == (period := np.quantile(between, 0.5, method="lower"))) >= MOST_CYCLES:
            # A gap that dwarfs the step needs less to vouch for it.
            fewest = 1 if np.median(gaps.missing) > np.median(period / cadence.step - gaps.missing) else 2
            is_habit |= spells.recur(float(period), timeline, axis, fewest)
    return is_habit


def _open_steps(timeline: Timeline, cadence: Cadence, gaps: Gaps) -> Integers:
    """For each gap, its steps at times of the week when its series mostly has a row."""
    slots = round(WEEK / cadence.step)
    if slots > MOST_SLOTS or abs(slots * cadence.step - WEEK) > 1e-3:
        return gaps.missing
    from_monday = (timeline.local - MONDAY) / cadence.step
    phase = np.angle(np.exp(2j * np.pi * from_monday[:: max(1, len(from_monday) // 10_000)]).mean()) / (2 * np.pi)
    ticks = np.rint(from_monday - (phase if phase > -0.1 else phase + 1)).astype(np.int64)
    spans = ticks[timeline.bounds[1:] - 1] - ticks[timeline.bounds[:-1]]
    # A short series follows the calendar of all.
    own = np.flatnonzero(spans >= FEWEST_CYCLES * slots)[: MOST_SLOTS // slots]
    calendars = np.full(len(spans), len(own))
    calendars[own] = np.arange(len(own))
    rows = np.bincount(calendars[timeline.groups] * slots + ticks % slots, minlength=(len(own) + 1) * slots)
    rows = rows.reshape(-1, slots)
    rows[-1] = _shared_calendar(rows.sum(axis=0), float(np.ptp(ticks)))
    is_open = rows >= 0.5 * (rows**2).sum(axis=1, keepdims=True) / np.maximum(rows.sum(axis=1, keepdims=True), 1)
    before = np.c_[np.zeros(len(rows), dtype=np.int64), is_open.cumsum(axis=1)]
    calendar = calendars[timeline.groups[gaps.after]]

    def open_before(tick: Integers) -> Integers:
        return np.asarray(tick // slots * before[calendar, -1] + before[calendar, tick % slots])

    missing = open_before(ticks[gaps.after + 1]) - open_before(ticks[gaps.after] + 1)
    # Where the clock is put back, a lost hour takes no time on the wall.
    return np.where(ticks[gaps.after + 1] - ticks[gaps.after] <= 1, gaps.missing, missing)


def _shared_calendar(rows: Integers, span: float) -> Integers:
    """The rows at each time of the week. Less than a few weeks can show only the nights, and an empty weekend."""
    if span >= FEWEST_CYCLES * len(rows):
        return rows
    if len(rows) % 7 or span < FEWEST_CYCLES * len(rows) / 7:
        return np.ones_like(rows)
    days = rows.reshape(7, -1)
    calendar = np.tile(days.sum(axis=0), (7, 1))
    calendar[5:][~days[5:].any(axis=1)] = 0
    return calendar.ravel()


def _are_holidays(timeline: Timeline, cadence: Cadence, gaps: Gaps) -> Flags:
    """A few whole days in a year: the same ones in most years, or any in a series of working days."""
    days = (timeline.local // DAY).astype(np.int64)
    first, last = days[timeline.bounds[:-1]], days[timeline.bounds[1:] - 1]
    groups, start, end = timeline.groups[gaps.after], days[gaps.after] + 1, days[gaps.after + 1]
    a_day = len(days) / (1 + np.count_nonzero(np.diff(days) | np.diff(timeline.groups)))
    lost = gaps.missing / a_day
    is_whole = (end > start) & (lost <= end - start + 0.5) & (lost < 7)
    years = (last - first + 1) * DAY / YEAR
    are_few = np.bincount(groups, is_whole * lost, len(years)) <= HOLIDAYS_A_YEAR * np.maximum(years, 0.25)
    chosen = np.flatnonzero(is_whole & are_few[groups])
    found = np.zeros(len(groups), dtype=bool)
    if cadence.days_off:
        found[chosen] = (lost[chosen] <= LONGEST_HOLIDAY + 0.5) & _are_shared(days, first, last, start, end)[chosen]
    if len(chosen):
        starts, places = np.unique(start[chosen], return_inverse=True)
        for names in np.array([_names_of(day) for day in starts.tolist()])[places].T:
            times = pd.Series(names).groupby([groups[chosen], names]).transform("size").to_numpy()
            found[chosen] |= times >= np.maximum(2, MOST_CYCLES * np.floor(years[groups[chosen]]))
    return found


def _are_shared(days: Integers, first: Integers, last: Integers, start: Integers, end: Integers) -> Flags:
    """Whether a gap is not one series' own: on each of its days, a good part of the running series have no row."""
    origin, size = days.min(), np.ptp(days) + 2
    running = np.cumsum(np.bincount(first - origin, minlength=size) - np.bincount(last + 1 - origin, minlength=size))
    absent = np.cumsum(
        np.bincount(start - origin, minlength=size) - np.bincount(end + (end < start) - origin, minlength=size)
    )
    is_own = np.r_[0, np.cumsum((absent < np.minimum(running, np.maximum(2, running / 4))) & (absent > 0))]
    return np.asarray(is_own[np.maximum(end, start) - origin] == is_own[start - origin])


def _names_of(day: int) -> tuple[int, ...]:
    """What a yearly holiday keeps: its date, its weekday counted from either end of the month, or its way to Easter."""
    when = date(1970, 1, 1) + timedelta(days=day)
    weekday = 10 * (10 * when.month + when.weekday())
    from_the_end = (pd.Period(when, "M").days_in_month - when.day) // 7
    return (
        100 * when.month + when.day,
        weekday + (when.day - 1) // 7,
        weekday + from_the_end,
        (when - easter(when.year)).days,
    )
