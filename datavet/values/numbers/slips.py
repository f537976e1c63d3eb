"""The slips that explain a stray number: a moved point, a lost or a wrong digit, another unit."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from decimal import Decimal
from itertools import groupby
from typing import NamedTuple

import numpy as np

from datavet.db.column_stats import Distribution
from datavet.values.numbers.strays import stray_groups

Conversion = tuple[float, float]
"""A factor and an offset."""
MOST_PLACES = 12
MOST_RUNS = 3
RARE = 0.005
"""No repair puts a value among this share at either end."""
REMOTE = 30
"""A stray so many times the largest usual value is no neighbouring group."""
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


def strays_in(numbers: Distribution, units: Sequence[Conversion] = (), scattered: bool = False) -> list[Strays]:
    """A column's strays, with what explains them. `units` convert between units that the column may mix."""
    if not (groups := stray_groups(numbers, scattered)):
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
    are_slips = 2 * sum(map(bool, repairs)) > len(values) or _are_slips(strays, body)
    if len(runs) > MOST_RUNS or not are_slips:
        runs = [Run(values[0], values[-1], None)]
    return Strays(strays, usual, tuple(runs), are_slips)


def _are_slips(strays: Distribution, body: "_Body") -> bool:
    """Whether strays with no repair are slips all the same. Many near a wide body, or one that recurs, are a group."""
    values, rows = [float(value) for value in strays.values], body.numbers.total
    if all(map(body.lacks_a_digit, values)):
        return True
    are_few = strays.total <= max(FEW_STRAYS, SHARE_OF_FEW_STRAYS * rows)
    are_remote = np.abs(strays.values).min() > REMOTE * max(abs(body.low), abs(body.high))
    are_single = strays.counts.mean() <= max(FEW_REPEATS, SHARE_OF_FEW_REPEATS * rows)
    are_explained = 2 * sum(map(body.may_give, values)) >= len(values)
    return bool((are_few or are_remote or body.is_narrow) and are_single and are_explained)


class _Body:
    """A column's usual values other than 0, and what a slip can make of them."""

    def __init__(self, numbers: Distribution, units: Sequence[Conversion]) -> None:
        self.numbers, self.units = numbers, units
        self.low, self.high = float(numbers.values[0]), float(numbers.values[-1])
        self.decimals = max(map(_decimals, numbers.values))
        ends = sorted(abs(numbers.quantile(share)) for share in (0.01, 0.99))
        self.is_narrow = self.low * self.high > 0 and ends[1] < 10 * ends[0]
        """Whether the values span less than a power of ten, so that the place of a point is plain."""

    def repair(self, stray: float) -> Conversion | None:
        """The one conversion that gives the stray a usual value, with no digit made up."""
        fitting = list(self._conversions(stray))
        if len(fitting) != 1 or not self.is_narrow:
            return None
        [(factor, offset)] = fitting
        mended = float(f"{stray * factor + offset:.15g}")
        if not self.numbers.quantile(RARE) <= mended <= self.numbers.quantile(1 - RARE):
            return None
        if (factor, offset) in self.units:
            return factor, offset
        # 12 was 120 among round readings. Among others, it may have been 125 or 112.
        has_lost_digits = factor > 1 and stray % 1 == 0 and not self.decimals
        if has_lost_digits and self.numbers.where(self.numbers.values % factor == 0).total < self.numbers.total / 2:
            return None
        # 600,000,000 was never 6, while -23550520 is -23.55052 without its point.
        is_invented = factor < 1e-3 and stray % 1_000 == 0
        return None if is_invented or _decimals(mended) > self.decimals else (factor, offset)

    def lacks_a_digit(self, stray: float) -> bool:
        return self.is_narrow and self._holds(10 * stray)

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


def _decimals(number: float) -> int:
    return max(0, -int(Decimal(f"{number:.15g}").as_tuple().exponent))


def _retyped(number: float) -> Iterator[float]:
    """The number with another first digit, with one more or one fewer in front, and with its first two swapped."""
    sign, text = -1 if number < 0 else 1, np.format_float_positional(abs(number), trim="-")
    texts = [digit + rest for digit in "0123456789" for rest in (text[1:], text)]
    texts += [text[1] + text[0] + text[2:]] if text[1:2].isdigit() else []
    return (sign * float(retyped) for retyped in texts)
