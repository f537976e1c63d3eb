"""Two columns that give the target away together, with no formula for it: a time that follows, or a sign."""

from collections.abc import Iterable, Iterator, Mapping
from itertools import combinations

import numpy as np

from datavet.db.types import CALENDAR, NUMERIC
from datavet.meaning.relations.candidates import pairs_of_times
from datavet.meaning.relations.sample import Sample
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.readiness.rules.leaks.association import Numbers, TrainingSample, correlation, ranks
from datavet.readiness.rules.leaks.one_column import FEWEST_ROWS_FOR_A_THRESHOLD, SORTED, Leak, timing_of, training_rows
from datavet.text.translation import _

ROWS_TO_SCREEN = 300
STRONGEST_NUMBERS = 8
FOLLOWS = 0.98
"""The rank correlation from which the time between two dates is the target in other terms, such as working days."""
MOST_ERRORS_REMOVED = 0.8


def times_that_follow(sample: TrainingSample, columns: Mapping[str, ExaminedColumn]) -> Iterator[tuple[str, Leak]]:
    """Dates whose distance from another date nearly settles the target, where neither does so alone."""
    types = {name: column.view.column.type for name, column in columns.items() if column.view.column.type in CALENDAR}
    seconds = _numbers(sample, types)
    for first, last in pairs_of_times(Sample(seconds, types)):
        between = seconds[last] - seconds[first]
        known = ~np.isnan(between)
        if known.sum() < max(FEWEST_ROWS_FOR_A_THRESHOLD, len(known) / 2) or not _may_tell(sample, between):
            continue
        if not sample.classifies:
            if abs(correlation(ranks(between[known]), ranks(sample.target[known]))) >= FOLLOWS:
                evidence = _(
                    "The time from {first} to this date moves in step with the target on {rows}.",
                    first=repr(first),
                    rows=training_rows(sample),
                )
                yield last, Leak(evidence)
        elif sample.sortedness(between) >= SORTED or _settles_most(sample, between, (first, last)):
            # Of a deadline and the day it was met, the deadline may be the later one.
            late = next((name for name in (first, last) if timing_of(columns[name]) == "after_outcome"), None)
            for name, other in [(first, last), (last, first)]:
                if late in (None, name):
                    yield (
                        name,
                        Leak(_("The time between {other} and this date separates the classes.", other=repr(other))),
                    )


def _settles_most(sample: TrainingSample, between: Numbers, pair: tuple[str, str]) -> bool:
    alone = max(sample.association(name).errors_removed for name in pair)
    return sample.of_numbers(between).errors_removed >= MOST_ERRORS_REMOVED > 2 * alone


def signs_of_differences(sample: TrainingSample, columns: Mapping[str, ExaminedColumn]) -> Iterator[tuple[str, Leak]]:
    """Two numbers of which the greater is the class, as two teams' goals settle who won."""
    if not sample.classifies or len(sample.table) < FEWEST_ROWS_FOR_A_THRESHOLD:
        return
    names = [name for name, column in columns.items() if column.view.column.type in NUMERIC]
    numbers = _numbers(sample, sorted(names, key=lambda name: -sample.association(name).score)[:STRONGEST_NUMBERS])
    for pair in combinations(numbers, 2):
        signs = np.sign(numbers[pair[0]] - numbers[pair[1]])
        groups = np.nan_to_num(signs, nan=2).astype(np.int64) + 1
        if _may_tell(sample, signs) and sample.of_groups(groups).errors_removed >= 0.99:
            for name, other in [pair, pair[::-1]]:
                evidence = _(
                    "Whether it is above {other} settles the class on {rows}.",
                    other=repr(other),
                    rows=training_rows(sample),
                )
                yield name, Leak(evidence)


def zero_with_a_leak(
    sample: TrainingSample, leaks: Iterable[str], columns: Iterable[str]
) -> Iterator[tuple[str, Leak]]:
    """Counts that each define a class, as the dead and the injured define an accident's."""
    if not sample.classifies or len(sample.table) < FEWEST_ROWS_FOR_A_THRESHOLD:
        return
    known = _numbers(sample, (name for name in leaks if sample.frame.columns[name].type in NUMERIC))
    numbers = _numbers(sample, (name for name in columns if known and sample.frame.columns[name].type in NUMERIC))
    for leak, values in known.items():
        alone = (values != 0).astype(np.int64)
        if sample.of_groups(alone).errors_removed > 0.9:
            continue
        for name, other in numbers.items():
            if (other == 0).any() and sample.of_groups(2 * alone + (other != 0)).errors_removed >= 0.99:
                evidence = _(
                    "Whether it and {leak} are 0 settles the class on {rows}.",
                    leak=repr(leak),
                    rows=training_rows(sample),
                )
                yield name, Leak(evidence)


def _numbers(sample: TrainingSample, names: Iterable[str]) -> dict[str, Numbers]:
    return {name: numbers for name in names if (numbers := sample.numbers(name)) is not None}


def _may_tell(sample: TrainingSample, values: Numbers) -> bool:
    """A quick test on a few rows: whether those with neighbouring values have like targets."""
    rows = np.flatnonzero(~np.isnan(values))
    rows = np.random.default_rng(0).permutation(rows[:: max(1, len(rows) // ROWS_TO_SCREEN)])
    ordered = rows[np.argsort(values[rows], kind="stable")]
    outcomes = (sample.classes[ordered] == 0).astype(float) if sample.classifies else ranks(sample.target.iloc[ordered])
    return len(outcomes) < 2 or not outcomes.std() or correlation(outcomes[1:], outcomes[:-1]) >= 0.4
