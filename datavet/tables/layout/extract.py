"""From a sheet of rows, with all that people put around a table, to the view `cells`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from datavet.tables.cells import Cells, Dialect
from datavet.tables.db.database import Database
from datavet.tables.db.sql import trimmed
from datavet.tables.layout.grid import Grid, Row, load_rows
from datavet.tables.layout.header import HEAD_ROWS, Header, find_header, table_starts
from datavet.tables.layout.non_data_rows import remove_margins
from datavet.tables.limits import check_columns
from datavet.tables.names import LINE, distinct_names, tidy
from datavet.text.formatting import counted, examples
from datavet.text.translation import _

HEAD_CELLS = 200_000


def take_header(db: Database, rows: Iterator[Row], header_line: int | None) -> tuple[Header, Iterator[Row]]:
    """The header, and the rows below it."""
    head: list[Row] = []
    cells = 0
    skipped = 0
    for row in rows:
        check_columns(len(row.cells), db.settings)
        if row.line < (header_line or 0):
            skipped += 1
        elif head or row.filled:
            head.append(row)
            cells += len(row.cells)
            if len(head) >= HEAD_ROWS or (cells > HEAD_CELLS and len(head) > 20):
                break
    header = find_header(head, header_line)
    if skipped:
        header.notes.insert(0, _("Skipped {rows} above the header.", rows=counted(skipped, "row")))
    above = table_starts(head[: max(0, header.data_from - 1)]) if header.present else []
    header = replace(header, named_by_user=header_line is not None, tables_above=tuple(above))
    return header, chain(islice(head, header.data_from, None), rows)


def cells_from_rows(db: Database, rows: Iterator[Row], header_line: int | None, dialect: Dialect) -> Cells:
    header, body = take_header(db, rows, header_line)
    return cells_from_grid(db, load_rows(db, body, len(header.cells)), header, dialect)


def cells_from_grid(db: Database, grid: Grid, header: Header, dialect: Dialect) -> Cells:
    names = distinct_names(header.cells)
    unnamed = [at for at, cell in enumerate(header.cells) if not cell]
    notes = [*header.notes, *remove_margins(db, grid, header.cells, header.named_by_user)]
    empty = {at for at in unnamed if not db.rows(f"SELECT 1 FROM grid WHERE {trimmed(f'c{at}')} <> '' LIMIT 1")}
    kept = [at for at in range(grid.width) if at not in empty]
    if empty:
        notes.append(_("Left out {columns} with neither a header nor values.", columns=counted(len(empty), "column")))
    if renamed := [names[at] for at in kept if names[at] != tidy(header.cells[at])]:
        notes.append(_("Blank or repeated headers were named {examples}.", examples=examples(renamed, 10)))
    columns = "".join(f", c{at} AS c{position}" for position, at in enumerate(kept))
    db.run(f"CREATE VIEW cells AS SELECT {grid.line} AS {LINE}{columns} FROM grid")
    return Cells(
        names=tuple(names[at] for at in kept),
        rows=db.value("SELECT count(*) FROM grid"),
        notes=tuple(notes),
        dialect=dialect.model_copy(update={"has_header": header.present}),
        empty_columns=tuple(names[at] for at in sorted(empty)),
        ragged_lines=tuple(grid.long),
        next_table=grid.next_table,
        tables_above=header.tables_above,
    )
