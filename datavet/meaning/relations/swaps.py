"""Rows in which two columns have changed places: neither cell fits its own column, and each fits the other."""

from collections.abc import Iterator, Mapping
from itertools import combinations
from typing import NamedTuple

import numpy as np

from datavet.meaning.relations.sample import Numbers, Sample

FEWEST_ROWS = 3
MOST_SHARE = 0.3
FEWEST_VALUES = 5
STRAY = 3
"""In robust standard deviations."""
FEWEST_LABELS = 2
TIMES_AS_COMMON = 2.5
Range = tuple[float, float]


class SwappedNumbers(NamedTuple):
    columns: tuple[str, str]
    ranges: tuple[Range, Range]
    """The usual values of each."""


class SwappedLabels(NamedTuple):
    columns: tuple[str, str]
    labels: tuple[tuple[str, ...], tuple[str, ...]]
    """For each column, its own labels that also stand in the other."""


def swapped_numbers(sample: Sample) -> Iterator[SwappedNumbers]:
    names = [name for name in sample.numbers() if _varies(sample.present(name))]
    if len(names) < 2:
        return
    table = np.arcsinh(sample.table(names) * 100)
    centres = np.nanmedian(table, axis=0)
    scales = 1.48 * np.nanmedian(np.abs(table - centres), axis=0)
    is_stray = (np.abs(table - centres) > STRAY * scales).astype(np.float32)
    is_apart = np.abs(centres[:, None] - centres) > STRAY * np.minimum(scales[:, None], scales)
    for first, second in np.argwhere(np.triu(is_apart & (is_stray.T @ is_stray >= FEWEST_ROWS))):
        pair = table[:, [first, second]]
        filled = ~np.isnan(pair).any(axis=1)
        pair, centre, scale = pair[filled], centres[[first, second]], scales[[first, second]]
        as_they_are, changed = (np.abs(cells - centre) / scale for cells in (pair, pair[:, ::-1]))
        is_swapped = (as_they_are**2).sum(axis=1) - (changed**2).sum(axis=1) > STRAY**2
        if FEWEST_ROWS <= is_swapped.sum() <= MOST_SHARE * len(pair) and _mirrors(pair[is_swapped], pair[~is_swapped]):
            low, high = (_range(values) for values in pair[~is_swapped].T)
            yield SwappedNumbers((names[first], names[second]), (low, high))


def _varies(values: Numbers) -> bool:
    """Debit and credit take turns at being 0, which looks like a swap and is none."""
    counts = np.unique(values, return_counts=True)[1]
    return len(counts) >= FEWEST_VALUES and counts.max() < len(values) / 2


def _mirrors(odd: Numbers, usual: Numbers) -> bool:
    """Whether the odd rows, once swapped, are ordinary ones, and no smooth tail leads to them."""
    lows, highs = np.quantile(usual, [0.01, 0.99], axis=0)
    is_inside, fits_the_other = ((cells >= lows) & (cells <= highs) for cells in (odd, odd[:, ::-1]))
    places = (usual < np.median(odd[:, ::-1], axis=0)).mean(axis=0)
    is_central = (np.abs(places - 0.5) <= min(0.45, 0.15 + 1 / np.sqrt(len(odd)))).all()
    gaps = (usual[:, 0] - usual[:, 1]) * np.sign(np.median(usual[:, 0] - usual[:, 1]))
    in_the_valley = (gaps < np.quantile(np.abs(odd[:, 0] - odd[:, 1]), 0.25) / 3).sum()
    is_apart = in_the_valley <= len(odd) / 2 and (~is_inside).all(axis=1).mean() >= 0.6
    # Two shares of one whole mirror each other by nature.
    is_a_share = np.corrcoef(np.sinh(usual).T)[0, 1] < -0.5
    is_varied = len(np.unique(odd, axis=0)) >= FEWEST_ROWS
    return bool(is_central and is_varied and not is_a_share and is_apart and fits_the_other.all(axis=1).mean() >= 0.66)


def _range(values: Numbers) -> Range:
    """In the column's own scale, with room for values that the sample lacks."""
    low, high = np.quantile(values, [0.005, 0.995])
    room = (high - low) / 4
    low, high = (float(f"{np.sinh(end) / 100:.4g}") for end in (low - room, high + room))
    return low, high


def swapped_labels(counts: Mapping[str, Mapping[str, int]]) -> Iterator[SwappedLabels]:
    """Pairs of columns of which each has a few cells with labels that are far commoner in the other.

    The caller must still check that those cells stand in the same rows.
    """
    for first, second in combinations(counts, 2):
        ours, theirs = counts[first], counts[second]
        shared = sorted(ours.keys() & theirs.keys())
        own = [
            tuple(label for label in shared if home[label] >= TIMES_AS_COMMON * away[label])
            for home, away in [(ours, theirs), (theirs, ours)]
        ]
        if min(map(len, own)) >= FEWEST_LABELS and sum(map(len, own)) >= 0.8 * len(shared):
            yield SwappedLabels((first, second), (own[0], own[1]))
