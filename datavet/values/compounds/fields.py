"""Cells in which words and numbers each have their place: `高 26`, `Ground out of 2`, `Bills / 2nd / 54th pick`."""

import re
from collections import Counter
from collections.abc import Iterator, Sequence

from datavet.text.translation import _
from datavet.values.cells import FEWEST_DISTINCT, MOSTLY, DistinctCells
from datavet.values.claims import Claim, from_values
from datavet.values.compounds.format import Part, PartsFormat
from datavet.values.dates.grammar import MONTHS

SEPARATORS = (" / ", " | ", " - ", " ")
BETWEEN_NUMBERS = re.compile(r"[0-9]( [^\W\d_]+(?: [^\W\d_]+)? )[0-9]")
MOST_FIELDS = 6
MOST_LABELS, FEW_WORDS = 50, 8
CLOCK = "([01]?[0-9]|2[0-3]):([0-5][0-9])"
NUMBER = r"(?:0|[1-9][0-9]{0,8})"
WORDS = r"[^0-9]{0,12}"


def parts_in_fields(counts: dict[str, int]) -> Claim[PartsFormat] | None:
    """A part for each place, if one at least holds a number."""
    if len(counts) < FEWEST_DISTINCT:
        return None
    cells = DistinctCells("", counts)
    joiners = Counter(found[1] for cell in counts if (found := BETWEEN_NUMBERS.search(cell)))
    separators = [*(joiner for joiner, __ in joiners.most_common(1)), *SEPARATORS]
    splits = (_fields(cells, separator) for separator in separators)
    if not (parts := _clock_and_more(cells) or next(filter(None, splits), ())):
        return None
    form = PartsFormat(parts=parts)
    return from_values(form, _("Each cell has its numbers in the same places."), proven=True)


def _clock_and_more(cells: DistinctCells) -> tuple[Part, ...]:
    """Times of day, of which some go on, as `01:10 22 Mar` and `01:10 +1` do."""
    found = [
        match for cell in cells.values if (match := re.fullmatch(rf"{CLOCK}(?: +(?![ap]\.?m)([^:]+))?", cell.lower()))
    ]
    longer = sum(bool(match[3]) for match in found)
    if len(found) < MOSTLY * len(cells.values) or not FEWEST_DISTINCT <= longer <= len(found) - FEWEST_DISTINCT:
        return ()
    return (
        Part(name="hour", pattern="^0?([12]?[0-9]):[0-5][0-9](?:$| )"),
        Part(name="minute", pattern="^[0-9]{1,2}:0?([1-5]?[0-9])(?:$| )"),
        Part(name="rest", pattern="^[0-9]{1,2}:[0-5][0-9] +(.+)$", number=False),
    )


def _fields(cells: DistinctCells, separator: str) -> tuple[Part, ...]:
    [(marks, __)] = Counter(cell.count(separator) for cell in cells.counts).most_common(1)
    # With nothing but a space between them, more words are a name or an address.
    if not 0 < marks < (2 if separator == " " else MOST_FIELDS):
        return ()
    rows = [cell.split(separator) for cell in cells.counts if cell.count(separator) == marks]
    if len(rows) < max(FEWEST_DISTINCT, MOSTLY * len(cells.counts)):
        return ()
    columns = list(zip(*rows, strict=True))
    if any(re.fullmatch("0[0-9]+", field) or field.lower().rstrip(".") in MONTHS for row in rows for field in row):
        return ()
    parts = tuple(_parts(columns, separator))
    if separator == " " and [part.number for part in parts] != [False, True]:
        # A word after a number is its unit or its label.
        return ()
    return parts if len(parts) > 1 and any(part.number for part in parts) else ()


def _parts(columns: Sequence[Sequence[str]], separator: str) -> Iterator[Part]:
    """The places that vary, and hold a number in most cells, or else a label that recurs."""
    most_labels = min(FEW_WORDS if separator == " " else MOST_LABELS, len(columns[0]) / 4)
    for at, column in enumerate(columns):
        if len(set(column)) == 1:
            continue
        dress = "" if separator == " " else WORDS
        is_a_number = sum(bool(re.fullmatch(NUMBER + dress, field)) for field in column) > 0.6 * len(column)
        if is_a_number or len(set(column)) <= most_labels:
            fields = [".*?"] * len(columns)
            fields[at] = f"({NUMBER}){dress}" if is_a_number else "(.*?)"
            yield Part(name=str(at + 1), pattern=f"^{re.escape(separator).join(fields)}$", number=is_a_number)
