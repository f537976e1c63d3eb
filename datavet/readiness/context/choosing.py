"""Choosing among the candidate columns of a context, by what each says about the target in the training rows."""

from collections import Counter
from collections.abc import Collection, Iterator, Mapping
from typing import Any

import numpy as np
import pandas as pd

from datavet.db.column_stats import Mask
from datavet.readiness.rules.leaks.association import Codes, Numbers, correlation
from datavet.recipes.context.records import Context
from datavet.recipes.steps.base import Goal

MOST_COLUMNS, FEWEST_COLUMNS, ROWS_PER_COLUMN = 100, 40, 10
MOST_OF_A_SOURCE = 15
BINS, MOST_LABELS, MOST_CLASSES = 6, 20, 5
BEYOND_CHANCE = 4
"""In standard deviations."""
ALIKE = 0.97
FEWEST_ROWS_IN_TIME, LATEST_SHARE = 1_000, 0.3


def chosen_columns(
    rows: pd.DataFrame, goal: Goal, usual: Collection[str], sources: Mapping[str, int], moment: str | None
) -> list[str]:
    """The `usual` columns that vary, and the strongest of the others that are no copy of a stronger one.

    `sources` numbers the source of each candidate. With a `moment`, a column is only as strong as what it learns from
    the earlier rows proves in the latest ones.
    """
    target = rows[goal.target]
    if goal.task == "regression":
        outcomes = target.rank().to_numpy()[:, None]
    else:
        outcomes = np.column_stack([target == label for label in target.value_counts().index[:MOST_CLASSES]]).astype(
            float
        )
    outcomes = (outcomes - outcomes.mean(axis=0)) / np.maximum(outcomes.std(axis=0), 1e-9)
    scaled = {name: _scaled(rows[name]) for name in sources if rows[name].nunique(dropna=False) > 1}
    strength = {name: _strength(values, outcomes) for name, values in scaled.items()}
    if moment and len(rows) >= FEWEST_ROWS_IN_TIME:
        is_late = (rows[moment].rank(pct=True) > 1 - LATEST_SHARE).to_numpy()
        strength = {name: min(strength[name], _lasting(values, outcomes, is_late)) for name, values in scaled.items()}
    most = int(np.clip(len(rows) // ROWS_PER_COLUMN, FEWEST_COLUMNS, MOST_COLUMNS))
    chosen, taken = list[str](), Counter[int]()
    directions = np.zeros((most, len(rows)), dtype=np.float32)
    # The usual columns that predict come first, and those that do not come last.
    for name in sorted(strength, key=lambda name: (strength[name] < BEYOND_CHANCE, name not in usual, -strength[name])):
        direction = np.nan_to_num(scaled[name], nan=-0.25)
        direction = (direction - direction.mean()) / (np.linalg.norm(direction - direction.mean()) or 1)
        if name not in usual:
            is_weak = strength[name] < BEYOND_CHANCE or taken[sources[name]] >= MOST_OF_A_SOURCE
            if is_weak or np.abs(directions[: len(chosen)] @ direction.astype(np.float32)).max(initial=0) > ALIKE:
                continue
            taken[sources[name]] += 1
        directions[len(chosen)] = direction
        chosen.append(name)
        if len(chosen) == most:
            break
    return chosen


def mere_clocks(context: Context, rows: pd.DataFrame, moment: str | None) -> Iterator[str]:
    """The counts and sums over all earlier rows that only grow with time, and so say no more than the date does."""
    if not moment:
        return
    summaries = (summary for history in context.histories for summary in history.summaries[1:])
    for name in (
        summary.name for summary in summaries if summary.far is None and summary.statistic in ("count", "sum")
    ):
        if rows[name].nunique() > 1 and abs(rows[name].rank().corr(rows[moment].rank())) > ALIKE:
            yield name


def _scaled(cells: "pd.Series[Any]") -> Numbers:
    """Each cell's place between 0 and 1: its rank, or for a label, its rank by frequency."""
    if not pd.api.types.is_numeric_dtype(cells) and not pd.api.types.is_datetime64_any_dtype(cells):
        places = {
            label: min(at, MOST_LABELS) / (MOST_LABELS + 1) for at, label in enumerate(cells.value_counts().index)
        }
        return np.asarray(-cells.map(places).to_numpy(dtype=float, na_value=np.nan) - 1)
    return np.asarray(cells.rank(pct=True).to_numpy(dtype=float, na_value=np.nan), dtype=np.float64)


def _strength(scaled: Numbers, outcomes: Numbers) -> float:
    """By how many standard deviations the target differs more between the column's bins than by chance."""
    groups = _bins(scaled)
    sizes = np.bincount(groups)
    if (freedom := len(sizes) - 1) == 0:
        return 0
    between = max(float((np.bincount(groups, outcome) ** 2 / sizes).sum()) for outcome in outcomes.T)
    return float((between - freedom) / np.sqrt(2 * freedom))


def _lasting(scaled: Numbers, outcomes: Numbers, is_late: Mask) -> float:
    """The same, for how well the bins' means in the earlier rows predict the latest rows."""
    groups = _bins(scaled)
    sizes, found = np.bincount(groups, ~is_late), 0.0
    for outcome in outcomes.T:
        means = np.bincount(groups, np.where(is_late, 0, outcome - outcome[~is_late].mean())) / (sizes + BINS)
        found = max(found, correlation(means[groups[is_late]], outcome[is_late]))
    return float((found**2 * is_late.sum() - 1) / np.sqrt(2))


def _bins(scaled: Numbers) -> Codes:
    bins = np.where(scaled < 0, scaled, np.ceil(scaled * BINS))
    return np.unique(np.nan_to_num(bins, nan=-9), return_inverse=True)[1]
