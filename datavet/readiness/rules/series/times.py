"""Faults of the time column: gaps, repeats, and the changes of clock that explain some of them."""

from collections.abc import Iterator

import numpy as np

from datavet.db.frame import COPY
from datavet.meaning.series.cadence import Cadence
from datavet.meaning.series.clock import clock_changes
from datavet.meaning.series.gaps import gaps_in
from datavet.meaning.series.timeline import Flags, in_file_order, starts_of
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.policy import steps_to_take
from datavet.readiness.rules.series.places import Places, Spots
from datavet.text.formatting import counted, listed
from datavet.text.translation import _

MANY_STEPS = 0.01


def time_faults(places: Places, cadence: Cadence) -> Iterator[tuple[Finding, Spots | None]]:
    """A gap or a repeat that a change of clock explains is only noted, so that the user is asked once."""
    timeline, name = places.series.timeline, places.series.time
    found = gaps_in(timeline, cadence)
    gaps = Spots("time_gaps", name, found.after, found.after + 1, found.missing)
    starts = starts_of(timeline.groups, cadence.axis(timeline))
    extra = np.diff(np.r_[starts, len(timeline.rows)]) - 1
    repeats = _only(Spots("repeated_times", name, starts, starts + extra, extra), extra > 0)
    skipped, doubled = clock_changes(timeline, cadence, found, repeats.first)
    if skipped.any() or doubled.any():
        yield _clock_change(places, _only(gaps, skipped), _only(repeats, doubled))
    for describe, spots, explained in ((_gaps, gaps, skipped), (_repeats, repeats, doubled)):
        if not explained.all():
            yield describe(places, _only(spots, ~explained)), _only(spots, ~explained)
        if explained.any():
            finding = describe(places, _only(spots, explained))
            advice = _("The change of clock explains this: see {key}.", key=f"clock_change:{name}")
            noted = {"incidental": True, "severity": "low", "advice": advice, "suffix": "clock_change"}
            yield finding.model_copy(update=noted), None


def _only(spots: Spots, chosen: Flags) -> Spots:
    return spots._replace(first=spots.first[chosen], last=spots.last[chosen], counts=spots.counts[chosen])


def _gaps(places: Places, spots: Spots) -> Finding:
    fields = places.fields(spots)
    evidence = _(
        "The series lacks {rows} that its own calendar would have, in {gaps}. The longest lies between {start} and "
        "{end}.",
        rows=counted(fields["count"], "row"),
        gaps=counted(len(spots.first), "break"),
        start=fields["where"][0].start,
        end=fields["where"][0].end,
    )
    return Finding(
        kind=spots.kind,
        column=spots.column,
        severity=by_share(fields["count"], len(places.series.timeline.rows), medium=MANY_STEPS),
        evidence=" ".join([evidence, *places.spread(spots)]),
        advice=_("No row is made up. Were these rows lost, or was there nothing to record?"),
        **fields,
    )


def _repeats(places: Places, spots: Spots) -> Finding:
    fields, series = places.fields(spots), places.series
    [is_a_copy] = in_file_order(series.frame, [f"coalesce({COPY}, false)"], [COPY])
    copies = np.r_[0, np.cumsum(is_a_copy[series.timeline.rows])]
    are_copies = (copies[spots.last + 1] - copies[spots.first]).sum() == fields["count"]
    are_dropped = are_copies and any(
        steps_to_take(finding) for finding in places.table.findings if finding.kind == "duplicate_rows"
    )
    evidence = _(
        "The time of an earlier row of the series comes again in {rows}, such as {time}.",
        rows=counted(fields["count"], "row"),
        time=fields["where"][0].start,
    )
    if are_copies:
        advice = _("They are exact copies: see {key}.", key="duplicate_rows")
    else:
        advice = _("All are kept, since their values differ. Keep one row for each time, or combine them.")
    return Finding(
        kind=spots.kind,
        column=spots.column,
        severity="low" if are_copies else "medium",
        evidence=" ".join([evidence, *places.spread(spots)]),
        advice=advice,
        certainty="proven",
        incidental=bool(are_dropped),
        **fields,
    )


def _clock_change(places: Places, gaps: Spots, repeats: Spots) -> tuple[Finding, Spots]:
    first, last, counts = (np.r_[ours, theirs] for ours, theirs in zip(gaps[2:], repeats[2:], strict=True))
    spots, local = Spots("clock_change", gaps.column, first, last, counts), places.series.timeline.local
    days = np.unique(local[last].astype("datetime64[s]").astype("datetime64[D]"))
    evidence = _(
        "These are local times, and the clocks changed on {days}. That accounts for {gaps} in the series (time_gaps) "
        "and {rows} with a repeated time (repeated_times). No data was lost or copied.",
        days=listed(days, 6),
        gaps=counted(len(gaps.first), "break"),
        rows=counted(int(repeats.counts.sum()), "row"),
    )
    advice = _("Not changed. Export the times in UTC or with their offsets, so that each hour comes once.")
    finding = Finding(
        kind=spots.kind, column=spots.column, severity="low", evidence=evidence, advice=advice, **places.fields(spots)
    )
    return finding, spots
