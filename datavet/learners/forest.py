"""A random forest for very many classes, which predicts as scikit-learn's does in a small part of its memory.

scikit-learn keeps a number for every class in every node. With 1,000 classes that is 15 MB for one tree, and nearly
all of it is zeros, or in inner nodes.
"""

from typing import Any, Self

import numpy as np
from numpy.typing import NDArray

from datavet.learners.running import Codes, Numbers

LEAF = -1


class SparseForest:
    """It takes the arguments of `RandomForestClassifier`, and has that grow one tree at a time."""

    def __init__(self, n_estimators: int, random_state: int, **options: Any) -> None:
        self.n_estimators, self.random_state, self.options = n_estimators, random_state, options

    def fit(self, features: Numbers, y: Codes) -> Self:
        from sklearn.ensemble import RandomForestClassifier

        # Each fit draws the next seed, so the trees are those of one forest.
        forest = RandomForestClassifier(1, random_state=np.random.RandomState(self.random_state), **self.options)
        cells = np.asarray(features, dtype=np.float32)
        self.trees = [SparseTree(forest.fit(cells, y).estimators_.pop().tree_) for __ in range(self.n_estimators)]
        self.classes_ = forest.classes_
        return self

    def predict_proba(self, features: Numbers) -> Numbers:
        cells, chances = np.asarray(features, dtype=np.float32), np.zeros((len(features), len(self.classes_)))
        for tree in self.trees:
            shares = tree.shares[tree.leaves_of(cells)].tocoo()
            chances[shares.row, shares.col] += shares.data
        chances /= len(self.trees)
        return chances


class SparseTree:
    def __init__(self, tree: Any) -> None:
        from scipy.sparse import csr_array

        self.left, self.right, self.feature, self.threshold = (
            np.array(part) for part in (tree.children_left, tree.children_right, tree.feature, tree.threshold)
        )
        values = tree.value[:, 0]
        nodes, classes = np.nonzero((values > 0) & (self.left == LEAF)[:, None])
        self.shares = csr_array((values[nodes, classes], (nodes, classes)), shape=values.shape)
        """By leaf and class."""

    def leaves_of(self, features: NDArray[np.float32]) -> Codes:
        nodes, moving = np.zeros(len(features), dtype=np.int64), np.arange(len(features))
        while len(moving := moving[self.left[nodes[moving]] != LEAF]):
            at = nodes[moving]
            goes_left = features[moving, self.feature[at]] <= self.threshold[at]
            nodes[moving] = np.where(goes_left, self.left[at], self.right[at])
        return nodes
