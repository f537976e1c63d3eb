"""The ways in which one column alone gives the target away."""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from datavet.db.names import LINE
from datavet.meaning.records import Timing
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.readiness.rules.leaks.association import Association, Numbers, TrainingSample, correlation, ranks
from datavet.text.formatting import counted, numeral, percent, shown
from datavet.text.translation import N_, _

NOTHING = ("none", "no", "-", "not applicable", "nothing", "nenhum")
FEWEST_ROWS_FOR_A_THRESHOLD = 80
FEWEST_ROWS_ON_A_SIDE = 5
IN_STEP = 0.995
"""The rank correlation from which a column is nearly a copy of a numeric target."""
SAME_MOVES = 0.9
EXACT = 0.999999
SORTED = 0.98
MOST_DECIDING_LABELS = 50
STRONG_AUC, STRONG_R2 = 0.9, 0.8


class Leak(NamedTuple):
    evidence: str
    proven: bool = False


def leak_in(sample: TrainingSample, column: ExaminedColumn) -> Leak | None:
    name, role = column.view.name, column.meaning.role
    if role.value == "time" and not sample.classifies:
        return _presence(sample, name)
    if (role.value, role.certainty) == ("identifier", "proven"):
        return _presence(sample, name) or _ordered_identifier(sample, name)
    if column.is_a_doubtful_counter:
        return _presence(sample, name) or _sorting_counter(sample, name) or _named_for_it(sample, column)
    if column.view.counts.distinct == 1:
        return _presence(sample, name)
    recoding = _recoded_classes if sample.classifies else _recoded_numbers
    return (
        _presence(sample, name)
        or recoding(sample, column)
        or (_ordered_identifier(sample, name) if role.value == "identifier" else None)
        or _named_for_it(sample, column)
        or _set_by_the_outcome(sample, column)
    )


def timing_of(column: ExaminedColumn) -> Timing | None:
    return column.meaning.timing.value if column.meaning.timing else None


def training_rows(sample: TrainingSample) -> str:
    return counted(len(sample.table), "training row")


def _recoded_classes(sample: TrainingSample, column: ExaminedColumn) -> Leak | None:
    name = column.view.name
    found, numbers, rows = sample.association(name), sample.numbers(name), training_rows(sample)
    as_few_values = column.view.counts.distinct <= sample.classes.max() + 1
    if (
        found.errors_removed >= (0.93 if as_few_values else 0.99)
        and (sample.classes > 0).sum() >= FEWEST_ROWS_ON_A_SIDE
    ):
        one_to_one = len(sample.table[[name, sample.goal.target]].drop_duplicates()) == sample.target.nunique()
        return Leak(
            _("It is the target in other words: alone it predicts it with {score} on {rows}.", score=found, rows=rows),
            one_to_one,
        )
    if numbers is None:
        return _deciding_labels(sample, name)
    if (~np.isnan(numbers)).sum() < max(FEWEST_ROWS_FOR_A_THRESHOLD, 0.8 * len(numbers)):
        return None
    if sample.sortedness(numbers) >= SORTED and not _is_a_trend(sample, numbers):
        return Leak(
            _("Thresholds on it separate the classes all but perfectly ({score} on {rows}).", score=found, rows=rows)
        )
    return None


def _is_a_trend(sample: TrainingSample, numbers: Numbers) -> bool:
    """Whether a column drifts one way through the rows, with setbacks. Any trend separates an era from the next.

    A column by which the table was sorted has no setbacks.
    """
    values = numbers[np.argsort(sample.table[LINE].to_numpy())]
    values = values[~np.isnan(values)]
    moves = np.diff(values)
    has_setbacks = min((moves > 0).mean(), (moves < 0).mean()) >= 0.05
    return bool(has_setbacks and correlation(ranks(values)[1:], ranks(values)[:-1]) >= 0.98)


def _deciding_labels(sample: TrainingSample, name: str) -> Leak | None:
    """Labels that each go with one class only, as `won` and `lost` do beside `pending`.

    A symptom rules one class out. These labels must settle most rows of two classes.
    """
    labels, known = pd.factorize(sample.table[name])
    if not 1 < len(known) <= min(MOST_DECIDING_LABELS, len(labels) / 20):
        return None
    counts = np.zeros((len(known), sample.classes.max() + 1), dtype=int)
    np.add.at(counts, (labels[labels >= 0], sample.classes[labels >= 0]), 1)
    is_deciding = (counts.max(axis=1) >= 0.99 * counts.sum(axis=1)) & (counts.sum(axis=1) >= 3)
    decided = np.bincount(counts.argmax(axis=1), is_deciding * counts.max(axis=1), counts.shape[1])[:2]
    sizes = np.bincount(sample.classes)[:2]
    if len(sizes) < 2 or (decided < sizes / 2).any() or decided[1] * math.log(sizes[1] / len(labels)) > math.log(1e-9):
        return None
    evidence = _(
        "{deciding} of its {labels} labels each go with one class only. They settle {share} of {rows}.",
        deciding=numeral(int((counts.max(axis=1) >= 0.99 * counts.sum(axis=1)).sum())),
        labels=numeral(len(known)),
        share=percent(int(counts[is_deciding].sum()), len(labels)),
        rows=training_rows(sample),
    )
    return Leak(evidence)


def _recoded_numbers(sample: TrainingSample, column: ExaminedColumn) -> Leak | None:
    """A copy of the target, or bands of it. A slow series honestly follows its own past and the calendar."""
    name, rows = column.view.name, training_rows(sample)
    found, honest = sample.association(name), timing_of(column) in ("before_outcome", "calendar")
    if is_in_step(sample, column) and (
        (exact := _is_exact(sample, name, logarithms=not honest)) or not (honest or _only_shares_a_trend(sample, name))
    ):
        return Leak(
            _("It moves in step with the target ({score} on {rows}).", score=closeness(found), rows=rows), exact
        )
    few_values = 1 < column.view.counts.distinct <= min(20, sample.target.nunique() / 2)
    if not honest and found.score > 0.3 and few_values and len(sample.table) >= FEWEST_ROWS_FOR_A_THRESHOLD:
        spans = sample.target.groupby(sample.table[name]).agg(["min", "max"]).sort_values("min")
        if len(spans) > 1 and (spans["max"].to_numpy()[:-1] <= spans["min"].to_numpy()[1:]).all():
            return Leak(
                _(
                    "Its {count} values are bands of the target: their ranges do not overlap on {rows}.",
                    count=len(spans),
                    rows=rows,
                )
            )
    return None


def is_in_step(sample: TrainingSample, column: ExaminedColumn) -> bool:
    found = sample.association(column.view.name)
    return not sample.classifies and max(abs(found.rank_correlation), found.score) >= IN_STEP


def _only_shares_a_trend(sample: TrainingSample, name: str) -> bool:
    """Whether a column is in step with the target over the years, and not from one row to the next.

    Any two series that grow are in step. A copy also shares the target's small moves.
    """
    if (numbers := sample.numbers(name)) is None:
        return False
    rows = np.argsort(sample.table[LINE].to_numpy())
    rows = rows[~np.isnan(numbers[rows])]
    ours, theirs = numbers[rows], sample.target.to_numpy(dtype=float)[rows]
    is_a_series = correlation(ranks(theirs)[1:], ranks(theirs)[:-1]) >= 0.9
    # In a table that is sorted by the target, neighbours differ by less than any copy's noise.
    moves = np.diff(theirs)
    is_sorted = (moves >= 0).all() or (moves <= 0).all() or (np.diff(ours) >= 0).all() or (np.diff(ours) <= 0).all()
    return is_a_series and not is_sorted and abs(correlation(ranks(np.diff(ours)), ranks(moves))) < SAME_MOVES


def _is_exact(sample: TrainingSample, name: str, logarithms: bool) -> bool:
    """Whether the column and the target lie on one straight line, or with `logarithms`, do so after taking one."""
    if (numbers := sample.numbers(name)) is None:
        return False
    ours, theirs = numbers[~np.isnan(numbers)], sample.target.to_numpy(dtype=float)[~np.isnan(numbers)]
    forms = [[side, *([np.log(side)] if logarithms and side.min() > 0 else [])] for side in (ours, theirs)]
    return any(abs(correlation(first, second)) >= EXACT for first in forms[0] for second in forms[1])


def closeness(found: Association) -> str:
    if not found.rank_correlation:
        return str(found)
    return _("rank correlation {rank_correlation}", rank_correlation=numeral(found.rank_correlation, ".3f"))


def _presence(sample: TrainingSample, name: str) -> Leak | None:
    """Cells that are filled only after one outcome. Gaps that merely lean one way are common and harmless."""
    filled = sample.table[name].notna().to_numpy()
    count = int(filled.sum())
    if min(count, len(filled) - count) < FEWEST_ROWS_ON_A_SIDE:
        return None
    if not sample.classifies:
        inside, outside = sample.target[filled], sample.target[~filled]
        if min(count, len(outside)) >= 20 and (inside.min() > outside.max() or inside.max() < outside.min()):
            return Leak(
                _(
                    "Whether it is filled splits the target's range in two ({count} filled training rows).",
                    count=numeral(count),
                )
            )
        return None
    is_label = sample.classes == np.bincount(sample.classes[filled]).argmax()
    hits = int(is_label[filled].sum())
    pure = _only_one_class(count, hits, float(is_label.mean()))
    mostly_empty = count < 0.5 * len(filled) or hits >= 0.9 * is_label.sum()
    if not (pure and mostly_empty) and sample.of_groups(filled.astype(np.int64)).errors_removed < 0.9:
        return None
    evidence = _(
        "Whether it is filled gives the target away: {hits} of the {count} training rows with a value are "
        "{label}, against {share} of the others.",
        hits=numeral(hits),
        count=numeral(count),
        label=shown(sample.target[is_label].tolist()[0]),
        share=percent(is_label[~filled].mean()),
    )
    return Leak(evidence, proven=pure and hits == count)


def _set_by_the_outcome(sample: TrainingSample, column: ExaminedColumn) -> Leak | None:
    """A column that says "nothing" with 0 or `none`, and something else for one class only.

    A symptom can look the same, so it must also cover that whole class, or be named for the outcome.
    """
    view, values = column.view, sample.table[column.view.name]
    if not sample.classifies or timing_of(column) == "before_outcome" or not (view.is_numeric or view.is_text):
        return None
    idle = values.astype("string").str.lower().isin(NOTHING) if view.is_text else values == 0
    active = ~(idle.fillna(True) | values.isna()).to_numpy(dtype=bool)
    if min(count := int(active.sum()), int(idle.sum())) < FEWEST_ROWS_ON_A_SIDE:
        return None
    is_label = sample.classes == np.bincount(sample.classes[active]).argmax()
    hits = int(is_label[active].sum())
    named = timing_of(column) in ("after_outcome", "related_to_outcome")
    if not _only_one_class(count, hits, float(is_label.mean())) or not (named or hits >= 0.95 * is_label.sum()):
        return None
    if view.is_text:
        message = N_(
            "It is filled in only after one outcome: {hits} of those {count} training rows are {label}, "
            "against {others} of the others."
        )
    else:
        message = N_(
            "It is other than 0 only after one outcome: {hits} of those {count} training rows are {label}, "
            "against {others} of the others."
        )
    label, others = shown(sample.target[is_label].tolist()[0]), percent(is_label[~active].mean())
    return Leak(_(message, hits=numeral(hits), count=numeral(count), label=label, others=others))


def _only_one_class(rows: int, hits: int, share_of_all: float) -> bool:
    """Whether nearly all these rows are of one class, which chance cannot explain."""
    return (rows - hits) / rows <= 0.05 * (1 - share_of_all) and hits * math.log(share_of_all) < math.log(1e-9)


def is_strong(found: Association) -> bool:
    return found.score >= (STRONG_AUC if found.measure == "AUC" else STRONG_R2)


def _named_for_it(sample: TrainingSample, column: ExaminedColumn) -> Leak | None:
    found = sample.association(column.view.name)
    if timing_of(column) != "after_outcome" or not is_strong(found):
        return None
    return Leak(
        _("Its name says that it follows from the outcome, and alone it predicts the target with {score}.", score=found)
    )


def _sorting_counter(sample: TrainingSample, name: str) -> Leak | None:
    """A rank of the target, or the row number of a table that is sorted by it.

    A dose may predict as well, but chance puts some of its outcomes out of order.
    """
    numbers = sample.numbers(name)
    if numbers is None or sample.sortedness(numbers) < SORTED:
        return None
    return Leak(
        _(
            "It numbers the rows in the target's order: alone it predicts it with {score} on {rows}.",
            score=sample.association(name),
            rows=training_rows(sample),
        )
    )


def _ordered_identifier(sample: TrainingSample, name: str) -> Leak | None:
    """Identifiers that follow the target. That is a guess, since a dose or a time may count up as they do."""
    numbers = sample.numbers(name)
    found = sample.of_numbers(ranks(sample.table[name]) if numbers is None else numbers)
    if len(sample.table) < 40 or found.score < (0.85 if sample.classifies else 0.7):
        return None
    evidence = _(
        "The identifiers were given out in the target's order: alone they predict it with {score}.", score=found
    )
    return Leak(evidence)
