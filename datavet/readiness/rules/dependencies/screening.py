"""Guessing on a sample which columns may settle which, so that only a few pairs are counted on all rows."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from datavet.db.frame import Frame
from datavet.db.names import LINE

SAMPLE_ROWS = 10_000
SAMPLE_CELLS = 2_000_000
MOST_ROW_PAIRS, ENOUGH_ROW_PAIRS, FEWEST_ROW_PAIRS = 2_000, 100, 10
MOST_COMPARISONS = 80_000_000
"""Of cells, over all pairs of columns. A wide table has fewer pairs of rows compared, but always enough."""
LEAST_AGREEMENT = 0.2
"""Beyond chance, between two rows with one key."""
MOST_CANDIDATES = 6
EMPTY = -1
Codes = NDArray[np.int32]


def candidates(frame: Frame, keys: Sequence[str], dependents: Sequence[str]) -> dict[str, dict[str, float]]:
    """For each dependent, the keys whose rows agree on it far more than by chance, and how far. The likeliest first."""
    names = list(dict.fromkeys([*dependents, *keys]))
    codes = _sampled_codes(frame, names)
    values = codes[:, : len(dependents)]
    chance = np.array([_chance_of_agreeing(column) for column in values.T])
    most = min(MOST_ROW_PAIRS, max(ENOUGH_ROW_PAIRS, MOST_COMPARISONS // (len(keys) * len(dependents))))

    def agreement(key: str) -> NDArray[np.float64]:
        at, rows = names.index(key), codes
        if len(codes) < frame.size / 2 and len(_neighbours(codes[:, at])[0]) < ENOUGH_ROW_PAIRS:
            # A sample of a long table seldom has two rows of a key that has only a few.
            rows = _sampled_codes(frame, names, by=key)
        return _agreement(rows[:, at], rows[:, : len(dependents)], chance, most)

    scores = np.array([agreement(key) for key in keys])
    found = {}
    for name, column in zip(dependents, scores.T, strict=True):
        ranked = [at for at in np.argsort(-column, kind="stable")[: MOST_CANDIDATES + 1] if keys[at] != name]
        if likely := {keys[at]: float(column[at]) for at in ranked[:MOST_CANDIDATES] if column[at] >= LEAST_AGREEMENT}:
            found[name] = likely
    return found


def _sampled_codes(frame: Frame, names: Sequence[str], by: str | None = None) -> Codes:
    """Some rows in a repeatable random order, with a number for each distinct value. `by` samples whole keys."""
    columns = [frame.columns[name] for name in names]
    most = min(SAMPLE_ROWS, SAMPLE_CELLS // len(names))
    hashes = ", ".join(f"if({column} IS NULL, 0, hash({column}) | 1) AS c{at}" for at, column in enumerate(columns))
    chosen = f"hash({LINE}) % {max(1, frame.size // most)} = 0"
    if by:
        key = frame.columns[by]
        chosen = f"{key} IS NOT NULL AND hash({key}) % {max(1, frame.count(f'{key} IS NOT NULL', key) // most)} = 0"
    query = f"SELECT {hashes} FROM {frame.rows(*columns)} WHERE {chosen} ORDER BY hash({LINE}, 1) LIMIT {most}"
    sample = map(np.asarray, frame.db.connection.execute(query).fetchnumpy().values())
    coded = [np.where(hashed == 0, EMPTY, np.unique(hashed, return_inverse=True)[1]) for hashed in sample]
    return np.column_stack(coded).astype(np.int32)


def _chance_of_agreeing(codes: Codes) -> float:
    counts = np.bincount(codes[codes != EMPTY])
    return float(((counts / max(1, counts.sum())) ** 2).sum())


def _neighbours(key: Codes) -> tuple[NDArray[np.intp], NDArray[np.intp]]:
    """Pairs of rows that share a key."""
    order = np.argsort(key, kind="stable")
    same = np.flatnonzero((key[order[1:]] == key[order[:-1]]) & (key[order[1:]] != EMPTY))
    return order[same], order[same + 1]


def _agreement(key: Codes, values: Codes, chance: NDArray[np.float64], most: int) -> NDArray[np.float64]:
    """For each column of `values`, Cohen's kappa between at `most` so many pairs of rows that share a key."""
    ours, theirs = (values[rows[:: len(rows) // most + 1]] for rows in _neighbours(key))
    filled = (ours != EMPTY) & (theirs != EMPTY)
    pairs = filled.sum(axis=0)
    agreeing = (filled & (ours == theirs)).sum(axis=0) / np.maximum(pairs, 1)
    # A column that is constant in the sample has no chance to disagree, and says nothing.
    return np.where(pairs >= FEWEST_ROW_PAIRS, (agreeing - chance) / np.maximum(1 - chance, 1e-9), 0)
