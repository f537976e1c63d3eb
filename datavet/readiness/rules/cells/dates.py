"""Dates that the reader left as text or numbers."""

from collections.abc import Iterator

from datavet.readiness.findings import Finding
from datavet.readiness.rules.cells.numbers import reading_claim, unreadable
from datavet.readiness.rules.examination import Examined
from datavet.recipes.steps import DatesFromText, ParseDates
from datavet.text.formatting import counted
from datavet.text.translation import _


def dates_in_text(column: Examined) -> Iterator[Finding]:
    view, claim = column.view, column.meaning.dates
    if not claim:
        return
    present = view.counts.present
    if not claim.value.readable:
        evidence = _("{values} are dates.", values=counted(present, "value"))
        advice = _("Kept as text. Say which comes first with --date-order, or export the dates as YYYY-MM-DD.")
        yield column.finding(
            "date_as_text", "high", f"{evidence} {claim.evidence}", view.counts.examples(), count=present, advice=advice
        )
        return
    arguments = {"column": view.name, **claim.value.model_dump(exclude={"readable"})}
    step = ParseDates(**arguments)
    lost, lost_examples = unreadable(column, [step])
    if lost > present / 2:
        return
    sentences = [_("Dates were not read as such in {cells}.", cells=view.cells(present - lost)), claim.evidence]
    sentences += [_("No date can be read in {cells}.", cells=counted(lost, "other cell"))] if lost else []
    yield column.finding(
        "date_as_text",
        "medium",
        " ".join(filter(None, sentences)),
        dict.fromkeys([*view.counts.examples(2), *lost_examples[:3]]),
        [reading_claim(column, claim, lost)],
        count=present - lost,
        steps=[step],
        meanwhile=[DatesFromText(**arguments)] if claim.source == "values" and claim.value.pattern != "month" else [],
    )
