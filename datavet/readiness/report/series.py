"""What the report shows of a series: its step, and which chart stands beside which finding."""

from collections.abc import Sequence

from datavet.meaning.series.cadence import Cadence
from datavet.meaning.series.timeline import DAY, HOUR, WEEK
from datavet.readiness.findings import Finding
from datavet.readiness.rules.series.checks import no_series
from datavet.reports.traces import Trace
from datavet.text.formatting import counted, figure, listed, numeral
from datavet.text.translation import N_, _

SPANS = {
    "seconds": [
        (WEEK, N_("week"), N_("weeks")),
        (DAY, N_("day"), N_("days")),
        (HOUR, N_("hour"), N_("hours")),
        (60, N_("minute"), N_("minutes")),
        (1, N_("second"), N_("seconds")),
    ],
    "months": [(12, N_("year"), N_("years")), (1, N_("month"), N_("months"))],
    "number": [],
}


def traces_for(finding: Finding, traces: Sequence[Trace], time: str | None) -> list[Trace]:
    is_drawn = finding.where and not finding.incidental
    return [
        trace for trace in traces if is_drawn and finding.kind in trace.kinds and finding.column in (trace.column, time)
    ]


def cadence_sentence(cadence: Cadence | None) -> str:
    if not cadence:
        return no_series()
    spans = (
        counted(int(cadence.step // size), *nouns) for size, *nouns in SPANS[cadence.unit] if not cadence.step % size
    )
    in_seconds = f"{figure(cadence.step)} s" if cadence.unit == "seconds" else figure(cadence.step)
    sentence = _("The rows follow each other at a step of {step}.", step=next(spans, in_seconds))
    if not cadence.seasons:
        return sentence
    return (
        f"{sentence} {_('The calendar repeats after {seasons} steps.', seasons=listed(map(numeral, cadence.seasons)))}"
    )
