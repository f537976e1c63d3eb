"""Telling the decimal mark from the thousands mark."""

import re
from collections.abc import Collection, Iterable

from datavet.text.translation import _
from datavet.values.claims import Reading, reading
from datavet.values.conventions import Conventions, DecimalMark
from datavet.values.numbers.grammar import digits_pattern, other_mark

MARKS: tuple[DecimalMark, ...] = (".", ",")
FITS = {mark: re.compile(digits_pattern(mark)).fullmatch for mark in MARKS}
GROUP_GAP = re.compile("(?<=[0-9])[ \u00a0\u202f\u2009'’](?=[0-9]{3}(?![0-9]))")
DIGITS = re.compile(r"(?:[0-9]|(?<![\w.])[.,](?=[0-9]))(?:[0-9.,]*[0-9])?")
GROUPED = re.compile(rf"[0-9]{{1,3}}(?:{GROUP_GAP.pattern}[0-9]{{3}})+[.,][0-9]+")
"""A number such as `1 234,5`, whose mark comes after a gap."""
FIRST_NUMBER = re.compile(f"{GROUPED.pattern}|{DIGITS.pattern}")
POINT_CURRENCIES = re.compile(r"(?<![A-Z])\$|[£¥₹₩￥]")
"""Those who write amounts with these use a decimal point."""
NEVER_TRIMMED = 30
"""Among so many decimals of three places, some would end in a 0 that a program drops."""


def first_numbers(cells: Iterable[str]) -> set[str]:
    """Return the digits and marks of each cell's first number."""
    numbers = {found[0] for cell in cells if (found := FIRST_NUMBER.search(cell))}
    return set(GROUP_GAP.sub("", "\n".join(numbers)).split())


def decimal_mark(numbers: Collection[str], conventions: Conventions, example: str = "") -> Reading[DecimalMark]:
    """Return the decimal mark of these digits. `example` is one whole cell, whose currency may settle it."""
    fits = {mark: set(filter(FITS[mark], numbers)) for mark in MARKS}
    needs = {mark: len(fits[mark] - fits[other_mark(mark)]) for mark in MARKS}
    either = {number for number in fits["."] & fits[","] if not number.isdigit()}
    if all(needs.values()):
        commoner = conventions.given_decimal or max(MARKS, key=needs.__getitem__)
        return reading(commoner, [_("It mixes decimal points and decimal commas.")])
    if any(needs.values()):
        return reading(max(MARKS, key=needs.__getitem__), shows_convention=True)
    if conventions.given_decimal:
        return reading(conventions.given_decimal)
    if not either:
        return reading(conventions.decimal or ".", follows_others=True)
    return _either_mark(either, [number for number in numbers if number.isdigit()], conventions, example).model_copy(
        update={"follows_others": True}
    )


def _either_mark(marked: set[str], bare: list[str], conventions: Conventions, example: str) -> Reading[DecimalMark]:
    """The mark of a column in which every number with a mark looks like `1.234` or `1,234`."""
    written = [mark for mark in MARKS if any(mark in number for number in marked)]
    mark, proven = written[0], conventions.decimal
    doubt = _("In numbers such as {form}, the mark could stand for decimals or for thousands.", form=f"1{mark}234")
    shows_thousands = len(written) == 1 and _shows_thousands(marked, bare)
    if proven and not (proven == mark and shows_thousands):
        return reading(proven)
    if len(written) > 1:
        return reading(mark, [doubt], readable=False, option="--decimal")
    if shows_thousands:
        is_certain = not proven and (mark == "," or (conventions.separator == ";" and len(marked) >= NEVER_TRIMMED))
        return reading(other_mark(mark), [] if is_certain else [doubt], option="--decimal")
    if conventions.separator == ";":
        return reading(mark, [doubt], readable=False, option="--decimal")
    if POINT_CURRENCIES.search(example):
        return reading(".")
    if mark == "." and "€" not in example:
        return reading(".", option="--decimal")
    return reading(".", [doubt], usual=True, readable=mark == "." or conventions.separator == ",", option="--decimal")


def _shows_thousands(marked: Collection[str], bare: Collection[str]) -> bool:
    """Whether whole numbers stand beside ones that keep three places, as `850` does beside `12.500`.

    A program writes decimals to a fixed number of places, or drops every trailing 0. One or two bare numbers among
    many may be codes.
    """
    short = [number for number in bare if 0 < int(number[:4]) < 1000]
    if any(len(number) > 3 for number in bare) or len(short) < min(3, len(marked) / 2):
        return False
    return len(marked) >= NEVER_TRIMMED or any(number.endswith("0") for number in marked)
