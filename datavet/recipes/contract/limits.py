"""The contract's plain limits: conditions that at most a share of a column's cells may meet, in a file of any size.

They are the part of the contract that `suite.json` expresses, and of which `transform` warns.
"""

import math
from collections.abc import Iterator
from dataclasses import dataclass

from datavet.recipes.contract.records import ColumnContract, Contract

FEWEST_ROWS = 20
"""What held in fewer rows says too little about later ones, unless they are absurd."""
LARGEST = 1.7e308
ABSURD = 10
"""One value breaks the contract if it lies this many times as far out as the limits."""


@dataclass(frozen=True)
class Limit:
    kind: str
    """That of its alarm."""
    condition: str
    """The kind of its `Condition`."""
    tolerance: float


def limits_of(contract: Contract, column: ColumnContract) -> Iterator[Limit]:
    """Yield the column's limits. What never happened in `n` rows may happen a few times in `n` more."""
    if column.numbers:
        yield Limit("out_of_range", "absurd", 0)
    if (present := contract.rows - column.missing) < FEWEST_ROWS:
        return
    if not column.missing and column.name != contract.target:
        yield Limit("gaps", "gaps", _rounded(max(0.01, 10 / contract.rows)))
    if column.numbers and column.numbers.never_negative:
        yield Limit("negative", "negative", 0)
    if column.numbers or column.dates:
        yield Limit("out_of_range", "out_of_range", _rounded(max(0.005, 5 / present)))
    is_settled = not column.is_calendar and "outside" not in column.habits
    if is_settled and (labels := column.labels) and labels.is_whole and labels.unlisted <= 0.01:
        yield Limit("new_labels", "new_labels", _rounded(0.05 + 10 / present))


def is_past_a_limit(contract: Contract, column: ColumnContract, condition: str, count: int, among: int) -> bool:
    """Whether too many cells meet a condition, by the arithmetic of Great Expectations."""
    limits = (limit for limit in limits_of(contract, column) if limit.condition == condition)
    return bool(count) and any((among - count) / among < round(1 - limit.tolerance, 4) for limit in limits)


def absurd_ends(column: ColumnContract) -> tuple[float, float]:
    assert column.numbers
    (low, high), least, most = column.numbers.limits, column.numbers.least, column.numbers.most
    return max(least - ABSURD * (least - low), -LARGEST), min(most + ABSURD * (high - most), LARGEST)


def _rounded(share: float) -> float:
    return math.ceil(round(share * 1e4, 6)) / 1e4
