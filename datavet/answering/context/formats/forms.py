"""Forms, and other tables whose labels stand beside their values and not above them."""

from collections.abc import Sequence

from datavet.meaning.personal import is_written_as_a_name, labels_a_name, suspected_kind
from datavet.values.numbers.grammar import NUMBER

Rows = Sequence[Sequence[str]]
MOST_FIELDS = 100
SAMPLE_VALUES = 10


def upright(rows: Rows) -> Rows | None:
    """Return such a table with its labels as the first row, or None for a table of any other kind.

    Its labels end in a colon, or say what their values are, as `Date of birth` does, better than its first row would.
    """
    if len(rows) > MOST_FIELDS or len(rows[0]) < 2:
        return None
    pairs = [row[at : at + 2] for row in rows for at in range(0, len(row), 2)] if len(rows[0]) % 2 == 0 else []
    readings = [[field for field in fields if any(field)] for fields in (rows, pairs)]
    readings = [fields for fields in readings if _are_labelled(fields)]
    with_colons = [fields for fields in readings if all(field[0].endswith((":", "：")) for field in fields)]
    if with_colons:
        best = with_colons[-1]
    else:
        best = max(readings, key=_explained, default=[])
        score = _explained(best)
        if not score or score <= _explained(list(zip(*rows, strict=True))):
            return None
        if score <= 1 and not _explained(best[:1]) and _heads_numbers(rows):
            # One label that sounds personal, as `Phone` in a list of goods, does not outweigh that.
            return None
    labels, *records = zip(*best, strict=True)
    return [[label.rstrip(":： ") for label in labels], *records]


def _heads_numbers(rows: Rows) -> bool:
    """Return whether some column has only numbers below its first cell."""
    return len(rows) > 2 and any(all(map(NUMBER.fullmatch, column)) for column in zip(*rows[1:], strict=True))


def _are_labelled(fields: Rows) -> bool:
    labels = [field[0] for field in fields if field[0]]
    return 0 < len(labels) == len(set(labels)) <= MOST_FIELDS


def _explained(fields: Rows) -> float:
    """Return in how many of the fields the label alone shows the values to be personal."""
    score = 0.0
    for label, *cells in fields:
        values = list(filter(None, cells))[:SAMPLE_VALUES]
        if suspected_kind(label, values):
            score += sum(_weight(label, value) for value in values) / len(values)
    return score


def _weight(label: str, value: str) -> float:
    """Any word may be a name, so one counts in full only if it is written as names are."""
    if labels_a_name(label):
        return 1 if is_written_as_a_name(value) else 0.5 if suspected_kind(label, [value]) else 0
    return 1 if suspected_kind(label, [value]) and not suspected_kind("", [value]) else 0
