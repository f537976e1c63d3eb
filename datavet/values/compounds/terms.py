"""Taking a cell apart into its numbers, each with its unit, and the text around them."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cache

from datavet.values.conventions import DecimalMark
from datavet.values.numbers import units
from datavet.values.numbers.grammar import CURRENCY, other_mark

MAGNITUDES = {**units.MAGNITUDES, **units.LETTER_MAGNITUDES}
LONGEST_CELL = 200


@dataclass(frozen=True)
class Term:
    """A number in a cell. All its text is in lower case."""

    before: str
    """The text since the last term, or since the cell's start."""
    currency: str
    digits: str
    suffix: str
    """A known unit or magnitude."""
    number: float

    @property
    def unit(self) -> str:
        """Its standard spelling, or empty. A lone `m` is metres here."""
        if self.currency:
            return units.canonical(self.currency)
        return units.canonical(self.suffix) if self.suffix not in units.MAGNITUDES and self.suffix != "b" else ""


@dataclass(frozen=True)
class Cell:
    terms: tuple[Term, ...]
    after: str
    count: int

    @property
    def gaps(self) -> list[str]:
        """The text after each term."""
        return [*(term.before for term in self.terms[1:]), self.after]


def digits_pattern(decimal: DecimalMark) -> str:
    """A pattern for an unsigned number. Unlike a whole cell's, it has no spaces, which part two numbers here."""
    mark, group = re.escape(decimal), re.escape(other_mark(decimal))
    return rf"(?:[0-9]{{1,3}}(?:(?:{group}[0-9]{{2}})*{group}[0-9]{{3}})+|[0-9]+)(?:{mark}[0-9]+)?"


def any_of(spellings: Iterable[str]) -> str:
    """A pattern for any of these units or magnitudes, the longest first. `sqft` also matches `sq. ft`."""
    ordered = sorted(set(spellings), key=lambda spelling: (-len(spelling), spelling))
    return "|".join(re.sub("^(square|sq|fl)", r"\1[. ]*", re.escape(spelling)) for spelling in ordered)


@cache
def _term_pattern(decimal: DecimalMark) -> re.Pattern[str]:
    suffixes = any_of([*units.spellings(), *MAGNITUDES])
    return re.compile(
        rf"(?:(?<![^\W\d_])((?i:{CURRENCY})) ?)?({digits_pattern(decimal)})(?: ?({suffixes})(?![^\W\d_]))?"
    )


def taken_apart(counts: dict[str, int], decimal: DecimalMark) -> list[Cell]:
    """Each distinct cell with its terms. Prose has none."""
    cells = []
    for text, count in counts.items():
        text = text.lower() if len(text) <= LONGEST_CELL else ""
        terms, at = list[Term](), 0
        for match in _term_pattern(decimal).finditer(text):
            before = text[at : match.start()]
            # After a space or a bracket, a dash is a minus. Alone between two numbers, it joins them.
            is_negative = bool(re.search(r"(?:^|[\s(,;/])-$", before)) and not (terms and before.strip() == "-")
            number = float(match[2].replace(other_mark(decimal), "").replace(decimal, "."))
            before, number = (before[:-1], -number) if is_negative else (before, number)
            terms.append(Term(before, match[1] or "", match[2], match[3] or "", number))
            at = match.end()
        cells.append(Cell(tuple(terms), text[at:], count))
    return cells


def total(cells: Iterable[Cell]) -> int:
    return sum(cell.count for cell in cells)
