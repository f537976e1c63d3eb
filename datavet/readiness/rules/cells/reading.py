"""Faults that the reader met, and mostly mended, before any other rule saw the table."""

from collections.abc import Iterator
from functools import partial

from datavet.db.types import NUMERIC, TEMPORAL
from datavet.meaning.records import LABEL_KINDS
from datavet.readiness.findings import USER, Finding, by_share
from datavet.readiness.rules.examination import Examined
from datavet.tables.layout.grid import lines_named
from datavet.tables.parsing.inference import ORDER_NAMES
from datavet.tables.profile import ColumnProfile
from datavet.tables.stored import Table
from datavet.text.formatting import counted
from datavet.text.translation import _

HARMFUL_SHARE_UNREAD = 0.01


def met_on_reading(column: Examined) -> Iterator[Finding]:
    view, read = column.view, column.read
    if not read:
        return
    mended = partial(column.finding, certainty="proven", fixed_on_reading=True)
    # The user's choices may have kept a column as it was written.
    retyped = partial(mended, refused=True, settled_by=USER) if view.column.type != read.type else mended
    if count := read.disguised.cells:
        evidence = _("A blank or a mark stands in for a missing value in {cells}.", cells=view.cells(count))
        severity = by_share(count, view.counts.rows)
        is_mended = view.counts.missing >= read.missing
        yield (mended if is_mended else retyped)(
            "disguised_missing", severity, evidence, read.disguised.examples, count=count, advice=_("Read as missing.")
        )
    stray = read.converted if read.converted.cells else read.disguised
    if read.type in NUMERIC and stray.cells:
        advice = _("Read as numbers. 12% is 12.") if read.format.symbol == "%" else _("Read as numbers.")
        severity = "medium" if read.converted.cells else "low"
        evidence = _how_numbers_are_written(read, view.cells(stray.cells))
        yield retyped("numeric_as_text", severity, evidence, stray.examples, count=stray.cells, advice=advice)
    if read.type in TEMPORAL and (count := read.converted.cells):
        what, order = _("times of day") if read.type == "time" else _("dates"), read.format.date_order
        evidence = _("It spells {what} other than ISO does in {cells}.", what=what, cells=view.cells(count))
        advice = (
            _("Read as {what}, with the {order}.", what=what, order=_(ORDER_NAMES[order]))
            if order
            else _("Read as {what}.", what=what)
        )
        yield retyped("date_as_text", "low", evidence, read.converted.examples, count=count, advice=advice)
    if count := read.respelled.cells:
        evidence = _("A stray space or tab makes a separate label in {cells}.", cells=view.cells(count))
        yield mended(
            "inconsistent_categories", "low", evidence, read.respelled.examples, count=count, advice=_("Trimmed.")
        )


def _how_numbers_are_written(read: ColumnProfile, cells: str) -> str:
    if not read.converted.cells:
        return _(
            "The column is numeric but for {cells} of stray text, so most tools would load it as text.",
            cells=counted(read.disguised.cells, "cell"),
        )
    if symbol := read.format.symbol:
        return _(
            "It uses the symbol {symbol} in {cells}, so most tools would load it as text.", symbol=symbol, cells=cells
        )
    if read.format.decimal == ",":
        return _(
            "It uses a decimal comma or thousands marks in {cells}, so most tools would load it as text.", cells=cells
        )
    return _("It uses thousands marks or signs in {cells}, so most tools would load it as text.", cells=cells)


def two_readings(column: Examined) -> Iterator[Finding]:
    """Numbers or dates that the reader kept as text, because only an option can say how they are meant."""
    counts, option = column.view.counts, column.read and column.read.settled_by
    if not option or (column.meaning.kind.certainty == "confirmed" and column.meaning.kind.value in LABEL_KINDS):
        return
    dates, values = option == "--date-order", counted(counts.present, "value")
    yield column.finding(
        "date_as_text" if dates else "numeric_as_text",
        "high",
        _("All {values} are dates that could have the day or the month first.", values=values)
        if dates
        else _("All {values} are numbers whose mark could be a decimal or a thousands mark.", values=values),
        counts.examples(),
        count=counts.present,
        advice=_("Kept as text. Run again with {option} to settle it.", option=option),
    )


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
