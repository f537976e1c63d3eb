"""Hours that local times skip or repeat when the clocks go forward and back."""

from datetime import datetime, timedelta
from functools import cache, lru_cache
from itertools import pairwise
from zoneinfo import ZoneInfo, available_timezones

import numpy as np

from datavet.meaning.series.cadence import Cadence
from datavet.meaning.series.gaps import Gaps
from datavet.meaning.series.timeline import DAY, HOUR, Flags, Integers, Timeline

NIGHT = (22, 23, 0, 1, 2, 3, 4)
"""The hours at which clocks are changed, and those after them."""
LEAST_SHARE = 0.4
"""Of a zone's changes. A file may show only those of spring, or only those of autumn."""
BY_CHANCE = 0.1
"""The share of nights with such a fault, from which one on the right night shows nothing."""
SIX_WEEKS = 42 * 24


def clock_changes(timeline: Timeline, cadence: Cadence, gaps: Gaps, repeats: Integers) -> tuple[Flags, Flags]:
    """Which gaps, and which repeated rows, fall on the very hours at which some time zone changes its clocks."""
    lost = ((timeline.times[gaps.after] + cadence.step) // HOUR).astype(np.int64)
    doubled = (timeline.times[repeats] // HOUR).astype(np.int64)
    if cadence.unit != "seconds" or cadence.step > HOUR or timeline.has_offsets:
        return np.zeros(len(lost), dtype=bool), np.zeros(len(doubled), dtype=bool)
    is_an_hour = np.abs(gaps.missing * cadence.step - HOUR) <= cadence.step / 2
    # A longer run of repeats is rows that were copied.
    is_brief = ~np.isin(doubled - 2, doubled) & ~np.isin(doubled + 2, doubled)
    is_brief &= ~(np.isin(doubled - 1, doubled) & np.isin(doubled + 1, doubled))
    faults = [np.unique(hours[np.isin(hours % 24, NIGHT)]) for hours in (lost[is_an_hour], doubled[is_brief])]
    most = max(4, BY_CHANCE * np.ptp(timeline.times) / DAY)
    telling = {hour for hours in faults if len(hours) <= most for hour in hours.tolist()}
    span = range(int(timeline.times.min() // HOUR), int(timeline.times.max() // HOUR) + 1)
    zones = _zones_behind(telling, span)
    explained = [hour for hour in np.concatenate(faults).tolist() if any(_is_changed(zone, hour) for zone in zones)]
    return is_an_hour & np.isin(lost, explained), is_brief & np.isin(doubled, explained)


def _zones_behind(hours: set[int], span: range) -> list[ZoneInfo]:
    """Zones that explain some of these hours, the best first. A panel may lie in several."""
    matches = {zone: {hour for hour in hours if _is_changed(zone, hour)} for zone in (_zones() if hours else ())}
    zones, left = [], set(hours)
    for zone in sorted(matches, key=lambda zone: -len(matches[zone])):
        if (new := matches[zone] & left) and len({(hour + 12) // 24 for hour in new}) >= LEAST_SHARE * _changes(
            zone, span
        ):
            zones.append(zone)
            left -= new
    return zones


@cache
def _zones() -> list[ZoneInfo]:
    return [ZoneInfo(name) for name in sorted(available_timezones())]


@lru_cache(maxsize=4_096)
def _wall_clock(hour: int, fold: int = 0) -> datetime:
    return (datetime(1970, 1, 1) + timedelta(hours=hour)).replace(fold=fold)


def _is_changed(zone: ZoneInfo, hour: int) -> bool:
    """Whether the zone skips or repeats this hour, or the one before: a time may stand for the hour that it ends."""
    return any(zone.utcoffset(_wall_clock(at)) != zone.utcoffset(_wall_clock(at, 1)) for at in (hour, hour - 1))


def _changes(zone: ZoneInfo, span: range) -> int:
    offsets = (zone.utcoffset(_wall_clock(hour)) for hour in (*span[::SIX_WEEKS], span[-1]))
    return sum(before != after for before, after in pairwise(offsets))
