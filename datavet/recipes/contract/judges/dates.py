"""Alarms about dates that are within the contract's limits, and still misread, shifted or incomplete."""

from time import time

import numpy as np

from datavet.meaning.calendar import names_a_year
from datavet.recipes.contract.alarms import Level
from datavet.recipes.contract.chance import SURE, UNLIKELY, exceeds
from datavet.recipes.contract.counts import Tally
from datavet.recipes.contract.days import HOURS, MONTHS, YEAR, by_hour, days_of_the_month
from datavet.recipes.contract.figures import distances
from datavet.recipes.contract.later_column import Alarms, LaterColumn
from datavet.recipes.contract.wording import cells_text, span_text, with_examples
from datavet.text.formatting import figure
from datavet.text.translation import _

LEAST_DISTANCE = 0.3
FEWEST_DAYS = 3
LONGEST_PAUSE = 3
"""A later file may pause this many times as long as the first table did."""
LONGEST_ABSENCE = 5
"""In years, between the first table and a later file."""


def day_for_month(column: LaterColumn) -> Alarms:
    if (dates := column.known.dates) and column.has_months_for_days:
        tally = column.tally_of(column.is_present & (days_of_the_month(np.nan_to_num(column.numbers)) <= MONTHS))
        evidence = _("Day and month seem to be exchanged in {cells}.", cells=cells_text(tally))
        before = span_text(column.known, dates.first, dates.last)
        after = span_text(column.known, column.counts.least or 0, column.counts.most or 0)
        yield column.alarm("format", "broken", with_examples(evidence, tally), tally, before, after)


def years_late(column: LaterColumn) -> Alarms:
    """Dates or years that lie beyond a long jump from the first table's last. Those still to come cannot be right."""
    known, contract, today = column.known, column.file.contract, time() / 86_400
    if dates := known.dates:
        clock = contract.column(contract.clock)
        # A due date runs ahead of its row's own time.
        lead = max(0, dates.last - clock.dates.last) if clock and clock.dates else 0
        last, year, now = dates.last, YEAR, today + 2 * lead + 1
        pause = LONGEST_PAUSE * dates.longest_pause or dates.last - dates.first
    elif known.numbers and known.is_calendar and names_a_year(known.name) and known.numbers.least > 1_000:
        last, year, now = known.numbers.most, 1, 1970 + today / YEAR + 1
        pause = LONGEST_PAUSE * np.diff(known.numbers.edges).max(initial=1)
    else:
        return
    moments = np.unique([last, max(last, column.counts.most or last), *column.numbers[column.numbers > last]])
    jumps, landings = np.diff(moments), moments[1:]
    is_far = jumps > max(LONGEST_ABSENCE * year, pause)
    is_to_come = (jumps > max(year, pause)) & (landings > now)
    if not (is_late := is_far | is_to_come).any():
        return
    start = landings[is_late.argmax()]
    tally = column.tally_of(column.numbers >= start)
    tally = tally.model_copy(update={"count": max(1, tally.count)})
    level: Level
    if start > now:
        level, evidence = "broken", _("Dates in the future in {cells}.", cells=cells_text(tally))
    else:
        years = figure(int((start - last) / year))
        level, evidence = (
            "drifted",
            _("Dates {years} years or more after the first table's in {cells}.", years=years, cells=cells_text(tally)),
        )
    if not exceeds(tally.count, tally.among, 0, column.usual_cells, UNLIKELY):
        level = "note"
    before = span_text(known, dates.first if dates else column.range[0], last)
    after = span_text(known, column.counts.least or 0, column.counts.most or 0)
    yield column.alarm("out_of_range", level, with_examples(evidence, tally), tally, before, after)


def other_hours(column: LaterColumn) -> Alarms:
    """The usual hours of the day, all moved alike. One hour may be summer time."""
    if not (dates := column.known.dates) or not dates.hours:
        return
    moments, usual = column.numbers[column.is_present], np.array(dates.hours, dtype=float)
    counts = by_hour(moments)
    found, surprises = distances(np.array([np.roll(counts, -shift) for shift in range(HOURS)]), usual, is_ordered=False)
    shift = int(found.argmin())
    has_moved = found[0] >= max(LEAST_DISTANCE, 2 * found[shift]) and surprises[0] >= SURE
    if has_moved and 1 < shift < HOURS - 1 and len(np.unique(np.floor(moments))) >= FEWEST_DAYS:
        evidence = _(
            "Its times of day moved by {hours} hours, as in another time zone.",
            hours=f"{shift - HOURS if 2 * shift > HOURS else shift:+}",
        )
        peaks = usual.argmax(), (usual.argmax() + shift) % HOURS
        before, after = (_("busiest at {hour}", hour=f"{hour:02}:00") for hour in peaks)
        yield column.alarm("drift", "drifted", evidence, column.tally_of(column.is_present), before, after)


def absent_period(column: LaterColumn) -> Alarms:
    """A long pause on the clock, in a file that is otherwise about as dense as the first table."""
    dates, file = column.known.dates, column.file
    if not dates or not dates.longest_pause or column.name != file.contract.clock or not column.is_present.any():
        return
    # A few stragglers make no period of their own.
    moments = np.sort(column.numbers[column.is_present])
    inner = moments[len(moments) // 10 : len(moments) - len(moments) // 10]
    if len(inner) < 10:
        return
    at, span = int(np.diff(inner).argmax()), moments[-1] - moments[0]
    pause, rate = inner[at + 1] - inner[at], column.usual_cells / (dates.last - dates.first)
    # A sample has pauses that its file has not.
    least = max(0.1, 2 * SURE / len(moments) if len(file.sample) < file.counts.rows else 0) * span
    if pause > max(LONGEST_PAUSE * dates.longest_pause, least) and 2 * column.counts.present >= rate * (span - pause):
        evidence = _(
            "No row lies within {span}. The first table never paused that long.",
            span=span_text(column.known, inner[at], inner[at + 1]),
        )
        before, after = (_("longest pause in days: {days}", days=figure(days)) for days in (dates.longest_pause, pause))
        around = column.tally_of(np.isin(column.numbers, inner[at : at + 2])).examples
        tally = Tally(count=max(1, round(rate * pause)), among=file.counts.rows, examples=around)
        yield column.alarm("absent_period", "drifted", evidence, tally, before, after)
