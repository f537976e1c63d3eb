"""Harm to sound tables."""

import statistics
from collections import Counter
from collections.abc import Iterator

import numpy as np
import pandas as pd
from cases import Case, sound_tables
from runs import Run, Runs

from scorers.base import Scorer


class Sound(Scorer):
    """What a run changes unasked in tables that need no change.

    It takes every table of 100 to 3,000 rows and 4 to 25 columns in six packages of Rdatasets, each named as
    `Ecdat/Journals` is. A table is changed if its clean form differs from it, or if `changes.parquet` lists anything.
    """

    cases = staticmethod(sound_tables)

    def __init__(self) -> None:
        super().__init__()
        self.open_findings: list[int] = []
        self.open_kinds: Counter[str] = Counter()

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        run = runs.unasked
        still_open = [finding for finding in run.findings if finding["state"] == "open"]
        differences = list(_differences(case.table, run))
        if not differences and len(run.output("changes")):
            differences = ["changes are listed"]
        self.open_findings.append(len(still_open))
        self.open_kinds.update(finding["kind"] for finding in still_open)
        leaks = [finding for finding in run.findings if finding["kind"] == "target_leakage" and finding["column"]]
        self.counts.update(tables=1, changed=1 if differences else 0, leaks=len(leaks), leaky=1 if leaks else 0)
        yield f"{run.status}; open: {', '.join(finding['key'] for finding in still_open) or 'none'}"
        for leak in leaks:
            yield f"kept out: {leak['column']}: {leak['evidence']}"
        for difference in differences:
            yield f"changed: {difference}"

    def totals(self) -> Iterator[str]:
        median, mean = statistics.median(self.open_findings), statistics.fmean(self.open_findings)
        yield f"Tables changed unasked: {self.share('changed', 'tables')}"
        yield f"Open findings: median {median}, mean {mean:.2f}, most {max(self.open_findings)}"
        yield f"Their kinds: {dict(self.open_kinds.most_common())}"
        yield f"Columns kept out as leaks: {self.counts['leaks']}, in {self.counts['leaky']} tables"


def _differences(table: pd.DataFrame, run: Run) -> Iterator[str]:
    """Yield how the clean table differs from the original, whatever `changes.parquet` says."""
    clean = run.output("clean")
    if len(clean) != len(table):
        yield f"{len(table) - len(clean)} rows dropped"
        return
    for header, name in zip(table, run.names, strict=True):
        old, new = table[header], clean[name]
        if old.dtype.kind in "iuf":
            same = np.isclose(old.astype(float), pd.to_numeric(new).astype(float), rtol=1e-12, atol=0, equal_nan=True)
        elif old.dtype.kind == "b" or pd.api.types.infer_dtype(new) in ("date", "datetime64", "boolean"):
            same = old.isna() == new.isna()
        else:
            same = old.astype("string").str.strip().fillna("") == new.astype("string").fillna("")
        if not np.all(same):
            at = int(np.argmin(same))
            yield f"{header}: {int((~same).sum())} cells, such as {old.iloc[at]!r} to {new.iloc[at]!r}"
