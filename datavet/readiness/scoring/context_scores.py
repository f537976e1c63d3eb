"""What the context adds to the baseline's score, and the forecasts that need no model."""

from collections.abc import Iterator, Sequence

import numpy as np

from datavet.db.frame import FOLD, Frame
from datavet.db.names import LINE
from datavet.readiness.context_plan import ContextPlan
from datavet.readiness.scoring.cross_validation import refolded
from datavet.readiness.scoring.folds import Estimate, Fold, estimate, measure
from datavet.recipes.context.columns import context_columns, parsed_base
from datavet.recipes.context.queries import ticks
from datavet.recipes.context.records import Context

NEVER = 1_000
"""A fold that is neither learned from nor tested on."""


class TableScore(Estimate):
    """The baseline's score with the base table's own columns, and those from this one."""

    table: str | None
    """None for the base table alone, and `earlier` for its earlier rows."""
    columns: int


class Naive(Estimate):
    feature: str
    """Such as `sales_last` or `sales_lag_52`."""


def with_a_gap(sample: Frame, plan: ContextPlan | None, number: int) -> Frame:
    """The sample without the earlier folds' rows whose target is not yet known when this fold begins."""
    if not (plan and plan.gap):
        return sample
    reading, clock, horizon = plan.gap
    moment = parsed_base(sample, reading).columns[clock.column]
    time, rows = ticks(clock, str(moment)), sample.rows(moment, FOLD)
    start = f"(SELECT min({time}) FROM {rows} WHERE {FOLD} = {number})"
    unknown = f"SELECT {LINE} FROM {rows} WHERE {FOLD} < {number} AND {time} + {horizon} > {start}"
    return refolded(sample, f"if({LINE} IN ({unknown}), {NEVER}, {FOLD})")


def scores_by_table(folds: Sequence[Fold], context: Context | None) -> Iterator[TableScore]:
    """That of the base table alone, and then of each table that adds to it."""
    tables: dict[str, set[str]] = {}
    for source, output in context.outputs if context else ():
        joined = source.join.table if source.join and output.origin.startswith(f"{source.join.table}.") else None
        tables.setdefault(joined or source.table or "earlier", set()).add(output.origin)
    added = set[str]().union(*tables.values())
    origins = list(context.origins.values()) if context else []
    compared: list[tuple[str | None, set[str]]] = [(None, set()), *tables.items()] if tables else []
    for table, own in compared:
        rest = (fold.without(added - own) for fold in folds)
        if score := estimate(fold.score if fold.origins else fold.score_of_guessing for fold in rest):
            yield TableScore(table=table, columns=sum(origin in own for origin in origins), **dict(score))


def naive_score(clean: Frame, sample: Frame, target: str, folds: Sequence[Fold], naive: Context | None) -> Naive | None:
    """The better of the last value and the last season's, on the rows on which the baseline was scored."""
    if not naive:
        return None
    columns = context_columns(clean, naive, {}, sample)
    for name, column in columns.items():
        sample = sample.put(f"\t{name}", column)
    rows = sample.only([target, *(f"\t{name}" for name in columns)]).to_pandas(hidden=True).sort_values(LINE)
    y, last = rows[target].to_numpy(dtype=float), rows[f"\t{next(iter(columns))}"]
    scores = []
    for name in columns:
        forecast = rows[f"\t{name}"].fillna(last).to_numpy(dtype=float, na_value=np.nan)
        by_fold = (
            float(measure(y[fold.held_out], np.nan_to_num(forecast[fold.held_out], nan=y[fold.train].mean())))
            for fold in folds
        )
        if score := estimate(by_fold):
            scores.append(Naive(feature=name, **dict(score)))
    return max(scores, key=lambda score: score.mean, default=None)
