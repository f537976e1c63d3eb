"""Wrong labels of the target."""

from collections.abc import Iterator

import numpy as np
import pandas as pd
from cases import Case, classified_tables
from cleanlab.rank import get_label_quality_scores
from runs import Run, Runs
from sklearn.ensemble import HistGradientBoostingClassifier
from sklearn.model_selection import StratifiedKFold, cross_val_predict

from scorers.base import Scorer

FLIPPED = 0.05
SEEDS = 3


class WrongLabels(Scorer):
    """The rows that a run lists as wrongly labelled, beside cleanlab's.

    In seven public tables, 5% of the labels are flipped at random, with three seeds. cleanlab ranks the rows by label
    quality, from five-fold out-of-fold chances of scikit-learn's gradient boosting with its defaults. Its list is cut
    to the length of datavet's. Precision is the share of the listed rows that were flipped, over all seeds.
    """

    cases = staticmethod(classified_tables)

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        table, target = case.table, case.target
        flips = listed = ours = theirs = 0
        for seed in range(SEEDS):
            chance, noisy = np.random.default_rng(seed), table.copy()
            flipped = chance.choice(len(table), round(FLIPPED * len(table)), replace=False)
            for row in flipped:
                noisy.at[row, target] = chance.choice(sorted(set(table[target]) - {table.at[row, target]}))
            rows = _listed_rows(runs.of(noisy))
            flips += len(flipped)
            listed += len(rows)
            ours += np.isin(rows, flipped).sum()
            theirs += np.isin(_ranked_by_cleanlab(noisy, target)[: len(rows)], flipped).sum()
        yield f"{flips} flipped, {listed} listed, {len(_listed_rows(runs.unasked))} listed with none flipped"
        if listed:
            yield f"precision: datavet {ours / listed:.3f}, cleanlab {theirs / listed:.3f}"


def _listed_rows(run: Run) -> list[int]:
    return [row for finding in run.findings if finding["kind"] == "suspect_labels" for row in finding["rows"]]


def _ranked_by_cleanlab(table: pd.DataFrame, target: str) -> np.ndarray:
    features, y = pd.get_dummies(table.drop(columns=target)), pd.factorize(table[target], sort=True)[0]
    folds = StratifiedKFold(5, shuffle=True, random_state=0)
    model = HistGradientBoostingClassifier(random_state=0)
    chances = cross_val_predict(model, features, y, cv=folds, method="predict_proba")
    return np.argsort(get_label_quality_scores(y, chances))
