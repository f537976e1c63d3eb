"""Steps that make numbers and dates into features."""

from typing import Literal, Self

from datavet.db.frame import Frame, computed
from datavet.db.sql import literal
from datavet.db.types import NUMERIC, TEMPORAL
from datavet.errors import Refusal
from datavet.recipes.steps.base import ColumnStep, Goal
from datavet.records import Record
from datavet.text.formatting import figure, listed
from datavet.text.translation import N_, _
from datavet.values.dates.format import offset_name


class Fill(Record):
    value: float
    indicator: bool


class Impute(ColumnStep):
    """Fill nulls in a numeric column with the training rows' "median", "mean" or "mode", or with `value`, and
    add a 0/1 column that marks them."""

    op: Literal["impute"] = "impute"
    strategy: Literal["median", "mean", "mode"] = "median"
    value: float | None = None
    fitted: Fill | None = None

    effect = "encodes"
    repairs = False

    def fit(self, train: Frame, goal: Goal) -> Self:
        column = train.column(self.column, *NUMERIC, "boolean")
        number = f"{column}::DOUBLE"
        rows = train.rows(column)
        centre = {
            "median": f"median({number})",
            "mean": f"favg({number})",
            "mode": f"""(SELECT {number} FROM {rows} WHERE {column} IS NOT NULL
                GROUP BY 1 ORDER BY count(*) DESC, 1 LIMIT 1)""",
        }[self.strategy]
        [(value, gaps)] = train.summary(f"SELECT {centre}, count(*) > count({column}) FROM {rows}")
        fill = Fill(value=(value or 0) if self.value is None else self.value, indicator=gaps)
        return self.model_copy(update={"fitted": fill})

    def apply(self, frame: Frame) -> Frame:
        assert self.fitted
        column = frame.column(self.column, *NUMERIC, "boolean")
        filled = computed(f"coalesce({column}::DOUBLE, {literal(self.fitted.value)})", "float", column, never_null=True)
        if not self.fitted.indicator:
            return frame.put(self.column, filled)
        marker = computed(f"({column} IS NULL)::INTEGER", "integer", column, never_null=True)
        return frame.swap(self.column, [(self.column, filled), (f"{self.column}_missing", marker)])

    def describe(self) -> str:
        centres = {"median": _("the training median"), "mean": _("the training mean"), "mode": _("the training mode")}
        how = centres[self.strategy] if self.value is None else figure(self.value)
        if self.fitted and self.value is None:
            how += f", {figure(self.fitted.value)}"
        if self.fitted and not self.fitted.indicator:
            return _("Fill any later gaps with {how}.", how=how)
        return _("In the features, fill the gaps with {how}, and mark them in a 0/1 column.", how=how)


class Bounds(Record):
    low: float | None
    high: float | None


class Clip(ColumnStep):
    """Cap numbers at `low` and `high`. With neither, cap the `tails` at the training rows' 0.5% quantiles."""

    op: Literal["clip"] = "clip"
    low: float | None = None
    high: float | None = None
    tails: Literal["both", "low", "high"] = "both"
    fitted: Bounds | None = None

    effect = "rewrites"
    repairs = False

    def fit(self, train: Frame, goal: Goal) -> Self:
        column = train.column(self.column, *NUMERIC)
        low, high = self.low, self.high
        if low is not None and high is not None and low >= high:
            raise Refusal("low must be less than high.")
        if low is None and high is None:
            rows = train.rows(column)
            # In a small table, 0.5% is less than a row, and would be the outlier itself.
            share = min(0.05, max(0.005, 3.5 / max(1, train.count(f"{column} IS NOT NULL", column))))
            low, high = train.db.value(f"SELECT quantile_disc({column}, [{share}, {1 - share}]) FROM {rows}") or (
                None,
                None,
            )
            low, high = (None if self.tails == "high" else low), (None if self.tails == "low" else high)
        return self.model_copy(update={"fitted": Bounds(low=low, high=high)})

    def apply(self, frame: Frame) -> Frame:
        assert self.fitted
        column = frame.column(self.column, *NUMERIC)
        low, high = literal(self.fitted.low), literal(self.fitted.high)
        sql = f"CASE WHEN {column} < {low} THEN {low} WHEN {column} > {high} THEN {high} ELSE {column}::DOUBLE END"
        return frame.put(self.column, computed(sql, "float", column, never_null=column.never_null))

    def describe(self) -> str:
        bounds = self.fitted or Bounds(low=self.low, high=self.high)
        sides = [
            _(side, bound=figure(at))
            for side, at in ((N_("below {bound}"), bounds.low), (N_("above {bound}"), bounds.high))
            if at is not None
        ]
        return (
            _("In the features, cap values {sides}.", sides=listed(sides))
            if sides
            else _("In the features, cap the extreme values.")
        )


class Spread(Record):
    centre: float
    width: float


class Scale(ColumnStep):
    """Centre and scale a numeric column: "standard", "minmax" or "robust". Tree models don't need it."""

    op: Literal["scale"] = "scale"
    method: Literal["standard", "minmax", "robust"] = "standard"
    fitted: Spread | None = None

    effect = "encodes"
    repairs = False

    def fit(self, train: Frame, goal: Goal) -> Self:
        column = train.column(self.column, *NUMERIC)
        x = f"{column}::DOUBLE"
        measures = {
            "standard": f"favg({x}), stddev_pop({x})",
            "minmax": f"min({x}), max({x}) - min({x})",
            "robust": f"median({x}), quantile_cont({x}, 0.75) - quantile_cont({x}, 0.25)",
        }[self.method]
        centre, width = train.db.row(f"SELECT {measures} FROM {train.rows(column)}")
        return self.model_copy(update={"fitted": Spread(centre=centre or 0, width=width or 1)})

    def apply(self, frame: Frame) -> Frame:
        assert self.fitted
        column = frame.column(self.column, *NUMERIC)
        sql = f"({column} - {literal(self.fitted.centre)}) / {literal(self.fitted.width)}"
        return frame.put(self.column, computed(sql, "float", column, never_null=column.never_null))

    def describe(self) -> str:
        return _("In the features, apply {method} scaling.", method=self.method)


def offset_columns(frame: Frame) -> dict[str, str]:
    """For each column of local times, the column of their offsets. It is a part of the time, and no feature."""
    return {
        name: offset_name(name)
        for name, column in frame.columns.items()
        if column.type == "datetime" and (offset := frame.columns.get(offset_name(name))) and offset.type in NUMERIC
    }


class Clock(Record):
    offset: str | None
    """The column of each time's offset from UTC. The calendar and the hour are then local."""


class ExpandDates(ColumnStep):
    """Replace a date or time with year, month, day, weekday, days since 1970 and hour, as far as it has them."""

    op: Literal["expand_dates"] = "expand_dates"
    fitted: Clock | None = None

    effect = "encodes"
    repairs = False

    def fit(self, train: Frame, goal: Goal) -> Self:
        return self.model_copy(update={"fitted": Clock(offset=offset_columns(train).get(train.name(self.column)))})

    def apply(self, frame: Frame) -> Frame:
        assert self.fitted
        instant = local = frame.column(self.column, *TEMPORAL)
        if self.fitted.offset:
            offset = frame.column(self.fitted.offset, *NUMERIC)
            local = computed(f"{instant} + to_minutes(coalesce({offset}, 0)::BIGINT)", "datetime", instant, offset)
            frame = frame.swap(self.fitted.offset, [])
        parts = {}
        if instant.type != "time":
            parts = {part: f"{part}({local})" for part in ("year", "month", "day")}
            parts |= {"weekday": f"isodow({local})", "days": f"epoch({instant}) / 86400"}
        if instant.type != "date":
            parts["hour"] = f"hour({local}) + minute({local}) / 60"
        made = [(f"{self.column}_{part}", computed(sql, "float", local, instant)) for part, sql in parts.items()]
        return frame.swap(self.column, made)

    def describe(self) -> str:
        return _("In the features, expand it into its calendar and clock parts.")
