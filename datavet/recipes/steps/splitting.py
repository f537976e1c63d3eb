"""The step that takes cells such as `B/0/P` apart."""

from typing import Literal

from pydantic import Field

from datavet.db.frame import Frame, as_text, computed
from datavet.db.sql import literal, trimmed
from datavet.recipes.steps.base import ColumnStep
from datavet.text.formatting import numeral
from datavet.text.translation import _


class SplitParts(ColumnStep):
    """For cells such as B/0/P: a feature column for each of the `parts` between a `separator`, each a "label" or a
    "number". With `keep`, the whole cell is a feature too."""

    op: Literal["split_parts"] = "split_parts"
    separator: str = Field(min_length=1)
    parts: tuple[Literal["label", "number"], ...] = Field(min_length=2)
    keep: bool = False

    effect = "encodes"
    repairs = False

    def apply(self, frame: Frame) -> Frame:
        whole = frame.column(self.column)
        text = as_text(whole)
        pieces = computed(f"string_split({text}, {literal(self.separator)})", "text", text)
        made = [(self.column, whole)] if self.keep else []
        for at, kind in enumerate(self.parts, 1):
            # In a cell with more parts or fewer, there is no telling which is which.
            piece = computed(f"if(len({pieces}) = {len(self.parts)}, {pieces}[{at}], NULL)", "text", pieces)
            part = computed(f"nullif({trimmed(str(piece))}, '')", "text", piece)
            if kind == "number":
                number = f"try_cast({part} AS DOUBLE)"
                part = computed(f"if(isfinite({number}), {number}, NULL)", "float", part)
            made.append((self.part_name(at), part))
        return frame.swap(self.column, made)

    def part_name(self, place: int) -> str:
        return f"{self.column}_part_{place}"

    def describe(self) -> str:
        return _(
            "In the features, split it at {separator} into {parts} parts.",
            separator=repr(self.separator),
            parts=numeral(len(self.parts)),
        )
