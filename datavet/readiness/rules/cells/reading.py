"""Findings about how the table was read, before any other rule saw it."""

from collections.abc import Iterator
from functools import partial

from datavet.db.column_view import ColumnView
from datavet.db.sql import literal, trimmed
from datavet.readiness.findings import USER, Finding, by_share
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.tables.columns import ColumnProfile
from datavet.tables.layout.grid import lines_named
from datavet.tables.stored import Table
from datavet.text.formatting import counted, shown
from datavet.text.translation import _
from datavet.values.numbers.format import NumberFormat

HARMFUL_SHARE_UNREAD = 0.01


def met_on_reading(column: ExaminedColumn) -> Iterator[Finding]:
    """The proven claims that took effect as the table was read, or that the user has undone."""
    view, read = column.view, column.read
    if not read:
        return
    proven = read.undone or read.format
    mended = partial(column.finding, certainty="proven", fixed_on_reading=True)
    undone = partial(mended, refused=True, settled_by=USER, needs_other_readings=True)
    retyped = undone if proven.type != read.type else mended
    if count := read.disguised.cells:
        evidence = _("A blank or a mark stands in for a missing value in {cells}.", cells=view.cells(count))
        kept = [mark for mark in read.disguised.examples if read.undone and _holds(view, mark)]
        is_partial = 0 < len(kept) < len(read.disguised.examples)
        yield (undone if kept else mended)(
            "disguised_missing",
            by_share(count, view.counts.rows),
            evidence,
            read.disguised.examples,
            count=count,
            advice=_("Read as missing."),
            if_refused=_("Some of these marks stay, and the others are read as missing.") if is_partial else "",
            suffix="marks",
        )
    stray = next((cells for cells in (read.converted, read.disguised, read.respelled) if cells.cells), None)
    if proven.numbers and stray:
        evidence = _how_numbers_are_written(read, proven.numbers, view.cells(stray.cells))
        yield retyped(
            "numeric_as_text",
            "medium" if read.converted.cells else "low",
            evidence,
            stray.examples,
            count=stray.cells,
            advice=proven.numbers.describe_numbers(),
            suffix="format",
        )
    elif proven.dates and (cells := read.converted if read.converted.cells else read.respelled).cells:
        what = _("times of day") if proven.type == "time" else _("dates")
        evidence = _("It spells {what} other than ISO does in {cells}.", what=what, cells=view.cells(cells.cells))
        if not read.converted.cells:
            evidence = _("One value is spelled in several ways, in {cells}.", cells=view.cells(cells.cells))
        yield retyped(
            "date_as_text",
            "low",
            f"{evidence} {read.dates.evidence if read.dates else ''}".strip(),
            cells.examples,
            count=cells.cells,
            advice=proven.dates.describe_dates(),
            suffix="format",
        )
    elif count := read.respelled.cells:
        evidence, advice = (
            _("A stray space or tab makes a separate label in {cells}.", cells=view.cells(count)),
            _("Trimmed."),
        )
        if proven.type == "boolean":
            evidence = _("One value is spelled in several ways, in {cells}.", cells=view.cells(count))
            advice = _("Read as true and false.")
        yield (retyped if read.format.trims else undone)(
            "inconsistent_categories",
            "low",
            evidence,
            read.respelled.examples,
            count=count,
            advice=advice,
            suffix="spaces",
        )


def _holds(view: ColumnView, mark: str) -> bool:
    return view.is_text and view.frame.count(f"{trimmed(str(view.column))} = {literal(mark.strip())}", view.column) > 0


def _how_numbers_are_written(read: ColumnProfile, form: NumberFormat, cells: str) -> str:
    if not (read.converted.cells or read.disguised.cells):
        return _("One value is spelled in several ways, in {cells}.", cells=cells)
    if not read.converted.cells:
        return _(
            "The column is numeric but for {cells} of stray text, so most tools would load it as text.",
            cells=counted(read.disguised.cells, "cell"),
        )
    if symbol := form.symbol:
        return _(
            "It uses the symbol {symbol} in {cells}, so most tools would load it as text.", symbol=symbol, cells=cells
        )
    if form.decimal == ",":
        return _(
            "It uses a decimal comma or thousands marks in {cells}, so most tools would load it as text.", cells=cells
        )
    return _("It uses thousands marks or signs in {cells}, so most tools would load it as text.", cells=cells)


def unread_rows(table: Table) -> Iterator[Finding]:
    cells = table.cells
    unread = partial(Finding, kind="unread_rows", column=None, certainty="proven")
    if count := len(cells.ragged_lines):
        yield unread(
            rule="ragged_rows",
            severity=by_share(count, cells.rows + count, medium=0, high=HARMFUL_SHARE_UNREAD),
            evidence=_(
                "Left out {rows} with more cells than the header, on {lines}.",
                rows=counted(count, "row"),
                lines=lines_named(cells.ragged_lines),
            ),
            count=count,
            advice=_("Quote the cells that hold the separator, and run again."),
        )
    if cells.doubtful_header:
        yield unread(
            rule="doubtful_header",
            severity="low",
            certainty="guess",
            evidence=_(
                "The first line, {text}, is written as the values below it are.", text=shown(cells.doubtful_header)
            ),
            count=1,
            advice=_("It is taken for the header. If it is the first value, set --header-line 0."),
        )
    if starts := [*cells.tables_above, *filter(None, [cells.next_table])]:
        yield unread(
            rule="other_tables",
            severity="medium",
            evidence=_("Another table seems to start on {lines}, and was not read.", lines=lines_named(starts)),
            count=len(starts),
            advice=_("If its rows belong to this table, remove what parts the two, and run again."),
        )


def unnamed_and_empty(table: Table) -> Iterator[Finding]:
    for name in table.cells.empty_columns:
        yield Finding(
            kind="constant_column",
            column=name,
            severity="low",
            evidence=_("The column has no header and no values, as when lines end with a separator."),
            count=table.profile.rows,
            advice=_("Left out."),
            certainty="proven",
            fixed_on_reading=True,
        )
