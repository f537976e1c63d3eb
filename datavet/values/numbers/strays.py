"""Finding the few numbers that no tail of their column accounts for.

A long tail thins out steadily: from one value to the next, the distance from the median grows by a factor that the
values before it foretell (Hill's estimate of a Pareto tail). A stray lies beyond a gap that they make very unlikely.
"""

from collections.abc import Iterator

import numpy as np
from numpy.typing import NDArray

from datavet.db.column_stats import Distribution, Mask

FEWEST_ROWS = 30
FEWEST_USUAL_VALUES = 3
MOST_STRAYS = 0.03
NARROWEST_GAP = 5
"""A stray is at least so many times as far from the median as the last usual value."""
MOST_CHANCE, MOST_CHANCE_IN_A_HEAVY_TAIL = 2e-3, 1e-5
HEAVY_TAIL = 0.85
"""Ratios have a tail index of 1, and a bell less than 0.5."""
BELL_TAIL, WEIGHT_OF_A_BELL = 0.2, 10
"""A tail with few values is taken for a bell's, as if so many more values had shown that."""
NEAR_ZERO = 0.05
"""Where many values are so small a part of the median, still smaller ones are no surprise."""
TAIL_VALUES = 30
FEWEST_FOR_A_HEAVY_TAIL = 16
INNER_TAIL = 0.2
"""The values between this share of the rows and `MOST_STRAYS` show how a tail thins out, whatever lies beyond."""
NARROWEST_STEP, NEAREST_STEP, FARTHEST_STEP = 2, 10, 100
"""The gap before scattered strays, and the least size of the first and last, times the inner tail's end."""
MOST_CHANCE_OF_STEPS = 1e-5


def stray_groups(numbers: Distribution, scattered: bool = False) -> list[Distribution]:
    """The strays above the other numbers, below them, and between them and 0. No slip turns a 0 into another value.

    With `scattered`, also large ones of many sizes, which hide each other by looking like a tail.
    """
    others = numbers.where(numbers.values != 0)
    if others.total < FEWEST_ROWS or len(others.values) <= FEWEST_USUAL_VALUES:
        return []
    most = max(3, MOST_STRAYS * others.total)
    groups, taken = [], np.zeros(len(others.values), dtype=bool)
    with np.errstate(over="ignore", invalid="ignore"):
        are_scattered = _beyond_a_power_law(others) if scattered else np.zeros_like(taken)
        for distances in _distances(others, has_zeros=numbers.total - others.total > most):
            is_stray = (_beyond_a_gap(distances, others.counts, most) | (are_scattered & (distances > 0))) & ~taken
            taken |= is_stray
            groups += [others.where(is_stray)] if is_stray.any() else []
    return groups if (~taken).sum() >= FEWEST_USUAL_VALUES else []


def _distances(numbers: Distribution, has_zeros: bool) -> Iterator[NDArray[np.float64]]:
    """How far out each value lies, in each direction. Towards 0, a tenth of the median is as far as ten times it."""
    middle = numbers.quantile(0.5)
    nearest = min(numbers.quantile(0.03) / middle, numbers.quantile(0.97) / middle)
    if not has_zeros and numbers.values[0] * numbers.values[-1] > 0 and nearest > NEAR_ZERO:
        yield middle / numbers.values - 1
    yield numbers.values - middle
    yield middle - numbers.values


def _beyond_a_gap(distances: NDArray[np.float64], counts: NDArray[np.float64], most: float) -> Mask:
    """Which values lie beyond the innermost gap that the tail before it does not account for."""
    order = np.argsort(-distances)[: int((distances > 0).sum())]
    if not len(order):
        return distances > 0
    nearest = np.abs(distances[distances != 0]).min()
    logs = np.log(np.append(distances[order], nearest).clip(max=np.finfo(float).max))
    gaps = -np.diff(logs)
    spacings = gaps * np.arange(1, len(gaps) + 1)
    for at in np.flatnonzero((gaps >= np.log(NARROWEST_GAP)) & (np.cumsum(counts[order]) <= most))[::-1]:
        inner = spacings[at + 1 :]
        tail = inner[: min(TAIL_VALUES, len(inner) // 3)]
        total, weight = tail.sum() + BELL_TAIL * WEIGHT_OF_A_BELL, len(tail) + WEIGHT_OF_A_BELL
        chance = (at + 1) * (1 + spacings[at] / total) ** -weight
        is_heavy = _is_heavy(logs[at + 1 : -1], counts[order[at + 1 :]])
        if chance < (MOST_CHANCE_IN_A_HEAVY_TAIL if is_heavy else MOST_CHANCE):
            return distances >= float(distances[order[at]])
    return np.zeros(len(distances), dtype=bool)


def _beyond_a_power_law(numbers: Distribution) -> Mask:
    """Which values are so large that even a power law through the inner tail would not give so many of them."""
    falling, rows = numbers.values[::-1], np.cumsum(numbers.counts[::-1])
    none = np.zeros(len(falling), dtype=bool)
    outer, inner = np.searchsorted(rows, [max(FEWEST_FOR_A_HEAVY_TAIL, MOST_STRAYS * rows[-1]), INNER_TAIL * rows[-1]])
    if rows[inner] < 3 * rows[outer] or falling[inner] <= 0 or falling[0] < FARTHEST_STEP * falling[outer]:
        return none
    from scipy.special import gammainc

    index = np.log(falling[outer] / falling[inner]) / np.log(rows[inner] / rows[outer])
    ratios = falling[:outer] / falling[outer]
    chances = gammainc(rows[:outer], rows[outer] * ratios ** (-1 / max(index, BELL_TAIL)))
    is_a_step = (ratios >= NEAREST_STEP) & (falling[:outer] >= NARROWEST_STEP * falling[1 : outer + 1])
    steps = np.flatnonzero(is_a_step & (chances < MOST_CHANCE_OF_STEPS))
    return numbers.values >= float(falling[steps[-1]]) if len(steps) else none


def _is_heavy(logs: NDArray[np.float64], counts: NDArray[np.float64]) -> bool:
    """Whether these falling logarithms of distances are those of a power law, well inside any further strays."""
    rows = np.cumsum(counts)
    if not len(rows) or rows[-1] < FEWEST_FOR_A_HEAVY_TAIL:
        return False
    ranks = np.array([max(3, rows[-1] / 20), rows[-1] / 2])
    outer, middle = logs[np.searchsorted(rows, ranks)]
    return bool(outer - middle > HEAVY_TAIL * np.log(ranks[1] / ranks[0]))
