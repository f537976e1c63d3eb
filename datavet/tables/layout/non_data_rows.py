"""Removing rows that are not data: empty rows, repeated headers, section titles, totals and footers."""

from datavet.db.database import Database
from datavet.db.names import tidy
from datavet.db.sql import literal, trimmed
from datavet.tables.layout.grid import Grid, lines_named
from datavet.tables.layout.grid_editor import GridEditor
from datavet.tables.layout.remarks import remove_footer
from datavet.tables.layout.sections import remove_sections, remove_titles_between_rows
from datavet.tables.layout.summary_rows import SummaryRows
from datavet.tables.layout.totals import remove_totals
from datavet.text.formatting import counted
from datavet.text.translation import _


def remove_non_data_rows(
    db: Database, grid: Grid, header: list[str], header_is_known: bool
) -> tuple[list[SummaryRows], list[str]]:
    """Delete the rows of `grid` that are not data. Return the summary rows, and notes on empty and ragged ones."""
    editor = GridEditor(db, grid, header, header_is_known)
    editor.empty_lines = _remove_empty_rows(editor)
    _remove_repeated_headers(editor)
    if grid.width > 1:
        remove_sections(editor)
    remove_footer(editor)
    if grid.width > 1:
        remove_totals(editor)
        remove_titles_between_rows(editor)
    _report_ragged(editor)
    return editor.summary_rows, editor.notes


def _remove_empty_rows(editor: GridEditor) -> set[int]:
    """Delete the empty rows, and return their lines. In a table of one column, only those at its end go."""
    grid, db = editor.grid, editor.db
    blank = [f"({name} IS NULL OR {trimmed(name)} = '')" for name in grid.columns]
    whole_row = trimmed(f"concat({', '.join(grid.columns)})")
    condition = f"CASE WHEN {blank[0]} THEN {whole_row} = '' ELSE false END"
    empty = editor.lines(condition) if editor.has(blank[0]) else []
    if grid.width == 1:
        last = db.value(f"SELECT coalesce(max({grid.line}), 0) FROM grid WHERE NOT {blank[0]}")
        if empty and empty[0] < last:
            editor.notes.append(_("The table has one column, so empty lines inside it are missing values."))
        empty = [line for line in empty if line > last]
        condition = f"{grid.line} > {last}"
    if empty:
        db.run(f"DELETE FROM grid WHERE {condition}")
        editor.notes.append(
            _("Skipped {rows}, from line {line}.", rows=counted(len(empty), "empty row"), line=empty[0])
        )
    return set(empty)


def _remove_repeated_headers(editor: GridEditor) -> None:
    named = [(at, tidy(name).lower()) for at, name in enumerate(editor.header) if name]
    if len(named) < 2:
        return
    at, name = named[-1]
    is_long_enough = f"strlen(c{at}) >= {len(name)}"
    alike = " AND ".join(f"contains(lower(c{at}), {literal(name.split()[0])})" for at, name in [named[-1], *named[1:4]])
    found = editor.first(100_000, f"CASE WHEN {is_long_enough} THEN {alike} END")
    repeated = [row for row in found if all(tidy(row.cells[at]).lower() == name for at, name in named)]
    editor.remove(repeated, "header")


def _report_ragged(editor: GridEditor) -> None:
    """Note the rows that have fewer or more cells than the header."""
    grid = editor.grid
    if short := editor.lines(editor.on_lines(grid.short)) if grid.short else []:
        editor.notes.append(
            _(
                "Ragged rows: fewer cells than the header's {width} on {lines}; the last columns are taken as "
                "missing there.",
                width=grid.width,
                lines=lines_named(short),
            )
        )
    if grid.long:
        editor.notes.append(
            _(
                "Ragged rows: left out {lines}, with more cells than the header's {width}. Quote the cells that "
                "hold the separator.",
                lines=lines_named(grid.long),
                width=grid.width,
            )
        )
