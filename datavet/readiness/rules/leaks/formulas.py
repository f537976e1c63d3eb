"""A target that follows from several columns: as their sum, product or ratio, or from the time between two dates."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

import numpy as np

from datavet.db.types import CALENDAR, NUMERIC
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.readiness.rules.leaks.association import Numbers, TrainingSample, correlation, ranks
from datavet.readiness.rules.leaks.one_column import FEWEST_ROWS_FOR_A_THRESHOLD, Leak, timing_of, training_rows
from datavet.recipes.steps.target_means import LARGEST
from datavet.text.translation import _

MOST_CANDIDATES = 40
MOST_TERMS = 5
MOST_GAPS = 0.2
MOST_DATES = 12
FEWEST_ROWS = 30
DAY = 86_400
PERIODS = (1, 60, 3_600, DAY, 7 * DAY, 30.44 * DAY, 365.25 * DAY)
"""In seconds."""


def leaks_through_formulas(sample: TrainingSample, columns: Mapping[str, ExaminedColumn]) -> dict[str, Leak]:
    """The columns to leave out, so that the target no longer follows from the rest."""
    found = dict(_between_dates(sample, columns))
    if found or sample.classifies:
        return found
    features = {name: column for name, column in columns.items() if column.meaning.role.value == "feature"}
    return _sum_of_columns(sample, features) or _product_of_columns(sample, features)


def completing_leaks(sample: TrainingSample, leaks: Iterable[str], columns: Iterable[str]) -> dict[str, Leak]:
    """The columns that settle the class together with one of `leaks`, and those that add up to one of either."""
    known = _numeric(sample, leaks)
    numbers = _numeric(sample, columns) if known else {}
    found = dict(_zero_with_a_leak(sample, known, numbers)) if sample.classifies else {}
    for name, values in (known | {name: numbers.pop(name) for name in found}).items():
        terms = _unit_terms(values, numbers)
        if set(terms.values()) == {1}:
            evidence = _(
                "It is a term of {formula}, which equals the leak {name}.", formula=_sum(terms), name=repr(name)
            )
            found |= dict.fromkeys(terms, Leak(evidence))
    return found


def _zero_with_a_leak(
    sample: TrainingSample, leaks: Mapping[str, Numbers], numbers: Mapping[str, Numbers]
) -> Iterator[tuple[str, Leak]]:
    """Counts that each define a class, as the dead and the injured define an accident's."""
    for leak, values in leaks.items():
        alone = (values != 0).astype(np.int64)
        if len(values) < FEWEST_ROWS_FOR_A_THRESHOLD or sample.of_groups(alone).errors_removed > 0.9:
            continue
        for name, other in numbers.items():
            if (other == 0).any() and sample.of_groups(2 * alone + (other != 0)).errors_removed >= 0.99:
                evidence = _(
                    "Whether it and {leak} are 0 settles the class on {rows}.",
                    leak=repr(leak),
                    rows=training_rows(sample),
                )
                yield name, Leak(evidence)


def _sum(terms: dict[str, int]) -> str:
    return _written(terms, "+", "−").removeprefix("+ ")


def _between_dates(sample: TrainingSample, columns: Mapping[str, ExaminedColumn]) -> Iterator[tuple[str, Leak]]:
    """The later of two dates, if the time between them is the target, or settles its class."""
    names = [name for name, column in columns.items() if column.view.column.type in CALENDAR][:MOST_DATES]
    seconds = {name: numbers for name in names if (numbers := sample.numbers(name)) is not None}
    for pair in combinations(seconds, 2):
        between = seconds[pair[1]] - seconds[pair[0]]
        known = ~np.isnan(between)
        if known.sum() < max(FEWEST_ROWS, len(known) / 2) or not between[known].std():
            continue
        first, last = pair if np.median(between[known]) >= 0 else reversed(pair)
        about = {"first": repr(first), "rows": training_rows(sample)}
        if not sample.classifies:
            elapsed = (seconds[last] - seconds[first])[known]
            if share := _share_equal(sample.target.to_numpy(dtype=float)[known], elapsed):
                yield last, Leak(_("The target is the time from {first} to this date, on {rows}.", **about), share == 1)
        elif known.sum() >= FEWEST_ROWS_FOR_A_THRESHOLD and sample.sortedness(between) >= 0.98:
            # Of a deadline and the day it was met, the deadline may be the later one.
            late = next((name for name in pair if timing_of(columns[name]) == "after_outcome"), None)
            for name, other in [pair, pair[::-1]]:
                evidence = _("The time between {other} and this date separates the classes.", other=repr(other))
                if late in (None, name):
                    yield name, Leak(evidence)


def _share_equal(target: Numbers, seconds: Numbers) -> float:
    """The share of rows whose target is this time in some unit, but for rounding and counting both ends.

    It is 0 unless nearly all are.
    """
    if correlation(ranks(target), ranks(seconds)) < 0.9:
        return 0
    share = max(float((np.abs(target - seconds / period - ends) < 1).mean()) for period in PERIODS for ends in (0, 1))
    return share if share >= 0.95 else 0


def _sum_of_columns(sample: TrainingSample, names: Iterable[str]) -> dict[str, Leak]:
    """The columns whose sum or mean is the target."""
    target, numbers = sample.target.to_numpy(dtype=float).clip(-LARGEST, LARGEST), _numeric(sample, names)
    for divisor in range(1, MOST_TERMS + 1):
        if (terms := _unit_terms(target * divisor, numbers)) and divisor in (1, len(terms)):
            formula = _sum(terms)
            evidence = _(
                "It is part of the target, which equals {formula} on {rows}.",
                formula=formula if divisor == 1 else f"({formula}) ÷ {divisor}",
                rows=training_rows(sample),
            )
            return dict.fromkeys(terms, Leak(evidence, proven=True))
    return {}


def _product_of_columns(sample: TrainingSample, columns: Mapping[str, ExaminedColumn]) -> dict[str, Leak]:
    """Of the columns whose product or ratio is the target, the one that was likeliest worked out from it."""
    with np.errstate(divide="ignore", invalid="ignore"):
        numbers = _numeric(sample, columns)
        logs = {name: np.log(values) for name, values in numbers.items() if (values > 0).mean() > 1 - MOST_GAPS}
        target = np.log(sample.target.to_numpy(dtype=float))
        # Rounding distorts the logarithm of a small value.
        larger = np.where(target >= np.nanmedian(target), target, np.nan) if np.isfinite(target).any() else target
        terms = _unit_terms(target, logs, most=2) or _unit_terms(larger, logs, most=2, noise=0.03)
    if not terms:
        return {}

    def looks_derived(name: str) -> tuple[bool, int]:
        meaning = columns[name].meaning
        is_a_rate = meaning.measure and meaning.measure.value == "rate"
        is_named_for_it = meaning.timing and meaning.timing.value in ("after_outcome", "related_to_outcome")
        return bool(is_a_rate or is_named_for_it), sample.table[name].nunique()

    evidence = _(
        "The target is in proportion to {formula} on {rows}, so this column completes it.",
        formula=f"1 {_written(terms, '×', '÷')}".removeprefix("1 × "),
        rows=training_rows(sample),
    )
    return {max(terms, key=looks_derived): Leak(evidence)}


def _numeric(sample: TrainingSample, names: Iterable[str]) -> dict[str, Numbers]:
    """The numeric columns that are mostly filled."""
    numbers = {name: sample.numbers(name) for name in names if sample.frame.columns[name].type in NUMERIC}
    return {
        name: values for name, values in numbers.items() if values is not None and np.isnan(values).mean() < MOST_GAPS
    }


def _written(terms: dict[str, int], plus: str, minus: str) -> str:
    return " ".join(
        f"{plus if terms[name] > 0 else minus} {name!r}{'²' if abs(terms[name]) == 2 else ''}"
        for name in sorted(terms, key=lambda name: -terms[name])
    )


def _unit_terms(target: Numbers, columns: dict[str, Numbers], most: int = 1, noise: float = 0.01) -> dict[str, int]:
    """Columns, with whole weights of at `most`, that add up to the target but for a constant and rounding."""

    def closeness(name: str) -> float:
        both = np.isfinite(columns[name]) & np.isfinite(target)
        return abs(correlation(columns[name][both], target[both]))

    names = sorted(columns, key=closeness, reverse=True)[:MOST_CANDIDATES]
    if len(names) < 2:
        return {}
    table = np.column_stack([columns[name] for name in names])
    whole = (np.abs(table) < LARGEST).all(axis=1) & (np.abs(target) < LARGEST)
    if whole.sum() < FEWEST_ROWS + 2 * len(names):
        return {}
    table, target = table[whole] - table[whole].mean(axis=0), target[whole] - target[whole].mean()
    weights = np.linalg.lstsq(table, target, rcond=None)[0]
    signs = np.where((np.abs(weights - weights.round()) < 0.02) & (np.abs(weights.round()) <= most), weights.round(), 0)
    signs[table.std(axis=0) < 0.01 * target.std()] = 0
    if not 2 <= np.count_nonzero(signs) <= MOST_TERMS or (target - table @ signs).std() > noise * target.std():
        return {}
    return {name: int(sign) for name, sign in zip(names, signs, strict=True) if sign}
