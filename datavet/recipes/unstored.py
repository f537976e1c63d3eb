"""A frame without rows, over which steps give SQL that suits any table."""

from collections.abc import Callable
from dataclasses import dataclass

from datavet.db.frame import Column, Frame, computed
from datavet.db.types import ColumnType


@dataclass(frozen=True)
class UnstoredFrame(Frame):
    """It computes nothing ahead."""

    def has_only_ascii_letters(self, text: Column) -> bool:
        """The rows that the SQL will read may have any."""
        return False

    def parsed(self, text: Column, parse: Callable[[str], str], kind: ColumnType) -> Column:
        return computed(parse(str(text)), kind, text)
