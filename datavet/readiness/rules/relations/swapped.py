"""Offering to put back two columns that have changed places in some rows."""

from collections.abc import Iterator, Sequence

from datavet.db.sql import literals
from datavet.meaning.relations.swaps import FEWEST_ROWS, MOST_SHARE, swapped_labels, swapped_numbers
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.policy import is_an_offer
from datavet.readiness.rules.examination import Examination, ExaminedColumn
from datavet.readiness.rules.relations.rows import rows_where
from datavet.readiness.rules.relations.search import training_sample
from datavet.readiness.split import Split
from datavet.recipes.steps import SwapColumns
from datavet.text.formatting import counted, percent
from datavet.text.translation import _

SAMPLE_CELLS = 200_000
FEWEST_SAMPLE_ROWS = 1_000
IN_THE_SAME_ROWS = 0.7


def swapped_columns(examination: Examination, split: Split, names: Sequence[str]) -> Iterator[Finding]:
    """An offer for each pair. No column is in two."""
    frame, taken = examination.frame, set[str]()
    for step in _steps(examination, [examination.column(name) for name in names]):
        is_swapped = step.is_swapped(frame)
        count = 0 if taken & set(step.inputs()) else frame.count(str(is_swapped), is_swapped)
        if not FEWEST_ROWS <= count <= MOST_SHARE * frame.size or not _explains_the_strays(examination, step, count):
            continue
        taken.update(step.inputs())
        listed = rows_where(split, frame, is_swapped)
        evidence = _(
            "In {rows} ({share}), the cell of {column} looks like one of {other}, and the other way round.",
            rows=counted(count, "row"),
            share=percent(count, frame.size),
            column=repr(step.column),
            other=repr(step.other),
        )
        yield examination.column(step.column).finding(
            "swapped_columns",
            by_share(count, frame.size, medium=0),
            f"{evidence} {listed.sentence}",
            count=count,
            rows=listed.positions,
            steps=[step],
        )


def without_echoes_of_swaps(findings: Sequence[Finding]) -> list[Finding]:
    """While a swap is on offer, its cells also look like outliers or another unit. Only the swap is reported."""
    swaps = (finding for finding in findings if finding.kind == "swapped_columns" and is_an_offer(finding))
    swapped = {name for finding in swaps for name in finding.steps[0].inputs()}
    return [
        finding
        for finding in findings
        if not (
            finding.column in swapped
            and "rescaled" in finding.traits.justifies
            and finding.certainty == "guess"
            and not finding.refused
        )
    ]


def _steps(examination: Examination, columns: Sequence[ExaminedColumn]) -> Iterator[SwapColumns]:
    numbers = tuple(column.view.name for column in columns if column.view.is_numeric)
    most = max(FEWEST_SAMPLE_ROWS, SAMPLE_CELLS // max(len(numbers), 10))
    for (first, second), (usual, other_usual) in swapped_numbers(training_sample(examination.frame, numbers, most)):
        yield SwapColumns(column=first, other=second, usual=usual, other_usual=other_usual)
    counts = {column.view.name: column.view.counts.values for column in columns if column.view.is_text}
    for pair, (labels, other_labels) in swapped_labels(counts):
        # The step would store the cells.
        if not any(examination.column(name).meaning.personal for name in pair):
            yield SwapColumns(column=pair[0], other=pair[1], usual=labels, other_usual=other_labels)


def _explains_the_strays(examination: Examination, step: SwapColumns, count: int) -> bool:
    """Whether most labels that stand in the wrong column do so in rows where both are wrong."""
    if not isinstance(step.usual[0], str):
        return True
    frame = examination.frame
    first, second = (frame.columns[name] for name in step.inputs())
    strays = f"{first} IN ({literals(step.other_usual)}) OR {second} IN ({literals(step.usual)})"
    return count >= IN_THE_SAME_ROWS * frame.count(strays, first, second)
