"""Faults of series that readiness finds."""

from collections.abc import Iterator
from typing import Any

import pandas as pd
from cases import Case, labelled_series
from runs import Runs

from scorers.base import Scorer

KINDS = {"time_gaps", "repeated_times", "clock_change", "stuck_values", "level_shift"}
LEAST_OVERLAP = 0.8


class Series(Scorer):
    """The labelled faults of series that a run finds, and their places.

    --data is a folder of tables with a `cases.json`: a list of `file`, `target`, `time`, `group`, `known` and
    `allowed`. A fault has a `kind`, a `column` and its places in `where`. A labelled stretch is found if one in the
    finding shares 80% of the time that the two cover. A labelled moment or day is found if it touches one.
    """

    cases = staticmethod(labelled_series)

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        findings, known = runs.unasked.findings, case.truth["known"]
        labelled = {(fault["kind"], fault["column"]) for fault in (*known, *case.truth.get("allowed", ()))}
        for fault in known:
            key = fault["kind"], fault["column"]
            ours = [finding for finding in findings if (finding["kind"], finding["column"]) == key]
            listed = [stretch for finding in ours for stretch in finding["where"]]
            placed = sum(any(_is_at(place, stretch) for stretch in listed) for place in fault["where"])
            self.counts.update(known=1, found=bool(ours), places=len(fault["where"]), placed=placed)
            states = ", ".join(finding["state"] for finding in ours) or "missed"
            yield f"{key[0]} in {key[1]}: {states}, at {placed} of {len(fault['where'])} places"
        for finding in findings:
            is_asked = finding["kind"] in KINDS or finding["state"] == "open"
            if is_asked and (finding["kind"], finding["column"]) not in labelled:
                self.counts.update(unlabelled=finding["kind"] in KINDS, in_controls=not known)
                yield f"no label: {finding['key']}: {finding['evidence']}"

    def totals(self) -> Iterator[str]:
        yield f"Faults found: {self.share('found', 'known')}"
        yield f"Places found: {self.share('placed', 'places')}"
        yield f"Findings of these kinds with no label: {self.counts['unlabelled']}"
        yield f"Open findings of any kind in the sound tables: {self.counts['in_controls']}"


def _is_at(place: str | dict[str, Any], stretch: dict[str, Any]) -> bool:
    start, end = pd.Timestamp(stretch["from"]), pd.Timestamp(stretch["to"])
    if isinstance(place, str):
        return start.date() <= pd.Timestamp(place).date() <= end.date()
    if place.get("group", stretch["group"]) != stretch["group"]:
        return False
    if "at" in place:
        return start <= pd.Timestamp(place["at"]) <= end
    first, last = (pd.Timestamp(place.get(end) or place[gap]) for end, gap in (("from", "after"), ("to", "before")))
    return min(end, last) - max(start, first) >= LEAST_OVERLAP * (max(end, last) - min(start, first))
