"""Replaying the first table against itself, period by period, to learn how far each column moves by itself.

The rows are cut into 2, 4, 8 and more periods, down to a single moment. A period counts towards a habit only if
chance does not explain it, since the check allows for chance by the size of the later file.
"""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from datavet.recipes.contract.chance import LIKELY, surprise
from datavet.recipes.contract.figures import distances
from datavet.recipes.contract.records import Measure, Period
from datavet.recipes.contract.scales import Mixtures, sizes_of
from datavet.recipes.contract.trees import Floats

Codes = NDArray[np.int64]
Habit = tuple[Measure, tuple[float, ...]]
FEWEST_ROWS = 6
MOST_PERIODS = 1_024
CLUMPED_PERIODS = 32
MOST_MEDIANS = 8
"""For each length of period, and each direction."""


@dataclass(frozen=True)
class Replay:
    """The periods of all lengths, numbered in one run. Every array of cells is in the order of time."""

    period_of: Codes
    """A row for each length, which gives each cell's period."""
    starts: Codes
    rows: Codes
    first_of_length: Codes
    is_typical: NDArray[np.bool_]
    """Whether a period has about as many moments as the others of its length. One busy day may fill a whole period."""

    @classmethod
    def of(cls, moments: Codes) -> Self:
        """`moments` gives each row the place of the first row that shares its moment. Those are never parted."""
        cuts, count = list[Codes](), 2
        while count <= min(MOST_PERIODS, len(moments) / FEWEST_ROWS):
            cut = np.concatenate([[0], (np.diff(moments * count // len(moments)) > 0).cumsum()])
            if cut[-1] > (cuts[-1][-1] if cuts else 0):
                cuts.append(cut)
            count *= 2
        firsts = np.cumsum([0, *(cut[-1] + 1 for cut in cuts)])[:-1]
        period_of = np.array(cuts, dtype=np.int64).reshape(len(cuts), len(moments)) + firsts[:, None]
        __, starts, rows = np.unique(period_of, return_index=True, return_counts=True)
        ticks = np.bincount(period_of[:, moments == np.arange(len(moments))].ravel(), minlength=len(rows))
        is_typical = [some >= np.median(some) / 3 for some in np.split(ticks, firsts[1:]) if len(some)]
        return cls(period_of, starts % len(moments), rows, firsts, np.concatenate([*is_typical, []]).astype(bool))

    def up_to(self, most: int) -> "Replay":
        """Only the lengths that cut the table into at most so many periods."""
        kept = [some for some in self._by_length() if len(some) <= most]
        end = kept[-1][-1] + 1
        lengths = len(kept)
        return Replay(
            self.period_of[:lengths],
            self.starts[:end],
            self.rows[:end],
            self.first_of_length[:lengths],
            self.is_typical[:end],
        )

    def periods(self, clock: Floats | None, rows_per_sampled: float) -> Iterator[Period]:
        spans = np.zeros(len(self.rows))
        if clock is not None:
            spans = np.nan_to_num(clock[self.starts + self.rows - 1] - clock[self.starts])
        for some in self._by_length():
            rows = round(float(np.median(self.rows[some])) * rows_per_sampled, 1)
            yield Period(rows=rows, span=float(f"{np.median(spans[some]):.6g}"))

    def _by_length(self) -> list[Codes]:
        return np.split(np.arange(len(self.rows)), self.first_of_length[1:]) if len(self.rows) else []

    def sums(self, values: NDArray[Any]) -> Floats:
        running = np.concatenate([[0], np.cumsum(values, dtype=float)])
        return np.asarray(running[self.starts + self.rows] - running[self.starts])

    def table(self, codes: Codes, width: int, weights: Floats | None = None) -> Floats:
        """Each period's cells by their code, or the sums of their weights. A code of -1 is left out."""
        # Each period is a run of the shortest ones.
        shortest = self.period_of[-1] - self.first_of_length[-1]
        found = np.bincount((shortest + 1) * (width + 1) + codes + 1, weights, (shortest[-1] + 2) * (width + 1))
        running = found.reshape(-1, width + 1)[:, 1:].cumsum(axis=0, dtype=float)
        return np.asarray(running[shortest[self.starts + self.rows - 1] + 1] - running[shortest[self.starts]])

    def habit(self, measure: Measure, values: Floats, surprises: Floats) -> Iterator[Habit]:
        """Yield the furthest value for each length of period, unless chance explains them all.

        Short periods have at least the habits of long ones, though they may have too few rows to show them.
        """
        is_beyond_chance = self.is_typical & (surprises >= LIKELY + np.log(len(self.rows)) / 2)
        if (found := np.where(is_beyond_chance, values, 0)).max() > 0:
            furthest = np.maximum.accumulate(np.maximum.reduceat(found.clip(0), self.first_of_length))
            yield measure, tuple(float(f"{value:.4g}") for value in furthest)

    def share(self, measure: Measure, is_met: NDArray[np.bool_], among: NDArray[np.bool_]) -> Iterator[Habit]:
        """The highest share of a period's cells that meet a condition."""
        if 0 < is_met.sum() < among.sum():
            count, rows = self.sums(is_met), self.sums(among)
            yield from self.habit(measure, count / rows.clip(1), surprise(count, rows, is_met.sum() / among.sum()))

    def repeated(self, codes: Codes) -> Iterator[Habit]:
        """The highest share of the commonest value, and that of any other value. Gaps have the code -1."""
        is_present = codes >= 0
        totals = np.bincount(codes[is_present])
        yield from self.share("commonest", codes == totals.argmax(), is_present)
        is_other = is_present & (codes != totals.argmax()) & (totals[codes] > 2)
        pairs, count = np.unique(self.period_of[:, is_other] * len(totals) + codes[is_other], return_counts=True)
        period, code = np.divmod(pairs[count > 2], len(totals))
        count, rows, highest = count[count > 2], self.sums(is_present)[period], np.zeros(len(self.rows))
        is_sure = surprise(count, rows, totals[code] / totals.sum()) >= 2 * LIKELY
        np.maximum.at(highest, period[is_sure], (count / rows)[is_sure])
        yield from self.habit("spike", highest, np.where(highest > 0, np.inf, 0))

    def of_labels(self, codes: Codes, bins: Codes) -> Iterator[Habit]:
        """`bins` are the codes with the rarer labels taken together."""
        counts, usual = self.table(bins, bins.max() + 1), np.bincount(bins[bins >= 0]).astype(float)
        yield from self.habit("distance", *distances(counts, usual, is_ordered=False))
        absent = np.where(counts == 0, usual / usual.sum(), 0).max(axis=1)
        yield from self.habit("absent", absent, -counts.sum(axis=1) * np.log1p(-absent.clip(max=0.999)))
        first_seen = np.full(codes.max() + 2, len(codes))
        np.minimum.at(first_seen, codes, np.arange(len(codes)))
        yield from self._novelty(first_seen[codes] >= self.starts[self.period_of], codes >= 0)

    def of_numbers(self, values: Floats, edges: Floats) -> Iterator[Habit]:
        is_present = ~np.isnan(values)
        bins = np.where(is_present, np.searchsorted(edges, values), -1)
        counts, usual = self.table(bins, len(edges) + 1), np.bincount(bins[is_present], minlength=len(edges) + 1)
        distance, surprises = distances(counts, usual.astype(float), is_ordered=True)
        if moves := list(self.habit("distance", distance, surprises)):
            yield from moves
            shifts = self._medians(values, counts, surprises) - np.nanmedian(values)
            yield from self.habit("rise", np.nan_to_num(shifts), surprises)
            yield from self.habit("fall", np.nan_to_num(-shifts), surprises)
        before = (self.starts[self.period_of] - 1).clip(0)
        is_outside = (values > np.fmax.accumulate(values)[before]) | (values < np.fmin.accumulate(values)[before])
        yield from self._novelty(is_outside, is_present)

    def _medians(self, values: Floats, counts: Floats, surprises: Floats) -> Floats:
        """Those of the periods whose values are lowest or highest. The others have NaN."""
        heights = counts @ np.arange(counts.shape[1]) / counts.sum(axis=1).clip(1)
        medians = np.full(len(self.rows), np.nan)
        for some in self._by_length():
            moved = some[surprises[some] >= LIKELY]
            moved = moved[np.argsort(heights[moved], kind="stable")]
            for period in {*moved[:MOST_MEDIANS], *moved[-MOST_MEDIANS:]}:
                cells = np.sort(values[self.starts[period] : self.starts[period] + self.rows[period]])
                medians[period] = cells[int(counts[period].sum()) // 2]
        return medians

    def _novelty(self, is_new: NDArray[np.bool_], is_present: NDArray[np.bool_]) -> Iterator[Habit]:
        """The highest share of cells unlike any before their period, once a third of the table has passed."""
        is_late = self.starts >= len(is_present) / 3
        count = np.bincount(self.period_of[is_new & is_present], minlength=len(self.rows)) * is_late
        rows = self.sums(is_present)
        yield from self.habit("outside", count / rows.clip(1), surprise(count, rows, 4 / is_present.sum()))

    def of_sizes(self, values: Floats, usual: dict[int, int], least_factor: float) -> Iterator[Habit]:
        """The largest part of a period that looked multiplied, and the largest that looked divided."""
        is_sized, sizes = np.abs(values) > 0, np.array(sorted(usual))
        codes = np.full(len(values), -1)
        codes[is_sized] = np.searchsorted(sizes, sizes_of(values[is_sized]))
        gains, shifts, parts = Mixtures(usual, sizes, least_factor).likeliest(self.table(codes, len(sizes)))
        yield from self.habit("larger", np.where(shifts > 0, parts, 0), gains)
        yield from self.habit("smaller", np.where(shifts < 0, parts, 0), gains)

    def range_of_means(self, values: Floats) -> float:
        """How far apart the periods' means lie, leaving out what chance explains."""
        is_known = ~np.isnan(values)
        rows, centred = self.sums(is_known).clip(1), np.where(is_known, values - np.nanmean(values), 0)
        means = self.sums(centred) / rows
        sure = np.sign(means) * (np.abs(means) - 4 * np.nanstd(values) / np.sqrt(rows)).clip(0)
        return float(np.ptp(sure))

    def clump(self, values: Floats) -> float:
        """How many times as much the sums of periods vary as they would if the rows were independent."""
        is_known, some = ~np.isnan(values), self.up_to(CLUMPED_PERIODS)._by_length()[-1]
        centred = np.where(is_known, values - np.nanmean(values), 0)
        clump = float((self.sums(centred)[some] ** 2).sum() / max((centred**2).sum(), 1e-12))
        return round(clump, 1) if clump >= 2 else 1

    def loosening(self, first: Floats, second: Floats, usual: float) -> Iterator[Habit]:
        """The largest share of their `usual` correlation that two columns of ranks lost in a period."""
        both = ~(np.isnan(first) | np.isnan(second))
        x, y, rows = np.where(both, first, 0), np.where(both, second, 0), self.sums(both).clip(1)
        xx, yy, xy = (self.sums(a * b) - self.sums(a) * self.sums(b) / rows for a, b in ((x, x), (y, y), (x, y)))
        lost = 1 - xy / np.sqrt((xx * yy).clip(1e-12)) / usual
        yield from self.habit("together", lost, rows * (lost.clip(0) * usual) ** 2 / 2)
