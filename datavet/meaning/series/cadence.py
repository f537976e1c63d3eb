"""The step from one row of a series to the next, and the seasons that suit it."""

from typing import Literal

import numpy as np

from datavet.db.frame import PART, Frame
from datavet.db.sql import literal
from datavet.db.types import CALENDAR
from datavet.meaning.series.timeline import DAY, HOUR, WEEK, YEAR, Floats, Timeline, timeline_of
from datavet.records import Record

SAMPLE_ROWS = 1_000_000
FEWEST_STEPS = 8
SINGLE_ROWS = 0.75
ON_STEP = 0.6
"""Events at random times cannot reach both shares: where most days have one, many days have several."""
JITTER = 0.2
ROUND_SECONDS = [
    *(unit * n for unit in (1, 60) for n in (1, 2, 3, 5, 10, 15, 20, 30)),
    *(HOUR * n for n in (1, 2, 3, 4, 6, 8, 12, 24, 168)),
]
YEARS = (1000, 2200)


class Cadence(Record):
    unit: Literal["seconds", "months", "number"]
    step: float
    seasons: tuple[int, ...] = ()
    """In steps, shortest first. They do not count `days_off`, so a week of working days is 5."""
    days_off: tuple[int, ...] = ()
    """The weekdays that have no rows, where the step is a day or less. Monday is 0."""

    @property
    def periods(self) -> list[float]:
        """The lengths in `unit` of the calendar's cycles that hold several steps, shortest first."""
        years = [1.0] if self.seasons else []
        cycles: dict[str, list[float]] = {"seconds": [DAY, WEEK, YEAR], "months": [12], "number": years}
        return [cycle for cycle in cycles[self.unit] if cycle >= 2 * self.step]

    def axis(self, timeline: Timeline) -> Floats:
        """The rows' times in `unit`. Days are those of the wall clock, so each is as long as the next."""
        if self.unit == "months":
            return timeline.months
        return timeline.local if self.unit == "seconds" and self.step >= DAY else timeline.times


def cadence_of(frame: Frame, time: str, group: str | None) -> Cadence | None:
    """That of the training rows, if they are a regular series with about one row for each time and group.

    `time` holds dates or numbers. All the rows of a frame that is not split count as training rows.
    """
    rows = frame.training() if str(PART) in frame.hidden else frame
    read = [rows.columns[name] for name in (time, group) if name]
    return rows.remembered("cadence", read, lambda: cadence_in(timeline_of(_some(rows, time, group), time, group)))


def _some(rows: Frame, time: str, group: str | None) -> Frame:
    """Of a long table, some whole series, and of those the earliest rows."""
    if rows.size <= SAMPLE_ROWS:
        return rows
    if group:
        key = rows.columns[group]
        border = rows.db.value(f"SELECT quantile_disc(hash({key}), {SAMPLE_ROWS / rows.size}) FROM {rows.rows(key)}")
        rows = rows.where(f"hash({key}) <= {border}::UBIGINT", key)
    if (count := rows.count()) <= 2 * SAMPLE_ROWS:
        return rows
    when = rows.columns[time]
    moment = f"epoch({when})" if when.type in CALENDAR else f"{when}::DOUBLE"
    last = rows.db.value(f"SELECT quantile_disc({moment}, {SAMPLE_ROWS / count}) FROM {rows.rows(when)}")
    return rows.where(f"{moment} <= {literal(last)}", when)


def cadence_in(timeline: Timeline) -> Cadence | None:
    steps = _steps(timeline, timeline.times)
    if len(steps) < FEWEST_STEPS:
        return None
    cadence = _usual_step(steps, timeline.is_calendar)
    axis = cadence.axis(timeline)
    steps = _steps(timeline, axis)
    is_first = np.r_[True, ~timeline.continues | (np.diff(axis) != 0), True]
    is_single = np.diff(np.flatnonzero(is_first)) == 1
    has_neighbours = len(steps) >= max(FEWEST_STEPS, len(is_single) / 2)
    if not has_neighbours or is_single.mean() < SINGLE_ROWS or _near(steps, cadence.step).mean() < ON_STEP:
        return None
    span, days_off = float(np.ptp(axis)), _days_off(timeline, cadence)
    steps_in_all = span / cadence.step * (7 - len(days_off)) / 7
    seasons = [round(season) for season in _seasons(cadence, 7 - len(days_off), axis) if _is_whole(season)]
    fitting = tuple(season for season in seasons if 1 < season < steps_in_all)
    return cadence.model_copy(update={"seasons": fitting, "days_off": days_off})


def _steps(timeline: Timeline, axis: Floats) -> Floats:
    steps = np.diff(axis)[timeline.continues]
    return np.asarray(steps[steps > 0])


def _near(steps: Floats, step: float) -> np.ndarray:
    return np.asarray(np.abs(steps - step) <= JITTER * step)


def _usual_step(steps: Floats, is_calendar: bool) -> Cadence:
    middle = float(np.quantile(steps, 0.5, method="lower"))
    usual = steps[_near(steps, middle)]
    if not is_calendar:
        return Cadence(unit="number", step=float(f"{usual.mean():.9g}"))
    is_exact = np.mean(np.abs(usual - middle) <= HOUR) >= 0.9
    if middle >= 28 * DAY and not is_exact:
        return Cadence(unit="months", step=round(usual.mean() / (YEAR / 12)))
    if np.mean(usual == middle) >= 0.9:
        return Cadence(unit="seconds", step=middle)
    nearest = min(ROUND_SECONDS, key=lambda seconds: abs(seconds - middle))
    return Cadence(unit="seconds", step=nearest if abs(nearest - middle) <= 0.05 * middle else round(middle, 6))


def _days_off(timeline: Timeline, cadence: Cadence) -> tuple[int, ...]:
    if cadence.unit != "seconds" or cadence.step > DAY or np.ptp(timeline.local) < 14 * DAY:
        return ()
    rows = np.bincount(timeline.weekdays, minlength=7)
    return tuple(np.flatnonzero(rows <= 0.05 * rows.max()).tolist())


def _seasons(cadence: Cadence, days_a_week: int, axis: Floats) -> list[float]:
    step = cadence.step
    if cadence.unit == "months":
        return [12 / step]
    if cadence.unit == "number":
        # Such as 1949.083 for February 1949.
        return [1 / step] if YEARS[0] <= axis.min() and axis.max() <= YEARS[1] else []
    if step < DAY:
        return [DAY / step, days_a_week * DAY / step]
    return [days_a_week, 52 * days_a_week] if step == DAY else [364 * DAY / step]


def _is_whole(number: float) -> bool:
    return abs(number - round(number)) < 0.02
