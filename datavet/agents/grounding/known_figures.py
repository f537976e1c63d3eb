"""The numbers that a model may type: those it was shown, those of the question, and constants of common formulas."""

import math
import re
from bisect import bisect_left
from collections.abc import Iterable, Iterator
from decimal import Decimal

from datavet.agents.facts import facts_in
from datavet.agents.numerals import NUMBER

DIGITS = re.compile(r"[0-9]+(?:[.,][0-9]+)*(?:[eE][-+]?[0-9]{1,2}\b)?")
SCALE = re.compile(r"(?i) ?(%|per ?cent|por cento|mil\b|milh|bilh|万|亿|億)")
SCALES = {"mil": 1e3, "milh": 1e6, "bilh": 1e9, "万": 1e4, "亿": 1e8, "億": 1e8}
HAN_DIGITS = {"两": 2, **{digit: value for value, digit in enumerate("零一二三四五六七八九")}}
HAN_PLACES = {"十": 10, "百": 100, "千": 1_000, "万": 10**4, "亿": 10**8, "億": 10**8}
HAN_NUMBER = re.compile(f"[{''.join([*HAN_DIGITS, *HAN_PLACES])}]{{1,30}}")
SMALL_WORDS = {"one": 1, "two": 2, "dois": 2, "duas": 2, "três": 3, "quatro": 4, "cinco": 5, "seis": 6, "sete": 7}
SMALL_WORDS |= {"oito": 8, "nove": 9, "dez": 10}

CALENDAR = (14, 24, 28, 30, 31, 52, 60, 168, 360, 365, 366, 1440, 3600, 86400, 604800, 3_600_000, 86_400_000, 1900)
STATISTICS = (0.025, 0.05, 0.25, 0.5, 0.75, 0.9, 0.95, 0.975, 0.99, 0.995, 1.5, 2.5, 25, 50, 75, 90, 95, 97.5, 99)
WHOLE_UNITS = (16, 32, 180, 703, 1024, 1024**2, 1024**3, 1024**4, 1760, 2000, 3959, 5280, 6371, 6_371_000, 43560)
EXACT = frozenset({*range(13), *CALENDAR, *STATISTICS, *WHOLE_UNITS})
CONVERSIONS = (1.8, 2.54, 25.4, 0.3048, 30.48, 0.9144, 1.609344, 1609.344, 1.852, 3.6, 0.45359237, 453.59237)
CONVERSIONS_OF_BULK = (28.349523, 3.785412, 4.54609, 0.09290304, 0.40468564, 2.589988, 4.184, 0.7457)
ROUNDED = (
    *(value**power for value in (*CONVERSIONS, *CONVERSIONS_OF_BULK) for power in (1, -1)),
    *(273.15, 365.25, 365.2425, 30.4375, 52.1775, 9.80665, math.pi, math.e),
    *(0.67449, 1.281552, 1.4826, 1.644854, 1.959964, 2.575829, 0.841621),
)


def is_rounding(typed: float, exact: float) -> bool:
    """Return whether `typed` is `exact`, or is `exact` rounded to one decimal or more."""
    if math.isclose(typed, exact, rel_tol=1e-12):
        return True
    if not math.isfinite(typed) or typed == int(typed):
        return False
    return abs(typed - exact) <= 0.5000001 * 10.0 ** int(Decimal(repr(typed)).as_tuple().exponent)


def is_common(number: float) -> bool:
    """Return whether formulas often hold this number: a small whole one, a power of ten, or a known constant."""
    return (
        number in EXACT
        or bool(re.fullmatch(r"1\.0+e.*|9{3,}", f"{number:e}" if number % 10 != 9 else f"{number:.0f}"))
        or any(is_rounding(number, exact) and math.isclose(number, exact, rel_tol=0.01) for exact in ROUNDED)
    )


def written_number(text: str) -> float | None:
    """Return the size of the number that is all of this text, as in `-4,242.5`, `$12` or `7%`, or None."""
    found = re.fullmatch(r"[-+$€£\s]*((?:[0-9][0-9,_]*\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)[%\s]*", text)
    return float(re.sub("[,_]", "", found[1])) if found else None


def numbers_written(text: str) -> set[float]:
    """Return one reading of each number that a text has in digits."""
    return {float(found.replace(",", "")) for found in re.findall(r"[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?", text)}


def readings(text: str) -> Iterator[float]:
    """Yield the size of every number that the text's figures can stand for."""
    for found in DIGITS.finditer(text):
        digits, scale = found[0], SCALE.match(text, found.end())
        spellings = {digits.replace(",", ""), *digits.split(",")}
        if re.fullmatch(r"[0-9]{1,3}(?:\.[0-9]{3})*(?:,[0-9]+)?", digits):
            spellings.add(digits.replace(".", "").replace(",", "."))
        for value in (float(spelling) for spelling in spellings if spelling.count(".") < 2):
            yield value
            if scale:
                yield value * SCALES.get(scale[1].lower(), 0.01)
    in_words = "\n".join(found[0] for found in NUMBER.finditer(text) if found["word"] or found["scale"])
    yield from (abs(fact.value) for fact in facts_in(in_words, {}))
    yield from (SMALL_WORDS[word] for word in re.findall(r"\w+", text.lower()) if word in SMALL_WORDS)
    yield from map(_han_value, HAN_NUMBER.findall(text))


def _han_value(numeral: str) -> int:
    if not (places := [char for char in numeral if char in HAN_PLACES]):
        return int("0" + "".join(str(HAN_DIGITS[char]) for char in numeral))
    before, largest, after = numeral.partition(max(places, key=HAN_PLACES.__getitem__))
    return (_han_value(before) or 1) * HAN_PLACES[largest] + _han_value(after)


class Figures:
    """A set of numbers without their signs, which also holds each one's roundings."""

    def __init__(self, numbers: Iterable[float] = ()) -> None:
        self._sorted: list[float] = []
        self.add(numbers)

    def add(self, numbers: Iterable[float]) -> None:
        self._sorted = sorted({*self._sorted, *(abs(number) for number in numbers if math.isfinite(number))})

    def __contains__(self, number: float) -> bool:
        at = bisect_left(self._sorted, number)
        return any(is_rounding(number, near) for near in self._sorted[max(0, at - 1) : at + 1])


def figures_asked(question: str) -> Figures:
    """Return the question's numbers, with the factors that they imply: 20% gives 0.2, 0.8 and 1.2."""
    numbers = set(readings(question))
    return Figures([*numbers, *(1 + sign * share for share in numbers if share < 1 for sign in (1, -1))])
