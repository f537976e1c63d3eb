"""The figures by which the first table's periods and a later file are both compared with the first table."""

import numpy as np

from datavet.recipes.contract.records import Numbers
from datavet.recipes.contract.trees import Floats

SEGMENT_STEPS = {"size": 0.7, "rank": 0.25, "gaps": 0.3}
"""The least change in a segment's mean that counts."""
LEAST_SPREAD = {"size": 0.15, "rank": 0.12, "gaps": 0.2}


def distances(counts: Floats, usual: Floats, is_ordered: bool) -> tuple[Floats, Floats]:
    """For each row of counts by bin: its distance from the `usual` counts, and the surprise of that.

    For numbers it is the largest difference of the cumulative shares. For labels, it is the share of the cells that
    would have to change.
    """
    rows = np.maximum(counts.sum(axis=1), 1)
    shares, expected = counts / rows[:, None], usual / usual.sum()
    weight = 1 / (1 / rows + 1 / usual.sum())
    if is_ordered:
        distance = np.abs((shares - expected).cumsum(axis=1)).max(axis=1)
        # The mean rank is the keener test of a shift.
        shift = (shares - expected) @ (expected.cumsum() - expected / 2)
        return distance, weight * np.maximum(2 * distance**2, 6 * shift**2)
    distance = np.abs(shares - expected).sum(axis=1) / 2
    by_chance = 0.4 * np.sqrt(expected * (1 - expected)).sum() / np.sqrt(weight)
    return distance, 2 * weight * np.maximum(distance - by_chance, 0) ** 2


def figure_of(figure: str, values: Floats, numbers: Numbers | None) -> Floats:
    """For each cell: whether it is missing, its power of ten, or its rank among the first table's. NaN for none."""
    if figure == "gaps" or not numbers:
        return np.isnan(values).astype(float)
    if figure == "size":
        return np.asarray(np.log10(np.abs(np.where(values == 0, np.nan, values))))
    bins = np.array(numbers.bins)
    middles = (bins.cumsum() - bins / 2) / bins.sum()
    return np.where(np.isnan(values), np.nan, middles[np.searchsorted(numbers.edges, values)])


def beyond_the_rest(changes: Floats) -> Floats:
    """Each segment's change, less what the segments in its row have in common. NaN stands for an absent segment."""
    ordered = np.sort(np.hstack([changes, np.zeros((len(changes), 1))]), axis=1)
    known, rows = (~np.isnan(ordered)).sum(axis=1), np.arange(len(changes))
    common = (ordered[rows, (known - 1) // 2] + ordered[rows, known // 2]) / 2
    return np.asarray(changes - common[:, None])


def segment_name(cell: float | str) -> str:
    return cell if isinstance(cell, str) else f"{cell:.15g}"
