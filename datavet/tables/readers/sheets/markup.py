"""What a workbook's format says about a sheet's cells. Rows and columns count from 0."""

from dataclasses import dataclass, field

from datavet.settings import Settings
from datavet.tables.limits import check_size
from datavet.tables.readers.sheets.number_formats import as_shown
from datavet.text.translation import _

BYTES_PER_CELL = 8
Position = tuple[int, int]
"""A row and a column."""
Range = tuple[Position, Position]
"""The first cell and the last."""


@dataclass
class Markup:
    shown: dict[int, dict[int, str]] = field(default_factory=dict)
    """By row and column, the text of each cell whose format says more than its stored number."""
    hidden_rows: set[int] = field(default_factory=set)
    uncalculated: list[Position] = field(default_factory=list)
    merged: list[Range] = field(default_factory=list)

    def add_number(self, row: int, column: int, number: float, code: str) -> None:
        """Note how the number format `code` shows a cell."""
        if (text := as_shown(number, code)) is not None:
            self.shown.setdefault(row, {})[column] = text


def check_range(height: int, width: int, settings: Settings) -> None:
    """Refuse a sheet whose range is too large. It is held as a full rectangle, however few cells are filled."""
    check_size(width * height * BYTES_PER_CELL, _("the sheet's range"), "max_in_memory_mb", settings)
