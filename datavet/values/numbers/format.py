"""How a column's text reads as numbers."""

from datavet.records import Record
from datavet.text.translation import _
from datavet.values.claims import Reading
from datavet.values.conventions import DecimalMark
from datavet.values.numbers import units
from datavet.values.numbers.grammar import number_sql
from datavet.values.numbers.quantities import quantity_sql, without_myriads_sql
from datavet.values.rewrites import Rewrite, rewritten_sql

Conversions = dict[str, tuple[float, float]]
"""For each spelling of a unit, the factor and the offset that convert it."""


class NumberFormat(Record):
    """How bare numbers are written: `1.234,50 €`, `(12)`, `403.66 CR`."""

    decimal: DecimalMark = "."
    symbol: str | None = None
    """A currency, or the per cent sign."""
    rewrites: tuple[Rewrite, ...] = ()

    def sql(self, text: str, sql_type: str) -> str:
        return number_sql(rewritten_sql(text, self.rewrites), self.decimal, self.symbol, sql_type)

    def describe_numbers(self) -> str:
        if not self.symbol:
            return _("Read as numbers, with the decimal mark {decimal}.", decimal=repr(self.decimal))
        sentence = _(
            "Read as numbers, with the decimal mark {decimal} and the symbol {symbol}.",
            decimal=repr(self.decimal),
            symbol=repr(self.symbol),
        )
        return f"{sentence} {_('12% is read as 12.')}" if self.symbol == "%" else sentence


class UnitTable(Record):
    """What the words in a column's cells stand for. A recipe keeps it, so that a later release reads them alike."""

    conversions: Conversions
    split: dict[str, Conversions] = {}
    """By the name of a further column."""
    magnitudes: dict[str, float] = {}
    myriads: dict[str, float] = {}


class QuantityFormat(NumberFormat):
    """How numbers are written that may also have units and magnitudes: `12 kg`, `$1.5M`."""

    has_units: bool = True
    """False for bare numbers, to which only the fields of `NumberFormat` and `integer` apply."""
    integer: bool = False
    unit: str | None = None
    factors: dict[str, float] = {}
    split: tuple[str, ...] = ()
    """Other units, which do not convert to `unit`."""
    m_is_million: bool = False
    cr_is_crore: bool = False
    has_myriads: bool = False
    whole: bool = True
    """Whether a cell that says more than its number and unit, as `<5` does, is left unread."""

    def words(self) -> UnitTable:
        """Return the table of the magnitudes alone."""
        magnitudes = units.magnitudes(self.m_is_million, self.cr_is_crore)
        return UnitTable(conversions={}, magnitudes=magnitudes, myriads=units.MYRIADS if self.has_myriads else {})

    def quantity_sql(self, text: str, table: UnitTable, ascii_letters: bool) -> str:
        """Return SQL for the struct of a cell's number and unit."""
        text = without_myriads_sql(rewritten_sql(text, self.rewrites), table.myriads)
        return quantity_sql(text, self.decimal, table.magnitudes, self.whole, ascii_letters)


class UnitUse(Record):
    unit: str
    cells: int
    example: str


class NumberReading(Reading[QuantityFormat]):
    uses: tuple[UnitUse, ...] = ()
    converted: tuple[str, ...] = ()
    """The other units that convert to the column's."""
    sums: bool = False
    """A cell's terms add up, as in `1 hr 39 min`."""
    hours_first: bool = False


def number_reading(reading: Reading[QuantityFormat], **more: object) -> NumberReading:
    return NumberReading.model_validate({**dict(reading), **more})
