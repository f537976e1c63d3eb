"""Merges of a label's spellings."""

import math
import statistics
from collections.abc import Iterator

import pandas as pd
from cases import Case, columns_of_labels
from runs import Runs

from scorers.base import Scorer


class Variants(Scorer):
    """The spellings of one label that a run merges when it accepts every offer.

    --data is a CSV file with a `source`, `column`, `label`, `count` and `entity` for each label. Two labels are merged
    if they end as one value. Recall is the mean over the columns that have variants, and precision is over all pairs.
    """

    cases = staticmethod(columns_of_labels)

    def __init__(self) -> None:
        super().__init__()
        self.recalls: list[float] = []

    def score(self, case: Case, runs: Runs) -> Iterator[str]:
        run = runs.accepting_all
        ends = run.clean[run.names[0]].reindex(range(len(case.table))).set_axis(case.table.index)
        labels = case.truth["labels"].assign(end=ends.groupby(level=0).first())
        true, merged, right = (_pairs(labels, by) for by in (["entity"], ["end"], ["entity", "end"]))
        self.counts.update(merged=merged, right=right)
        if true:
            self.recalls.append(right / true)
        yield f"{true} pairs, {merged} merged, {right} rightly"

    def totals(self) -> Iterator[str]:
        yield f"Precision: {self.share('right', 'merged')}"
        if self.recalls:
            yield f"Recall: {statistics.fmean(self.recalls):.3f} over {len(self.recalls)} columns"


def _pairs(labels: pd.DataFrame, by: list[str]) -> int:
    return sum(math.comb(size, 2) for size in labels.groupby(by).size())
