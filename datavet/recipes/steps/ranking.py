"""Keeping the order of a scale's labels in the features."""

from typing import Literal

from pydantic import Field

from datavet.db.frame import Frame, computed
from datavet.db.sql import mapped
from datavet.recipes.steps.base import ColumnStep
from datavet.text.translation import _


class RankLabels(ColumnStep):
    """Ordered labels to one numeric feature, by their `codes`. The clean table keeps the labels."""

    op: Literal["rank_labels"] = "rank_labels"
    codes: dict[str, float] = Field(min_length=1)

    effect = "encodes"
    repairs = False

    def apply(self, frame: Frame) -> Frame:
        labels = frame.column(self.column, "text")
        sql = mapped(str(labels), self.codes, "DOUBLE", f"try_cast({labels} AS DOUBLE)")
        return frame.swap(self.column, [(f"{self.column}_code", computed(sql, "float", labels))])

    def describe(self) -> str:
        return _("Give the features each label's code, which keeps the order.")
