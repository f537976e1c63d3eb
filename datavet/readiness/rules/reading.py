"""Faults that the reader met, and mostly mended, before any other detector saw the table."""

from collections.abc import Iterator

from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.subject import Subject
from datavet.tables.formats import NUMERIC, TEMPORAL
from datavet.tables.parsing.inference import ORDER_NAMES
from datavet.tables.profile import ColumnProfile
from datavet.text.formatting import counted
from datavet.text.translation import _

FEW_LABELS = 200


def met_on_reading(subject: Subject, read: ColumnProfile) -> Iterator[Finding]:
    form = read.format
    if read.disguised.cells:
        yield subject.finding(
            "disguised_missing",
            by_share(read.disguised.cells, subject.counts.rows),
            _("A blank or a mark stands in for a missing value in {cells}.", cells=subject.cells(read.disguised.cells)),
            read.disguised.examples,
            count=read.disguised.cells,
            advice=_("Read as missing."),
            fixed_on_reading=True,
        )
    stray = read.converted if read.converted.cells else read.disguised
    if read.type in NUMERIC and stray.cells:
        cells = subject.cells(stray.cells)
        if not read.converted.cells:
            evidence = _(
                "The column is numeric but for {cells} of stray text, so most tools would load it as text.",
                cells=counted(stray.cells, "cell"),
            )
        elif form.symbol:
            evidence = _(
                "It uses the symbol {symbol} in {cells}, so most tools would load it as text.",
                symbol=form.symbol,
                cells=cells,
            )
        elif form.decimal == ",":
            evidence = _(
                "It uses a decimal comma or thousands marks in {cells}, so most tools would load it as text.",
                cells=cells,
            )
        else:
            evidence = _(
                "It uses thousands marks or signs in {cells}, so most tools would load it as text.", cells=cells
            )
        yield subject.finding(
            "numeric_as_text",
            "medium" if read.converted.cells else "low",
            evidence,
            stray.examples,
            count=stray.cells,
            advice=_("Read as numbers. 12% is 12.") if form.symbol == "%" else _("Read as numbers."),
            fixed_on_reading=True,
        )
    if read.type in TEMPORAL and read.converted.cells:
        what = _("times of day") if read.type == "time" else _("dates")
        yield subject.finding(
            "date_as_text",
            "low",
            _("It spells {what} other than ISO does in {cells}.", what=what, cells=subject.cells(read.converted.cells)),
            read.converted.examples,
            count=read.converted.cells,
            advice=_("Read as {what}, with the {order}.", what=what, order=_(ORDER_NAMES[form.date_order]))
            if form.date_order
            else _("Read as {what}.", what=what),
            fixed_on_reading=True,
        )
    if subject.is_text and read.respelled.cells and (read.distinct <= FEW_LABELS or read.respelled.cells > 20):
        yield subject.finding(
            "inconsistent_categories",
            "low",
            _("A stray space or tab makes a separate label in {cells}.", cells=subject.cells(read.respelled.cells)),
            read.respelled.examples,
            count=read.respelled.cells,
            advice=_("Trimmed."),
            fixed_on_reading=True,
        )
    if read.settled_by:
        dates = read.settled_by == "--date-order"
        values = counted(subject.counts.present, "value")
        evidence = (
            _("All {values} are dates that could have the day or the month first.", values=values)
            if dates
            else _("All {values} are numbers whose mark could be a decimal or a thousands mark.", values=values)
        )
        yield subject.finding(
            "date_as_text" if dates else "numeric_as_text",
            "high",
            evidence,
            subject.counts.examples(),
            count=subject.counts.present,
            advice=_("Kept as text. Run again with {option} to settle it.", option=read.settled_by),
        )


def unnamed_and_empty(name: str, rows: int) -> Finding:
    return Finding(
        kind="constant_column",
        column=name,
        severity="low",
        evidence=_("The column has no header and no values, as when lines end with a separator."),
        count=rows,
        advice=_("Left out."),
        fixed_on_reading=True,
    )
