"""The charts of a readiness report: a column before and after its fix, or its relation to the target."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from datavet.db.column_stats import Distribution
from datavet.db.column_view import ColumnView
from datavet.db.frame import Frame
from datavet.db.types import TEMPORAL
from datavet.readiness.report.verdict import JudgedFinding
from datavet.readiness.rules.leaks.association import TrainingSample, target_by_value
from datavet.readiness.scoring.baseline import Score
from datavet.readiness.scoring.folds import Estimate
from datavet.recipes.steps.base import Goal
from datavet.reports.charts import Bar, Chart, Tone
from datavet.text.formatting import counted, figure, numeral, score_text, shortened
from datavet.text.translation import N_, _

BINS = 28
MOST_LABELS = 7
MOST_LEANED_ON = 10
LEAST_RELIANCE = 0.005
MOMENTS = {"date": N_("dates"), "datetime": N_("datetimes"), "time": N_("times")}


@dataclass
class Charts:
    before: Frame
    after: Frame
    """The clean table, with its columns under the file's names."""
    goal: Goal
    personal: set[str | None]

    @cached_property
    def _sample(self) -> TrainingSample:
        return TrainingSample(self.after, self.goal)

    def of(self, judged: JudgedFinding) -> list[Chart]:
        finding, name = judged.finding, judged.finding.column
        if name is None:
            dropped = sum(step.change.rows_dropped for step in judged.steps)
            kept = _bar(_("kept"), self.before.size - dropped)
            return (
                [Chart(_("Before"), [kept, _bar(_("repeats"), dropped, "bad")]), Chart(_("After"), [kept])]
                if dropped
                else []
            )
        if name in self.personal or name not in self.before.columns or name not in self.after.columns:
            return []
        before, after = ColumnView(self.before, name), ColumnView(self.after, name)
        if finding.kind in ("target_leakage", "strong_predictor") and self.goal.target not in self.personal:
            what, groups = target_by_value(self._sample, name)
            bars = [
                Bar(
                    label or _("(empty)"),
                    mean,
                    _(
                        "{part} of {whole}",
                        part=numeral(mean, ".0%") if self._sample.classifies else figure(mean),
                        whole=numeral(rows),
                    ),
                    "plain" if label else "muted",
                )
                for label, mean, rows in groups
            ]
            return [
                Chart(
                    _("Training rows: {what}, by value", what=what),
                    bars,
                    full_scale=1 if self._sample.classifies else None,
                )
            ]
        if finding.kind == "class_imbalance":
            return [_column(_("Rows by class"), after)]
        if finding.traits.concern != "cells" or finding.refused or finding.where:
            return []
        if finding.fixed_on_reading:
            fine = _bar(_("other cells"), self.before.size - finding.count)
            return [
                Chart(_("Before"), [_bar(_("faulty cells"), finding.count, "bad"), fine]),
                _column(_("After"), after),
            ]
        faulty = _faulty_values(judged)
        if finding.kind in ("outliers", "invalid_target") and after.is_numeric and not judged.listed:
            rest = after.numbers.where(
                ~np.isin(
                    after.numbers.values,
                    [faulty_cell for faulty_cell in faulty if isinstance(faulty_cell, int | float)],
                )
            )
            without = [_histogram(_("Without the most extreme"), rest, "")] if len(rest.values) > MOST_LABELS else []
            return [_column(_("All values"), after, faulty), *without]
        if not judged.cells_changed:
            return [
                _column(
                    _("All values"), before if finding.kind in ("numeric_as_text", "date_as_text") else after, faulty
                )
            ]
        return [_column(_("Before"), before, faulty), _column(_("After"), after)]


def _faulty_values(judged: JudgedFinding) -> set[object]:
    if judged.finding.kind in ("disguised_missing", "outliers", "invalid_target"):
        return set(judged.finding.examples)
    variants = (getattr(step, "labels", {}).items() for step in judged.finding.steps)
    return {variant for pairs in variants for variant, label in pairs if variant != label}


def _bar(label: str, count: int, tone: Tone = "plain") -> Bar:
    return Bar(label, count, numeral(count), tone)


def _column(title: str, view: ColumnView, faulty: set[object] | None = None) -> Chart:
    counts, faulty = view.counts, faulty or set()
    gaps = _("{cells} missing", cells=counted(counts.missing, "cell")) if counts.missing else ""
    if view.is_numeric and counts.distinct > MOST_LABELS:
        return _histogram(title, view.numbers, gaps, faulty)
    if view.column.type in TEMPORAL and counts.distinct > MOST_LABELS:
        first, last = view.frame.db.row(
            f"SELECT min({view.column}), max({view.column}) FROM {view.frame.rows(view.column)}"
        )
        return Chart(
            title,
            [_bar(_(MOMENTS[view.column.type]), counts.present)],
            note=_("From {first} to {last}.", first=first, last=last) + f" {gaps}",
        )
    flagged = [value for value in counts.values if value in faulty][:3]
    usual = [value for value in counts.values if value not in faulty][: MOST_LABELS - len(flagged)]
    bars = [
        _bar(shortened(str(value), 40), counts.values[value], "bad" if value in faulty else "plain")
        for value in [*usual, *flagged]
    ]
    more = counts.distinct - len(bars)
    gap_bar = [_bar(_("(missing)"), counts.missing, "muted")] if counts.missing else []
    return Chart(title, [*bars, *gap_bar], note=_("and {values}", values=counted(more, "more value")) if more else "")


def _histogram(title: str, numbers: Distribution, note: str, faulty: set[object] | None = None) -> Chart:
    # Binned by their place between the ends, since the values may be too large or too close to subtract.
    least, greatest = numbers.values[[0, -1]]
    places = (numbers.values / 2 - least / 2) / ((greatest / 2 - least / 2) or 1)
    is_faulty = np.isin(numbers.values, [float(value) for value in faulty or () if isinstance(value, int | float)])
    heights, shares = np.histogram(places, BINS, range=(0, 1), weights=numbers.counts)
    marked = np.histogram(places[is_faulty], shares)[0]
    edges = least * (1 - shares) + greatest * shares
    bars = [
        _bar(_("{low} to {high}", low=figure(low), high=figure(high)), int(height), "bad" if mark else "plain")
        for low, high, height, mark in zip(edges, edges[1:], heights, marked, strict=False)
    ]
    return Chart(title, bars, upright=True, ends=(figure(edges[0]), figure(edges[-1])), note=note)


def score_chart(score: Score) -> Chart | None:
    if not (score.baseline and score.trivial):
        return None
    rows: list[tuple[str, Estimate | None, Tone]] = [
        (_("With the leaks"), score.with_leaks, "bad"),
        (_("Prepared features"), score.baseline, "plain"),
        *((_("With {option}", option=split.written), split.score, "plain") for split in score.other_splits),
        *((_("The base table alone"), alone, "plain") for alone in score.tables[:1]),
        (_("The naive forecast, {feature}", feature=score.naive and score.naive.feature), score.naive, "muted"),
        (_("Guessing"), score.trivial, "muted"),
    ]
    bars = [_estimate_bar(label, estimate, tone) for label, estimate, tone in rows if estimate]
    return Chart(
        _("{metric}, mean and standard deviation over {folds} folds", metric=score.metric, folds=score.folds),
        bars,
        full_scale=1,
    )


def tables_chart(score: Score) -> Chart | None:
    """The score with the base table alone, and with each other table beside it."""
    if not score.tables:
        return None
    alone, *others = score.tables
    bars = [_estimate_bar(_("The base table alone"), alone, "muted")]
    for added in sorted(others, key=lambda added: -added.mean):
        name = _("its earlier rows") if added.table == "earlier" else added.table
        label = _("With {table} ({columns})", table=name, columns=counted(added.columns, "column"))
        bars.append(_estimate_bar(label, added, "plain"))
    return Chart(_("{metric} of the baseline", metric=score.metric), bars, full_scale=1)


def split_charts(score: Score, judged: JudgedFinding) -> list[Chart]:
    """The scores with a random split and with the other one, if the finding is about a split."""
    option = {"repeated_entities": "--group", "time_order": "--time"}.get(judged.finding.kind)
    return [
        Chart(
            _("{metric} of the baseline", metric=score.metric),
            [
                _estimate_bar(_("Random split"), split.random, "bad" if split.is_lower else "plain"),
                _estimate_bar(_("With {option}", option=split.written), split.score),
            ],
            full_scale=1,
        )
        for split in score.other_splits
        if (split.option, split.column) == (option, judged.finding.column)
    ]


def reliance_chart(score: Score) -> Chart | None:
    """The columns that the baseline leans on most, or None if it leans on none."""
    leaned_on = [reliance for reliance in score.reliance if reliance.mean >= LEAST_RELIANCE]
    if not leaned_on:
        return None
    more = len(leaned_on) - MOST_LEANED_ON
    return Chart(
        _("{metric} that is lost when a column is shuffled", metric=score.metric),
        [_estimate_bar(reliance.column, reliance) for reliance in leaned_on[:MOST_LEANED_ON]],
        note=_("and {values}", values=counted(more, "more column")) if more > 0 else "",
    )


def _estimate_bar(label: str, estimate: Estimate, tone: Tone = "plain") -> Bar:
    return Bar(label, max(0, estimate.mean), f"{score_text(estimate.mean)} ± {score_text(estimate.spread)}", tone)
