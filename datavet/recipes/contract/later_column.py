"""A column of a later file beside what the contract knows of it."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from datavet.recipes.contract.alarms import MOST_EXAMPLES, Alarm, AlarmKind, Example, Level
from datavet.recipes.contract.counting import sample_size
from datavet.recipes.contract.counts import ColumnCounts, Counts, SampledRow, Tally
from datavet.recipes.contract.days import has_months_for_days
from datavet.recipes.contract.figures import distances, segment_name
from datavet.recipes.contract.harm import Effects
from datavet.recipes.contract.records import WANDERING, ColumnContract, Contract, Measure
from datavet.recipes.contract.trees import Floats
from datavet.recipes.contract.wording import cell_of, shares_of
from datavet.text.translation import _

MOST_COPIES = 10
LARGE_MOVE = 0.2
"""As a distance. At the median, that is half a standard deviation."""
Mask = NDArray[np.bool_]


@dataclass(frozen=True)
class LaterFile:
    contract: Contract
    counts: Counts
    sample: list[SampledRow]
    """With each row as often as it stands for."""
    effects: Effects

    @classmethod
    def of(cls, contract: Contract, counts: Counts) -> Self:
        copies, most = np.array([row.copies for row in counts.sample], dtype=float), sample_size(contract)
        if len(copies) < most:
            copies = np.ceil(copies * min(1, 2 * most / max(1, counts.rows)))
        else:
            # One row that is very common is in the sample or out of it by luck.
            copies = copies.clip(max=MOST_COPIES)
        sample = [row for row, times in zip(counts.sample, copies, strict=True) for __ in range(int(times))]
        return cls(contract, counts, sample, Effects(contract.baseline, sample))

    @cached_property
    def columns(self) -> dict[str, "LaterColumn"]:
        """Those that the file has."""
        return {
            column.name: LaterColumn(self, column, at, self.counts.columns[column.name])
            for at, column in enumerate(self.contract.columns)
            if column.name in self.counts.columns
        }

    @cached_property
    def _times(self) -> tuple[float, float, float] | None:
        """The first table's span on the clock, this file's, and how far this file's middle lies after that table."""
        clock = self.columns.get(self.contract.clock or "")
        if not clock or clock.tally("out_of_range").count or clock.has_months_for_days or not clock.is_present.any():
            return None
        known = clock.known
        first, last = (known.dates.first, known.dates.last) if known.dates else clock.range
        early, middle, late = np.quantile(clock.numbers[clock.is_present], [0.05, 0.5, 0.95])
        return (last - first, (late - early) / 0.9, middle - last) if last > first else None

    @property
    def ahead(self) -> float:
        """How far the file lies after the first table, in spans of that table. With no clock it may be one."""
        return max(0, self._times[2] / self._times[0]) if self._times else 1

    @cached_property
    def period(self) -> int | None:
        """The place of the longest period that is well shorter than the file. None if the file mixes all periods."""
        periods, times = self.contract.periods, self._times
        if not periods or (times and not self.ahead and times[1] >= 0.75 * times[0]):
            return None
        fits = [
            period.span <= 0.75 * times[1] if times else period.rows <= 0.75 * self.counts.rows for period in periods
        ]
        return fits.index(True) if any(fits) else len(periods) - 1

    @cached_property
    def is_briefer_than_any_period(self) -> bool:
        if not (periods := self.contract.periods):
            return False
        return periods[-1].span > 2 * self._times[1] if self._times else periods[-1].rows > 2 * self.counts.rows


@dataclass(frozen=True)
class LaterColumn:
    file: LaterFile
    known: ColumnContract
    place: int
    counts: ColumnCounts

    @property
    def name(self) -> str:
        return self.known.name

    @property
    def is_target(self) -> bool:
        return self.name == self.file.contract.target

    @property
    def usual_cells(self) -> int:
        """The first table's filled cells."""
        return self.file.contract.rows - self.known.missing

    @property
    def range(self) -> tuple[float, float]:
        """That of the first table's numbers."""
        assert self.known.numbers
        return self.known.numbers.least, self.known.numbers.most

    @property
    def wanders(self) -> bool:
        """Whether it does so over long periods, or over those that are as short as this file."""
        return self.known.wanders or self.habit("distance") >= WANDERING

    @property
    def may_be_anything(self) -> bool:
        """Whether no period of the first table tells which of its values a file like this one should have."""
        return self.known.is_calendar or (self.file.is_briefer_than_any_period and "distance" in self.known.habits)

    @cached_property
    def has_months_for_days(self) -> bool:
        dates = self.known.dates
        return bool(dates and dates.any_day) and has_months_for_days(self.numbers[self.is_present])

    @cached_property
    def cells(self) -> list[Any]:
        """Those of the sample."""
        return [row.cells[self.place] for row in self.file.sample]

    @cached_property
    def numbers(self) -> Floats:
        """The sample's cells, with NaN for a gap and 1 for any label."""
        cells = [None if cell is None else 1 for cell in self.cells] if self.known.labels else self.cells
        return np.array(cells, dtype=float)

    @cached_property
    def segments(self) -> tuple[list[str], NDArray[np.int64]]:
        """The sample's distinct cells as segments are named, and each row's place among them."""
        places = {cell: at for at, cell in enumerate(dict.fromkeys(self.cells))}
        names = ["" if cell is None else segment_name(cell) for cell in places]
        return names, np.array([places[cell] for cell in self.cells])

    @property
    def is_present(self) -> Mask:
        return ~np.isnan(self.numbers)

    @cached_property
    def bins(self) -> tuple[Floats, Floats]:
        """The first table's counts and this file's. Labels that are not listed come first."""
        if labels := self.known.labels:
            listed = np.array(list(labels.counts.values()), dtype=float)
            others = labels.unlisted * labels.cells
            usual = np.concatenate([[others], listed * (labels.cells - others) / max(1, listed.sum())])
        else:
            usual = np.array(self.known.numbers.bins if self.known.numbers else [], dtype=float)
        return usual, np.array([self.counts.bins.get(at, 0) for at in range(len(usual))], dtype=float)

    @cached_property
    def distance(self) -> tuple[float, float]:
        """From the first table's values, and the surprise of that."""
        usual, counts = self.bins
        if not usual.sum() or not counts.sum():
            return 0, 0
        distance, surprise = distances(counts[None], usual, is_ordered=bool(self.known.numbers))
        return float(distance[0]), float(surprise[0]) / self.known.clump

    def habit(self, measure: Measure) -> float:
        """The furthest that a period as long as this file went."""
        furthest, period = self.known.habits.get(measure), self.file.period
        return furthest[period] if furthest and period is not None else 0

    def tally(self, kind: str) -> Tally:
        return self.file.counts.tallies.get(f"{kind}:{self.name}") or Tally(count=0, among=0)

    def tally_of(self, is_met: Mask, beside: Sequence["LaterColumn"] = ()) -> Tally:
        """The sample's rows that meet a condition, counted up to the whole file."""
        places = {(self.file.sample[at].file, self.file.sample[at].line): at for at in np.flatnonzero(is_met)}
        shown = [column for column in (self, *beside) if column.known.has_values]
        examples = [
            Example(file=file, line=line, cells={other.name: cell_of(other.known, other.cells[at]) for other in shown})
            for (file, line), at in sorted(places.items())[:MOST_EXAMPLES]
        ]
        rows = self.file.counts.rows
        return Tally(count=round(is_met.mean() * rows), among=rows, examples=tuple(examples))

    def level_of_a_move(self, distance: float = 1) -> Level:
        """Of a move beyond the column's habits. Where no baseline can tell its harm, its distance decides."""
        matters = None if self.is_target else self.file.effects.matters(self.known.origin)
        return "drifted" if matters or (matters is None and distance >= LARGE_MOVE) else "note"

    def alarm(self, kind: AlarmKind, level: Level, evidence: str, tally: Tally, before: str, after: str) -> Alarm:
        if self.name != self.known.origin:
            evidence = _("In its part {name}: {evidence}", name=repr(self.name), evidence=evidence)
        return Alarm(
            kind=kind,
            column=self.known.origin,
            level=level,
            evidence=evidence,
            rows=tally.count,
            examples=tally.examples,
            before=before,
            after=after,
            shares=tuple(shares_of(self.known, *self.bins)) if kind != "gaps" else (),
        )


Alarms = Iterator[Alarm]
