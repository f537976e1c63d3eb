"""Keeping the order of a scale's labels in the features."""

from typing import Literal

from pydantic import Field

from datavet.db.frame import Frame, as_text, computed
from datavet.db.sql import mapped
from datavet.db.types import NUMERIC
from datavet.recipes.steps.base import ColumnStep
from datavet.text.translation import _


class RankLabels(ColumnStep):
    """Ordered labels to one numeric feature, by their `codes`. With `keep`, the labels are encoded too."""

    op: Literal["rank_labels"] = "rank_labels"
    codes: dict[str, float] = Field(min_length=1)
    keep: bool = False
    numbers_are_codes: bool = False
    """A number among the labels is its own code, as a value without a label is in an SPSS file."""

    effect = "encodes"
    repairs = False

    def apply(self, frame: Frame) -> Frame:
        column = frame.column(self.column, "text", "boolean", *NUMERIC)
        labels = as_text(column)
        otherwise = f"try_cast({labels} AS DOUBLE)" if self.numbers_are_codes else "NULL"
        code = computed(mapped(str(labels), self.codes, "DOUBLE", otherwise), "float", labels)
        kept = [(self.column, column)] if self.keep else []
        return frame.swap(self.column, [(f"{self.column}_code", code), *kept])

    def describe(self) -> str:
        return _("Give the features each label's code, which keeps the order.")
