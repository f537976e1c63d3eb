"""With a horizon, the columns of a series that are measured at the same time as its target."""

from collections.abc import Iterator, Sequence

import pandas as pd

from datavet.db.types import CALENDAR, TEMPORAL
from datavet.readiness.context.setting import Setting
from datavet.readiness.findings import Finding
from datavet.recipes.context.records import TICKS, Context
from datavet.recipes.steps import DropColumns
from datavet.text.formatting import listed
from datavet.text.translation import _

CALENDAR_PARTS = ("year", "month", "week", "day", "dayofweek", "hour")


def unknown_in_advance(setting: Setting) -> Iterator[Finding]:
    """One question about them all. Until it is answered, only their past feeds the features."""
    if not (setting.horizon and setting.cadence):
        return
    asked = (name for name in setting.values_of(setting.base) if name not in setting.left_out | setting.late)
    names = [name for name in asked if _is_measured(setting, name)]
    if names:
        evidence = _(
            "A forecast may not know a row's own {columns}, which change from step to step. Their earlier "
            "values are used.",
            columns=listed(map(repr, names), 12),
        )
        yield _question(setting, setting.clean.columns[names[0]].origin, names, evidence)


def measured_beside(setting: Setting, context: Context, rows: pd.DataFrame) -> Iterator[Finding]:
    """The same question about the parents that have a row for each step, such as that day's weather."""
    if not (setting.horizon and setting.cadence):
        return
    names = {}
    for lookup in context.lookups:
        if any(part.own == setting.target.moment for part in lookup.key):
            for cell in lookup.attributes:
                stated = setting.choices.columns.get(cell.origin)
                is_settled = stated and (stated.known or stated.use)
                if not (is_settled or cell.type in TEMPORAL) and rows[cell.name].nunique() > 2:
                    names[cell.origin] = lookup.table
    if asked := [name for name, table in names.items() if table not in setting.schema.at_once]:
        evidence = _(
            "A forecast may not know {columns}, which are measured at the same time as its target.",
            columns=listed(map(repr, asked), 12),
        )
        yield _question(setting, asked[0], asked, evidence)


def _question(setting: Setting, column: str, names: Sequence[str], evidence: str) -> Finding:
    drop = (DropColumns(columns=tuple(names)),)
    return Finding(
        kind="unknown_in_advance",
        column=column,
        severity="medium",
        evidence=evidence,
        count=setting.clean.size,
        rule="unknown_in_advance",
        advice=_("For one that is planned, such as a price, write `known: in_advance` under its name in choices.yaml."),
        steps=drop,
        interim_steps=drop,
    )


def _is_measured(setting: Setting, name: str) -> bool:
    """Whether a column changes within a series, and is neither a flag nor a part of the calendar."""
    target, frame, stated = setting.target, setting.clean.training(), setting.stated(setting.base, name)
    column, time = frame.columns[name], frame.columns[target.moment or ""]
    if name in (target.series, target.moment) or stated.known or stated.use or column.type in TEMPORAL:
        return False
    if name in setting.own_lags and setting.cadence and setting.horizon:
        return setting.own_lags[name] * setting.cadence.step * TICKS < setting.horizon
    group = [frame.columns[target.series]] if target.series else []
    parts = [f"{part}({time})" for part in CALENDAR_PARTS] if time.type in CALENDAR else []
    settled = ", ".join(
        f"count(DISTINCT ({key}, {column})) = count(DISTINCT {key}) AND count(DISTINCT {key}) < count(*) / 2"
        for key in [str(group[0]) if group else "0", *parts]
    )
    [(values, *is_settled)] = frame.summary(
        f"SELECT count(DISTINCT {column}), {settled} FROM {frame.rows(column, time, *group)} WHERE {column} IS NOT NULL"
    )
    return bool(values > 2 and not any(is_settled))
