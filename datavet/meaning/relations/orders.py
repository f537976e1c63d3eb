"""Pairs of columns of which one is never below the other, such as an end and its start.

Most pairs of numbers are ordered merely because their sizes differ, and many overlap a little by habit. A real bound
shows as an edge: rows crowd up to it, and hardly any lies just beyond it.
"""

from collections import Counter
from collections.abc import Iterator

import numpy as np

from datavet.meaning.relations.candidates import pairs_of_times
from datavet.meaning.relations.fitting import FEWEST_ROWS, MOST_BROKEN, keeps
from datavet.meaning.relations.records import DAY, Cells, Relation, Term
from datavet.meaning.relations.sample import Numbers, Sample

ROWS_TO_SCREEN = 150
EDGE = 10
"""So many times as many rows lie just within a bound as just beyond it."""
MOST_BROKEN_NUMBERS = 0.02
FEWEST_ROWS_OF_NUMBERS = 200
FEWEST_VALUES = 15
MOST_BOUNDS = 4
"""A column of numbers that is in more orders than this is one of many sizes, such as the same count in each year."""
LEAST_BROKEN_BY_CHANCE = 0.2


def orders(sample: Sample) -> Iterator[Relation]:
    candidates = [*(_order_of_times(sample, *pair) for pair in pairs_of_times(sample)), *_orders_of_numbers(sample)]
    for order in candidates:
        misses = order.miss(sample.cells)
        rows, is_broken = np.count_nonzero(~np.isnan(misses)), ~keeps(order, sample.cells)
        if rows < (FEWEST_ROWS if order.times else FEWEST_ROWS_OF_NUMBERS) or (misses > 0).sum() < 0.2 * rows:
            continue
        broken = {name: sample.cells[name][is_broken] for name in order.columns}
        if has_an_edge(order, sample.cells, broken, is_broken.sum() / rows):
            yield order


def has_an_edge(order: Relation, cells: Cells, broken: Cells, broken_share: float) -> bool:
    """Whether the rows that break an order are errors, and not the tail of a smooth distribution.

    `cells` is a sample of all rows, and `broken` one of those that break it.
    """
    if broken_share > (MOST_BROKEN if order.times else MOST_BROKEN_NUMBERS):
        return False
    for distances, beyond in zip(_distances(order, cells), _distances(order, broken), strict=True):
        if not len(beyond):
            continue
        within, width = distances[distances > 0], -np.median(beyond)
        if (within <= width).sum() < EDGE * broken_share / 2 * len(distances):
            return False
        # A wrong number is far off. Near misses show that one column is only usually the greater.
        if not order.times and width < np.median(within) / 2:
            return False
    return True


def _distances(order: Relation, cells: Cells) -> Iterator[Numbers]:
    """How far each row is within the bound. Skewed numbers all crowd near 0, so theirs is also taken as a share."""
    high, low = (cells[name] for name in order.columns)
    sizes = np.abs(high) + np.abs(low)
    distances, sizes = (high - low)[sizes > 0], sizes[sizes > 0]
    yield distances
    if not order.times:
        yield distances / sizes


def _order_of_times(sample: Sample, first: str, last: str) -> Relation:
    # A bare date stands for its whole day.
    rounding = {last: DAY - 1.0} if sample.unit(last) == DAY != sample.unit(first) else {}
    return Relation(column=last, comparison=">=", terms=(Term.of(first),), times=(first, last), rounding=rounding)


def _orders_of_numbers(sample: Sample) -> Iterator[Relation]:
    pairs = list(_overlapping_pairs(sample))
    uses = Counter(name for pair in pairs for name in pair)
    for low, high in (pair for pair in pairs if max(uses[name] for name in pair) <= MOST_BOUNDS):
        order = Relation(column=high, comparison=">=", terms=(Term.of(low),))
        if all(map(_is_crowded, _distances(order, sample.cells))) and all(
            len(np.unique(sample.present(name))) >= FEWEST_VALUES for name in order.columns
        ):
            yield order


def _is_crowded(distances: Numbers) -> bool:
    within = distances[distances > 0]
    return bool(len(within) and (distances <= np.median(within) / 4).mean() >= 0.08)


def _overlapping_pairs(sample: Sample) -> Iterator[tuple[str, str]]:
    """Pairs of numbers that are in order within nearly every row, and would often not be across rows."""
    if len(names := sample.numbers()) < 2:
        return
    table = np.ascontiguousarray(sample.table(names)[:ROWS_TO_SCREEN].T)
    is_filled, others = ~np.isnan(table), np.roll(table, 1, axis=1)
    both = is_filled.astype(np.float32) @ is_filled.T.astype(np.float32)
    for high, values in enumerate(table):
        lows = np.flatnonzero((values < table).sum(axis=1) <= 3 * MOST_BROKEN_NUMBERS * both[high])
        by_chance = (values < others[lows]).sum(axis=1) > LEAST_BROKEN_BY_CHANCE * both[high, lows]
        yield from ((names[low], names[high]) for low in lows[by_chance] if low != high)
