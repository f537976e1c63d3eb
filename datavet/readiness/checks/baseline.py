"""A quick, honest baseline: cross-validated on training rows, with the features refitted in each fold."""

from collections.abc import Iterable
from dataclasses import replace
from functools import cache
from statistics import fmean, stdev
from typing import Any

import numpy as np
from threadpoolctl import ThreadpoolController

from datavet.readiness.planning.plan import Evaluation
from datavet.readiness.planning.preparation import Prepared
from datavet.readiness.planning.step_runner import refit
from datavet.readiness.rules.leaks.association import Numbers
from datavet.readiness.split import Split
from datavet.readiness.steps import AnyStep, DropColumns
from datavet.records import Record
from datavet.setbacks import Setbacks
from datavet.tables.db.database import database
from datavet.tables.db.frame import FOLD, Frame, computed, open_frame
from datavet.text.translation import N_, _

SAMPLE_ROWS = 20_000
SAMPLE_CELLS = 1_000_000
BOOSTED_CLASSES = 5
LARGEST_FEATURE = 1e30
LOWEST_SCORE = -1e15


class Estimate(Record):
    mean: float
    spread: float
    """The standard deviation over folds."""


class Score(Record):
    metric: str
    model: str = ""
    rows: int = 0
    sampled: bool = False
    folds: int = 0
    baseline: Estimate | None = None
    """None if no fold could be scored."""
    trivial: Estimate | None = None
    with_leaks: Estimate | None = None
    leaks: tuple[str, ...] = ()
    setbacks: tuple[str, ...] = ()


def score(prepared: Prepared, split: Split, evaluation: Evaluation) -> Score:
    """The baseline's score. It has none if there are no features, or if scoring fails."""
    setbacks, metric = Setbacks(), "AUC" if split.target.task == "classification" else "R²"
    with setbacks.contained(_("Scoring the baseline")):
        if prepared.features:
            return _cross_validated(prepared, split, evaluation, metric)
    return Score(metric=metric, setbacks=tuple(setbacks))


def _cross_validated(prepared: Prepared, split: Split, evaluation: Evaluation, metric: str) -> Score:
    goal = split.target.goal
    used = {prepared.origins[name] for name in prepared.used}
    leaks = [each.column for each in evaluation.findings if each.kind == "target_leakage" and each.column]
    leaks = [name for name in dict.fromkeys(leaks) if name not in used and name != split.target.group]
    leaking = {name for name, origin in prepared.origins.items() if origin in leaks}
    steps = list(_keeping(leaking, (step for step in prepared.recipe().steps if not step.repairs)))
    results: dict[str, list[float]] = {"baseline": [], "trivial": [], "with_leaks": []}
    with database() as db:
        clean = open_frame(db, prepared.clean_with_parts.path)
        y = clean.columns[goal.target]
        most = min(SAMPLE_ROWS, max(2_000, SAMPLE_CELLS // prepared.features))
        sample = clean.training().where(f"{y} IS NOT NULL", y).sample(most)
        name = ""
        for fold in range(1, split.folds + 1) if split.method == "time" else range(split.folds):
            earlier = f"{FOLD} {'<' if split.method == 'time' else '<>'} {fold}"
            frame, __ = refit(replace(sample, is_training=computed(earlier, "boolean", FOLD)), steps, goal)
            name = _score_fold(frame, split, fold, leaking, results) or name
    return Score(
        metric=metric,
        model=name,
        rows=sample.size,
        sampled=sample.size < prepared.rows["train"],
        folds=len(results["baseline"]),
        leaks=tuple(leaks),
        **{key: _estimate(values) for key, values in results.items()},
    )


def _keeping(names: set[str], steps: Iterable[AnyStep]) -> Iterable[AnyStep]:
    for step in steps:
        kept = tuple(name for name in step.inputs() if name not in names)
        yield step.model_copy(update={"columns": kept}) if isinstance(step, DropColumns) else step


def _score_fold(
    frame: Frame, split: Split, fold: int, leaking: set[str], results: dict[str, list[float]]
) -> str | None:
    from sklearn.dummy import DummyClassifier, DummyRegressor

    goal = split.target.goal
    classifies = goal.task == "classification"
    table = frame.to_pandas(hidden=True)
    held_out = (table[FOLD.alias] == fold).to_numpy(dtype=bool)
    train = (table[FOLD.alias] < fold).to_numpy(dtype=bool) if split.method == "time" else ~held_out
    y = table[goal.target].astype(str).to_numpy() if classifies else _scaled(table[goal.target].to_numpy(dtype=float))
    everything = [name for name in frame.columns if name != goal.target]
    honest = [name for name in everything if frame.columns[name].origin not in leaking]
    if not honest or min(len(set(y[train])), len(set(y[held_out]))) < 2:
        return None
    name, model = _model(int(train.sum()), len(set(y)) if classifies else 0)
    runs = [("trivial", DummyClassifier() if classifies else DummyRegressor(), honest[:1]), ("baseline", model, honest)]
    for key, estimator, names in [*runs, *([("with_leaks", model, everything)] if leaking else [])]:
        features = table[names].to_numpy(dtype=float).clip(-LARGEST_FEATURE, LARGEST_FEATURE)
        # On a sample this small, threads cost more than they save, and far more on a busy machine.
        with _thread_pools().limit(limits=1):
            estimator.fit(features[train], y[train])
            results[key].append(_measure(estimator, features[held_out], y[held_out], classifies))
    return name


def _scaled(target: Numbers) -> Numbers:
    """The target around 0 and within ±2, which leaves R² as it is. The learners compute in single precision."""
    small = target / (np.abs(target).max() or 1)
    centred = small - np.median(small)
    return np.asarray(centred / (np.abs(centred).max() or 1))


@cache
def _thread_pools() -> ThreadpoolController:
    return ThreadpoolController()


def _model(rows: int, classes: int) -> tuple[str, Any]:
    from sklearn.ensemble import HistGradientBoostingClassifier, HistGradientBoostingRegressor, RandomForestClassifier

    leaf = int(np.clip(rows // 30, 2, 20))
    if classes > BOOSTED_CLASSES:
        return N_("random forest"), RandomForestClassifier(40, max_depth=14, min_samples_leaf=3, random_state=0)
    boosting = HistGradientBoostingClassifier if classes else HistGradientBoostingRegressor
    return N_("gradient boosting"), boosting(
        max_iter=40,
        learning_rate=0.15,
        max_leaf_nodes=12,
        min_samples_leaf=leaf,
        max_bins=63,
        early_stopping=False,
        random_state=0,
    )


def _measure(estimator: Any, features: Any, truth: Any, classifies: bool) -> float:
    from sklearn.metrics import r2_score, roc_auc_score

    if not classifies:
        with np.errstate(all="ignore"):
            return max(LOWEST_SCORE, float(r2_score(truth, estimator.predict(features))))
    chances = dict(zip(estimator.classes_, estimator.predict_proba(features).T, strict=True))
    return fmean(roc_auc_score(truth == label, chances[label]) if label in chances else 0.5 for label in set(truth))


def _estimate(values: list[float]) -> Estimate | None:
    if not values:
        return None
    return Estimate(mean=round(fmean(values), 4), spread=round(stdev(values), 4) if len(values) > 1 else 0)
