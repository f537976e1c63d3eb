"""A random split that flatters the score: one subject's rows, or neighbours in time, stand on both sides of it.

The baseline is fitted again only where a cheap test shows that such rows share their target.
"""

import math
import shlex
from collections.abc import Iterator, Sequence
from typing import Any, Literal

import numpy as np
import pandas as pd

from datavet.db.frame import UNIT, Frame
from datavet.db.names import LINE
from datavet.db.sql import quoted
from datavet.db.types import CALENDAR, NUMERIC
from datavet.meaning.roles import naming
from datavet.readiness.findings import Finding, Severity
from datavet.readiness.rules.leaks.association import Numbers, correlation, ranks
from datavet.readiness.scoring.cross_validation import CrossValidation, refolded
from datavet.readiness.scoring.folds import Estimate, Fold, estimate, measure, outcome_of
from datavet.readiness.scoring.subjects import subject_columns, whole_subjects, without_copies
from datavet.recipes.steps.base import Goal
from datavet.records import Record
from datavet.skipped_parts import skip_for_size
from datavet.text.formatting import counted, percent, score_text
from datavet.text.translation import _

MOST_TRIED = 2
MOST_CLASSES = 10
FEWEST_MOMENTS = 10
FEWEST_ROWS_IN_TIME = 100
TIME_BLOCKS, TESTED_BLOCKS = 6, 3
LEAST_LIKENESS, GREAT_LIKENESS = 0.15, 0.5
LEAST_LOSS, GREAT_LOSS = 0.05, 0.2


class OtherSplit(Record):
    """The baseline's score with the split that an option would make, beside that with random folds."""

    option: Literal["--group", "--time"]
    column: str
    score: Estimate
    random: Estimate
    is_lower: bool
    """By more than the folds' scatter explains."""

    @property
    def written(self) -> str:
        return f"{self.option} {shlex.quote(self.column)}"


def repeated_subjects(baseline: CrossValidation) -> Iterator[tuple[Finding, OtherSplit]]:
    """One subject at most: the first whose own split scores lower, or else one whose rows are much alike."""
    goal, suspects = baseline.split.target.goal, []
    for name in subject_columns(baseline.rows, baseline.meanings):
        pair = baseline.rows.only([name, goal.target])
        table = without_copies(whole_subjects(pair, name, baseline.sample.size).to_pandas(hidden=True))
        table = table.sample(frac=1, random_state=0).sort_values(name, kind="stable")
        subjects = pd.factorize(table[name])[0]
        if likeness := _likeness(table[goal.target], goal, subjects[1:] == subjects[:-1]):
            suspects.append((name, likeness, float(table[name].duplicated(keep=False).mean())))
    harmless = []
    for name, likeness, sharing in suspects[:MOST_TRIED]:
        if other := _split_by_subject(baseline, name):
            if other.is_lower:
                yield _about_subjects(baseline, other, sharing), other
                return
            if likeness >= GREAT_LIKENESS:
                harmless.append((other, sharing))
    tried = max((suspect[1] for suspect in suspects[:MOST_TRIED]), default=0)
    if untried := [suspect[0] for suspect in suspects[MOST_TRIED:] if suspect[1] > tried + LEAST_LIKENESS]:
        reason = _("the baseline is scored again for {most} subjects at most", most=MOST_TRIED)
        skip_for_size(_("The check of the split"), reason, untried)
    yield from ((_about_subjects(baseline, other, sharing), other) for other, sharing in harmless[:1])


def _likeness(target: "pd.Series[Any]", goal: Goal, is_pair: np.ndarray) -> float:
    """How the targets of paired neighbours correlate, or 0 if that is slight or may be chance."""
    y, labels = outcome_of(target, goal)
    commonest = np.argsort(-np.bincount(y))[:MOST_CLASSES] if labels else ()
    outcomes = [(y == label).astype(float) for label in commonest] or [ranks(y)]
    by_outcome = [correlation(outcome[1:][is_pair], outcome[:-1][is_pair]) for outcome in outcomes]
    found = float(np.average(by_outcome, weights=[outcome.var() + 1e-12 for outcome in outcomes]))
    return found if found >= max(LEAST_LIKENESS, 3.5 / math.sqrt(max(is_pair.sum(), 1))) else 0


def _split_by_subject(baseline: CrossValidation, name: str) -> OtherSplit | None:
    """The score as under `--group`, which also leaves the column out of the features.

    A sample of a long table keeps few rows of each subject, so both scores are then taken on whole subjects.
    """
    numbers, sample, random = range(baseline.split.folds), baseline.sample, baseline.folds
    if baseline.rows.count() > sample.size and _is_thinned(sample, name):
        sample = whole_subjects(baseline.rows, name, sample.size)
        random = baseline.again(sample, numbers)
    unit = f"if({quoted(name)} IS NULL, {UNIT}, (hash({quoted(name)}) >> 1)::BIGINT)"
    grouped = refolded(sample, f"dense_rank() OVER (ORDER BY {unit}) % {len(numbers)}", unit)
    column = sample.columns[name].origin
    return _compared("--group", column, baseline.again(grouped, numbers, without=[column]), random)


def _is_thinned(sample: Frame, name: str) -> bool:
    """Whether the sample has under 20 rows for each subject."""
    column = sample.columns[name]
    return bool(sample.db.value(f"SELECT count({column}) < 20 * count(DISTINCT {column}) FROM {sample.rows(column)}"))


def _compared(
    option: Literal["--group", "--time"], column: str, folds: Sequence[Fold], random: Sequence[Fold]
) -> OtherSplit | None:
    ours, theirs = (estimate(fold.score for fold in part) for part in (folds, random))
    if not (ours and theirs):
        return None
    error = math.hypot(ours.spread, theirs.spread) / math.sqrt(len(folds))
    gain = theirs.mean - (0.5 if random[0].labels else 0)
    is_lower = gain >= LEAST_LOSS and theirs.mean - ours.mean >= max(LEAST_LOSS, min(1.5 * error, GREAT_LOSS))
    return OtherSplit(option=option, column=column, score=ours, random=theirs, is_lower=is_lower)


def _severity(other: OtherSplit) -> Severity:
    return "high" if other.random.mean - other.score.mean >= GREAT_LOSS else "medium"


def _figures(baseline: CrossValidation, other: OtherSplit) -> dict[str, str]:
    return {"metric": baseline.metric, "random": score_text(other.random.mean), "other": score_text(other.score.mean)}


def _about_subjects(baseline: CrossValidation, other: OtherSplit, sharing: float) -> Finding:
    evidence = _(
        "It seems to name a subject: {share} of the training rows share theirs with another row, and such rows have "
        "similar targets. The baseline scores {metric} {random} with a random split, and {other} when split by "
        "subject.",
        share=percent(sharing),
        **_figures(baseline, other),
    )
    advice = (
        _("If the model is for subjects that it has not seen, run again with {option}.", option=other.written)
        if other.is_lower
        else _(
            "That is about the same, but a larger model may learn subjects by heart. {option} rules that out.",
            option=other.written,
        )
    )
    return Finding(
        kind="repeated_entities",
        column=other.column,
        severity=_severity(other) if other.is_lower else "low",
        evidence=evidence,
        count=round(sharing * baseline.split.train_rows),
        advice=advice,
        incidental=not other.is_lower,
        rule="repeated_subjects",
    )


def time_order(baseline: CrossValidation) -> Iterator[tuple[Finding, OtherSplit]]:
    """The column of times, if the baseline does worse on later rows once it has seen only earlier ones."""
    if not (name := _clock(baseline)):
        return
    moment = quoted(name)
    # Equal times get one rank, so they stay in one block. Rows with no time only ever train.
    place = f"percent_rank() OVER (ORDER BY {moment} NULLS FIRST)"
    blocks = refolded(baseline.sample, f"least(floor({place} * {TIME_BLOCKS}), {TIME_BLOCKS - 1})")
    folds = baseline.again(blocks, range(TIME_BLOCKS - TESTED_BLOCKS, TIME_BLOCKS), in_time=True)
    other = _compared("--time", baseline.sample.columns[name].origin, folds, baseline.folds)
    if not other or not other.is_lower or not _loses_on_the_same_rows(folds, baseline.folds):
        return
    evidence = _(
        "Rows that are close in time have similar targets, and a random split puts them on both sides. The baseline "
        "scores {metric} {random} with it, and {other} on the latest {rows} when it learns only from earlier ones.",
        rows=counted(sum(len(fold.truth) for fold in folds), "training row"),
        **_figures(baseline, other),
    )
    finding = Finding(
        kind="time_order",
        column=other.column,
        severity=_severity(other),
        evidence=evidence,
        count=baseline.split.train_rows,
        advice=_("If the model is for later rows, run again with {option}.", option=other.written),
        rule="time_order",
    )
    yield finding, other


def _clock(baseline: CrossValidation) -> str | None:
    """The column of times along which the target changes most smoothly, if any does.

    In a file that is not sorted by it, a date may be any trait of a row, so it needs more likeness. A year, or a
    number that is named as a time, counts only in a sorted file.
    """
    goal, sample = baseline.split.target.goal, baseline.sample
    births = {meaning.column for meaning in baseline.meanings if meaning.personal}
    unwanted = {meaning.column for meaning in baseline.meanings if meaning.use and not meaning.use.value}
    names = [
        name
        for name, column in sample.columns.items()
        if (column.type in CALENDAR or (column.type in NUMERIC and naming(name) == "time"))
        and name not in (goal.target, *births, *unwanted, *baseline.leaks)
    ]
    if not names:
        return None
    table = without_copies(sample.only([*names, goal.target]).to_pandas(hidden=True).sort_values(LINE))
    likeness = {}
    for name in names:
        rows = table.dropna(subset=name)
        if len(rows) < max(FEWEST_ROWS_IN_TIME, 0.8 * len(table)) or rows[name].nunique() < FEWEST_MOMENTS:
            continue
        is_sorted = _is_sorted(ranks(rows[name]))
        if is_sorted or sample.columns[name].type in CALENDAR:
            ordered = rows.sample(frac=1, random_state=0).sort_values(name, kind="stable")[goal.target]
            found = _likeness(ordered, goal, np.ones(len(rows) - 1, dtype=bool))
            if found >= (LEAST_LIKENESS if is_sorted else 2 * LEAST_LIKENESS):
                likeness[name] = (is_sorted, sample.columns[name].type in CALENDAR, found)
    return max(likeness, key=lambda name: likeness[name], default=None)


def _is_sorted(times: Numbers) -> bool:
    """Whether the times nearly always go one way, in the whole file or within each of its long runs."""
    steps = np.sign(np.diff(times))
    return bool(abs(steps.sum()) >= 0.8 * np.count_nonzero(steps))


def _loses_on_the_same_rows(in_time: Sequence[Fold], random: Sequence[Fold]) -> bool:
    """Whether the random folds predict the same later rows better.

    R² within a short period is low merely because the target varies little there, so errors are set against the
    variance of the whole.
    """
    first = random[0]
    predicted = np.full((len(first.y), *first.predicted.shape[1:]), np.nan)
    for fold in random:
        predicted[fold.held_out] = fold.predicted
    losses = []
    for fold in in_time:
        theirs = predicted[fold.held_out]
        if not np.isnan(theirs).any():
            loss = float(measure(fold.truth, theirs)) - fold.score
            losses.append(loss if fold.labels else loss * fold.truth.var() / fold.y.var())
    return bool(losses) and float(np.mean(losses)) >= LEAST_LOSS
