"""What the spelling of a label says, so that rare and unseen labels borrow from those that look like them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise

import numpy as np
from numpy.typing import NDArray

from datavet.db.database import Database
from datavet.db.frame import UNIT, Column, Frame
from datavet.db.names import LINE
from datavet.db.sql import constants, let
from datavet.learners.sparse import Marks, ridge_weights, semantic_axes
from datavet.recipes.steps.target_means import FOLDS, Numbers, TargetMeans

BUCKETS = 2_039
LONGEST_TEXT = 100
MOST_ROWS = 10_000
MOST_OUTCOMES = 3
PENALTY = 30
LEAST_Z = 4
"""Of the out-of-fold score's correlation with the target."""


def trigrams_sql(text: str) -> str:
    """SQL for the buckets of a text's runs of three letters. They are stored, so DuckDB's own hash will not do."""
    padded = f"' ' || lower(left({text}, {LONGEST_TEXT})) || ' '"
    letters = f"list_transform(string_split({padded}, ''), lambda letter: unicode(letter)::BIGINT)"
    bucket = f"(codes[place] * 16129 + codes[place + 1] * 127 + codes[place + 2]) % {BUCKETS} + 1"
    buckets = f"list_transform(range(1, len(codes) - 1), lambda place: {bucket})"
    return let("codes", letters, f"list_sort(list_distinct({buckets}))")


def score_sql(trigrams: str, weights: tuple[float, ...]) -> str:
    return f"list_sum(list_select({constants(weights)}, {trigrams}))"


def axis_sql(trigrams: str, weights: tuple[float, ...]) -> str:
    return f"{score_sql(trigrams, weights)} / sqrt(len({trigrams}))"


def fit_spelling_axes(train: Frame, text: Column) -> tuple[tuple[float, ...], ...]:
    """The directions in which the spellings differ most, by latent semantic analysis. Each weighs every bucket."""
    rows = train.summary(
        f"""SELECT spelling, count(*) FROM (SELECT left({text}, {LONGEST_TEXT}) AS spelling
            FROM {train.rows(text)} WHERE {text} <> '' ORDER BY hash({LINE}) LIMIT {MOST_ROWS}) GROUP BY 1 ORDER BY 1"""
    )
    axes = semantic_axes(_marks(train.db, [row[0] for row in rows]), np.array([row[1] for row in rows]))
    return tuple(map(stored, axes))


def fit_spelling_scores(train: Frame, text: Column, wanted: Mapping[str, Column]) -> Iterator[TargetMeans]:
    """A ridge regression on the trigrams, for each outcome that the spelling predicts."""
    if not (outcomes := dict(list(wanted.items())[:MOST_OUTCOMES])):
        return
    known = " AND ".join(f"{column} IS NOT NULL" for column in (text, *outcomes.values()))
    rows = train.summary(
        f"""SELECT left({text}, {LONGEST_TEXT}), hash({UNIT}) % {FOLDS}, {", ".join(map(str, outcomes.values()))}
        FROM {train.rows(text, UNIT, *outcomes.values())} WHERE {known} ORDER BY hash({LINE}) LIMIT {MOST_ROWS}"""
    )
    folds = np.array([row[1] for row in rows])
    if len(set(folds)) < FOLDS:
        return
    marks = _marks(train.db, [row[0] for row in rows])
    for at, name in enumerate(outcomes, 2):
        y = np.array([row[at] for row in rows], dtype=float)
        centred = y - y.mean()
        apart = list(map(stored, ridge_weights(marks, centred, PENALTY, [folds != fold for fold in range(FOLDS)])))
        predicted = marks.sums(np.array(apart), folds)
        if predicted.std() and centred.std() and np.corrcoef(predicted, centred)[0, 1] * np.sqrt(len(rows)) >= LEAST_Z:
            yield TargetMeans(
                name=f"spelling_{name}",
                prior=float(f"{y.mean():.9g}"),
                values=stored(*ridge_weights(marks, centred, PENALTY, [slice(None)])),
                out_of_fold=tuple(apart),
            )


def _marks(db: Database, texts: Sequence[str]) -> Marks:
    """A row for each text, with a mark in each of its buckets."""
    import pyarrow as pa

    # Each fold meets nearly the same labels again.
    known: dict[str, NDArray[np.int16]] = db.remembered("buckets of spellings", dict)
    if new := list(set(texts).difference(known)):
        spellings = db.connection.from_arrow(pa.table({"spelling": pa.array(new, pa.string())}))
        trigrams = spellings.select(trigrams_sql("spelling")).to_arrow_table().column(0).combine_chunks()
        buckets, ends = (trigrams.flatten().to_numpy() - 1).astype(np.int16), trigrams.offsets.to_pylist()
        known.update((text, buckets[start:end]) for text, (start, end) in zip(new, pairwise(ends), strict=True))
    return Marks.of([known[text] for text in texts], BUCKETS)


def stored(weights: Numbers) -> tuple[float, ...]:
    """The weights to three digits."""
    weights = np.where(np.abs(weights) < 1e-15, 0, weights)
    shifts = 2 - np.floor(np.log10(np.abs(weights), out=np.zeros(len(weights)), where=weights != 0))
    # Only whole powers of ten are exact, and give numbers that print as three digits.
    up, down = 10 ** np.maximum(shifts, 0), 10 ** np.maximum(-shifts, 0)
    return tuple((np.round(weights * up / down) / up * down).tolist())
