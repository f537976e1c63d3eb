"""Fitting many columns' medians in one query. In a wide table, planning a query for each takes far longer."""

from collections.abc import Sequence
from typing import Literal, Self, cast

from datavet.db.frame import Frame
from datavet.db.types import NUMERIC
from datavet.recipes.recipe import run_steps
from datavet.recipes.steps import AnyStep, Impute
from datavet.recipes.steps.base import Goal, Step
from datavet.recipes.steps.numeric import Fill

COLUMNS_PER_QUERY = 200


class ImputeMedians(Step):
    """What an `Impute` by the median does, for each of these columns that the frame has. No recipe holds it."""

    op: Literal["impute_medians"] = "impute_medians"
    columns: tuple[str, ...]
    fitted: tuple[Impute, ...] = ()

    effect = "encodes"
    repairs = False

    def fit(self, train: Frame, goal: Goal) -> Self:
        names, fitted = [name for name in self.columns if name in train.columns], []
        for start in range(0, len(names), COLUMNS_PER_QUERY):
            some = {name: train.column(name, *NUMERIC, "boolean") for name in names[start : start + COLUMNS_PER_QUERY]}
            measures = ", ".join(f"median({column}::DOUBLE), count({column})" for column in some.values())
            [(rows, *found)] = train.summary(f"SELECT count(*), {measures} FROM {train.rows(*some.values())}")
            fitted += [
                Impute(column=name, fitted=Fill(value=median or 0, indicator=present < rows))
                for name, median, present in zip(some, found[::2], found[1::2], strict=True)
            ]
        return self.model_copy(update={"fitted": tuple(fitted)})

    def apply(self, frame: Frame) -> Frame:
        return run_steps(frame, self.fitted)


def with_medians_together(steps: Sequence[AnyStep]) -> list[AnyStep]:
    """Return steps that make the same features. The medians on which no later step builds come last, as one step."""
    read_later, others, names = set[str](), list[AnyStep](), list[str]()
    for step in reversed(steps):
        is_median = isinstance(step, Impute) and step.strategy == "median" and step.value is None
        if is_median and read_later.isdisjoint([name := step.inputs()[0], f"{name}_missing"]):
            names.append(name)
        else:
            others.append(step)
        read_later.update(step.inputs())
    return [*reversed(others), cast(AnyStep, ImputeMedians(columns=tuple(reversed(names))))]
