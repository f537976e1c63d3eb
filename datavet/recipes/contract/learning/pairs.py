"""What the sample shows of columns in pairs: segments, partners and dependencies."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import permutations

import numpy as np

from datavet.recipes.contract.chance import correlation, ranks
from datavet.recipes.contract.figures import LEAST_SPREAD, beyond_the_rest, figure_of, segment_name
from datavet.recipes.contract.learning.columns import Sampled
from datavet.recipes.contract.learning.replay import Codes, Replay
from datavet.recipes.contract.records import ColumnContract, Dependency, Figure, Segments
from datavet.recipes.contract.trees import Floats

MOST_SEGMENTS = 60
MOST_SEGMENTING = 6
MOST_PAIRS = 120
"""Of a column and one that segments it. A wide table gets fewer segmenting columns, and at least one."""
FEWEST_ROWS = 10
MOST_DEPENDENT = 20
MOST_PARTNERED = 300
LEAST_CORRELATION = 0.5
Sample = Mapping[str, Sampled]


def segmenting(columns: Sequence[ColumnContract], sample: Sample, target: str | None) -> list[str]:
    """The columns within whose labels the others are watched: those with a few labels first, and flags last."""
    found = {}
    for column in columns:
        if column.name != target and not column.is_calendar and (column.labels or column.numbers):
            counts = np.bincount(sample[column.name].codes + 1)[1:]
            # Whole numbers that are all about as common, as those of shops are, name segments too.
            is_coded = column.numbers and not column.numbers.fractions and counts.max() <= 3 * counts.min()
            if (column.labels or is_coded) and 2 <= len(counts) <= MOST_SEGMENTS:
                found[column.name] = (len(counts) == 2, len(counts))
    watched = sum(bool(column.numbers or column.missing) for column in columns)
    return sorted(found, key=found.__getitem__)[: min(MOST_SEGMENTING, max(1, MOST_PAIRS // max(1, watched)))]


def segments_of(column: ColumnContract, by: Sequence[str], sample: Sample, replay: Replay | None) -> Iterator[Segments]:
    figures: list[Figure] = ["gaps"] if column.missing else []
    if column.numbers:
        figures += ["size", "rank"] if len(column.numbers.sizes) > 1 else ["rank"]
    for figure in figures:
        values = figure_of(figure, sample[column.name].values, column.numbers)
        for name in by:
            if name != column.name and (segments := _segments(name, sample[name], figure, values, replay)):
                yield segments


def _segments(name: str, by: Sampled, figure: Figure, values: Floats, replay: Replay | None) -> Segments | None:
    codes, values = np.where(np.isnan(values), -1, by.codes), np.nan_to_num(values)
    labels = by.labels or [segment_name(value) for value in np.unique(by.values[by.is_present])]
    rows, sums, squares = (np.bincount(codes + 1, of, len(labels) + 1)[1:] for of in (None, values, values**2))
    if (rows >= FEWEST_ROWS).sum() < 2:
        return None
    means = sums / rows.clip(1)
    spreads = np.sqrt((squares / rows.clip(1) - means**2).clip(0))
    usual = {
        label: (int(count), round(float(mean), 3), round(float(spread), 3))
        for label, count, mean, spread in zip(labels, rows, means, spreads, strict=True)
        if count >= FEWEST_ROWS
    }
    moves = _furthest(replay, codes, values, means, spreads.clip(LEAST_SPREAD[figure])) if replay else 0
    return Segments(by=name, figure=figure, usual=usual, moves=round(moves, 3))


def _furthest(replay: Replay, codes: Codes, values: Floats, means: Floats, spreads: Floats) -> float:
    rows, sums = replay.table(codes, len(means)), replay.table(codes, len(means), values)
    changes = np.abs(beyond_the_rest(np.where(rows > 0, sums / rows.clip(1) - means, np.nan)))
    return float(changes.max(where=(rows > 1) & (changes * np.sqrt(rows) > 4 * spreads), initial=0))


def partners(columns: Sequence[ColumnContract], sample: Sample) -> Iterator[tuple[str, str, float, Floats, Floats]]:
    """Yield each number that goes closely with another: both names, their correlation, and both columns' ranks."""
    names = [column.name for column in columns if column.numbers and not column.is_calendar][:MOST_PARTNERED]
    if len(names) < 2:
        return
    ranked = np.full((len(names), len(sample[names[0]].values)), np.nan)
    for row, name in zip(ranked, names, strict=True):
        row[sample[name].is_present] = ranks(sample[name].values[sample[name].is_present]) - 0.5
    filled = np.nan_to_num(ranked)
    filled /= np.sqrt((filled**2).sum(axis=1, keepdims=True)).clip(1e-9)
    closeness = np.abs(filled @ filled.T) - 2 * np.eye(len(names))
    for at, other in enumerate(closeness.argmax(axis=1)):
        usual = correlation(ranked[at], ranked[other]) if closeness[at, other] >= LEAST_CORRELATION else 0
        if abs(usual) >= LEAST_CORRELATION:
            yield names[at], names[other], round(usual, 3), ranked[at], ranked[other]


def dependencies(columns: Sequence[ColumnContract], sample: Sample) -> Iterator[Dependency]:
    """Yield at most one key for each column. Labels that come and go with time settle nothing for later."""
    names = [
        column.name
        for column in columns
        if column.labels and column.labels.is_whole and not (column.is_calendar or column.wanders)
    ]
    names, settled = sorted(names, key=lambda name: len(sample[name].labels))[:MOST_DEPENDENT], set[tuple[str, str]]()
    codes = {name: sample[name].codes for name in names}
    for key, name in permutations(names, 2):
        keys, labels = sample[key].labels, sample[name].labels
        if len(keys) < len(labels) or (name, key) in settled or any(name == other for __, other in settled):
            continue
        both = (codes[key] >= 0) & (codes[name] >= 0)
        table = np.bincount(codes[key][both] * len(labels) + codes[name][both], minlength=len(keys) * len(labels))
        table = table.reshape(len(keys), len(labels))
        common = table[table.sum(axis=1) >= FEWEST_ROWS]
        # Under a label that nearly all rows have, any key would seem to settle it.
        if (table > 0).sum(axis=1).max() == 1 and common.sum() - common.sum(axis=0).max() >= 5 * FEWEST_ROWS:
            settled.add((key, name))
            known = {keys[at]: labels[int(row.argmax())] for at, row in enumerate(table) if row.sum() >= FEWEST_ROWS}
            yield Dependency(key=key, column=name, labels=known)
