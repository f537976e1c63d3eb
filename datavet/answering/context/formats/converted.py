"""A document's text, with the tables that stand in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from datavet.db.database import Database
from datavet.meaning.personal import suspected_kind
from datavet.tables.cells import Cells, Dialect
from datavet.tables.layout.extract import cells_from_grid, split_header
from datavet.tables.layout.grid import Row, load_rows
from datavet.tables.readers.sheets.markup import Range
from datavet.tables.readers.sheets.merged import MergedCells
from datavet.tables.source_facts import SourceFacts
from datavet.values.numbers.grammar import NUMBER

MOST_FIELDS = 100


@dataclass(frozen=True)
class InnerTable:
    rows: Sequence[Sequence[str]]
    """All of one length. A merged cell's text is in its first cell."""
    merged: Sequence[Range] = ()
    header_line: int | None = None
    """From 1, if the document marks one row as the header."""
    caption: str = ""
    start: int = 0
    end: int = 0
    """Its offsets in the text."""

    def load(self, db: Database) -> Cells:
        """Return the description of the view `cells`, which this creates. The rows are read as a sheet's are."""
        if fields := self._fields():
            return InnerTable(list(zip(*fields, strict=True)), header_line=1).load(db)
        merged = MergedCells()
        rows = merged.filling((Row(line, cells) for line, cells in enumerate(self.rows, 1)), self.merged, 0)
        header, below = split_header(db, rows, self.header_line, None)
        body = {line: list(cells) for line, cells in below}
        covered = merged.among(range(min(body, default=0), max(body, default=-1) + 1), {})
        for column, cells in covered.items():
            for line in () if cells.filled else cells.lines:
                body[line][column] = ""
        grid = load_rows(db, (Row(*row) for row in body.items()), len(header.cells))
        notes = SourceFacts(merged=covered).merged_notes([*header.cells, *self.rows[0]])
        header.notes.extend(notes)
        return cells_from_grid(db, grid, header, Dialect())

    def _fields(self) -> list[tuple[str, str]]:
        """Return a form's labels and values, which are one record. A table of any other kind has none.

        The labels of a form end in a colon, or one of them says what its value is, as `Date of birth` does.
        """
        pairs = [(row[0], row[1]) for row in self.rows if len(row) == 2 and row[0]]
        fields = [(label.rstrip(":： "), value) for label, value in pairs]
        if not pairs or len(dict(fields)) < len(pairs) or len(pairs) > MOST_FIELDS:
            return []
        has_colons = all(label.endswith((":", "：")) for label, __ in pairs)
        is_explained = any(
            suspected_kind(label, [value]) and not suspected_kind("", [value]) for label, value in fields
        )
        are_amounts = all(NUMBER.fullmatch(value) for __, value in fields[1:]) and len(fields) > 2
        return fields if has_colons or (is_explained and not are_amounts) else []


@dataclass(frozen=True)
class Converted:
    text: str
    tables: Sequence[InnerTable] = ()
    notes: Sequence[str] = ()
    """What the reader of the text should know, such as that it comes from OCR."""
    unread: str = ""
    """Why a part of the document is missing."""
