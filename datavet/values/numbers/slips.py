"""The slips that explain a stray number: a moved point, a lost or a wrong digit, another unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import NamedTuple

import numpy as np

from datavet.db.column_stats import Distribution
from datavet.values.numbers.strays import stray_groups

Conversion = tuple[float, float]
"""A factor and an offset."""
MOST_PLACES = 12
MOST_RUNS = 3
FEW_STRAYS, SHARE_OF_FEW_STRAYS = 5, 0.005
FEW_REPEATS, SHARE_OF_FEW_REPEATS = 2, 0.001


class Run(NamedTuple):
    """Neighbouring strays that have the same repair, or none."""

    low: float
    high: float
    repair: Conversion | None


@dataclass(frozen=True)
class Strays:
    """The strays on one side of a column's usual values."""

    numbers: Distribution
    usual: Distribution
    runs: tuple[Run, ...]
    are_slips: bool

    @property
    def are_above(self) -> bool:
        return bool(self.numbers.values[0] > self.usual.quantile(0.5))

    @property
    def factor(self) -> float:
        """How many times as large, or as small, the nearest one is as the last usual value."""
        usual = self.usual.values[self.usual.values != 0]
        stray, edge = (self.numbers.values[0], usual[-1]) if self.are_above else (self.numbers.values[-1], usual[0])
        return float(max(abs(stray / edge), abs(edge / stray)))

    @property
    def have_a_repair(self) -> bool:
        return all(run.repair for run in self.runs)


def strays_in(numbers: Distribution, units: Sequence[Conversion] = ()) -> list[Strays]:
    """A column's strays, with what explains them. `units` convert between units that the column may mix."""
    if not (groups := stray_groups(numbers)):
        return []
    usual = numbers.where(~np.isin(numbers.values, np.concatenate([group.values for group in groups])))
    both_ways = [*units, *((1 / factor, -offset / factor) for factor, offset in units)]
    return [_explained(group, usual, both_ways) for group in groups]


def _explained(strays: Distribution, usual: Distribution, units: Sequence[Conversion]) -> Strays:
    body = _Body(usual.where(usual.values != 0), units)
    values = [float(value) for value in strays.values]
    repairs = [body.repair(value) for value in values]
    runs = []
    for repair, members in groupby(zip(values, repairs, strict=True), key=lambda pair: pair[1]):
        run = [value for value, __ in members]
        runs.append(Run(run[0], run[-1], repair))
    # Many strays, or one that recurs, are a group of their own, unless one and the same slip gives each of them.
    is_one_slip = len(runs) == 1 and runs[0].repair is not None
    are_few = strays.total <= max(FEW_STRAYS, SHARE_OF_FEW_STRAYS * usual.total)
    are_single = strays.counts.max() <= max(FEW_REPEATS, SHARE_OF_FEW_REPEATS * usual.total)
    have_repairs = 2 * sum(map(bool, repairs)) > len(values)
    are_slips = (
        is_one_slip or have_repairs or (are_few and are_single and 2 * sum(map(body.may_give, values)) >= len(values))
    )
    if len(runs) > MOST_RUNS or not are_slips:
        runs = [Run(values[0], values[-1], None)]
    return Strays(strays, usual, tuple(runs), bool(are_slips))


class _Body:
    """A column's usual values other than 0, and what a slip can make of them."""

    def __init__(self, numbers: Distribution, units: Sequence[Conversion]) -> None:
        self.numbers, self.units = numbers, units
        self.low, self.high = float(numbers.values[0]), float(numbers.values[-1])
        self.is_whole = bool((numbers.values % 1 == 0).all())
        ends = sorted(abs(numbers.quantile(share)) for share in (0.01, 0.99))
        self.is_narrow = self.low * self.high > 0 and ends[1] < 10 * ends[0]
        """Whether the values span less than a power of ten, so that the place of a point is plain."""

    def repair(self, stray: float) -> Conversion | None:
        """The one conversion that gives the stray a usual value, with no digit made up."""
        fitting = list(self._conversions(stray))
        if len(fitting) != 1 or not self.is_narrow:
            return None
        [(factor, offset)] = fitting
        if (factor, offset) in self.units or not self.is_whole:
            return factor, offset
        # 12 was 120 among round readings. Among others, it may have been 125 or 112.
        has_lost_digits = factor > 1 and stray % 1 == 0
        if has_lost_digits and self.numbers.where(self.numbers.values % factor == 0).total < self.numbers.total / 2:
            return None
        return (factor, offset) if float(f"{stray * factor:.15g}") % 1 == 0 else None

    def may_give(self, stray: float) -> bool:
        """Whether some slip turns a usual value into this one."""
        return any(self._conversions(stray)) or any(map(self._holds, _retyped(stray)))

    def _conversions(self, stray: float) -> Iterator[Conversion]:
        points = [(float(f"1e{places}"), 0.0) for places in range(-MOST_PLACES, MOST_PLACES + 1) if places]
        return ((factor, offset) for factor, offset in [*points, *self.units] if self._holds(stray * factor + offset))

    def _holds(self, value: float) -> bool:
        """Whether it is among the usual values, or so near that the next one could be there."""
        room = 0.1 * min(self.high - self.low, abs(self.low), abs(self.high))
        return self.low - room <= value <= self.high + room


def _retyped(number: float) -> Iterator[float]:
    """The number with another first digit, with one more or one fewer in front, and with its first two swapped."""
    sign, text = -1 if number < 0 else 1, np.format_float_positional(abs(number), trim="-")
    texts = [digit + rest for digit in "0123456789" for rest in (text[1:], text)]
    texts += [text[1] + text[0] + text[2:]] if text[1:2].isdigit() else []
    return (sign * float(retyped) for retyped in texts)
