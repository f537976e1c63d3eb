"""Columns of a series that freeze, or jump to another level or scale. Neither is ever repaired."""

from collections.abc import Iterator, Sequence

import numpy as np

from datavet.meaning.series.cadence import Cadence
from datavet.meaning.series.shifts import Shift
from datavet.meaning.series.stuck import Runs, frozen_with
from datavet.readiness.findings import Finding, Severity
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.readiness.rules.series.places import Places, Spots
from datavet.text.formatting import counted, figure
from datavet.text.translation import _


def value_faults(
    places: Places, cadence: Cadence, columns: Sequence[ExaminedColumn]
) -> Iterator[tuple[Finding, Spots]]:
    faults = [places.series.faults(column.view.column, cadence) for column in columns]
    stuck = [found.runs.where(found.runs.is_stuck) for found in faults]
    first, last = np.concatenate([np.zeros((2, 0), dtype=np.int64), *(runs[:2] for runs in stuck)], axis=1)
    for column, found in zip(columns, faults, strict=True):
        runs = frozen_with(found.runs, first, last)
        if runs.is_stuck.any():
            yield _stuck(places, column, runs.where(runs.is_stuck))
        if found.shifts:
            yield _shifted(places, column, found.shifts)


def _stuck(places: Places, column: ExaminedColumn, runs: Runs) -> tuple[Finding, Spots]:
    spots = Spots("stuck_values", column.view.name, runs.first, runs.last, runs.last - runs.first + 1)
    fields = places.fields(spots, [{"value": value} for value in runs.value.tolist()])
    longest = fields["where"][0]
    evidence = _(
        "It stays at one value far longer than is its habit, in {stretches}. The longest has {rows}, from {start} to "
        "{end}.",
        stretches=counted(len(runs.first), "stretch", "stretches"),
        rows=counted(longest.count, "row"),
        start=longest.start,
        end=longest.end,
    )
    advice = _("Kept. If a sensor froze or a gap was filled with the last value, empty these cells at the source.")
    evidence = " ".join([evidence, *places.spread(spots)])
    return column.finding(spots.kind, "medium", evidence, advice=advice, **fields), spots


def _shifted(places: Places, column: ExaminedColumn, shifts: Sequence[Shift]) -> tuple[Finding, Spots]:
    first, last = np.array([shift[:2] for shift in shifts], dtype=np.int64).T
    spots = Spots("level_shift", column.view.name, first, last, last - first + 1)
    sizes = [
        {"factor": _rounded(shift.factor)} if shift.factor else {"offset": _rounded(shift.after - shift.before)}
        for shift in shifts
    ]
    fields = places.fields(spots, sizes)
    longest = fields["where"][0]
    ends = {"start": longest.start, "end": longest.end}
    if longest.factor:
        sentences = [
            _(
                "From {start} to {end} it is about {factor} times its size before.",
                factor=figure(longest.factor),
                **ends,
            )
        ]
    else:
        sentences = [
            _(
                "From {start} to {end} it lies about {offset} from its level before.",
                offset=figure(longest.offset),
                **ends,
            )
        ]
    sentences.append(_("The jump is sudden, lasts, and is far larger than the series' other moves."))
    if not shifts[spots.largest[0]].returns:
        sentences.append(_("No jump back was found."))
    if len(shifts) > 1:
        sentences.append(_("There are {stretches} like that.", stretches=counted(len(shifts), "stretch", "stretches")))
    advice = _("Kept, since the change may be real. If a unit or a sensor changed, convert these rows at the source.")
    evidence = " ".join([*sentences, *places.spread(spots)])
    severity: Severity = "high" if column.meaning.role.value == "target" else "medium"
    return column.finding(spots.kind, severity, evidence, advice=advice, **fields), spots


def _rounded(size: float) -> float:
    return float(f"{size:.2g}")
