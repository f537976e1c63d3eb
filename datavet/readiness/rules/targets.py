"""Faults of the target: values that cannot be right, gaps, and uneven classes."""

from collections.abc import Iterator

import numpy as np

from datavet.db.column_stats import Distribution, Mask
from datavet.readiness.findings import Finding, Severity, by_share
from datavet.readiness.rules.cells.outliers import described, strays_of
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.steps import CodesToNull
from datavet.text.formatting import counted, numeral
from datavet.text.translation import _
from datavet.values.numbers.slips import Strays
from datavet.values.numbers.strays import FEWEST_ROWS, FEWEST_USUAL_VALUES

IMPOSSIBLE_GAP = 3
"""How far beyond all the other values an impossible one lies, in widths of their range."""
RUINOUS_SHARE_OF_VARIANCE = 0.5
FEW_ROWS = 0.002
FEWEST_IN_A_CLASS = 3
STRAY_SHARE = 0.01
MOST_CLASSES_WITH_STRAYS = 5


def impossible_target(column: ExaminedColumn) -> Iterator[Finding]:
    """A few numbers that a slip explains, or that stand so far from all others that they would decide any fit."""
    numbers = column.view.numbers
    if not (strays := [side for side in strays_of(column, numbers) if side.are_slips or _are_far(side)]):
        return
    steps, count, examples, evidence = described(column, strays)
    is_stray = np.isin(numbers.values, np.concatenate([side.numbers.values for side in strays]))
    severity: Severity = "high" if _decide_a_fit(numbers, is_stray) else "medium"
    advice = _("Those rows are then left out of training and testing. Better, correct them at the source.")
    advice = "" if all(side.have_a_repair for side in strays) else advice
    yield column.finding("invalid_target", severity, evidence, examples, count=count, steps=steps, advice=advice)


def _are_far(strays: Strays) -> bool:
    low, high = strays.usual.values[[0, -1]]
    return bool(max(strays.numbers.values[-1] - high, low - strays.numbers.values[0]) > IMPOSSIBLE_GAP * (high - low))


def _decide_a_fit(numbers: Distribution, chosen: Mask) -> bool:
    # Scaled, since a slip may be too large to square.
    scaled = Distribution(numbers.values / (np.abs(numbers.values).max() or 1), numbers.counts)
    squares = scaled.counts * (scaled.values - scaled.quantile(0.5)) ** 2
    return bool(squares[chosen].sum() > RUINOUS_SHARE_OF_VARIANCE * squares.sum())


def long_tail(column: ExaminedColumn) -> Iterator[Finding]:
    """The note that a few of the target's values outweigh all the others, though nothing shows them to be wrong."""
    view = column.view
    if not view.is_numeric or view.counts.present < FEWEST_ROWS or len(view.numbers.values) <= FEWEST_USUAL_VALUES:
        return
    numbers = view.numbers
    order = np.argsort(-np.abs(numbers.values - numbers.quantile(0.5)))
    farthest = np.sort(order[np.cumsum(numbers.counts[order]) <= max(1, FEW_ROWS * numbers.total)])
    if _decide_a_fit(numbers, np.isin(np.arange(len(order)), farthest)):
        if column.is_explained_in_time(numbers.values[farthest]):
            return
        count = int(numbers.counts[farthest].sum())
        yield column.finding(
            "outliers",
            "low",
            _("Most of the target's variance lies in {cells}.", cells=view.cells(count)),
            [float(value) for value in numbers.values[order[: min(4, len(farthest))]]],
            count=count,
            advice=_("Kept. Check these values at the source, and consider predicting the logarithm."),
            incidental=True,
            rule="outliers",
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
