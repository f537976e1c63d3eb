"""Choosing which unproven totals and statistics to offer."""

import re
from collections import Counter
from collections.abc import Sequence

from datavet.tables.layout.candidates import MAXIMUM, MINIMUM, Candidate
from datavet.tables.layout.cell_kinds import is_name, value_columns
from datavet.tables.layout.grid import Row
from datavet.tables.layout.sizes import MANY_ROWS, is_outsized, numbers_with_their_columns, outsized_numbers


def worth_offering(unproven: Sequence[Candidate], adding_up: Sequence[Candidate], tail: list[Row]) -> list[Candidate]:
    """Return the candidates that more than a word marks, unlike the film `Total Recall` or a person called `Max`."""
    sums = {candidate.line for candidate in adding_up}
    candidates = {candidate.line: candidate for candidate in (*unproven, *adding_up)}
    data = [row for row in tail if row.line not in candidates]
    full = [at for at, column in enumerate(zip(*(row.texts for row in data), strict=True)) if all(column)]
    values = value_columns(data)
    counts = Counter(candidate.label for candidate in unproven)
    labels_of_sums = {candidate.label for candidate in adding_up}
    closing = [candidate for candidate in candidates.values() if candidate.closes]
    is_a_block = sum(candidate.kind in ("total", "mean", "statistic") for candidate in closing) > 1
    is_a_block = is_a_block and any(
        candidate.kind in ("total", "mean") or _is_extreme(candidate, data) for candidate in closing
    )
    summed_up_on = min((candidate.line for candidate in closing if candidate.line in sums), default=None)

    def is_marked(candidate: Candidate) -> bool:
        cells, kind, label = candidate.row.texts, candidate.kind, candidate.label
        if candidate.line in sums or kind == "subtotal":
            return True
        if not any(map(_has_digits, cells)):
            return False
        if kind == "trailing":
            is_below_the_sum = summed_up_on is not None and summed_up_on < candidate.line
            return (is_a_block or is_below_the_sum) and len(candidates) == len(closing)
        if kind == "unlabelled":
            return is_outsized(candidate.row, data)
        if (is_name(label) and cells.index(label) in values) or any(not cells[at] for at in full):
            return True
        if kind == "outsized":
            return sum(outsized_numbers(candidate.row, data)) > max(1, len(values) / 2)
        if kind == "total":
            return counts[label] == 1 or label == tail[-1].texts[0] or label in labels_of_sums
        if kind == "named":
            ends_with_total = bool(re.search(r"(?i)total:?$", label)) and counts[label] == 1
            return ends_with_total or (candidate.closes and is_outsized(candidate.row, data))
        if re.match(f"{MAXIMUM}|{MINIMUM}", label, re.IGNORECASE) and not is_a_block:
            return _is_extreme(candidate, data)
        return is_a_block or (
            len(data) >= MANY_ROWS and len(label) > len("var") and " " not in label and candidate.line == tail[-1].line
        )

    return list(filter(is_marked, unproven))


def _has_digits(text: str) -> bool:
    return bool(re.search(r"\d", text))


def _is_extreme(candidate: Candidate, data: Sequence[Row]) -> bool:
    """Whether a row labelled `Max` or `Min` has such numbers."""
    numbers = list(numbers_with_their_columns(candidate.row, data))
    if re.match(MAXIMUM, candidate.label, re.IGNORECASE):
        return all(size >= max(column) for size, column in numbers)
    is_minimum = re.match(MINIMUM, candidate.label, re.IGNORECASE)
    return bool(is_minimum) and all(size <= min(column) for size, column in numbers)
