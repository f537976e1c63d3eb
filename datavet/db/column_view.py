"""One column of a frame, with its summaries computed once."""

from dataclasses import dataclass

from datavet.db.column_stats import Counts, Distribution, count_values, distribution
from datavet.db.frame import Column, Frame
from datavet.db.types import NUMERIC
from datavet.system.cached import cached_property
from datavet.text.formatting import counted, percent


@dataclass(frozen=True)
class ColumnView:
    frame: Frame
    name: str

    @property
    def column(self) -> Column:
        return self.frame.columns[self.name]

    @property
    def is_text(self) -> bool:
        return self.column.type == "text"

    @property
    def is_numeric(self) -> bool:
        return self.column.type in NUMERIC

    @cached_property
    def counts(self) -> Counts:
        return count_values(self.frame, self.column)

    @cached_property
    def numbers(self) -> Distribution:
        return distribution(self.frame, self.column, self.counts)

    @cached_property
    def has_only_ascii_letters(self) -> bool:
        return self.frame.has_only_ascii_letters(self.column)

    def cells(self, count: int) -> str:
        """Such as `12 cells (4%)`."""
        return f"{counted(count, 'cell')} ({percent(count, self.counts.rows)})"
