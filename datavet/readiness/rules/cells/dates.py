"""Dates that are still text or numbers: the reading is a guess, loses a cell, or is more than a spelling.

Also the opposite fault: labels that a spreadsheet made into dates.
"""

from collections.abc import Iterator

from datavet.readiness.findings import Finding
from datavet.readiness.rules.cells.numbers import reading_claim, unreadable, unsettled
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.changes import loses_most
from datavet.recipes.steps import DatesFromText, MapValues, ParseDates
from datavet.text.formatting import counted
from datavet.text.translation import _
from datavet.values.cells import DistinctCells
from datavet.values.dates.accidental import accidental_dates, yearless_dates


def dates_in_text(column: ExaminedColumn) -> Iterator[Finding]:
    view, claim = column.view, column.meaning.dates
    if not claim:
        return
    present = view.counts.present
    if not claim.readable:
        evidence = _("{values} are dates.", values=counted(present, "value"))
        yield unsettled(column, "date_as_text", f"{evidence} {claim.evidence}", claim.option)
        return
    arguments = {"column": view.name, **dict(claim.value)}
    step = ParseDates(**arguments)
    lost, lost_examples = unreadable(column, [step])
    if lost > present / 2 and loses_most(step, view.frame):
        return
    sentences = [_("Dates were not read as such in {cells}.", cells=view.cells(present - lost)), claim.evidence]
    if lost:
        sentences.append(_("No date can be read in {cells}.", cells=counted(lost, "other cell")))
    yield column.finding(
        "date_as_text",
        "medium",
        " ".join(filter(None, sentences)),
        dict.fromkeys([*view.counts.examples(2), *lost_examples[:3]]),
        [reading_claim(column, claim, lost)],
        count=present - lost,
        steps=[step],
        interim_steps=[DatesFromText(**arguments)]
        if claim.source == "values" and claim.value.pattern != "month"
        else [],
        advice=_("If that is wrong, set {option}.", option=claim.option) if claim.option else "",
        suffix="format",
    )


def dates_among_labels(column: ExaminedColumn) -> Iterator[Finding]:
    view, meaning = column.view, column.meaning
    if not view.is_text or meaning.dates or meaning.personal:
        return
    cells = DistinctCells(view.name, view.counts.values)
    if found := accidental_dates(cells):
        count = sum(cells.counts[cell] for cell in found.cells)
        yield column.finding(
            "inconsistent_categories",
            "medium",
            _("A spreadsheet seems to have made a date of what was typed, in {cells}.", cells=view.cells(count)),
            found.cells[:4],
            count=count,
            steps=[MapValues(column=view.name, mapping=dict(found.originals))] if found.originals else [],
            advice=""
            if found.originals
            else _("Kept. Export the column again as text, or name each true label under `merge` in choices.yaml."),
        )
    elif short := yearless_dates(cells):
        count = sum(cells.counts[cell] for cell in short)
        yield column.finding(
            "date_as_text",
            "low",
            _("A month and a number, which may be a day or a year, stand in {cells}.", cells=view.cells(count)),
            short[:4],
            count=count,
            advice=_("Kept as labels. To have dates, export them with their year and day."),
            incidental=True,
        )
