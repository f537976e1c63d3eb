"""How one column is read, and what it then holds."""

from datavet.db.sql import trimmed
from datavet.db.types import ColumnType
from datavet.records import Record, Scalar
from datavet.text.fields import Text
from datavet.values.conventions import DateOrder, DecimalMark
from datavet.values.dates.format import DateReading
from datavet.values.formats import ColumnFormat
from datavet.values.numbers.format import NumberReading


class ColumnReading(Record):
    """The format in which a column is read, and the claims that were made about its text."""

    format: ColumnFormat
    plain: bool = False
    """Whether a cast reads every value of this file, so that no parsing is needed."""
    numbers: NumberReading | None = None
    dates: DateReading | None = None
    verbatim: bool = False
    """Whether the source's type rules out numbers and dates."""
    remark: Text | None = None
    """What the notes say of how it was read."""
    shows_decimal: DecimalMark | None = None
    shows_order: DateOrder | None = None
    follows_others: bool = False
    """Whether its cells are ambiguous, so that it follows the decimal mark or date order that other columns show."""

    @property
    def type(self) -> ColumnType:
        return self.format.type

    @property
    def zoned(self) -> bool:
        """Whether the times named their zone, and were converted to UTC."""
        return bool(self.format.dates and self.format.dates.zone)

    @property
    def option_needed(self) -> str | None:
        """The option without which its numbers or dates cannot be read."""
        claim = self.dates or self.numbers
        return claim.option if claim and not claim.readable else None

    def sql(self, cell: str, is_trimmed: bool = True) -> str:
        """Return SQL for a cell's value."""
        text = trimmed(cell) if self.format.trims and not is_trimmed else cell
        return self.format.cast_sql(text) if self.plain else self.format.sql(text)


class Tally(Record):
    """A count of some of a column's cells, with the commonest of them as written."""

    cells: int = 0
    examples: tuple[str, ...] = ()


class ColumnProfile(ColumnReading):
    """One column's counts and range, and the cells that reading changed, or would have but for the user's word."""

    name: str
    missing: int
    distinct: int
    min: Scalar
    max: Scalar
    disguised: Tally = Tally()
    """Blanks and marks such as `?` that are read as missing, and words such as `NA` beside another kind of gap."""
    converted: Tally = Tally()
    """Numbers and dates that were not in the plain spelling."""
    padded: Tally = Tally()
    respelled: Tally = Tally()
    """Cells whose value is also spelled another way: a label with a stray space, or `1.50` beside `1.5`."""
    unreadable: Tally = Tally()
    """Cells that do not fit a recorded format."""
    undone: ColumnFormat | None = None
    """The format that the values prove, where the user's word overrules it."""
    label: str = ""
    """What the file says that it is, beside its name."""
