"""Extracting a table's header and data from a file's rows, as the view `cells`."""

from collections.abc import Iterator
from dataclasses import replace
from itertools import chain, islice

from datavet.db.database import Database
from datavet.db.names import LINE, distinct_names, tidy
from datavet.db.sql import trimmed
from datavet.tables.cells import Cells, Dialect, Layout
from datavet.tables.layout.grid import Grid, Row, lines_named
from datavet.tables.layout.header import HEAD_ROWS, Header, find_header
from datavet.tables.layout.non_data_rows import remove_non_data_rows
from datavet.tables.layout.preamble import table_starts
from datavet.tables.layout.summary_rows import SummaryRows, rows_left_out, text_of
from datavet.tables.limits import check_columns
from datavet.text.formatting import counted
from datavet.text.translation import _

HEAD_CELLS = 200_000


def split_header(
    db: Database, rows: Iterator[Row], header_line: int | None, most_rows: int | None
) -> tuple[Header, Iterator[Row]]:
    """Return the header, and the rows below it: all of them, or the first `most_rows`."""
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
    above = table_starts([row for row in head if row.line < header.line]) if header.present else []
    header = replace(header, named_by_user=header_line is not None, tables_above=tuple(above))
    return header, islice(chain(head[header.data_from :], rows), most_rows)


def cells_from_grid(db: Database, grid: Grid, header: Header, dialect: Dialect) -> Cells:
    """Return the description of the view `cells`, which this creates from the data rows of `grid`."""
    names = distinct_names(header.cells)
    unnamed = [at for at, cell in enumerate(header.cells) if not cell]
    found, row_notes = remove_non_data_rows(db, grid, header.cells, header.named_by_user)
    notes = [*header.notes, *row_notes]
    if grid.with_nul:
        notes.append(_("Removed NUL characters on {lines}.", lines=lines_named(grid.with_nul)))
    empty = {at for at in unnamed if not db.rows(f"SELECT 1 FROM grid WHERE {trimmed(f'c{at}')} <> '' LIMIT 1")}
    kept = [at for at in range(grid.width) if at not in empty]
    if empty:
        notes.append(_("Left out {columns} with neither a header nor values.", columns=counted(len(empty), "column")))
    columns = "".join(f", c{at} AS c{position}" for position, at in enumerate(kept))
    db.run(f"CREATE OR REPLACE VIEW cells AS SELECT {grid.line} AS {LINE}{columns} FROM grid")
    # A line that the header offers may since have been proven to be something else, or cut off.
    taken = {line for group in found for line in group.rows} | grid.long.keys()
    further = [group for group in header.further_lines if taken.isdisjoint(group.rows)]
    groups = [_in_columns(group, kept) for group in (*further, *found)]
    rows = db.value("SELECT count(*) FROM grid")
    if sum(len(group.rows) for group in groups if not group.proven) >= rows:
        groups = [group for group in groups if group.proven]
    cells = Cells(
        names=tuple(names[at] for at in kept),
        headers=tuple(tidy(header.cells[at]) for at in kept),
        rows=rows + len(rows_left_out(groups)),
        notes=tuple(notes),
        dialect=dialect.model_copy(update={"has_header": header.present}),
        empty_columns=tuple(names[at] for at in sorted(empty)),
        ragged_lines=tuple(grid.long),
        next_table=grid.next_table,
        tables_above=header.tables_above,
        doubtful_header=header.cells[0] if header.is_doubtful else None,
        layout=Layout(
            positions={
                names[at]: at + 1 for at in kept if names[at] != header.cells[at].strip(" ") or not header.present
            },
            header_lines=(),
        ),
    )
    return cells.with_summary_rows(groups)


def _in_columns(group: SummaryRows, kept: list[int]) -> SummaryRows:
    """Return the rows with one cell for each column that is `kept`. Text outside these joins the first cell."""
    rows, inside = {}, set(kept)
    for line, written in group.rows.items():
        cells = [written[at] if at < len(written) else "" for at in kept]
        if outside := text_of([cell for at, cell in enumerate(written) if at not in inside]):
            cells[:1] = [text_of([outside, *cells[:1]])]
        rows[line] = tuple(cells)
    return group.model_copy(update={"rows": rows})
