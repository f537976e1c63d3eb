"""Rows whose label the baseline confidently contradicts. They are listed, and never changed.

Each row is judged by models that did not learn from it. Two quick learners of other kinds give their predictions
too, since boosted trees partly learn the wrong labels.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from datavet.db.names import LINE
from datavet.learners.label_noise import Noise, label_noise
from datavet.learners.models import Model, fit_linear, fit_neighbours
from datavet.learners.running import SCIKIT_LEARN
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.leaks.association import Codes, Numbers
from datavet.readiness.scoring.cross_validation import CrossValidation
from datavet.readiness.scoring.folds import Fold
from datavet.records import Record, Scalar
from datavet.skipped_parts import skip_for_size
from datavet.text.formatting import counted, listed, percent
from datavet.text.translation import _

LEAST_AUC = 0.75
FEWEST_ROWS = 60
FEWEST_OF_A_CLASS = 10
MOST_CLASSES = 50
LEAST_EVIDENCE = 6
"""As `Noise.evidence`. Chance passes this in under 1% of tables with no wrong label."""
LEAST_CHANCE_WRONG = 0.6
MOST_OTHER_ROWS, MOST_OTHER_CELLS = 30_000, 1_500_000
MOST_CELLS_TO_LEARN = 150_000
MOST_NEIGHBOURS = 2_000


class Suspect(Record):
    row: int
    """Among the data rows that were read, from 0."""
    label: Scalar
    likelier: Scalar
    chance: float
    """That the label is wrong."""


@dataclass(frozen=True)
class Predictions:
    lines: Codes
    y: Codes
    chances: Numbers
    """By learner, row and class."""

    def __add__(self, other: "Predictions") -> "Predictions":
        chances = np.concatenate([self.chances, other.chances], axis=1)
        return Predictions(np.append(self.lines, other.lines), np.append(self.y, other.y), chances)


def suspect_labels(baseline: CrossValidation) -> Iterator[tuple[Finding, tuple[Suspect, ...]]]:
    """The finding and its rows, the surest first. There is none where the baseline is too weak to tell."""
    folds = baseline.folds
    labels, judged = folds[0].labels, sum(len(fold.truth) for fold in folds)
    if not labels or judged < FEWEST_ROWS or np.mean([fold.score for fold in folds]) < LEAST_AUC:
        return
    if len(labels) > MOST_CLASSES:
        skip_for_size(_("The search for wrong labels"), _("there are more than {most} classes", most=MOST_CLASSES))
        return
    learners = [_second_learners(fold) for fold in folds]
    first, *others = map(_on_held_out_rows, folds, learners)
    predictions = sum(others, first)
    is_learned = np.bincount(folds[0].y, minlength=len(labels)) >= FEWEST_OF_A_CLASS
    if is_learned.sum() < 2 or _noise(predictions := _of_classes(predictions, is_learned)).evidence < LEAST_EVIDENCE:
        return
    if unseen := _on_other_rows(baseline, learners):
        predictions += _of_classes(unseen, is_learned)
    noise = _noise(predictions)
    if suspects := tuple(_ranked(baseline, predictions, noise)):
        seen = judged + (len(unseen.y) if unseen else 0)
        if baseline.labelled.count() > baseline.sample.size + (seen - judged):
            reason = _("it judges a sample of {rows}", rows=counted(seen, "row"))
            skip_for_size(_("Part of the search for wrong labels"), reason)
        yield _finding(baseline, suspects, len(predictions.y)), suspects


def _second_learners(fold: Fold) -> list[Model]:
    """A linear model and nearest neighbours, fitted on a bounded share of the fold's training rows."""
    rows = np.random.default_rng(0).permutation(np.flatnonzero(fold.train))
    # The first row of each class leads, so that any bounded share has them all.
    firsts = np.unique(fold.y[rows], return_index=True)[1]
    rows = np.append(rows[firsts], np.delete(rows, firsts))
    for_linear, for_neighbours = (
        rows[: max(MOST_CELLS_TO_LEARN // len(fold.names), MOST_NEIGHBOURS)],
        rows[:MOST_NEIGHBOURS],
    )
    return [
        fit_linear(fold.features[for_linear], fold.y[for_linear]),
        fit_neighbours(fold.features[for_neighbours], fold.y[for_neighbours]),
    ]


def _on_held_out_rows(fold: Fold, learners: Sequence[Model]) -> Predictions:
    chances = [fold.predicted, *(fold.predict(learner, fold.features[fold.held_out]) for learner in learners)]
    return Predictions(fold.lines[fold.held_out], fold.truth, np.stack(chances))


def _on_other_rows(baseline: CrossValidation, learners: Sequence[Sequence[Model]]) -> Predictions | None:
    """The folds' mean predictions on the test rows, and on training rows outside the sample."""
    first = baseline.folds[0]
    most = min(MOST_OTHER_ROWS, MOST_OTHER_CELLS // len(first.names))
    rows = baseline.labelled.where(f"{LINE} NOT IN (SELECT {LINE} FROM {baseline.sample.source})").sample(most)
    if not rows.size:
        return None
    target = baseline.split.target.goal.target
    table = rows.only([target]).to_pandas(hidden=True).sort_values(LINE)
    places = {label: at for at, label in enumerate(first.labels)}
    y = np.array([places.get(label, -1) for label in table[target].tolist()])
    chances = []
    for fold, seconds in zip(baseline.folds, learners, strict=True):
        features = fold.features_of(rows)
        chances.append([fold.predict(model, features) for model in (fold.model, *seconds)])
    return Predictions(table[LINE].to_numpy(dtype=np.int64), y, np.mean(chances, axis=0))


def _of_classes(predictions: Predictions, is_learned: np.ndarray) -> Predictions:
    """Without the rows of classes that are too rare to learn, which every model contradicts."""
    kept = (predictions.y >= 0) & is_learned[predictions.y]
    return Predictions(predictions.lines[kept], predictions.y[kept], predictions.chances[:, kept])


def _noise(predictions: Predictions) -> Noise:
    return SCIKIT_LEARN.call(label_noise, predictions.y, predictions.chances)


def _ranked(baseline: CrossValidation, predictions: Predictions, noise: Noise) -> Iterator[Suspect]:
    labels, likeliest = baseline.folds[0].labels, noise.true_class.argmax(axis=1)
    doubted = np.flatnonzero((noise.is_wrong >= LEAST_CHANCE_WRONG) & (likeliest != predictions.y))
    doubted = doubted[np.argsort(noise.true_class[doubted, predictions.y[doubted]], kind="stable")]
    rows = baseline.split.positions(baseline.sample.db, predictions.lines[doubted].tolist())
    for at in doubted:
        yield Suspect(
            row=rows[predictions.lines[at]],
            label=labels[predictions.y[at]],
            likelier=labels[likeliest[at]],
            chance=round(float(noise.is_wrong[at]), 4),
        )


def _finding(baseline: CrossValidation, suspects: Sequence[Suspect], judged: int) -> Finding:
    evidence = _(
        "Models that did not learn from them confidently contradict the label of {rows} ({share} of those judged). "
        "The surest, counted from 0: {numbers}.",
        rows=counted(len(suspects), "row"),
        share=percent(len(suspects), judged),
        numbers=listed(suspect.row for suspect in suspects),
    )
    return Finding(
        kind="suspect_labels",
        column=baseline.sample.columns[baseline.split.target.goal.target].origin,
        severity=by_share(len(suspects), judged, medium=0.02),
        evidence=evidence,
        count=len(suspects),
        advice=_("No label was changed. Check these rows against their source: some may be true exceptions."),
        rule="suspect_labels",
    )
