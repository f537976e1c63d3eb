"""One column of a frame, with its summaries computed once."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial

from datavet.tables.db.column_stats import Counts, Distribution, count_values, distribution
from datavet.tables.db.database import Database
from datavet.tables.db.frame import MOST_ROWS_COPIED, Column, Frame
from datavet.tables.formats import NUMERIC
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

    def cells(self, count: int) -> str:
        """Such as `12 cells (4%)`."""
        return f"{counted(count, 'cell')} ({percent(count, self.counts.rows)})"


def count_ahead(views: Sequence[ColumnView]) -> None:
    """Compute the counts of a long table's columns, several at a time."""

    def count(view: ColumnView, db: Database) -> None:
        vars(view)["counts"] = count_values(replace(view.frame, db=db), view.column)

    if views and views[0].frame.size > MOST_ROWS_COPIED:
        views[0].frame.db.side_by_side([partial(count, each) for each in views])
