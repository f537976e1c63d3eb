"""What the spelling of a label says, so that rare and unseen labels borrow from those that look like them."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datavet.db.database import Database
from datavet.db.frame import UNIT, Column, Frame
from datavet.db.names import LINE
from datavet.db.sql import constants, let
from datavet.learners.models import singular_vectors
from datavet.recipes.steps.target_means import FOLDS, Numbers, TargetMeans
from datavet.system.threads import IMPORTING

BUCKETS = 2_039
LONGEST_TEXT = 100
MOST_ROWS = 10_000
MOST_OUTCOMES = 3
PENALTY = 30
LEAST_Z = 4
"""Of the out-of-fold score's correlation with the target."""
AXES = 10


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
    features, counts = _matrix(train.db, [row[0] for row in rows]), np.array([row[1] for row in rows])
    uses = features.T @ counts
    rarity = np.where(uses > 1, 1 + np.log(counts.sum() / np.maximum(uses, 1)), 0)
    # One row times the root of its count weighs as that many rows do.
    weighted = features.multiply(rarity).multiply(np.sqrt(counts / features.getnnz(axis=1))[:, None]).tocsr()
    return tuple(stored(axis * rarity) for axis in main_axes(weighted))


def main_axes(features: Any) -> Numbers:
    """The directions in which the rows of a sparse matrix differ most."""
    used = np.unique(features.nonzero()[1])
    axes = np.zeros((min(AXES, features.shape[0], len(used)), features.shape[1]))
    if len(axes):
        axes[:, used] = singular_vectors(features[:, used], len(axes))
    return axes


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
    features = _matrix(train.db, [row[0] for row in rows])
    for at, name in enumerate(outcomes, 2):
        y = np.array([row[at] for row in rows], dtype=float)
        centred = y - y.mean()
        apart = [_weights(features[folds != fold], centred[folds != fold]) for fold in range(FOLDS)]
        predicted = (features @ np.array(apart).T)[np.arange(len(rows)), folds]
        if predicted.std() and centred.std() and np.corrcoef(predicted, centred)[0, 1] * np.sqrt(len(rows)) >= LEAST_Z:
            yield TargetMeans(
                name=f"spelling_{name}",
                prior=float(f"{y.mean():.9g}"),
                values=_weights(features, centred),
                out_of_fold=tuple(apart),
            )


def _matrix(db: Database, texts: Sequence[str]) -> Any:
    """A sparse matrix with a row for each text, and a 1 in each of its buckets."""
    import pyarrow as pa

    with IMPORTING:
        from scipy.sparse import csr_matrix

    # Each fold meets nearly the same labels again.
    known: dict[str, NDArray[np.int16]] = db.remembered("buckets of spellings", dict)
    if new := list(set(texts).difference(known)):
        spellings = db.connection.from_arrow(pa.table({"spelling": pa.array(new, pa.string())}))
        trigrams = spellings.select(trigrams_sql("spelling")).to_arrow_table().column(0).combine_chunks()
        buckets, ends = (trigrams.flatten().to_numpy() - 1).astype(np.int16), trigrams.offsets.to_pylist()
        known.update((text, buckets[start:end]) for text, (start, end) in zip(new, pairwise(ends), strict=True))
    rows = [known[text] for text in texts]
    places, starts = np.concatenate([np.empty(0, np.int32), *rows]), np.cumsum([0, *map(len, rows)])
    return csr_matrix((np.ones(len(places)), places, starts), shape=(len(rows), BUCKETS))


def _weights(features: Any, centred: Numbers) -> tuple[float, ...]:
    with IMPORTING:
        from scipy.sparse.linalg import lsqr

    return stored(lsqr(features, centred, damp=PENALTY**0.5, atol=1e-4, btol=1e-4)[0])


def stored(weights: Numbers) -> tuple[float, ...]:
    """The weights to three digits."""
    weights = np.where(np.abs(weights) < 1e-15, 0, weights)
    shifts = 2 - np.floor(np.log10(np.abs(weights), out=np.zeros(len(weights)), where=weights != 0))
    # Only whole powers of ten are exact, and give numbers that print as three digits.
    up, down = 10 ** np.maximum(shifts, 0), 10 ** np.maximum(-shifts, 0)
    return tuple((np.round(weights * up / down) / up * down).tolist())
