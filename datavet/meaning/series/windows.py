"""Recognising a column as a window over another one's series: a lag, a rolling mean, a difference and the like."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from datavet.meaning.series.timeline import Flags, Floats, Integers

REACH = 400
"""In rows, on either side."""
PROBES = 32
FEWEST_ROWS = 8
LEAST_SHARE = 0.8
TRIED = 6
SHIFTS = (0, 1, 2, 3, 4, 7, 12, 14, 24, 28)
LONGEST_MEDIAN = 31
WEIGHTS = np.unique(
    np.r_[2 / np.arange(3, 203), 1 / np.arange(2, 31), np.arange(1, 20) / 20, 1 - 0.5 ** (1 / np.arange(1, 31))]
)
"""Those of exponential averages by span, centre of mass, weight and half-life."""
CHANGES: dict[str, Callable[[Floats, Floats], Floats]] = {
    "difference": lambda old, new: new - old,
    "fall": lambda old, new: old - new,
    "ratio": lambda old, new: new / old,
    "growth": lambda old, new: new / old - 1,
    "percent": lambda old, new: 100 * (new / old - 1),
    "log_ratio": lambda old, new: np.log(new / old),
}


class Window(NamedTuple):
    summary: str
    first: int | None
    """In rows from the row itself, which is 0. None is the series' start."""
    last: int
    weight: float = 0
    """That of the latest value in an exponential average. It is negative if the first rows are adjusted."""

    @property
    def length(self) -> int:
        return self.last - (self.first or 0) + 1


class Match(NamedTuple):
    window: Window
    share: float
    rows: int


@dataclass(frozen=True)
class History:
    """The values of some series from their starts, end to end."""

    groups: Integers
    values: Floats
    seasons: Sequence[int] = ()

    def best_match(self, column: Floats) -> Match | None:
        """The window that gives the column. Of several that do so equally well, it is one over earlier rows."""
        known = ~np.isnan(column[self._probes])
        if known.sum() < FEWEST_ROWS or len(np.unique(column[self._probes][known])) < 2:
            return None
        tolerance, (windows, probed) = _tolerance(column), self._probed
        hits = np.zeros(len(windows), dtype=np.int64)
        alive, probes = np.arange(len(windows)), np.flatnonzero(known)
        for tried, probe in enumerate(probes, 1):
            row = self._probes[probe]
            hits[alive] += np.abs(probed[probe, alive] - column[row]) <= tolerance[row]
            alive = alive[tried - hits[alive] <= 0.3 * len(probes)]
        ranked = [windows[at] for at in alive[np.argsort(-hits[alive], kind="stable")]]
        honest, leaking = ([window for window in ranked if (window.last < 0) == past] for past in (True, False))
        matches = (self._match(window, column, tolerance) for window in (*honest[:TRIED], *leaking[:TRIED]))
        return max(filter(None, matches), key=lambda match: match.share, default=None)

    def _match(self, window: Window, column: Floats, tolerance: Floats) -> Match | None:
        """Only rows count in which the window differs from the row's value, or from its own earlier rows."""
        given = self._computed(window)
        is_known = np.isfinite(given) & ~np.isnan(column)
        fits = np.abs(given - column) <= tolerance
        differs = is_known & (np.abs(given - self.values) > 2 * tolerance)
        telling: Flags = differs
        if window.last >= 0:
            past = window._replace(last=-1) if window.first is None or window.first < 0 else Window("value", -1, -1)
            telling = is_known & (np.abs(given - self._computed(past)) > 2 * tolerance)
        if min(telling.sum(), differs.sum()) < FEWEST_ROWS:
            return None
        share = float(min(fits[rows].mean() for rows in (telling, differs, is_known)))
        return Match(window, share, int(telling.sum())) if share >= LEAST_SHARE else None

    def _shifted(self, by: int) -> Floats:
        return self._at(np.arange(len(self.values)), np.array([by]))[:, 0]

    def _at(self, rows: Integers, offsets: Integers) -> Floats:
        places = rows[:, None] + offsets
        inside = np.clip(places, 0, len(self.values) - 1)
        return np.where(
            (inside == places) & (self.groups[inside] == self.groups[rows, None]), self.values[inside], np.nan
        )

    def _computed(self, window: Window) -> Floats:
        if window.summary == "value":
            return self._shifted(window.last)
        if window.summary in CHANGES:
            with np.errstate(all="ignore"):
                return CHANGES[window.summary](self._shifted(window.first or 0), self._shifted(window.last))
        series = pd.Series(self.values).groupby(self.groups)
        if window.weight:
            summaries = series.ewm(alpha=abs(window.weight), adjust=window.weight < 0).mean()
        else:
            spans = series.expanding() if window.first is None else series.rolling(window.length, min_periods=1)
            summaries = getattr(spans, window.summary)()
        return History(self.groups, np.asarray(summaries, dtype=np.float64))._shifted(window.last)

    @cached_property
    def _probes(self) -> Integers:
        """A few rows at which the value moves. Late ones are preferred, since long windows are empty at first."""
        moves = np.flatnonzero(np.abs(self.values - self._shifted(-1)) > 0)
        ages = moves - np.searchsorted(self.groups, self.groups[moves])
        late = moves[ages >= np.quantile(ages, 0.3)] if len(moves) > 2 * PROBES else moves
        return np.sort(np.random.default_rng(0).permutation(late)[:PROBES])

    @cached_property
    def _probed(self) -> tuple[list[Window], Floats]:
        """Every window that is tried, and a row of their values for each probe."""
        reach = min(REACH, int(np.bincount(self.groups).max()))
        with np.errstate(all="ignore"):
            families = [*self._single_values(reach), *self._from_the_start(), *self._rolling(reach)]
        return [window for windows, __ in families for window in windows], np.hstack(
            [values for __, values in families]
        )

    def _single_values(self, reach: int) -> Iterator[tuple[list[Window], Floats]]:
        away = np.arange(1, reach + 1)
        for offsets in (-away, away):
            yield [Window("value", at, at) for at in offsets.tolist()], self._at(self._probes, offsets)
        for name, change in CHANGES.items():
            for first, last in ((-away - 1, 0 * away - 1), (-away, 0 * away), (0 * away, away)):
                windows = [Window(name, *ends) for ends in zip(first.tolist(), last.tolist(), strict=True)]
                yield windows, change(self._at(self._probes, first), self._at(self._probes, last))

    def _rolling(self, reach: int) -> Iterator[tuple[list[Window], Floats]]:
        """Each family grows by one row at a time: backwards, forwards, or to both sides in turn."""
        steps = np.arange(reach)
        around = (steps + 1) // 2 * (-1) ** steps
        for offsets in (
            *(-steps - shift for shift in sorted({*SHIFTS, *self.seasons})),
            around,
            -around,
            steps,
            steps + 1,
        ):
            ends = list(
                zip(np.minimum.accumulate(offsets).tolist(), np.maximum.accumulate(offsets).tolist(), strict=True)
            )
            for summary, values in _growing(self._at(self._probes, offsets)).items():
                yield [Window(summary, *span) for span in ends[1 : values.shape[1]]], values[:, 1:]

    def _from_the_start(self) -> Iterator[tuple[list[Window], Floats]]:
        ages = self._probes - np.searchsorted(self.groups, self.groups[self._probes])
        for last in (-1, 0):
            values = self._at(self._probes, last - np.arange(ages.max(initial=0) + 1))
            summaries = {name: summary[:, -1:] for name, summary in _growing(values).items() if name != "median"}
            yield [Window(name, None, last) for name in summaries], np.hstack(list(summaries.values()))
            decay = (1 - WEIGHTS) ** np.arange(values.shape[1])[:, None]
            sums, weights = np.nan_to_num(values) @ decay, ~np.isnan(values) @ decay
            oldest = self.values[self._probes - ages, None]
            for sign, averages in ((-1, sums / weights), (1, WEIGHTS * sums + (1 - WEIGHTS * weights) * oldest)):
                yield [Window("ewm", None, last, sign * weight) for weight in WEIGHTS.tolist()], averages


def _growing(values: Floats) -> dict[str, Floats]:
    """Summaries of each row's first value, of its first two, and so on."""
    counts, sums = np.cumsum(~np.isnan(values), axis=1), np.nancumsum(values, axis=1)
    centred = values - np.fmax.reduce(values, axis=1, keepdims=True)
    squares = np.nancumsum(centred**2, axis=1) - np.nancumsum(centred, axis=1) ** 2 / counts
    rows, medians = np.arange(len(values)), []
    for length in range(min(LONGEST_MEDIAN, values.shape[1])):
        ordered, known = np.sort(values[:, : length + 1], axis=1), counts[:, length]
        medians.append((ordered[rows, (known - 1) // 2] + ordered[rows, known // 2]) / 2)
    return {
        "mean": sums / counts,
        "sum": sums,
        "max": np.fmax.accumulate(values, axis=1),
        "min": np.fmin.accumulate(values, axis=1),
        "std": np.sqrt(squares / (counts - 1)),
        "median": np.column_stack(medians),
    }


def _tolerance(column: Floats) -> Floats:
    """How far rounding may have moved each value. A column of a few whole numbers is taken as it is."""
    known = column[~np.isnan(column)]
    places = next((places for places in range(7) if np.allclose(known, known.round(places), rtol=1e-12, atol=0)), 9)
    return np.asarray(min(0.501 * 10.0**-places, 0.1 * float(known.std())) + 1e-6 * np.abs(np.nan_to_num(column)))
