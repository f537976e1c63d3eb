"""The step that makes prose into features: TF-IDF, reduced to a few topics and to what it says of the target."""

from collections.abc import Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
from pydantic import model_validator

from datavet.db.frame import UNIT, Column, Frame, as_text, computed
from datavet.db.functions import python_columns
from datavet.db.names import LINE
from datavet.learners.sparse import main_axes
from datavet.recipes.steps.base import ColumnStep, Goal
from datavet.recipes.steps.spelling import stored
from datavet.recipes.steps.target_means import FOLDS, Numbers, TargetMeans, by_fold, fold_column, outcomes
from datavet.recipes.steps.terms import BUCKETS, LONGEST_TEXT, Known, term_counts
from datavet.records import Record
from datavet.system.threads import IMPORTING
from datavet.text.formatting import numeral
from datavet.text.translation import _

MOST_ROWS = 30_000
MOST_TERMS = 30_000
ROWS_AT_ONCE = 256
TOPIC_TERMS = 2_000
PENALTIES = (0.5, 2, 8)
LEAST_Z = 2.5
"""Of the out-of-fold score's correlation with the target."""


class Terms(Record):
    buckets: tuple[int, ...]
    """The hashes of the terms that several training texts have, commonest first."""
    rarities: tuple[float, ...]
    """Their inverse document frequencies."""
    scores: tuple[TargetMeans, ...] = ()
    """A ridge regression on them, for each outcome that they predict."""
    topics: tuple[tuple[float, ...], ...] = ()
    """Each weighs the commonest terms."""
    has_missing: bool = False
    is_sampled: bool = False

    @model_validator(mode="after")
    def _weighs_every_bucket(self) -> Self:
        if not all(0 <= bucket < BUCKETS for bucket in self.buckets):
            raise ValueError(f"a bucket lies between 0 and {BUCKETS - 1}")
        sizes = {len(self.buckets), len(self.rarities), *(len(score.values) for score in self.scores)}
        if len(sizes) > 1 or any(len(topic) > len(self.buckets) for topic in self.topics):
            raise ValueError("give one weight for each bucket")
        return self


class EncodeText(ColumnStep):
    """Prose to numbers by TF-IDF: a cross-fitted score for the target, its main topics, and its length."""

    op: Literal["encode_text"] = "encode_text"
    fitted: Terms | None = None

    effect = "encodes"
    repairs = False
    names_features_after_values = True
    runs_in_python = True

    @property
    def reads_target(self) -> bool:
        return bool(self.fitted and self.fitted.scores)

    def fit(self, train: Frame, goal: Goal) -> Self:
        text = as_text(train.column(self.column))
        read = [text, UNIT, train.column(goal.target)] if goal.target else [text]
        fitted = train.remembered(("terms", goal), read, lambda: _fit_terms(train, text, goal))
        return self.model_copy(update={"fitted": fitted})

    def apply(self, frame: Frame) -> Frame:
        fitted = self.fitted
        assert fitted
        text = as_text(frame.column(self.column))
        names = [f"words_{score.name}" for score in fitted.scores]
        names += [f"topic_{at}" for at in range(1, len(fitted.topics) + 1)]
        made = dict(zip(names, _weighed(frame, text, fitted), strict=True)) if names else {}
        made["length"] = computed(f"ln(1 + coalesce(length({text}), 0))", "float", text, never_null=True)
        if fitted.has_missing:
            made["missing"] = computed(f"({text} IS NULL)::INTEGER", "integer", text, never_null=True)
        return frame.swap(self.column, [(f"{self.column}_{name}", column) for name, column in made.items()])

    def describe(self) -> str:
        sentence = _(
            "In the features, read its first {characters} characters as prose: its length, its topics and, where its "
            "words predict the target, a cross-fitted score.",
            characters=numeral(LONGEST_TEXT),
        )
        if self.fitted and self.fitted.is_sampled:
            return f"{sentence} {_('These were learned from a sample of {rows} rows.', rows=numeral(MOST_ROWS))}"
        return sentence


def _known(frame: Frame) -> Known:
    """What is kept of the texts that were met. Outside a run, where any rows may come, nothing is."""
    return frame.db.remembered("terms of texts", dict) if frame.contents else {}


def _fit_terms(train: Frame, text: Column, goal: Goal) -> Terms:
    wanted = outcomes(train, goal)
    read = ", ".join([f"left({text}, {LONGEST_TEXT})", f"hash({UNIT}) % {FOLDS}", *map(str, wanted.values())])
    rows = train.db.rows(
        f"""SELECT {read} FROM {train.rows(text, UNIT, *wanted.values())} WHERE {text} IS NOT NULL
        ORDER BY hash({LINE}) LIMIT {MOST_ROWS + 1}"""
    )
    is_sampled, rows = len(rows) > MOST_ROWS, rows[:MOST_ROWS]
    has_missing = train.count(f"{text} IS NULL", text) > 0
    # The folds take turns, since each fit holds many times the texts' size in memory.
    with train.db.turn_at(_terms_in):
        terms = _terms_in(rows, list(wanted), _known(train))
    return terms.model_copy(update={"has_missing": has_missing, "is_sampled": is_sampled and bool(terms.buckets)})


def _terms_in(rows: Sequence[tuple[Any, ...]], outcome_names: Sequence[str], known: Known) -> Terms:
    """Each row has its text, its fold and its outcomes."""
    texts = [row[0] for row in rows]
    counts = term_counts(texts, known)
    # A cell that repeats counts once, so that no term of one person's cell is kept.
    distinct = counts[list({cell: at for at, cell in enumerate(texts)}.values())]
    buckets, uses = np.unique(distinct.indices, return_counts=True)
    kept = np.argsort(-uses, kind="stable")[: min(MOST_TERMS, int((uses > 1).sum()))]
    if not len(kept):
        return Terms(buckets=(), rarities=())
    rarities = stored(1 + np.log((1 + distinct.shape[0]) / (1 + uses[kept])))
    features = _tf_idf(counts, buckets[kept], np.array(rarities))
    numbers = np.array([row[1:] for row in rows], dtype=float)
    return Terms(
        buckets=tuple(buckets[kept].tolist()),
        rarities=rarities,
        scores=tuple(_scores(features, numbers[:, 0], dict(zip(outcome_names, numbers[:, 1:].T, strict=True)))),
        topics=tuple(map(stored, main_axes(features[:, :TOPIC_TERMS]))),
    )


def _tf_idf(counts: Any, buckets: Any, rarities: Numbers) -> Any:
    with IMPORTING:
        from sklearn.preprocessing import normalize

    features = counts[:, buckets]
    features.data = (1 + np.log(features.data)) * rarities[features.indices]
    return normalize(features, copy=False)


def _scores(features: Any, folds: Numbers, wanted: dict[str, Numbers]) -> Iterator[TargetMeans]:
    for name, y in wanted.items():
        is_known = ~np.isnan(y)
        if len(set(folds[is_known])) == FOLDS and (
            score := _score(name, features[is_known], folds[is_known], y[is_known])
        ):
            yield score


def _score(name: str, features: Any, folds: Numbers, y: Numbers) -> TargetMeans | None:
    """The ridge regression with the best penalty, unless its out-of-fold predictions are no better than chance."""
    with IMPORTING:
        from scipy.sparse.linalg import lsqr

    centred = y - y.mean()

    def weights(rows: Any, penalty: float) -> Numbers:
        return np.asarray(lsqr(features[rows], centred[rows], damp=penalty**0.5, atol=1e-3, btol=1e-3)[0])

    tried = {penalty: weights(folds != 0, penalty) for penalty in PENALTIES}
    first = features[folds == 0]
    penalty = min(tried, key=lambda penalty: np.square(first @ tried[penalty] - centred[folds == 0]).sum())
    apart = [tried[penalty], *(weights(folds != fold, penalty) for fold in range(1, FOLDS))]
    predicted = (features @ np.array(apart).T)[np.arange(len(y)), folds.astype(int)]
    if not (predicted.std() and centred.std()) or np.corrcoef(predicted, centred)[0, 1] * np.sqrt(len(y)) < LEAST_Z:
        return None
    return TargetMeans(
        name=name,
        prior=float(f"{y.mean():.9g}"),
        values=stored(weights(slice(None), penalty)),
        out_of_fold=tuple(tuple(values.tolist()) for values in apart),
    )


def _weighed(frame: Frame, text: Column, fitted: Terms) -> list[Column]:
    """The scores, and then the topics."""
    buckets, rarities, known = np.array(fitted.buckets), np.array(fitted.rarities), _known(frame)
    scores = [by_fold(score) for score in fitted.scores]
    topics = [np.pad(topic, (0, len(buckets) - len(topic))) for topic in fitted.topics]

    def weigh(texts: Any, folds: Any) -> Numbers:
        starts = range(0, max(len(texts), 1), ROWS_AT_ONCE)
        return np.vstack([weigh_some(texts[at : at + ROWS_AT_ONCE], folds[at : at + ROWS_AT_ONCE]) for at in starts])

    def weigh_some(texts: Any, folds: Any) -> Numbers:
        features = _tf_idf(term_counts([cell or "" for cell in texts.to_pylist()], known), buckets, rarities)
        own = np.arange(len(folds)), folds.to_numpy()
        scored = (score.prior + (features @ values)[own] for score, values in zip(fitted.scores, scores, strict=True))
        return np.column_stack([*scored, *(features @ topic for topic in topics)])

    priors = np.array([score.prior for score in fitted.scores])
    inputs = [text, fold_column(frame, fitted.scores)]
    return python_columns(
        frame, weigh, len(scores) + len(topics), inputs, [buckets, rarities, priors, *scores, *topics]
    )
