"""Columns that were worked out from the target at one of several rates, as a tax or a loan's instalment is."""

from collections.abc import Iterator, Mapping

import numpy as np

from datavet.meaning.relations.sample import Numbers, Sample
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.readiness.rules.leaks.association import TrainingSample
from datavet.readiness.rules.leaks.one_column import Leak, timing_of
from datavet.text.formatting import counted, numeral, percent
from datavet.text.translation import _

FEWEST_ROWS, MOST_ROWS = 60, 2_000
FEWEST_ROWS_OF_A_RATE = 5
MOST_RATES = 200
LARGEST_FEE = 0.5
"""As a part of the target. A list price is near its discounted one, and is known before it."""
LEAST_CORRELATION = 0.2
LEAST_SHARE = 0.9
BY_CHANCE = 0.8
"""As a part of the rows that the rates explain."""
FEWEST_UNITS = 300
"""Of its rounding, in a usual cell. A few rates give any small count, such as a house's rooms from its price."""
NUDGE = 8
"""In units of the column's rounding. Moving the cells this far spoils a true rate, and no chance one."""


def fees(sample: TrainingSample, columns: Mapping[str, ExaminedColumn]) -> Iterator[tuple[str, Leak]]:
    """The columns that equal the target times one of a few rates, but for their own rounding.

    If the rounding is the target's, as with a tip and its bill, then the target was worked out from the column.
    """
    if sample.classifies:
        return
    rows = np.random.default_rng(0).permutation(len(sample.table))[:MOST_ROWS]
    target = sample.target.to_numpy(dtype=float)[rows]
    for name, column in columns.items():
        if not column.view.is_numeric or timing_of(column) in ("before_outcome", "calendar"):
            continue
        if sample.association(name).rank_correlation < LEAST_CORRELATION or (cells := sample.numbers(name)) is None:
            continue
        pairs = np.column_stack([cells[rows], target])
        # A pair that recurs would agree with itself on any rate.
        fee, amount = np.unique(pairs[(pairs > 0).all(axis=1)], axis=0).T
        if len(fee) >= FEWEST_ROWS and (leak := _as_a_fee(fee, amount)):
            yield name, leak


def _as_a_fee(fee: Numbers, amount: Numbers) -> Leak | None:
    units = Sample({"fee": fee, "amount": amount}, {})
    half, slack, size = units.unit("fee") / 2, units.unit("amount") / 2, float(np.median(fee / amount))
    if not half or size > LARGEST_FEE or np.median(fee) < FEWEST_UNITS * 2 * half:
        return None
    nudged = fee + 2 * half * np.random.default_rng(0).integers(-NUDGE, NUDGE + 1, len(fee))

    def beats_chance(most: int) -> bool:
        return _rates(nudged, half, amount, most)[1] <= BY_CHANCE * _rates(fee, half, amount, most)[1]

    if not beats_chance(1):
        return None
    rates, explained = _rates(fee, half, amount, MOST_RATES)
    if len(rates) < 2 or explained < LEAST_SHARE * len(fee) or not beats_chance(len(rates)):
        return None
    if slack * size < half and _rates(amount, slack, fee, len(rates))[1] >= LEAST_SHARE * explained:
        return None
    evidence = _(
        "But for rounding, it is the target times one of {count} rates, from {lowest} to {highest}, in {share} of "
        "{rows}.",
        count=numeral(len(rates)),
        lowest=numeral(min(rates), ".3g"),
        highest=numeral(max(rates), ".3g"),
        share=percent(explained, len(fee)),
        rows=counted(len(fee), "training row"),
    )
    return Leak(evidence)


def _rates(results: Numbers, rounding: float, bases: Numbers, most: int) -> tuple[list[float], int]:
    """The rates that give the most results from their bases, taken one by one, and the number of rows that have one."""
    rates, reach = list[float](), rounding + 1e-12 * np.abs(results)
    lows, highs = (results - reach) / bases, (results + reach) / bases
    while len(rates) < most and len(lows):
        starts = np.sort(lows)
        covered = np.arange(1, len(starts) + 1) - np.sort(highs).searchsorted(starts)
        if covered.max() < FEWEST_ROWS_OF_A_RATE:
            break
        rates.append(rate := float(starts[covered.argmax()]))
        is_left = (lows > rate) | (highs < rate)
        lows, highs = lows[is_left], highs[is_left]
    return rates, len(results) - len(lows)
