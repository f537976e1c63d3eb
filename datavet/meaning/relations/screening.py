"""Finding the few columns that, added or subtracted, cancel another. On logarithms, that finds products and ratios.

The search works on the differences between pairs of rows, in which any constant cancels. Its loss is the mean logarithm
of what is left over. That rewards rows in which a formula is exact, and hardly minds a wrong one, however large.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from datavet.meaning.relations.sample import Numbers

ROWS = 400
FEWEST_PAIRS = 20
CANDIDATES = 14
STARTS, RELATED_STARTS = 3, 4
RELATED = 0.25
LEAST_GAIN = 0.02
NEARLY_CANCELLED = 0.15
Differences = NDArray[np.float32]
Weights = dict[int, int]
"""How often each column is taken, by its place in the table."""


def paired_rows(table: Numbers) -> NDArray[np.intp]:
    """Some rows, in an order in which neighbours have their gaps in the same columns."""
    gaps = np.isnan(table[:ROWS])
    return np.lexsort(gaps[:, np.argsort(gaps.sum(axis=0), kind="stable")[-8:]].T)


def differences(table: Numbers, rows: NDArray[np.intp]) -> Numbers:
    return np.diff(table[rows], axis=0)


@dataclass(frozen=True)
class Screen:
    columns: Numbers
    """The differences of each column, one column in each row."""
    most_terms: int
    most_uses: int
    """How often one column may be taken, which in a product is its power."""

    def cancelling(self, response: Numbers, floor: float, barred: list[int]) -> Iterator[tuple[Weights, Numbers]]:
        """Sets of columns whose sum is close to the response, each with what is left over.

        Less than `floor` counts as nothing left.
        """
        if np.count_nonzero(np.abs(response) > 0) < FEWEST_PAIRS:
            return
        found: list[Weights] = []
        starts = [*self._best_moves(response, floor, barred)[:STARTS], *self._related(response, barred)]
        for place, sign in dict.fromkeys(starts):
            if any(weights.get(place, 0) * sign > 0 for weights in found):
                continue
            weights, left = self._descended(response - sign * self.columns[place], {place: sign}, floor, barred)
            if weights and weights not in found:
                found.append(weights)
                yield weights, left

    def _descended(self, left: Numbers, start: Weights, floor: float, barred: list[int]) -> tuple[Weights, Numbers]:
        weights = Counter(start)
        for __ in range(self.most_terms + 1):
            moves = self._best_moves(left, floor, barred)
            allowed = [(place, sign) for place, sign in moves if abs(weights[place] + sign) <= self.most_uses]
            if not allowed:
                break
            place, sign = allowed[0]
            weights[place] += sign
            left = left - sign * self.columns[place]
        for place in reversed(list(weights)):
            without = left + weights[place] * self.columns[place]
            if weights[place] and not _is_better(left, without, floor):
                weights[place], left = 0, without
        return {place: weight for place, weight in weights.items() if weight}, left

    def _best_moves(self, left: Numbers, floor: float, barred: list[int]) -> list[tuple[int, int]]:
        """The columns and signs that lessen the loss, the best first."""
        known = ~np.isnan(left)
        places = self._candidates(left, barred)
        if not (np.abs(left) > floor).any() or known.sum() < FEWEST_PAIRS or not len(places):
            return []
        moved = np.concatenate([left - self.columns[places], left + self.columns[places]])
        gains = np.nansum(_loss(left, floor) - _loss(moved, floor), axis=1) / known.sum()
        best = (at for at in np.argsort(-gains)[: 2 * STARTS] if gains[at] >= LEAST_GAIN)
        return [(int(places[at % len(places)]), 1 if at < len(places) else -1) for at in best]

    def _related(self, response: Numbers, barred: list[int]) -> list[tuple[int, int]]:
        """The columns that go most with the response. Where all three of `a = b + c` spread alike, no move gains."""
        agreement = self._directions @ _direction(response)
        agreement[barred] = 0
        best = (at for at in np.argsort(-np.abs(agreement))[:RELATED_STARTS] if abs(agreement[at]) >= RELATED)
        return [(int(at), 1 if agreement[at] > 0 else -1) for at in best]

    def _candidates(self, left: Numbers, barred: list[int]) -> NDArray[np.intp]:
        """In a wide table, the columns whose signs agree most with those of what is left, or disagree most."""
        if len(self.columns) <= CANDIDATES + len(barred):
            return np.setdiff1d(np.arange(len(self.columns)), barred)
        agreement = np.abs(self._directions @ _direction(left))
        agreement[barred] = -1
        return np.argpartition(-agreement, CANDIDATES)[:CANDIDATES]

    @cached_property
    def _directions(self) -> Differences:
        return np.stack([_direction(column) for column in self.columns])


def is_nearly_cancelled(response: Numbers, left: Numbers) -> bool:
    """Whether little is left in a good part of the pairs in which the response differs."""
    pairs = (np.abs(response) > 0) & ~np.isnan(left)
    if pairs.sum() < FEWEST_PAIRS:
        return False
    return bool((np.abs(left[pairs]) <= NEARLY_CANCELLED * np.abs(response[pairs])).mean() >= 0.4)


def _loss(left: Numbers, floor: float) -> Differences:
    return np.log(np.abs(left, dtype=np.float32) + np.float32(floor))


def _direction(values: Numbers) -> Differences:
    """A vector of length 1 in which no value outweighs the others."""
    sizes = np.abs(values[np.abs(values) > 0])
    if not len(sizes):
        return np.zeros(len(values), dtype=np.float32)
    bound = np.partition(sizes, at := len(sizes) * 3 // 4)[at]
    clipped = np.clip(np.where(np.isnan(values), 0, values), -bound, bound) / bound
    return np.asarray(clipped / np.sqrt(clipped @ clipped), dtype=np.float32)


def _is_better(left: Numbers, other: Numbers, floor: float) -> bool:
    """Whether less is left than in `other`, by more than chance. A rare part helps few rows, but harms none."""
    gains = _loss(other, floor) - _loss(left, floor)
    gains = gains[~np.isnan(gains)]
    if len(gains) < FEWEST_PAIRS or gains.mean() <= 0:
        return False
    return bool(gains.mean() * np.sqrt(len(gains)) > 3.5 * gains.std() or gains.min() > -0.01)
