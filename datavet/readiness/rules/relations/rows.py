"""Naming the rows that a finding is about."""

from typing import NamedTuple

from datavet.db.frame import Column, Frame
from datavet.db.names import LINE
from datavet.readiness.findings import MOST_LISTED_ROWS
from datavet.readiness.split import Split
from datavet.text.formatting import listed
from datavet.text.translation import _

NAMED_ROWS = 8


class ListedRows(NamedTuple):
    positions: tuple[int, ...]

    @property
    def sentence(self) -> str:
        return _("The first, counted from 0: {numbers}.", numbers=listed(self.positions[:NAMED_ROWS], NAMED_ROWS))


def rows_where(split: Split, frame: Frame, condition: Column) -> ListedRows:
    lines = frame.summary(
        f"SELECT {LINE} FROM {frame.rows(condition)} WHERE {condition} ORDER BY 1 LIMIT {MOST_LISTED_ROWS}"
    )
    return ListedRows(tuple(sorted(split.positions(frame.db, (line for (line,) in lines)).values())))
