"""Equations that a sample may keep: sums, products, the time between two dates, and weighted sums."""

from collections.abc import Iterator, Sequence
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from datavet.meaning.relations.records import PERIODS, Factor, Relation, Term
from datavet.meaning.relations.sample import Numbers, Sample
from datavet.meaning.relations.screening import Screen, differences, is_nearly_cancelled, paired_rows

MOST_TERMS, MOST_FACTORS = 14, 4
MOST_RATES = 25
"""A column of percentages with more values than this is a change that was worked out, and no discount or tax."""
ROWS_FOR_TIMES = 60
MOST_WEIGHTED, MOST_AMOUNTS = 40, 60
TIMES_IN_REACH = 40
"""Each date is paired with this many of the dates that follow it in the table."""


def sums_and_products(sample: Sample) -> Iterator[Relation]:
    """Their constants are still to be fitted."""
    names = sample.numbers()
    if len(names) < 2:
        return
    table = sample.table(names)
    rows = paired_rows(table)
    sums = Screen(np.ascontiguousarray(differences(table, rows).T), MOST_TERMS, most_uses=1)

    def completed(place: int, response: Numbers, barred: list[int], *given: Term) -> Iterator[Relation]:
        floor = max(sample.unit(names[place]), 1e-6 * float(np.nanmax(np.abs(response), initial=1e-20))) / 2
        for weights, left in sums.cancelling(response, floor, barred):
            if is_nearly_cancelled(response, left):
                terms = (Term.of(names[at], weight) for at, weight in sorted(weights.items()))
                yield Relation(column=names[place], terms=(*given, *terms))

    for place, response in enumerate(sums.columns):
        yield from completed(place, response, [place])

    factors = [*(Factor(column=name) for name in names), *_rates(sample)]
    products = _screen_of_products(sample, factors, rows)
    for place, response in enumerate(products.columns[: len(names)]):
        barred = [at for at, factor in enumerate(factors) if factor.column == names[place]]
        for powers, left in products.cancelling(response, 1e-4, barred):
            taken = tuple(factors[at].model_copy(update={"power": power}) for at, power in sorted(powers.items()))
            if len({factor.column for factor in taken}) < len(taken):
                continue
            product = Term(weight=1, factors=taken)
            if is_nearly_cancelled(response, left):
                yield Relation(column=names[place], terms=(product,))
            if len(taken) > 1:
                # As in a price times a quantity, plus the postage.
                rest = differences(table[:, place] - product.value(sample.cells), rows)
                if (np.abs(rest) <= sample.unit(names[place])).mean() > 0.5:
                    yield Relation(column=names[place], terms=(product,))
                used = [place, *(names.index(factor.column) for factor in taken)]
                yield from completed(place, np.where(np.isfinite(rest), rest, np.nan), used, product)


def _screen_of_products(sample: Sample, factors: Sequence[Factor], rows: NDArray[np.intp]) -> Screen:
    sizes = np.abs(np.column_stack([factor.base(sample.cells) for factor in factors]))
    logarithms = differences(np.log(np.where(sizes > 0, sizes, np.nan)), rows)
    return Screen(np.ascontiguousarray(logarithms.T), MOST_FACTORS, most_uses=3)


def relative_changes(sample: Sample, column: str) -> Iterator[Relation]:
    """`new = old * (1 + change)`, with this column as any of the three. The change may be a fall, or in percent."""
    names = sample.numbers()
    amounts = _closest(sample, column, [name for name in names if name != column])[:MOST_AMOUNTS]
    changes = [
        Factor(column=name, rate=sign * rate)
        for name in (column, *amounts)
        if len(values := sample.present(name))
        for rate in ((1, 0.01) if np.median(np.abs(values)) < 1 else (0.01,))
        for sign in (1, -1)
        if np.median(np.abs(values)) * rate < 1 and (sign * rate * values >= -1).mean() > 0.95
    ]
    if len(names) < 3 or not changes:
        return
    factors = [*(Factor(column=name) for name in (column, *amounts)), *changes]
    screen = _screen_of_products(sample, factors, paired_rows(sample.table(names)))
    own = [at for at, factor in enumerate(factors) if factor.column == column]
    for place in own:
        for powers, left in screen.cancelling(screen.columns[place], 1e-4, own):
            # Their product is a constant.
            taken = [(factors[at], power) for at, power in {**powers, place: -1}.items()]
            rates = [(factor, power) for factor, power in taken if factor.rate]
            plain = {power: factor for factor, power in taken if not factor.rate}
            is_a_change = len({factor.column for factor, __ in taken}) == len(taken) == 3 and set(plain) == {1, -1}
            if is_a_change and len(rates) == 1 and is_nearly_cancelled(screen.columns[place], left):
                [(change, power)] = rates
                if abs(power) == 1:
                    yield Relation(column=plain[-power].column, terms=(Term(weight=1, factors=(plain[power], change)),))


def _rates(sample: Sample) -> Iterator[Factor]:
    """1 + x and 1 - x, for each column that could hold a few rates, as shares or as percentages."""
    for name in sample.numbers():
        values = np.unique(sample.present(name))
        if len(values) > 2 and values[0] >= 0 and (values[-1] < 1 or (values[-1] < 100 and len(values) <= MOST_RATES)):
            rate = 1 if values[-1] < 1 else 0.01
            yield from (Factor(column=name, rate=rate), Factor(column=name, rate=-rate))


def pairs_of_times(sample: Sample) -> Iterator[tuple[str, str]]:
    """Pairs of date columns, with the one first that is usually earlier."""
    times = [name for name in sample.cells if name in sample.times]
    for (first_place, first), (last_place, last) in combinations(enumerate(times), 2):
        is_comparable = (sample.times[first] == "time") == (sample.times[last] == "time")
        if is_comparable and last_place - first_place <= TIMES_IN_REACH:
            between = sample.cells[last] - sample.cells[first]
            yield (first, last) if (between > 0).sum() >= (between < 0).sum() else (last, first)


def times_between(sample: Sample) -> Iterator[Relation]:
    """A later time as an earlier one plus a number of seconds, days or years."""
    if not (names := sample.numbers()):
        return
    table, periods = sample.table(names), np.array(list(PERIODS))
    for first, last in pairs_of_times(sample):
        between = sample.cells[last] - sample.cells[first]
        rows = np.flatnonzero(np.abs(between) > 0)[:ROWS_FOR_TIMES]
        sizes, spans = np.abs(table[rows]), np.abs(between[rows, None] / periods[:, None, None])
        # Whole units may be cut short, or count both ends.
        hits = np.column_stack(
            [((np.abs(sizes - span) <= 1 + 0.01 * span) & (span > 0.5)).sum(axis=0) for span in spans]
        )
        filled = np.maximum((~np.isnan(sizes)).sum(axis=0), 10)
        for place, period in np.argwhere(hits > 0.5 * filled[:, None]):
            sign = np.sign(np.nansum(np.sign(table[rows, place] * between[rows]))) or 1
            terms = (Term.of(first), Term.of(names[place], float(sign * periods[period])))
            yield Relation(column=last, terms=terms, times=(first, last))


def weighted_sum(sample: Sample, column: str) -> Iterator[Relation]:
    """The column as a sum of others with any weights, such as a mean or a final grade, if little is then left over."""
    known = ~np.isnan(sample.cells[column])
    names = [name for name in sample.numbers() if name != column and np.isnan(sample.cells[name][known]).mean() < 0.2]
    names = _closest(sample, column, names)[: min(MOST_WEIGHTED, known.sum() // 8)]
    while names and (fitted := _robust_fit(sample.table(names), sample.cells[column])):
        weights, effects, scatter = fitted
        if scatter > 0.02:
            return
        if (needed := effects > max(scatter / 2, 1e-6)).all():
            if len(names) <= MOST_TERMS:
                yield Relation(column=column, terms=tuple(map(Term.of, names, weights.tolist())))
            return
        names = [name for name, is_needed in zip(names, needed, strict=True) if is_needed]


def _closest(sample: Sample, column: str, names: Sequence[str]) -> list[str]:
    """The columns, with those first that most often move as `column` does, or against it."""
    moves = np.sign(np.diff(sample.cells[column]))
    return sorted(names, key=lambda name: -abs(np.nansum(moves * np.sign(np.diff(sample.cells[name])))))


def _robust_fit(table: Numbers, response: Numbers) -> tuple[Numbers, Numbers, float] | None:
    """Least squares without the worst rows. None if too few rows are complete.

    It gives the weights and, as shares of the response's spread, each column's effect and what is left over.
    """
    rows = np.flatnonzero(~np.isnan(table).any(axis=1) & ~np.isnan(response))[:600]
    if len(rows) < 30 + 2 * table.shape[1]:
        return None
    table, response = table[rows] - np.median(table[rows], axis=0), response[rows] - np.median(response[rows])
    scales, spread = np.abs(table).mean(axis=0), np.quantile(np.abs(response), 0.75)
    if not spread:
        return None
    design = np.column_stack([table / np.where(scales > 0, scales, 1), np.ones(len(rows))])
    kept = np.abs(design).max(axis=1) + np.abs(response) / spread < 100
    for __ in range(3):
        weights = np.linalg.lstsq(design[kept], response[kept], rcond=None)[0]
        left = np.abs(response - design @ weights)
        kept = left <= 4 * np.quantile(left, 0.75)
    effects = np.abs(weights[:-1]) / spread
    return weights[:-1] / np.where(scales > 0, scales, 1), effects, float(np.quantile(left, 0.75) / spread)
