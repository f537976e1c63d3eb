"""Offering to fill a column's gaps from a formula that its filled cells keep."""

from collections.abc import Collection, Iterator, Sequence

import numpy as np

from datavet.meaning.relations.records import Relation
from datavet.meaning.relations.sample import Sample
from datavet.readiness.findings import Finding
from datavet.readiness.rules.examination import Examination
from datavet.recipes.steps import FillFromFormula
from datavet.text.formatting import percent
from datavet.text.translation import _

MOST_BROKEN = 0.03
MOST_ERROR = 0.02
"""Of the column's own spread."""


def derivable_gaps(
    examination: Examination, relations: Sequence[Relation], sample: Sample, repairable: Collection[str]
) -> Iterator[Finding]:
    """An offer for each column whose gaps a formula of `repairable` columns would fill."""
    offered = set()
    for relation in relations:
        is_a_formula = relation.comparison == "=" and not relation.times and relation.broken_share <= MOST_BROKEN
        for name in relation.columns if is_a_formula and set(relation.columns) <= set(repairable) else ():
            column = examination.column(name)
            solved = relation.solved_for(name) if column.view.counts.missing and name not in offered else None
            if not solved or not _is_precise(solved, sample):
                continue
            frame, old = examination.frame, column.view.column
            step = FillFromFormula.of(solved, sample.unit(name))
            new = step.apply(frame).columns[name]
            if count := frame.count(f"{old} IS NULL AND {new} IS NOT NULL", old, new):
                offered.add(name)
                evidence = _(
                    "{rule} holds in {share} of the filled rows, and would fill {cells}.",
                    rule=solved.describe(),
                    share=percent(1 - relation.broken_share),
                    cells=column.view.cells(count),
                )
                yield column.finding("derivable_gaps", "low", evidence, count=count, steps=[step])


def _is_precise(solved: Relation, sample: Sample) -> bool:
    """Whether the formula gives the column to its own rounding, or nearly. A rounded divisor often does not."""
    with np.errstate(all="ignore"):
        misses = np.abs(solved.miss(sample.cells))
    misses, values = misses[np.isfinite(misses)], sample.present(solved.column)
    allowed = max(0.51 * sample.unit(solved.column), MOST_ERROR * float(np.median(np.abs(values - np.median(values)))))
    return bool(len(misses) and np.quantile(misses, 1 - 2 * MOST_BROKEN) <= allowed)
