"""Finding a part of a column's cells on another scale, from their orders of magnitude."""

from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from datavet.recipes.contract.trees import Floats

STEPS = 4
"""Sizes in a power of ten."""
FURTHEST = 9 * STEPS
"""The largest factor that is tried is a billion."""
PARTS = np.array([0.005, 0.01, 0.02, 0.04, 0.08, 0.15, 0.25, 0.4, 0.6, 0.8, 1])
SMOOTHING = {-2: 0.03, -1: 0.2, 0: 0.54, 1: 0.2, 2: 0.03}


def sizes_of(values: Floats) -> NDArray[np.int64]:
    """The order of magnitude of each value, none of which is 0."""
    return np.asarray(np.floor(np.log10(np.abs(values)) * STEPS + 0.5), dtype=np.int64)


def size_sql(value: str) -> str:
    return f"floor(log10(nullif(abs({value}), 0)) * {STEPS} + 0.5)::INTEGER"


@dataclass(frozen=True)
class Mixtures:
    """The ways in which cells of these `sizes` could be the `usual` ones, with a part multiplied by one factor."""

    usual: Mapping[int, int]
    sizes: NDArray[np.int64]
    least_factor: float
    """In powers of ten."""

    @cached_property
    def shifts(self) -> NDArray[np.int64]:
        reach = max(self.sizes.max() - min(self.usual), max(self.usual) - self.sizes.min())
        shifts = np.arange(-min(reach, FURTHEST), min(reach, FURTHEST) + 1)
        return shifts[np.abs(shifts) >= self.least_factor * STEPS]

    def chances(self, shifts: NDArray[np.int64]) -> Floats:
        """Of each size, in a row for each shift. A size that was never seen has that of a third of a cell."""
        first, counts = min(self.usual) - 3, np.zeros(max(self.usual) - min(self.usual) + 7)
        for step, weight in SMOOTHING.items():
            counts[np.array(list(self.usual)) - first + step] += weight * np.array(list(self.usual.values()))
        places = (self.sizes[None] - shifts[:, None] - first).clip(0, len(counts) - 1)
        return np.asarray((counts[places] + 0.3) / counts.sum())

    def likeliest(self, counts: Floats) -> tuple[Floats, NDArray[np.int64], Floats]:
        """For each row of counts by size: the best mixture's gain in log-likelihood, its shift and its part.

        The gain is over the best small shift of the whole column, which is drift and no other scale.
        """
        if not len(self.shifts):
            return np.zeros(len(counts)), np.zeros(len(counts), dtype=np.int64), np.zeros(len(counts))
        reach = int(np.ceil(self.least_factor * STEPS)) - 1
        whole = (counts @ np.log(self.chances(np.arange(-reach, reach + 1))).T).max(axis=1)
        parts = PARTS[:, None, None]
        mixed = (1 - parts) * self.chances(np.array([0])) + parts * self.chances(self.shifts)
        fits = counts @ np.log(mixed).reshape(-1, len(self.sizes)).T
        part, shift = np.divmod(fits.argmax(axis=1), len(self.shifts))
        return fits.max(axis=1) - whole, self.shifts[shift], PARTS[part]

    def telling(self, shift: int, part: float) -> NDArray[np.int64]:
        """The sizes at which four cells in five belong to the multiplied part."""
        unmoved, moved = self.chances(np.array([0, shift]))
        return np.asarray(self.sizes[part * moved > 4 * max(1 - part, 0.5) * unmoved])
