"""Numbers that are known by the label after them: `256GB SSD + 1TB HDD`, `3 beds, 2 baths`, `2 BHK`."""

import re
from collections import Counter
from collections.abc import Sequence

from datavet.db.names import word_set
from datavet.text.translation import _
from datavet.values.cells import MOSTLY
from datavet.values.claims import Claim, from_values
from datavet.values.compounds.format import Part, PartsFormat
from datavet.values.compounds.slots import Slot, loosely
from datavet.values.compounds.terms import Cell, Term, total
from datavet.values.conventions import DecimalMark
from datavet.values.dates.grammar import MONTHS
from datavet.values.numbers import units
from datavet.values.numbers.infer_quantities import REMARKS

MOST_LABELS = 8
FEWEST_CELLS = 4
MOST_COUNTS = 30
"""With more distinct numbers, the words after them are likelier to be units."""
LABEL = re.compile(r" *(\(?[^\W\d_]+(?: (?!and\b)[^\W\d_]+)?\)?)\.? *(\+|&|and|[,;/|·]|) *")
NO_LABELS = REMARKS | word_set("st nd rd th to of or and out by x am pm") | set(MONTHS)


def labelled_parts(cells: Sequence[Cell], decimal: DecimalMark) -> Claim[PartsFormat] | None:
    """A part for each label. Where every cell is one count, the count and its label are the parts."""
    read = {cell: labels for cell in cells if (labels := _labels(cell))}
    uses: Counter[str] = Counter()
    for cell, labels in read.items():
        uses.update(dict.fromkeys(labels, cell.count))
    known = [label for label, count in uses.most_common(MOST_LABELS) if count > 1]
    read = {cell: labels for cell, labels in read.items() if set(labels) <= set(known)}
    if len(known) < 2 or len(read) < FEWEST_CELLS or total(read) < MOSTLY * total(cells):
        return None
    terms = [(label, term) for cell, labels in read.items() for label, term in zip(labels, cell.terms, strict=True)]
    if len({(label, term.number == 1) for label, term in terms}) == len({term.number == 1 for __, term in terms}) == 2:
        return None  # A singular and its plural, as `child` and `children` are.
    every = Slot([term for __, term in terms], decimal)
    if every.unit or len(terms) > len(read):
        is_a_sum = any(re.search(r"[+&]|\band\b", gap) for cell in read for gap in cell.gaps)
        parts, evidence = _one_for_each(known, terms, every, is_a_sum), _("A label says what each number is of.")
    elif _are_counts(every.terms):
        parts, evidence = _count_and_label(every), _("A number and a label share a cell.")
    else:
        return None
    is_one_number = len(terms) == len(read)
    form = PartsFormat(parts=tuple(parts), decimal=decimal, whole=len(read) == len(cells), one_number=is_one_number)
    return from_values(form, evidence, proven=True)


def _labels(cell: Cell) -> list[str]:
    """The label of each term, in the singular, if the cell is nothing but labelled terms."""
    found = [LABEL.fullmatch(gap) for gap in cell.gaps]
    if not cell.terms or cell.terms[0].before or not all(found):
        return []
    labels = [match[1].strip("()") for match in found if match]
    words = {word for label in labels for word in label.split()}
    is_a_unit = any(units.is_known(word) or units.is_currency(word) for word in words)
    is_glued = len(labels) == 1 and cell.after.isascii() and not cell.after.startswith(" ") and len(labels[0]) < 3
    if is_a_unit or is_glued or words & NO_LABELS or any(len(label) == 1 and label.isascii() for label in labels):
        return []
    return [label.removesuffix("s") if len(label) > 3 else label for label in labels]


def _one_for_each(labels: list[str], terms: list[tuple[str, Term]], every: Slot, is_a_sum: bool) -> list[Part]:
    """Where labels are joined by a plus, a cell without one has none of it. Otherwise it does not say."""

    def written(label: str) -> str:
        return rf" *\(?{loosely(label).removesuffix(' *')}s?\)?"

    item = rf"{every.term}(?:{'|'.join(map(written, labels))})\.? *(?:[+&,;/|·]|and)? *"
    parts = []
    for label in labels:
        own = Slot([term for its_label, term in terms if its_label == label], every.decimal)
        slot = every if own.unit in units.conversions(every.unit) else own
        pattern = rf"({slot.term}){written(label)}(?:$|[^\pL ]| +(?:and|[^\pL]))"
        parts.append(slot.part(label, pattern, zero_in=f"(?:{item})+" if is_a_sum else None, adds_up=True))
    return parts


def _are_counts(terms: Sequence[Term]) -> bool:
    numbers = {term.number for term in terms}
    is_padded = any(re.match("0[0-9]", term.digits) for term in terms)
    return 2 < len(numbers) <= MOST_COUNTS and len(numbers) < len(terms) and not is_padded


def _count_and_label(slot: Slot) -> list[Part]:
    label = r"\pL[\pL ]*"
    return [
        slot.part("number", rf"^({slot.term}) *{label}\.?$"),
        Part(name="label", pattern=rf"^{slot.term} *({label})\.?$", number=False),
    ]
