"""Fits on sparse matrices, such as the trigrams of labels."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from numpy.typing import NDArray

from datavet.learners.running import SCIKIT_LEARN, Codes, Numbers

AXES = 10


@dataclass(frozen=True)
class Marks:
    """A matrix of 0 and 1, as the places of each row's ones. Building SciPy's own would import SciPy here."""

    places: NDArray[np.int32]
    starts: Codes
    width: int

    @classmethod
    def of(cls, rows: Sequence[NDArray[np.int16]], width: int) -> "Marks":
        return cls(np.concatenate([np.empty(0, np.int32), *rows]), np.cumsum([0, *map(len, rows)]), width)

    def sums(self, weights: Numbers, choices: Codes) -> Numbers:
        """Return each row's sum over its marks, by the row of `weights` that it chooses."""
        rows = np.repeat(np.arange(len(choices)), np.diff(self.starts))
        return np.bincount(rows, weights[choices[rows], self.places], len(choices)).astype(float)

    def matrix(self) -> Any:
        from scipy.sparse import csr_matrix

        return csr_matrix((np.ones(len(self.places)), self.places, self.starts), (len(self.starts) - 1, self.width))


def main_axes(features: Any) -> Numbers:
    """Return the directions in which the rows of a sparse matrix differ most."""
    return SCIKIT_LEARN.call(_main_axes, features)


def _main_axes(features: Any) -> Numbers:
    from sklearn.utils.extmath import randomized_svd

    used = np.unique(features.nonzero()[1])
    axes = np.zeros((min(AXES, features.shape[0], len(used)), features.shape[1]))
    if len(axes):
        axes[:, used] = randomized_svd(features[:, used], len(axes), n_iter=4, random_state=0)[2]
    return axes


def semantic_axes(marks: Marks, counts: Codes) -> Numbers:
    """Return the main axes of rows that each occur `counts` times, in which a rare mark weighs more."""
    return SCIKIT_LEARN.call(_semantic_axes, marks, counts)


def _semantic_axes(marks: Marks, counts: Codes) -> Numbers:
    features = marks.matrix()
    uses = features.T @ counts
    rarity = np.where(uses > 1, 1 + np.log(counts.sum() / np.maximum(uses, 1)), 0)
    # One row times the root of its count weighs as that many rows do.
    weighted = features.multiply(rarity).multiply(np.sqrt(counts / features.getnnz(axis=1))[:, None]).tocsr()
    return np.asarray(_main_axes(weighted) * rarity)


def ridge_weights(marks: Marks, y: Numbers, penalty: float, subsets: Sequence[Any]) -> list[Numbers]:
    """Return the weights of a ridge regression on each subset of the rows."""
    return SCIKIT_LEARN.call(_ridge_weights, marks, y, penalty, subsets)


def _ridge_weights(marks: Marks, y: Numbers, penalty: float, subsets: Sequence[Any]) -> list[Numbers]:
    from scipy.sparse.linalg import lsqr

    features = marks.matrix()
    return [lsqr(features[rows], y[rows], damp=penalty**0.5, atol=1e-4, btol=1e-4)[0] for rows in subsets]
