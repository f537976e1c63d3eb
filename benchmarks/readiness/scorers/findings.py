"""Faults that readiness finds."""

from collections.abc import Iterator

from cases import Case, labelled_tables
from runs import Runs

from scorers.base import Scorer

PROVABLE = {"disguised_missing", "numeric_as_text"}
HARD = {*PROVABLE, "target_leakage", "inconsistent_categories"}


class Findings(Scorer):
    """The labelled faults that a run finds when it accepts nothing.

    --data is a folder of tables with a `cases.json`: a list of `file`, `target`, `task` and `known`, which lists each
    fault's `kind` and `column`. A fault is found if a finding has its kind and its column. A
    labelled leak is kept out if no feature needs its column.
    """

    cases = staticmethod(labelled_tables)

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        run = runs.unasked
        labels = ((fault["kind"], fault["column"]) for fault in case.truth["known"])
        known = {(kind, None if column is None else run.name_of(column)) for kind, column in labels}
        ours = {(finding["kind"], finding["column"]): finding for finding in run.findings}
        found = known & ours.keys()
        provable = {(kind, column) for kind, column in known if kind in PROVABLE}
        fixed = {key for key in provable if run.states(*key) == {"fixed"}}
        unlabelled = {(kind, column) for kind, column in ours.keys() - known if kind in HARD}
        leaks = {column for kind, column in known if kind == "target_leakage"}
        still_open = [finding["key"] for finding in run.findings if finding["state"] == "open"]
        self.counts.update(
            known=len(known), found=len(found), provable=len(provable), fixed=len(fixed), unlabelled=len(unlabelled)
        )
        self.counts.update(leaks=len(leaks), kept_out=len(leaks - run.used), tables=1, open=len(still_open))
        yield f"{len(found)} of {len(known)} faults found, among {len(run.findings)} findings"
        yield f"open: {', '.join(still_open) or 'none'}"
        remarks = {"missed": known - found, "offered": (provable & found) - fixed, "no label": unlabelled}
        for remark, keys in remarks.items():
            for kind, column in sorted(keys, key=str):
                evidence = f": {ours[kind, column]['evidence']}" if (kind, column) in unlabelled else ""
                yield f"{remark}: {kind} in {column}{evidence}"

    def totals(self) -> Iterator[str]:
        yield f"Faults found: {self.share('found', 'known')}"
        yield f"Leaks kept out of the features: {self.share('kept_out', 'leaks')}"
        yield f"Open findings in the mean table: {self.counts['open'] / self.counts['tables']:.2f}"
        yield f"Missing codes and numbers as text fixed unasked: {self.share('fixed', 'provable')}"
        yield f"Findings of the hard kinds with no label: {self.counts['unlabelled']}"
