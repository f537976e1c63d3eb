"""A document's text, with the tables that stand in it."""

from collections.abc import Sequence
from dataclasses import dataclass

from datavet.answering.context.formats.forms import upright
from datavet.db.database import Database
from datavet.tables.cells import Cells, Dialect
from datavet.tables.layout.extract import cells_from_grid, split_header
from datavet.tables.layout.grid import Row, load_rows
from datavet.tables.readers.sheets.markup import Range
from datavet.tables.readers.sheets.merged import MergedCells
from datavet.tables.source_facts import SourceFacts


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
        """Return the description of the view `cells`, which this creates."""
        records = upright(self.rows)
        return (InnerTable(records, header_line=1) if records else self)._load_as_sheet(db)

    def _load_as_sheet(self, db: Database) -> Cells:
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


@dataclass(frozen=True)
class Converted:
    text: str
    tables: Sequence[InnerTable] = ()
    notes: Sequence[str] = ()
    """What the reader of the text should know, such as that it comes from OCR."""
    unread: str = ""
    """Why a part of the document is missing."""
