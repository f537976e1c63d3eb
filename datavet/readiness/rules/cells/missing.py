"""Missing values: empty cells, and words, numbers and dates that stand for one."""

from collections.abc import Iterator

import numpy as np

from datavet.db.column_stats import tally
from datavet.meaning.corrections import is_among
from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.examination import ExaminedColumn
from datavet.recipes.features import default_step
from datavet.recipes.steps import CodesToNull
from datavet.text.formatting import figure, listed
from datavet.text.translation import _

HARMFUL_SHARE_OF_CODES = 0.02
"""A code among numbers bends every mean, so a few are as bad as many words among labels."""
MANY_GAPS = 0.2


def missing_words(column: ExaminedColumn) -> Iterator[Finding]:
    if column.view.is_text:
        yield from _disguised(column)


def missing_codes(column: ExaminedColumn) -> Iterator[Finding]:
    if not column.view.is_text:
        yield from _disguised(column)


def _disguised(column: ExaminedColumn) -> Iterator[Finding]:
    """One finding for the proven values, one for the likely ones, and one for the others."""
    view = column.view
    for is_proven, unlikely in ((True, False), (False, False), (False, True)):
        claims = [
            claim
            for claim in column.meaning.missing
            if (claim.certainty == "proven", claim.unlikely) == (is_proven, unlikely)
        ]
        codes = [claim.value for claim in claims if claim.value is not None]
        count, examples = tally(view.frame, view.column, is_among(view, list(codes))) if codes else (0, ())
        if not count:
            continue
        if view.is_numeric:
            severity = by_share(count, view.counts.rows, medium=0, high=HARMFUL_SHARE_OF_CODES)
            held = listed(figure(float(example or 0)) for example in examples)
            evidence = _("It holds {codes} in {cells}.", codes=held, cells=view.cells(count))
        else:
            severity = by_share(count, view.counts.rows)
            evidence = _("Something that means 'no value' passes for a value in {cells}.", cells=view.cells(count))
        reason = claims[0].evidence if claims[0].source != "model" else ""
        steps = [CodesToNull(column=view.name, codes=tuple(codes))]
        yield column.finding(
            "disguised_missing",
            severity,
            f"{evidence} {reason}".strip(),
            examples,
            claims,
            count=count,
            steps=steps,
            incidental=unlikely,
        )
        if column.meaning.role.value == "target" and codes == [0] and claims[0].certainty == "guess":
            if column.is_explained_in_time(np.zeros(1)):
                continue
            advice = _("Those rows are then left out of training and testing. Better, correct them at the source.")
            evidence = _("A target of 0 stands apart from the other values, in {cells}.", cells=view.cells(count))
            yield column.finding(
                "invalid_target", "medium", evidence, examples, count=count, steps=steps, advice=advice
            )


def gaps(column: ExaminedColumn) -> Iterator[Finding]:
    view, read = column.view, column.read
    if not (read and view.counts.distinct):
        return
    disguised = 0 if read.undone and not read.format.null_words else read.disguised.cells
    if (count := min(read.missing - disguised, view.counts.missing)) > 0:
        yield column.finding(
            "missing_values",
            by_share(count, view.counts.rows, medium=MANY_GAPS),
            _("No value in {cells}.", cells=view.cells(count)),
            [None],
            count=count,
            certainty="proven",
            steps=[] if column.is_a_list else [default_step(view.name, view.column, column.meaning)],
        )
