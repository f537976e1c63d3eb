"""How well a recipe's features predict."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
import skrub
from cases import Case, labelled_tables
from runs import Run, Runs
from sklearn.base import BaseEstimator, is_classifier
from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor
from sklearn.metrics import r2_score, roc_auc_score

from datavet.recipes.apply import recipe_files, replay
from datavet.tables.options import ReadOptions
from datavet.tables.stored import read_input
from scorers.base import Scorer

SPLITS = 3
FITTED_SHARE = 0.7
MARGIN = 0.005


class Comparison(NamedTuple):
    datavet: float
    skrub: float
    passes_apply: bool


class Features(Scorer):
    """A recipe's features beside `skrub.tabular_pipeline`, on rows that neither has seen.

    --data is as for `findings`. Both are fitted on 70% of a table and scored on the rest, with the same learner. The
    score is the mean over three random splits. skrub gets the table without the leaks that datavet left out. The only
    offer that is accepted is to leave out impossible targets, for both.
    """

    cases = staticmethod(labelled_tables)

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        cells = _text_cells(case.table).drop_duplicates()
        splits = [_compare(case, runs, cells.sample(frac=1, random_state=seed)) for seed in range(SPLITS)]
        ours, theirs = np.mean([split.datavet for split in splits]), np.mean([split.skrub for split in splits])
        passed = sum(split.passes_apply for split in splits)
        self.counts.update(splits=SPLITS, passed=passed, tables=1, level=int(ours >= theirs - MARGIN))
        metric = "AUC" if case.task == "classification" else "R²"
        yield f"{metric}: datavet {ours:.3f}, skrub {theirs:.3f}, difference {ours - theirs:+.3f}"
        yield f"the later rows pass `apply` in {passed} of {SPLITS} splits"

    def totals(self) -> Iterator[str]:
        yield f"Tables on which datavet beats skrub, or is within {MARGIN}: {self.share('level', 'tables')}"
        yield f"Splits whose later rows pass `apply`: {self.share('passed', 'splits')}"


def _text_cells(path: Path) -> pd.DataFrame:
    text = read_input(path, ReadOptions()).text
    return pd.read_parquet(text.file.path).iloc[:, 1:].set_axis(text.cells.names, axis=1)


def _compare(case: Case, runs: Runs, shuffled: pd.DataFrame) -> Comparison:
    target, cut = case.target, int(FITTED_SHARE * len(shuffled))
    first, later = runs.saved(shuffled[:cut]), runs.saved(shuffled[cut:])
    run = runs.of(first)
    if any(finding["kind"] == "invalid_target" and "--accept" in finding["action"] for finding in run.findings):
        run = runs.of(first, accept=[f"invalid_target:{target}"])
    (first_rows, __), (later_rows, passes_apply) = _applied(run, first), _applied(run, later)
    y = pd.concat([first_rows[target], later_rows[target]], ignore_index=True)
    is_first = y.index < cut
    fitted, rest = y.notna() & is_first, y.notna() & ~is_first

    learner = HistGradientBoostingClassifier if case.task == "classification" else HistGradientBoostingRegressor
    written = pd.concat([run.output("train"), run.output("test")])
    ours = learner(random_state=0).fit(written.drop(columns=target), written[target])
    leaks = [finding["column"] for finding in run.findings if finding["kind"] == "target_leakage" and finding["column"]]
    raw = shuffled.drop(columns=[target, *leaks]).reset_index(drop=True)
    theirs = skrub.tabular_pipeline(learner(random_state=0)).fit(raw[fitted], y[fitted])
    return Comparison(
        datavet=_score(ours, later_rows.dropna(subset=[target]).drop(columns=target), y[rest]),
        skrub=_score(theirs, raw[rest], y[rest]),
        passes_apply=passes_apply,
    )


def _applied(run: Run, path: Path) -> tuple[pd.DataFrame, bool]:
    """What `datavet apply` makes of a file with the run's folder, and whether the file passes its checks."""
    replayed = replay(*recipe_files(run.folder), read_input(path, ReadOptions()), ReadOptions(), ".parquet")
    return pd.read_parquet(replayed.file.path), not replayed.report.fails()


def _score(model: BaseEstimator, rows: pd.DataFrame, y: pd.Series) -> float:
    if not is_classifier(model):
        return r2_score(y, model.predict(rows))
    by_class = zip(model.classes_, model.predict_proba(rows).T, strict=True)
    return np.mean([roc_auc_score(y == label, chances) for label, chances in by_class])
