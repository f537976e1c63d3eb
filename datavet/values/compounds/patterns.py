"""Learning the few patterns in which a column's cells hold their numbers, and the part that each number plays.

A number is known by its place in a run (`120/80`, `$40K-$60K`), by its unit (`Core i5 2.5GHz`), or by the label
after it (`256GB SSD + 1TB HDD`). Each part gets a regular expression, so that later files are read the same way.
"""

import re

from datavet.db.column_view import ColumnView
from datavet.values.cells import FEWEST_DISTINCT, MOSTLY
from datavet.values.claims import Claim, Reading, from_values
from datavet.values.compounds.format import PartsFormat
from datavet.values.compounds.labelled import labelled_parts
from datavet.values.compounds.runs import parts_in_runs
from datavet.values.compounds.terms import taken_apart
from datavet.values.conventions import Conventions, DecimalMark
from datavet.values.numbers.infer import CODES
from datavet.values.numbers.marks import DIGITS, decimal_mark
from datavet.values.vocabulary import suggests

MOST_LEARNED_FROM = 1_000


def cells_with_numbers(view: ColumnView) -> dict[str, int]:
    """The commonest cells, if they mostly hold a number and the column is not named as a code."""
    counts = {cell: view.counts.values[cell] for cell in view.counts.first(MOST_LEARNED_FROM)}
    numbered = [cell for cell in counts if re.search("[0-9]", cell)]
    with_digits = sum(counts[cell] for cell in numbered)
    has_few_words = len(numbered) >= max(FEWEST_DISTINCT, len(counts) - 2)
    is_a_code = suggests(view.name, *CODES, "phone") and not suggests(view.name, "amount")
    return counts if (has_few_words or with_digits >= MOSTLY * sum(counts.values())) and not is_a_code else {}


def mark_of(counts: dict[str, int], conventions: Conventions) -> Reading[DecimalMark]:
    """The decimal mark of all the numbers in these cells."""
    numbers = {digits for cell in counts for digits in DIGITS.findall(cell)}
    return decimal_mark(numbers, conventions, next(iter(counts)))


def parts_format(counts: dict[str, int], conventions: Conventions) -> Claim[PartsFormat] | None:
    """The parts of these cells, if they have any."""
    mark = mark_of(counts, conventions)
    cells = taken_apart(counts, mark.value)
    claim = labelled_parts(cells, mark.value) or parts_in_runs(cells, mark.value)
    if claim and mark.certainty == "guess":
        return from_values(claim.value, f"{claim.evidence} {mark.evidence}", proven=False)
    return claim
