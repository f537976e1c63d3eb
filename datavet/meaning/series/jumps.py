"""Sudden and lasting moves of a sequence, far larger than those that it usually makes."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from datavet.meaning.series.timeline import Flags, Floats, Integers, starts_of

SPREADS_OUT, SPREADS_IN_A_WANDERER = 5, 8
"""How many standard deviations of the series' other moves a jump must measure. It takes more in a series that covers
greater distances by small steps, as a share's price does."""
LEAST_OF_RANGE = 0.15
ON_ITS_SIDE = 0.85
MOST_ALIKE = 6
"""A series with more jumps of about one size has the habit of jumping."""
STEPWISE = 0.4
NEARBY, LASTING = 8, 6
"""In windows."""


class Jump(NamedTuple):
    at: int
    """The first point after it."""
    before: float
    after: float


@dataclass(frozen=True)
class Points:
    """The values of all series, end to end, and their times."""

    groups: Integers
    times: Floats
    values: Floats

    @cached_property
    def bounds(self) -> Integers:
        return np.append(starts_of(self.groups), len(self.groups))

    @cached_property
    def series(self) -> Integers:
        """Each point's place in `bounds`."""
        return np.repeat(np.arange(len(self.bounds) - 1), np.diff(self.bounds))

    @cached_property
    def steps(self) -> Floats:
        return np.diff(self.values, prepend=self.values[0])

    @cached_property
    def usual_step(self) -> Floats:
        """For each series. It is infinite for one that mostly stays where it is, as a price does."""
        every = max(1, int(np.diff(self.bounds).min()) // 500) | 1
        usual = pd.Series(np.abs(self.steps[::every])).groupby(self.series[::every]).median().to_numpy()
        return np.where(self.mean_of(self.steps == 0) > STEPWISE + 1 / np.diff(self.bounds), np.inf, usual)

    def mean_of(self, values: Floats | Flags) -> Floats:
        return np.asarray(np.add.reduceat(values.astype(float), self.bounds[:-1]) / np.diff(self.bounds))


def jumps_in(points: Points, window: int, periods: Sequence[float]) -> Iterator[Jump]:
    """Compare the medians of the `window` points, an odd number, on either side of each point."""
    from scipy.ndimage import median_filter

    if len(points.values) < 3 * window:
        return
    medians, half = median_filter(points.values, window), window // 2
    before, after = np.roll(medians, half + 1), np.roll(medians, -half)
    fits = np.zeros(len(medians), dtype=bool)
    fits[window : 1 - window] = points.groups[: 1 - 2 * window] == points.groups[2 * window - 1 :]
    moves = np.where(fits, after - before, 0)
    sudden = _sudden(points, moves, before, window)
    usual = points.mean_of(np.abs(moves)) / np.maximum(points.mean_of(fits), 1e-9)
    stands_out = np.abs(moves[sudden]) > 2.5 * usual[points.series[sudden]]
    for series in np.unique(points.series[sudden[stands_out]]):
        start, end = points.bounds[series : series + 2]
        own = sudden[slice(*np.searchsorted(sudden, [start, end]))] - start
        one = _Moves(points.values[start:end], points.times[start:end], moves[start:end], fits[start:end], window)
        for at in one.jumps(own, periods):
            yield Jump(int(start + at), before[start + at], after[start + at])


def _sudden(points: Points, moves: Floats, before: Floats, window: int) -> Integers:
    """The points at which the values leave one steady level for another, each the best within its window."""
    values, sizes = points.values, np.abs(moves)
    at = np.flatnonzero((sizes > 2.5 * points.usual_step[points.series]) & (points.steps * moves > 0.4 * sizes**2))
    # From 0 at the level before to 1 at the level after.
    around = (values[at[:, None] + np.arange(-window, window)] - before[at, None]) / moves[at, None]
    misses = around - (np.arange(2 * window) >= window)
    strays = np.c_[around[:, :window] > 0.5, around[:, window:] < 0.5]
    third = max(2, window // 3)
    parts = (misses[:, start : start + third] for start in (0, window - third, window, 2 * window - third))
    is_steady = np.all([np.abs(np.median(part, axis=1)) < 0.35 for part in parts], axis=0)
    is_clean = is_steady & (strays.mean(axis=1) <= 1 - ON_ITS_SIDE)
    at, misfit = at[is_clean], np.minimum(np.abs(misses[is_clean]), 1).sum(axis=1)
    cluster = np.cumsum((np.diff(at, prepend=-window) > window // 2) | (np.diff(np.sign(moves[at]), prepend=0) != 0))
    order = np.lexsort((misfit, cluster))
    return np.asarray(at[order][starts_of(cluster[order])])


@dataclass(frozen=True)
class _Moves:
    """One series, with the move across each of its points that `fits` a window on both sides."""

    values: Floats
    times: Floats
    moves: Floats
    fits: Flags
    window: int

    def jumps(self, sudden: Integers, periods: Sequence[float]) -> list[int]:
        found: set[int] = set()
        most = MOST_ALIKE + min(len(self.values) // 1_000, 3 * MOST_ALIKE)
        for at in sudden[np.argsort(-np.abs(self.moves[sudden]))][:most].tolist():
            alike = sudden[np.abs(self.moves[sudden]) >= abs(self.moves[at]) / 2]
            if len(alike) > most or not self._is_rare(at, alike):
                continue
            if self._starts_afresh(at) or any(self._recurs(at, period) for period in periods):
                continue
            # The way back needs no proof of its own.
            ratios = -self.moves[sudden] / self.moves[at]
            back = sudden[(ratios > 0.6) & (ratios < 1 / 0.6)]
            back = back[np.argsort(np.abs(back - at))][:1]
            if (np.abs(back - at) <= LASTING * self.window).any() or self._lasts(at):
                found.update([at, *back.tolist()])
        return sorted(found)

    def _lasts(self, at: int) -> bool:
        """Whether both levels hold beyond the window. A spike that fades is no shift."""
        middle, reach = np.median(self.values[at - self.window : at]) + self.moves[at] / 2, LASTING * self.window
        before, after = (
            np.median(side) for side in (self.values[max(0, at - reach) : at], self.values[at : at + reach])
        )
        return bool((before - middle) * self.moves[at] < 0 < (after - middle) * self.moves[at])

    def _is_rare(self, at: int, alike: Integers) -> bool:
        quiet, window = self.fits.copy(), self.window
        for other in alike:
            quiet[max(0, other - window // 2 - 1) : other + window // 2 + 2] = False
        if (count := int(quiet.sum())) < window:
            return False
        drift = np.median(self.moves[quiet])
        sizes, size = np.abs(self.moves - drift), min(abs(self.moves[at] - drift), abs(self.moves[at]))
        rest = self.values - np.cumsum(np.bincount(alike, self.moves[alike], len(self.values)))
        wanders, span = size < 0.7 * _spread(rest), min(LASTING * window, len(rest) // 4)
        travels = rest[span:] - rest[:-span]
        if wanders and size < 0.75 * _spread(travels):
            return False
        # A series of few windows shows little of its habit.
        bound = size / ((SPREADS_IN_A_WANDERER if wanders else SPREADS_OUT) * (1 + 3 * window / count))
        if np.quantile(sizes[quiet], 0.95) / 1.96 > bound:
            return False
        for side in (slice(max(0, at - NEARBY * window), at), slice(at, at + NEARBY * window)):
            if quiet[side].any() and np.quantile(sizes[side][quiet[side]], 0.75) / 1.5 > bound:
                return False
        return size >= LEAST_OF_RANGE * _spread(self.values) and not self._often_leaps(size, len(alike))

    def _often_leaps(self, size: float, jumps: int) -> bool:
        """As a wind's direction does between 0 and 360. A lone spike is no leap."""
        steps = np.abs(np.diff(np.median([self.values[:-2], self.values[1:-1], self.values[2:]], axis=0)))
        leaps = np.count_nonzero(steps >= max(0.8 * size, 5 * np.median(np.abs(np.diff(self.values)))))
        return bool(leaps > 2 * jumps + MOST_ALIKE + 0.002 * len(steps))

    def _starts_afresh(self, at: int) -> bool:
        """Whether a count that only rises falls back to its start, as the day of the year does."""
        sign = -np.sign(self.moves[at])
        values = sign * self.values
        return bool(np.mean(np.diff(values) >= 0) > 0.95 and values[at] <= np.quantile(values, 0.05))

    def _recurs(self, at: int, period: float) -> bool:
        """Whether the series makes a like move at the same point of the cycle before or after."""
        reach = max(period / 16, (self.times[at + self.window - 1] - self.times[at - self.window]) / 8)
        if period <= 5 * reach:
            return False
        for then in (self.times[at] - period, self.times[at] + period):
            near = slice(*np.searchsorted(self.times, [then - reach, then + reach]))
            if (self.moves[near] / self.moves[at] >= 0.5).any():
                return True
        return False


def _spread(values: Floats) -> float:
    return float(np.ptp(np.quantile(values, [0.05, 0.95])))
