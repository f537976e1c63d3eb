"""A parent's column that is the mean of the target over the parent's rows, such as a customer's rate of late orders.

Each row's own target is in such a mean. A true trait of the parent differs from the mean of its training rows by the
luck of those rows. A mean that was computed from them differs by much less.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np
import pandas as pd

from datavet.db.frame import Frame
from datavet.db.sql import literal
from datavet.db.types import NUMERIC
from datavet.readiness.context.setting import Setting
from datavet.recipes.context.columns import context_columns
from datavet.recipes.context.records import Attribute, Context

FEWEST_VALUES, MOST_CLASSES = 8, 5
SCALES = (1, 100)
"""A share may be written as a percentage."""
MOST_OF_LUCK, CHANCE = 0.5, 0.001


def target_means(setting: Setting, context: Context, rows: pd.DataFrame) -> Iterator[Attribute]:
    """`rows` are some training rows with their context."""
    attributes = [cell for lookup in context.lookups for cell in lookup.attributes]
    numbers = [cell for cell in attributes if cell.type in NUMERIC and rows[cell.name].nunique() >= FEWEST_VALUES]
    suspects = [
        (cell, scale, sql)
        for sql, outcome in _outcomes(setting, rows)
        for cell in numbers
        for scale in SCALES
        if abs(rows[cell.name].astype(float).mean() / scale - outcome.mean()) <= outcome.std() / 4
    ]
    if not suspects:
        return
    wanted, clean = Context(lookups=context.lookups).keeping({cell.name for cell, *__ in suspects}), setting.clean
    joined = replace(clean, columns={**clean.columns, **context_columns(clean, wanted, setting.related)}).training()
    for cell, scale, sql in suspects:
        if _is_closer_than_luck(joined, cell.name, scale, setting.target.goal.target, sql):
            yield cell


def _outcomes(setting: Setting, rows: pd.DataFrame) -> Iterator[tuple[str, "pd.Series[float]"]]:
    """The target, or whether it is each of its classes: as SQL, and in these rows."""
    goal = setting.target.goal
    column, cells = setting.clean.columns[goal.target], rows[goal.target]
    if goal.task == "regression":
        yield f"try_cast({column} AS DOUBLE)", pd.to_numeric(cells, errors="coerce").astype(float)
        return
    for label in cells.value_counts().index[:MOST_CLASSES]:
        yield f"({column} = {literal(str(label))})::INTEGER", (cells == label).astype(float)


def _is_closer_than_luck(training: Frame, name: str, scale: int, target: str, outcome: str) -> bool:
    from scipy.special import chdtri

    column, y = training.columns[name], training.columns[target]
    groups = training.db.rows(
        f"""SELECT {column} / {scale}, count({outcome}), avg({outcome}), var_pop({outcome})
        FROM {training.rows(column, y)} WHERE isfinite({column}) AND {outcome} IS NOT NULL GROUP BY {column}"""
    )
    if len(groups) < FEWEST_VALUES:
        return False
    values, sizes, means, variances = np.array(groups, dtype=float).T
    luck = sizes @ variances / max(sizes.sum() - len(sizes), 1)
    error, between = sizes @ (means - values) ** 2, sizes @ (means - np.average(means, weights=sizes)) ** 2
    limit = luck * min(MOST_OF_LUCK * len(sizes), chdtri(len(sizes), 1 - CHANCE))
    return bool(error < min(limit, between / 2))
