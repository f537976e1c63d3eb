"""What every step is."""

import re
from dataclasses import dataclass
from typing import ClassVar, Literal, Self

from pydantic import ConfigDict

from datavet.records import Record
from datavet.tables.db.frame import Frame

Task = Literal["classification", "regression"]


@dataclass(frozen=True)
class Goal:
    """The column to predict."""

    target: str
    task: Task


class Step(Record):
    """A subclass's docstring is what the transformer agent reads about it."""

    model_config = ConfigDict(allow_inf_nan=False)

    op: str
    finding: int | None = None
    repairs: ClassVar[bool] = True
    """A repair shapes the clean table. Other steps come after all repairs, and shape only the features."""

    def inputs(self) -> tuple[str, ...]:
        return ()

    def fit(self, train: Frame, goal: Goal) -> Self:
        return self

    def apply(self, frame: Frame) -> Frame:
        raise NotImplementedError

    def describe(self) -> str:
        raise NotImplementedError


class ColumnStep(Step):
    column: str

    def inputs(self) -> tuple[str, ...]:
        return (self.column,)


def slug(label: str) -> str:
    """A label as part of a column's name, without the characters that some learners refuse."""
    for sign, word in {"<": "lt ", ">": "gt ", "+": " plus ", "%": " pct ", "$": " dollar ", "€": " euro "}.items():
        label = label.replace(sign, word)
    return re.sub(r"[^\w.]+", "_", label).strip("_")[:40] or "symbol"
