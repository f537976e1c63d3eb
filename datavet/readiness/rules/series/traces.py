"""The series as the report draws them, each with its faults marked."""

from collections.abc import Iterator, Sequence

import numpy as np

from datavet.meaning.series.timeline import Floats, starts_of
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.readiness.rules.series.places import Places, Spots
from datavet.reports.traces import BINS, Mark, Trace

SERIES_DRAWN = 2
"""Of a panel, for each kind of fault in a column: those that have most of it."""


def traces_of(places: Places, column: ExaminedColumn, marked: Sequence[Spots]) -> Iterator[Trace]:
    timeline, values = places.series.timeline, places.series.values(column.view.column)
    groups: dict[int, None] = {}
    for spots in marked:
        counts = np.bincount(timeline.groups[spots.first], spots.counts)
        groups |= {int(group): None for group in np.argsort(-counts, kind="stable")[:SERIES_DRAWN] if counts[group]}
    for group in groups or [int(np.bincount(timeline.groups, ~np.isnan(values)).argmax())]:
        start, end = timeline.bounds[group : group + 2].tolist()
        times = timeline.times[start:end]
        along = (times - times[0]) / (np.ptp(times) or 1)
        marks = {
            Mark(spots.kind, round(along[first - start], 3), round(along[last - start], 3))
            for spots in marked
            for first, last in np.c_[spots.first, spots.last][timeline.groups[spots.first] == group].tolist()
        }
        if np.isfinite(values[start:end]).any():
            yield Trace(
                column=column.view.column.origin,
                group=places.groups([start])[0],
                ends=(str(places.time(start)), str(places.time(end - 1))),
                points=_extremes(along, values[start:end]),
                marks=tuple(sorted(marks)),
            )


def _extremes(along: Floats, values: Floats) -> tuple[tuple[float, float, float], ...]:
    along, values = along[~np.isnan(values)], values[~np.isnan(values)]
    starts = starts_of(np.floor(along * BINS))
    low, high = (end.reduceat(values, starts).tolist() for end in (np.minimum, np.maximum))
    return tuple(zip(along[starts].round(4).tolist(), low, high, strict=True))
