"""Faults of the target: values that cannot be right, gaps, and uneven classes."""

from collections.abc import Iterator

import numpy as np

from datavet.db.column_stats import Distribution
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.cells.magnitudes import beyond, without_outliers
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.steps import CodesToNull
from datavet.text.formatting import counted, numeral
from datavet.text.translation import _

IMPOSSIBLE_GAP = 3
"""How far beyond all the other values an impossible one lies, in widths of their range."""
RUINOUS_SHARE_OF_VARIANCE = 0.5
FEWEST_IN_A_CLASS = 3
STRAY_SHARE = 0.01
MOST_CLASSES_WITH_STRAYS = 5


def impossible_target(column: ExaminedColumn) -> Iterator[Finding]:
    """A few numbers so far from all others that they decide any fit, as a slip of the keys does."""
    view = column.view
    numbers = view.numbers
    # Scaled, since a slip may be too large to square.
    scaled = Distribution(numbers.values / (np.abs(numbers.values).max() or 1), numbers.counts)
    usual = without_outliers(numbers).values
    first, last = np.searchsorted(numbers.values, usual[[0, -1]])
    values = scaled.values
    while last + 1 < len(values) and values[last + 1] - values[last] <= IMPOSSIBLE_GAP * (values[last] - values[first]):
        last += 1
    while first and values[first] - values[first - 1] <= IMPOSSIBLE_GAP * (values[last] - values[first]):
        first -= 1
    is_sane = (values >= values[first]) & (values <= values[last])
    if is_sane.all():
        return
    sane = numbers.where(is_sane)
    count, examples, evidence = beyond(view, sane)
    squares = scaled.counts * (values - scaled.quantile(0.5)) ** 2
    ruinous = squares[~is_sane].sum() > RUINOUS_SHARE_OF_VARIANCE * squares.sum()
    low, high = float(sane.values[0]), float(sane.values[-1])
    room = IMPOSSIBLE_GAP * (high - low)
    step = CodesToNull(
        column=view.name, below=None if is_sane[0] else low - room, above=None if is_sane[-1] else high + room
    )
    advice = _("Those rows are then left out of training and testing. Better, correct them at the source.")
    yield column.finding(
        "invalid_target", "high" if ruinous else "medium", evidence, examples, count=count, steps=[step], advice=advice
    )


def stray_classes(column: ExaminedColumn) -> Iterator[Finding]:
    """Labels that are too rare to be a class, beside a few common ones. Among numbers, those off the scale."""
    view, counts = column.view, column.view.counts
    common = [label for label, n in counts.values.items() if n >= max(FEWEST_IN_A_CLASS, STRAY_SHARE * counts.present)]
    strays = [label for label, n in counts.values.items() if n < FEWEST_IN_A_CLASS]
    if view.is_numeric and common:
        low, high = min(common), max(common)
        strays = [
            value
            for value in counts.values
            if value not in common and (value < 0 <= low or value - high > IMPOSSIBLE_GAP * (high - low))
        ]
    offered = {member for claim in column.meaning.same_labels for member in claim.value} | {
        claim.value for claim in column.meaning.missing
    }
    strays = [stray for stray in strays if stray not in offered and str(stray).lower() not in offered]
    count = sum(counts.values[stray] for stray in strays)
    if strays and 2 <= len(common) <= MOST_CLASSES_WITH_STRAYS and count <= 2 * STRAY_SHARE * counts.present:
        evidence = _(
            "Beside {labels} that many rows have, a stray value stands in {cells}.",
            labels=counted(len(common), "label"),
            cells=view.cells(count),
        )
        advice = _("Those rows are then left out of training and testing. Better, correct them at the source.")
        step = CodesToNull(column=view.name, codes=tuple(strays))
        yield column.finding("invalid_target", "medium", evidence, strays[:4], count=count, steps=[step], advice=advice)


def missing_target(column: ExaminedColumn) -> Iterator[Finding]:
    view = column.view
    if count := view.counts.missing:
        yield column.finding(
            "missing_target",
            by_share(count, view.counts.rows, medium=0.01, high=0.1),
            _("The target is missing in {cells}.", cells=view.cells(count)),
            [None],
            count=count,
            advice=_("These rows are left out of training and testing, and stay in the clean table."),
            certainty="proven",
            fixed_on_reading=True,
        )


def class_imbalance(column: ExaminedColumn) -> Iterator[Finding]:
    counts = column.view.counts
    (common, most), *__, (rare, fewest) = counts.values.items()
    if most >= (2.5 if counts.distinct == 2 else 4) * fewest:
        yield column.finding(
            "class_imbalance",
            "medium" if most >= 9 * fewest else "low",
            _(
                "The rarest class has {rows} ({rare_share}) and the commonest {most}, so always guessing that one "
                "is right {common_share} of the time.",
                rows=counted(fewest, "row"),
                rare_share=numeral(fewest / counts.present, ".1%"),
                most=numeral(most),
                common_share=numeral(most / counts.present, ".0%"),
            ),
            [rare, common],
            count=fewest,
            advice=_("Nothing is resampled. Judge models by AUC or recall, not accuracy, and consider class weights."),
            certainty="proven",
            incidental=True,
        )
