"""Learning the few patterns in which a column's cells hold their numbers, and the part that each number plays.

A number is known by its place in a run (`120/80`, `$40K-$60K`), by its unit (`Core i5 2.5GHz`), or by the label
after it (`256GB SSD + 1TB HDD`). Each part gets a regular expression, so that later files are read the same way.
"""

import re

from datavet.db.column_view import ColumnView
from datavet.text.translation import _
from datavet.values.claims import Claim, from_values
from datavet.values.compounds.format import PartsFormat
from datavet.values.compounds.labelled import labelled_parts
from datavet.values.compounds.runs import parts_in_runs
from datavet.values.compounds.terms import taken_apart
from datavet.values.conventions import DecimalMark
from datavet.values.numbers.infer import CODES, MOSTLY, decimal_mark
from datavet.values.vocabulary import suggests

MOST_LEARNED_FROM = 1_000


def cells_with_numbers(view: ColumnView) -> dict[str, int]:
    """The commonest cells, if they mostly hold a number and the column is not named as a code."""
    counts = {cell: view.counts.values[cell] for cell in view.counts.first(MOST_LEARNED_FROM)}
    with_digits = sum(count for cell, count in counts.items() if re.search("[0-9]", cell))
    is_a_code = suggests(view.name, *CODES, "phone") and not suggests(view.name, "amount")
    return counts if with_digits >= MOSTLY * sum(counts.values()) and not is_a_code else {}


def mark_of(counts: dict[str, int], known: DecimalMark | None) -> tuple[DecimalMark, bool]:
    """The decimal mark of all the numbers in these cells, and whether they leave no doubt of it."""
    return decimal_mark({each: 1 for cell in counts for each in re.findall("[0-9][0-9.,]*", cell)}, known)


def parts_format(counts: dict[str, int], known: DecimalMark | None) -> Claim[PartsFormat] | None:
    """The parts of these cells, if they have any."""
    decimal, is_certain = mark_of(counts, known)
    cells = taken_apart(counts, decimal)
    claim = labelled_parts(cells, decimal) or parts_in_runs(cells, decimal)
    if claim and not is_certain:
        doubt = _("The decimal mark is taken to be {decimal}.", decimal=repr(decimal))
        return from_values(claim.value, f"{claim.evidence} {doubt}", proven=False)
    return claim
