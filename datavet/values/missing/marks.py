"""What a mark such as `?`, `none` or `inf` means among numbers or dates."""

import re
from collections.abc import Collection

from datavet.text.translation import _
from datavet.values.cells import MOSTLY
from datavet.values.claims import Reading, reading
from datavet.values.missing.words import ALSO_NAMES, INFINITIES, ZERO_WORDS

MANY_VALUES = 30
PROGRAMS_NULL = "None"
CONTINENTS = frozenset({"EU", "AS", "AF", "SA", "OC", "EMEA", "APAC"})


def mark_among_values(mark: str, values: Collection[str]) -> Reading[str]:
    """Return the claim that this mark is a missing value among these distinct cells."""
    word = mark.lower()
    if word in INFINITIES:
        are_numbers = not any(re.match("[0-9]{4}-", value) for value in values)
        return reading(word, [_("Infinity is a value, though no model can compute with it.")], usual=are_numbers)
    if word not in ZERO_WORDS:
        return reading(word)
    sizes = _sizes(values)
    if not sizes or (mark == PROGRAMS_NULL and len(sizes) >= MANY_VALUES and not _lack_their_zero(sizes)):
        return reading(word)
    is_zero = means_zero(mark, values)
    return reading(word, [_("It may also mean 0.")], usual=not is_zero, unlikely=is_zero)


def means_zero(mark: str, values: Collection[str]) -> bool:
    """Whether a word such as `none` stands where 0 would, as it does beside 5, 10 and 20."""
    if mark.lower() not in ZERO_WORDS:
        return False
    sizes = _sizes(values)
    return bool(sizes) and _lack_their_zero(sizes) and (mark != PROGRAMS_NULL or len(sizes) < MANY_VALUES)


def null_words_as_labels(labels: Collection[str]) -> tuple[str, ...]:
    """Return the spellings of null words that are labels beside these. `NA` is one beside `EU` and `ZA`."""
    are_codes = all(re.fullmatch("[A-Z]{2}|[A-Z]{4,5}", label) for label in labels)
    return (*ALSO_NAMES, "NA") if are_codes and _are_regions(labels) else ALSO_NAMES


def _are_regions(codes: Collection[str]) -> bool:
    """Whether the codes are those of continents or countries, of which North America and Namibia are `NA`."""
    if len(codes) < 2:
        return False
    import pycountry

    known = [code for code in codes if code in CONTINENTS or pycountry.countries.get(alpha_2=code)]
    return len(known) >= MOSTLY * len(codes) or len(CONTINENTS.intersection(codes)) >= 2


def _sizes(values: Collection[str]) -> list[float]:
    """The rough size of each number. Dates have none."""
    found = (re.fullmatch(r"[^-0-9]{0,4}(-?[0-9]*[.]?[0-9]+)\D{0,12}", value.replace(",", "")) for value in values)
    return [float(match[1]) for match in found if match]


def _lack_their_zero(sizes: list[float]) -> bool:
    """Whether the numbers start just above 0, for the range that they cover."""
    return 0 < min(sizes) <= max(1, max(sizes) - min(sizes))
