"""What people write around a number: a ledger's signs, status flags, remarks, and a word for zero."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from statistics import median
from typing import NamedTuple

from datavet.text.formatting import examples
from datavet.text.translation import _
from datavet.values.cells import FEWEST_DISTINCT, DistinctCells
from datavet.values.missing.marks import means_zero
from datavet.values.numbers import units
from datavet.values.numbers.grammar import NUMBER
from datavet.values.rewrites import Rewrite, narrowed, rewritten, those_that_apply

SPELLINGS = (
    # Exports put an apostrophe before a sign, so that a spreadsheet does not run the cell.
    Rewrite(old=r"^'([-+][^0-9]{0,4}[0-9.,])", new=r"\1"),
    Rewrite(old=r"^<([^<>]*[0-9])>$", new=r"(\1)"),
    Rewrite(old=r"^([0-9][0-9.,]*[0-9])- ([^0-9]+)$", new=r"-\1 \2"),
)
TRAILING_PLUS = Rewrite(old=r"([0-9])[+]( [^0-9]+)?$", new=r"\1\2")
"""It is a sign beside a trailing minus. Alone, as in `23+`, it is a bound."""
TRIANGLES = Rewrite(old="^[▲△] ?", new="-", assumes="a triangle is a minus")
REMARK = Rewrite(old=r"^(.*?[0-9].*?) *[(\[（][^()\[\]]*[)\]）]$", new=r"\1", assumes="remarks are dropped")
DEBITS_AND_CREDITS = (({"dr", "db", "debit"}, {"cr", "credit"}), ({"d"}, {"c"}), ({"s"}, {"h"}))
"""A single letter is a sign only beside its counterpart, on amounts with cents."""
MARKED = re.compile(
    r"(?P<before>(?i:[dc]r)\.? )?(?P<number>.*[0-9)€$£%])(?P<after> ?(?:[A-Za-z]{1,6}\.?|[^\w\s()%]+))?"
)
RUPEES = re.compile(r"(?i)₹|\b(?:rs|inr)\b")
INDIAN_MAGNITUDES = re.compile(r"(?i)[0-9] ?(?:l|lakhs?|lacs?|crores?)\b")
SYMBOLS = re.compile(r"[*†‡§¶#★☆]+")


class Notation(NamedTuple):
    rewrites: tuple[Rewrite, ...]
    doubts: tuple[str, ...]


class Mark(NamedTuple):
    """What stands beside the number in one cell."""

    cell: str
    number: str
    text: str
    is_apart: bool


def notation_of(cells: DistinctCells) -> Notation:
    """Return the rewrites that leave each cell's number alone, and what they take for granted."""
    dressed = [cell for cell in cells.values if not NUMBER.fullmatch(narrowed(cell))]
    rewrites = list(those_that_apply(SPELLINGS, dressed))
    if dressed and any(re.search("[0-9]-(?: [^0-9]+)?$", cell) for cell in cells.values):
        rewrites += those_that_apply([TRAILING_PLUS], dressed)
    doubts = []
    for rewrite, doubt in (*_zero_words(cells), *_signs_and_remarks(cells, dressed)):
        rewrites.append(rewrite)
        doubts.append(doubt)
    return Notation(tuple(rewrites), tuple(dict.fromkeys(filter(None, doubts))))


def _zero_words(cells: DistinctCells) -> Iterator[tuple[Rewrite, str]]:
    if words := sorted({cell.lower() for cell in cells.counts if means_zero(cell, cells.values)}):
        doubt = _("{words} is taken to mean 0, and may mean a missing value.", words=examples(words))
        yield Rewrite(old=f"(?i)^(?:{'|'.join(words)})$", new="0", assumes=f"{', '.join(words)} is 0"), doubt


def _signs_and_remarks(cells: DistinctCells, dressed: list[str]) -> Iterator[tuple[Rewrite, str]]:
    if any(re.match("[▲△] ?[0-9]", cell) for cell in dressed) and not any(
        "▼" in cell or "▽" in cell for cell in dressed
    ):
        yield TRIANGLES, _("A triangle is taken for a minus, as in Japanese accounts.")
    bracketed = [cell for cell in dressed if cell[-1] in ")]）"]
    remarked = [cell for cell in bracketed if re.match(REMARK.old, cell) and re.match(r"\W{0,2}\w{0,3}\W{0,2}\d", cell)]
    if remarked and len({rewritten(cell, [REMARK]) for cell in cells.values}) >= FEWEST_DISTINCT:
        yield REMARK, _("Some numbers have a remark in brackets, which would be lost.")
    marks = list(_marks([rewritten(cell, [REMARK]) for cell in dressed] if remarked else dressed))
    yield from list(_ledger_signs(cells, marks)) or _flags(cells, marks)


def _marks(dressed: list[str]) -> Iterator[Mark]:
    for cell in map(narrowed, dressed):
        found = MARKED.fullmatch(cell)
        if found and bool(found["before"]) != bool(found["after"]) and NUMBER.fullmatch(found["number"]):
            text = found["before"] or found["after"]
            word = text.strip().lower()
            yield Mark(cell, found["number"], word.rstrip(".") or word, " " in text)


def _ledger_signs(cells: DistinctCells, marks: list[Mark]) -> Iterator[tuple[Rewrite, str]]:
    """Where amounts have both marks, a debit is negative. Where they have one, the marked amounts are."""
    used = {mark.text for mark in marks}
    for debits, credits in DEBITS_AND_CREDITS:
        debited, credited = sorted(used & debits), sorted(used & credits)
        if len(min(debits, key=len)) == 1:
            have_cents = all(re.search("[.,][0-9]{2}$", mark.number) for mark in marks)
            if not (debited and credited and have_cents and used <= debits | credits):
                continue
        elif not (debited or credited) or (not debited and _may_be_crore(cells, marks)):
            continue
        negative, positive = (debited, sorted(credits)) if debited else (credited, [])
        doubt = _("Amounts marked {mark} are taken to be negative.", mark=negative[0].upper())
        for words, sign in ((sorted(debits if debited else credits), "-"), (positive, "")):
            if words:
                mark = rf"(?:{'|'.join(words)})\.?"
                old = rf"(?i)^(?:{mark} ([^-(]*[0-9])|([^-(]*[0-9][€$£ ]*?) ?{mark})$"
                assumes = f"{words[0]} is {'negative' if sign else 'positive'}"
                yield Rewrite(old=old, new=rf"{sign}\1\2", assumes=assumes), doubt
        return


def _may_be_crore(cells: DistinctCells, marks: list[Mark]) -> bool:
    """Whether `Cr` stands beside lakh, on rupees that are written shorter than the others, or on every bare amount."""
    if any(map(INDIAN_MAGNITUDES.search, cells.values)):
        return True
    if any(map(RUPEES.search, cells.values)):
        unmarked = [cell for cell in cells.values if NUMBER.fullmatch(cell)]
        return not unmarked or _whole_digits(mark.number for mark in marks) + 2 < _whole_digits(unmarked)
    has_currency = any(re.search(r"[^-0-9.,() ]", mark.number) for mark in marks)
    return not has_currency and len(marks) == len(cells.values) and not any("CR" in mark.cell for mark in marks)


def _whole_digits(numbers: Iterable[str]) -> float:
    """How many digits the median number has before its decimal point."""
    return median(len(re.sub(r"(?<=[0-9])[.].*|[^0-9]", "", number)) for number in numbers)


def _flags(cells: DistinctCells, marks: list[Mark]) -> Iterator[tuple[Rewrite, str]]:
    """Symbols after numbers, or a few letters after some of many, as in `61.2 p` for provisional.

    One symbol after every number, as in `4 ★`, tells no cells apart, so nothing is lost with it.
    """
    used = Counter(mark.text for mark in marks if not mark.cell[0].isalpha() or mark.cell.lower().endswith(mark.text))
    flags = [text for text in used if SYMBOLS.fullmatch(text)]
    if len(cells.values) < FEWEST_DISTINCT and len(marks) < len(cells.values):
        return
    letters = [text for text in used if text.isalpha()]
    lettered = [mark for mark in marks if mark.text in letters]
    most = len(cells.values) * (0.9 if len(letters) > 1 else 0.5)
    if letters and len(lettered) <= most and _are_flags(letters, lettered):
        flags += letters
    if flags:
        old = rf"(?i)([0-9)€$£%]) ?(?:{'|'.join(map(re.escape, sorted(flags)))})$"
        if len(used) == 1 and not letters and len(marks) == len(cells.values):
            yield Rewrite(old=old, new=r"\1"), ""
            return
        doubt = _("The marks {marks} after the numbers are taken for flags, and would be lost.", marks=examples(flags))
        yield Rewrite(old=old, new=r"\1", assumes="flags are dropped"), doubt


def _are_flags(letters: list[str], marks: list[Mark]) -> bool:
    """Whether these are no units, and no letters of house numbers such as `12a`. Flags may be joined, as `bp` is."""
    is_billion = any(mark.text == "b" and not mark.cell.endswith(" b") for mark in marks)
    unknown = [text for text in letters if not units.is_known(text) and text not in units.magnitudes(is_billion, True)]
    are_whole = all(mark.number.isdigit() for mark in marks)
    are_labels = are_whole and ("a" in letters or not all(mark.is_apart for mark in marks))
    return (
        any(len(text) == 1 for text in unknown)
        and "k" not in letters
        and max(map(len, letters)) <= 3
        and not are_labels
    )
