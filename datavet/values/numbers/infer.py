"""Recognising a column of bare numbers, however they are written. `infer_quantities` takes those with units."""

import re
from collections.abc import Collection, Iterator, Mapping
from decimal import Decimal
from itertools import islice
from typing import Literal

from datavet.text.formatting import shown
from datavet.text.translation import _
from datavet.values.cells import FEWEST_DISTINCT, MOSTLY, DistinctCells
from datavet.values.claims import Reading, reading
from datavet.values.compounds.items import are_ticked_numbers
from datavet.values.conventions import Conventions, DecimalMark
from datavet.values.numbers import units
from datavet.values.numbers.format import NumberReading, QuantityFormat, number_reading
from datavet.values.numbers.grammar import (
    CURRENCY,
    DOTTED_MONTH,
    NUMBER,
    PLAIN,
    STARTS_LIKE_A_NUMBER,
    SYMBOL,
    YEAR_DIGITS,
    digits_pattern,
)
from datavet.values.numbers.marks import decimal_mark, first_numbers
from datavet.values.numbers.notation import notation_of
from datavet.values.numbers.quantities import FREE
from datavet.values.rewrites import narrowed, rewritten
from datavet.values.vocabulary import suggests

CODES = ("identifier", "code", "postal_code", "dotted_code", "document_number")
SHARE_OF_SLIPS = 0.03
LONGEST = 100
MAY_BE_A_NUMBER = re.compile(rf"(?i)(?:[dc]r)?\W*(?:{CURRENCY}\W*(?:\d|$)|\d)").match
FIND_SYMBOL = re.compile(SYMBOL).search
PROBED = 20
THREE_PARTS = re.compile("[0-9]+[-/.][0-9]{1,2}[-/.][0-9]")
TWO_PARTS = re.compile("([0-9]+)[.,]([0-9]+)")
FEW_VERSIONS = 30
BARE_EXPONENT = re.compile("[0-9]+[eE][0-9]+")
PADDED = re.compile("-?0[0-9]+")
LARGEST_INTEGER = 2**63 - 1


def infer_numbers(cells: DistinctCells, conventions: Conventions, insist: bool = False) -> NumberReading | None:
    """Return how the cells read as bare numbers, if they do. With `insist`, someone has said that they do."""
    if _are_plainly_something_else(list(islice(cells.values, PROBED))):
        return None
    numbered = [cell for cell in cells.values if len(cell) < LONGEST and MAY_BE_A_NUMBER(cell)]
    if not insist and not cells.are_mostly(numbered):
        return None
    rewrites, doubts = notation_of(cells)
    written = {cell: narrowed(rewritten(cell, rewrites)) for cell in cells.values}
    numbers = {cell: text for cell, text in written.items() if NUMBER.fullmatch(text)}
    strays = [text for cell, text in written.items() if cell not in numbers]
    if not numbers or any(STARTS_LIKE_A_NUMBER.match(text) or re.fullmatch(FREE, text.lower()) for text in strays):
        return None
    symbols = {found[0] if (found := FIND_SYMBOL(text)) else "" for text in numbers.values() if text != "0"}
    are_years = len(numbers) > 2 and all(re.fullmatch(rf"\({YEAR_DIGITS}\)", text) for text in numbers.values())
    if len(symbols - {""}) > 1 or symbols == {"%", ""} or are_years or not (insist or cells.are_mostly(numbers)):
        return None
    mark: Reading[DecimalMark] = reading(".")
    if not (cells.native and all(re.fullmatch(PLAIN, text) for text in numbers.values())):
        mark = decimal_mark(first_numbers(numbers.values()), conventions, max(symbols, default=""))
    digits = _digits(numbers, mark.value)
    if not insist and (reason := _why_codes(cells, numbers, digits, conventions)):
        return number_reading(reading(QuantityFormat(), [reason], readable=False, unlikely=True))
    is_whole = all(number.isdigit() and int(number[:30]) <= LARGEST_INTEGER for number in digits.values())
    form = QuantityFormat(
        has_units=False,
        integer=is_whole,
        decimal=mark.value,
        symbol=max(symbols, default="") or None,
        rewrites=rewrites,
    )
    if mark.certainty == "guess" and not mark.follows_others:
        # The column mixes the two marks. The grammar of quantities reads each cell by the one that fits it.
        form = QuantityFormat(decimal=mark.value, unit=units.canonical(form.symbol or ""), rewrites=rewrites)
    versions = _may_be_versions(cells, digits)
    doubts += tuple(_losses(cells, digits, is_whole))
    if versions:
        doubts += (_("Cells such as 1.1 and 1.10 would become one number, and may be versions or codes."),)
    is_sound = not any(doubts)
    return number_reading(
        reading(form, [mark.evidence, *doubts]),
        **mark.model_dump(include={"readable", "option", "follows_others"}),
        shows_convention=mark.shows_convention and is_sound,
        usual=mark.usual and is_sound,
        unlikely=versions == "likely" and not insist,
    )


def _are_plainly_something_else(cells: list[str]) -> bool:
    """Whether most of these cells are dates or versions, or end in a unit. That spares looking at all the others."""
    endings = (cell.rpartition(" ")[2] for cell in cells)
    with_a_unit = sum(len(word) > 1 and units.is_known(word) and not units.is_currency(word) for word in endings)
    in_three_parts = sum(bool(THREE_PARTS.match(cell)) for cell in cells)
    return 2 * (with_a_unit + in_three_parts) > len(cells)


def _digits(numbers: Mapping[str, str], decimal: DecimalMark) -> dict[str, str]:
    """Each cell's number without its sign and thousands marks, and with a decimal point."""
    search, other = re.compile(digits_pattern(decimal)).search, re.compile(f"[^-+0-9eE{decimal}]")
    found = {cell: search(text.replace("Rs.", "")) for cell, text in numbers.items()}
    return {cell: other.sub("", match[0]).replace(",", ".") if match else "0" for cell, match in found.items()}


def keeps_every_digit(number: str) -> bool:
    """Whether a float holds all that this plain number says. One that a program printed from a float does."""
    if len(number) <= 15 and "e" not in number.lower():
        return True
    if re.search("[eE][-+]?[0-9]{4}", number):
        return False
    exact, nearest = Decimal(number), float(number)
    places = len("".join(map(str, exact.as_tuple().digits)).rstrip("0")) or 1
    return Decimal(f"{nearest:.{places - 1}e}") == exact


def _share(cells: DistinctCells, chosen: Collection[str]) -> float:
    return sum(cells.values[cell] for cell in chosen) / sum(cells.values.values())


def _why_codes(
    cells: DistinctCells, numbers: Mapping[str, str], digits: Mapping[str, str], conventions: Conventions
) -> str | None:
    """Why cells that look like numbers are codes."""
    texts = list(numbers.values())
    are_plain = len(numbers) == len(cells.values) and all(re.fullmatch(PLAIN, cell) for cell in numbers)
    padded = [cell for cell, text in numbers.items() if PADDED.fullmatch(text)]
    too_long = [cell for cell, number in digits.items() if number.isdigit() and int(number[:30]) > LARGEST_INTEGER]
    has_strays = len(numbers) < len(cells.values)
    is_a_padded_decimal = any(map(re.compile("0[0-9]+[.][0-9]+").fullmatch, texts))
    if (
        any(len(cell) > 2 for cell in padded)
        or max(_share(cells, padded), _share(cells, too_long)) > SHARE_OF_SLIPS
        or any(map(re.compile(r"\+[0-9 ]{9,}").fullmatch, texts))
        or (is_a_padded_decimal and (has_strays or suggests(cells.name, *CODES)))
    ):
        return _("As numbers, its cells would lose leading zeros or digits.")
    if len(texts) > 2 and all(re.fullmatch(DOTTED_MONTH, text) for text in texts):
        return _("Cells such as {cell} are taken for months.", cell=shown(min(texts)))
    if all(re.fullmatch("[0-9][-+]?", cell) for cell in numbers) and not all(map(str.isdigit, numbers)):
        return _("Cells such as 4- are taken for grades.")
    powers = list(filter(BARE_EXPONENT.fullmatch, texts))
    if len(powers) > (1 - MOSTLY) * len(texts) and not _are_powers_of_ten(powers, texts):
        return _("Cells such as {cell} are taken for codes, and not for powers of ten.", cell=shown(min(powers)))
    if not conventions.given_decimal and any("," in text for text in texts) and are_ticked_numbers(texts):
        return _("Cells such as 1,3 list numbers. If they are decimals, set --decimal.")
    if (not are_plain and suggests(cells.name, "phone")) or (
        has_strays and suggests(cells.name, *CODES) and not suggests(cells.name, "amount")
    ):
        return _("Its name and its cells are those of a code.")
    return None


def _are_powers_of_ten(powers: list[str], texts: list[str]) -> bool:
    """Whether `1e5` is written as people type it, or beside numbers that only a program writes."""
    return all(re.fullmatch("[1-9]e[0-9]+", text) for text in powers) or any(
        re.search("[.]|[eE][-+]", text) for text in texts
    )


def _losses(cells: DistinctCells, digits: Mapping[str, str], is_whole: bool) -> Iterator[str]:
    if not is_whole and not all(map(keeps_every_digit, digits.values())):
        yield _("A very long number would lose its last digits.")
    if any(map(re.compile("0[0-9]").fullmatch, digits)):
        yield _("Some numbers would lose a leading zero.")
    powers = list(filter(BARE_EXPONENT.fullmatch, digits))
    if powers and not _are_powers_of_ten(powers, list(digits)):
        yield _("Some cells are taken for powers of ten, as 12E4 is for 120,000.")


def _may_be_versions(cells: DistinctCells, digits: Mapping[str, str]) -> Literal["likely", "possible"] | None:
    """Whether the digits after the mark may count up, as in `3.9` and `3.10`. `1.05` and `2.50` show decimals."""
    parts = [found.groups() for found in map(TWO_PARTS.fullmatch, digits) if found]
    minors = {minor for __, minor in parts}
    has_twins = len({(major, minor.rstrip("0")) for major, minor in parts}) < len(set(parts))
    longer = [int(minor) for minor in minors if len(minor) > 1]
    counts_up = "10" in minors and len(longer) < len(minors) and max(longer) < 10 + 3 * len(longer)
    if cells.native or not (has_twins or counts_up):
        return None
    if has_twins and suggests(cells.name, *CODES):
        return "likely"
    if any(re.fullmatch("0[0-9]|[5-9][0-9]|[0-9]{3,}", minor) for minor in minors):
        return None
    has_points = any("." in cell for cell in digits)
    return "likely" if has_points and len(digits) <= (FEW_VERSIONS if counts_up else FEWEST_DISTINCT) else "possible"
