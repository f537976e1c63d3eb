"""Which claims about a column's text take effect as the table is read."""

from typing import Any

from datavet.records import Record
from datavet.tables.columns import ColumnProfile
from datavet.values.claims import Reading
from datavet.values.conventions import Conventions, DateOrder, DecimalMark
from datavet.values.dates.format import DateReading
from datavet.values.formats import ColumnFormat


class ColumnChoice(Record):
    """What the user has said about how one column is read."""

    decimal: DecimalMark | None = None
    date_order: DateOrder | None = None
    first_year: int | None = None
    holds_labels: bool = False
    names_its_gaps: bool = False
    """The user has listed what means "missing"."""
    refuses_format: bool = False
    refuses_marks: bool = False
    refuses_trimming: bool = False

    @property
    def has_conventions(self) -> bool:
        return bool(self.decimal or self.date_order or self.first_year)

    def over(self, conventions: Conventions) -> Conventions:
        given = {"given_decimal": self.decimal, "given_order": self.date_order, "given_first_year": self.first_year}
        return conventions.model_copy(update={key: value for key, value in given.items() if value})

    def format_of(self, read: ColumnProfile, as_text: ColumnFormat) -> ColumnFormat:
        """Return the format that the user wants, of a column that was read as its values prove."""
        keeps_marks = self.refuses_marks and read.disguised.cells > 0
        is_rewritten = read.converted.cells or read.respelled.cells or read.disguised.cells
        stays_text = (
            read.type == "text"
            or keeps_marks
            or (self.refuses_format and is_rewritten)
            or (self.refuses_trimming and read.type == "boolean" and read.respelled.cells)
            or (self.holds_labels and (read.converted.cells or read.type not in ("integer", "boolean")))
        )
        if not stays_text:
            return read.format
        changes: dict[str, Any] = {}
        if keeps_marks or (self.names_its_gaps and read.type == "text"):
            changes |= {"null_words": (), "labels": ()}
        has_blanks = keeps_marks and any(not cell.strip() for cell in read.disguised.examples)
        if read.padded.cells and read.respelled.cells and (self.refuses_trimming or read.type != "text"):
            has_blanks = True
        return as_text.model_copy(update=changes | {"trims": not has_blanks})


class Policy(Record):
    """A proven reading is taken unless the user refuses it. A guess waits, if the job can offer it."""

    offers: bool = False
    """Whether the job offers guesses, as readiness does. The others take a usual guess, and note it."""
    columns: dict[str, ColumnChoice] = {}

    def takes(self, claim: Reading[Any]) -> bool:
        return claim.readable and (claim.certainty == "proven" or (claim.usual and not self.offers))

    def takes_dates(self, claim: DateReading) -> bool:
        """Months and day numbers are more than a spelling of a date. Readiness keeps a local time's offset too."""
        form = claim.value
        is_a_spelling = form.pattern in (None, "clock") and not form.day_numbers
        return self.takes(claim) and is_a_spelling and not (self.offers and form.zone == "local")

    def choice(self, name: str) -> ColumnChoice:
        return self.columns.get(name, NO_CHOICE)

    def may_change(self, read: ColumnProfile) -> bool:
        """Whether the user's word may give another profile to a column that was read without it."""
        choice = self.choice(read.name)
        as_text = read.format if read.type == "text" else ColumnFormat(type="text")
        return choice.has_conventions or choice.format_of(read, as_text) != read.format


NO_CHOICE = ColumnChoice()
NO_OFFERS = Policy()
