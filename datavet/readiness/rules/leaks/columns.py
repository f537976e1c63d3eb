"""Columns that give the target away. All evidence comes from training rows.

Exact recodings, sums, times and presence are proven. A suspected leak leans to the careful side: it stays out of the
features until someone refuses that.
"""

from collections.abc import Iterator, Mapping, Sequence

from datavet.db.names import LINE
from datavet.db.types import CALENDAR
from datavet.meaning.roles import is_named_as_its_date
from datavet.readiness.findings import Finding
from datavet.readiness.rules.examination import Examination, ExaminedColumn
from datavet.readiness.rules.leaks.association import TrainingSample, correlation, ranks
from datavet.readiness.rules.leaks.fees import fees
from datavet.readiness.rules.leaks.formulas import leaks_through_formulas, parts_of_leaks
from datavet.readiness.rules.leaks.one_column import (
    Leak,
    closeness,
    is_in_step,
    is_strong,
    leak_in,
    timing_of,
    training_rows,
)
from datavet.readiness.rules.leaks.pairs import signs_of_differences, times_that_follow, zero_with_a_leak
from datavet.readiness.rules.leaks.windows import own_windows
from datavet.readiness.rules.relations.search import RelationSearch
from datavet.recipes.steps import DropColumns
from datavet.recipes.steps.base import Goal
from datavet.text.formatting import listed, numeral
from datavet.text.translation import N_, _


def leaks(table: Examination, names: Sequence[str], goal: Goal, search: RelationSearch) -> Iterator[Finding]:
    """Leaks among these columns, rows that are sorted by the target, and strong predictors."""
    sample = TrainingSample(table.frame, goal)
    windows = own_windows(table, names, goal.target)
    table.lags = windows.lags
    # A panel's group and an honest lag are known before the target, however well they predict it.
    names = [name for name in names if name not in windows.lags and name != table.target.series]
    columns = {name: column for name in names if (column := table.column(name)).view.counts.distinct}
    found = {
        name: leak for name, column in columns.items() if (leak := windows.leaks.get(name) or leak_in(sample, column))
    }
    others = {
        name: column
        for name, column in columns.items()
        if name not in found and column.meaning.role.value != "identifier"
    }
    by_formula = leaks_through_formulas(search, sample, others, found, windows.lags)
    rest = {name: column for name, column in others.items() if name not in by_formula}
    found |= dict(times_that_follow(sample, rest)) | dict(signs_of_differences(sample, rest))
    found |= dict(fees(sample, rest))
    found |= dict(zero_with_a_leak(sample, found, (name for name in rest if name not in found)))
    found |= parts_of_leaks(search, found) | by_formula
    found |= _dates_of_leaks(found, others)
    found = {name: leak for name, leak in found.items() if name in columns}
    by_origin = {columns[name].view.column.origin: name for name in sorted(found, key=lambda name: found[name].proven)}
    for origin, name in by_origin.items():
        # A cell and its parts give the same away.
        drop = [DropColumns(columns=tuple(part for part in names if table.frame.columns[part].origin == origin))]
        yield columns[name].finding(
            "target_leakage",
            "high",
            found[name].evidence,
            columns[name].view.counts.examples(),
            count=columns[name].view.counts.present,
            certainty="proven" if found[name].proven else "guess",
            steps=drop,
            interim_steps=drop,
        )
    if not any(columns[name].meaning.role.value == "identifier" for name in found):
        yield from _sorted_rows(sample)
    kept = [
        column
        for name, column in others.items()
        if name not in found and name not in table.left_out and column.meaning.role.value == "feature"
    ]
    near_copies = [column for column in kept if timing_of(column) != "calendar" and is_in_step(sample, column)]
    yield from (_near_copy(sample, copy) for copy in near_copies)
    yield from _strongest(sample, [column for column in kept if all(column is not other for other in near_copies)])


def _dates_of_leaks(found: Mapping[str, Leak], columns: Mapping[str, ExaminedColumn]) -> dict[str, Leak]:
    """The dates that are named after a leak, as `status_date` is after `status`."""
    return {
        name: Leak(_("Its name says that it is the date of {leak}, which gives the target away.", leak=repr(leak)))
        for name, column in columns.items()
        for leak in found
        if column.view.column.type in CALENDAR and name not in found and is_named_as_its_date(name, leak)
    }


def _near_copy(sample: TrainingSample, column: ExaminedColumn) -> Finding:
    if timing_of(column) == "before_outcome":
        message = N_(
            "It is nearly a copy of the target ({score} on {rows}). Only its name says that it is an earlier value."
        )
    else:
        message = N_("It follows the target's trend ({score} on {rows}), though not its moves from row to row.")
    return column.finding(
        "strong_predictor",
        "medium",
        _(message, score=closeness(sample.association(column.view.name)), rows=training_rows(sample)),
        column.view.counts.examples(),
        count=column.view.counts.present,
        advice=_("Kept. Is it known at the moment when the prediction is made? If not, leave it out."),
    )


def _sorted_rows(sample: TrainingSample) -> Iterator[Finding]:
    lines = sample.table[LINE].to_numpy(dtype=float)
    order = sample.sortedness(lines) if sample.classifies else abs(correlation(ranks(lines), ranks(sample.target)))
    if order >= (0.95 if sample.classifies else 0.99):
        yield Finding(
            kind="target_leakage",
            column=None,
            severity="low",
            evidence=_(
                "Rows are sorted by the target: position alone predicts it with {score}.",
                score=sample.association(LINE),
            ),
            count=len(lines),
            advice=_("No feature uses the position. Shuffle before any split of your own, and add no row number."),
            certainty="proven",
            incidental=True,
        )


def _strongest(sample: TrainingSample, columns: list[ExaminedColumn]) -> Iterator[Finding]:
    """One question for all, because a table with one honest strong predictor tends to have several."""
    scores = {column.view.name: sample.association(column.view.name) for column in columns}
    strong = sorted(
        (column for column in columns if is_strong(scores[column.view.name])),
        key=lambda column: -scores[column.view.name].score,
    )
    if not strong or len(sample.table) < 30:
        return
    best, *others = strong
    evidence = _(
        "Alone it predicts the target with {score} on {rows}, and the values alone cannot show whether that is a leak.",
        score=scores[best.view.name],
        rows=training_rows(sample),
    )
    if others:
        also = listed(f"{column.view.name!r} ({numeral(scores[column.view.name].score, '.2f')})" for column in others)
        evidence += " " + _("Also strong: {also}.", also=also)
    advice = _("Kept. Is it known at the moment when the prediction is made? If not, leave it out.")
    yield best.finding(
        "strong_predictor", "low", evidence, best.view.counts.examples(), count=best.view.counts.present, advice=advice
    )
