"""Counts that are written with their noun: `non-stop` beside `1 stop` and `2 stops`, and `十五層` for 15 floors."""

import re
from itertools import takewhile

from datavet.text.formatting import shown
from datavet.text.translation import _
from datavet.values.cells import FEWEST_DISTINCT, DistinctCells
from datavet.values.claims import reading
from datavet.values.numbers.format import NumberReading, QuantityFormat, number_reading
from datavet.values.rewrites import Rewrite

COUNT = re.compile(r"([0-9]{1,3}) ([^\W\d_]{3,})")
SHORTEST_STEM = 3
HAN_DIGITS = "一二三四五六七八九"
HAN_NUMBER = rf"[{HAN_DIGITS}]?十[{HAN_DIGITS}]?|[{HAN_DIGITS}]"
HAN_COUNT = re.compile(rf"(?:{HAN_NUMBER})([^\W\d{HAN_DIGITS}十百千万萬]{{0,2}})")


def counts_in_words(cells: DistinctCells) -> NumberReading | None:
    return _with_a_phrase_for_none(cells) or _in_han_numerals(cells)


def _with_a_phrase_for_none(cells: DistinctCells) -> NumberReading | None:
    """The counts start at 1, and one further cell has their noun and no number. It stands where 0 would."""
    phrases = [cell for cell in cells.values if not COUNT.fullmatch(cell)]
    found = [match for cell in cells.values if (match := COUNT.fullmatch(cell))] if len(phrases) == 1 else []
    numbers, stem = sorted(int(match[1]) for match in found), _stem([match[2].lower() for match in found])
    if numbers[:2] != [1, 2] or len(stem) < SHORTEST_STEM:
        return None
    [phrase] = phrases
    # `Multiple stops` and `more children` fit as well, but would be rarer than the highest count.
    highest = max(found, key=lambda match: int(match[1])).string
    if stem not in phrase.lower() or re.search(r"\d", phrase) or cells.values[phrase] < cells.values[highest]:
        return None
    rewrites = (
        Rewrite(old=f"^{re.escape(phrase)}$", new="0", assumes=f"{phrase} is 0"),
        Rewrite(old=f"(?i)^([0-9]+) {re.escape(stem)}[^ ]*$", new=r"\1"),
    )
    doubt = _("{words} is taken to mean 0, and may mean a missing value.", words=shown(phrase))
    return number_reading(reading(QuantityFormat(has_units=False, rewrites=rewrites), [doubt]))


def _stem(nouns: list[str]) -> str:
    """The letters with which all the nouns start."""
    alike = takewhile(lambda letters: len(set(letters)) == 1, zip(*nouns, strict=False))
    return "".join(letters[0] for letters in alike)


def _in_han_numerals(cells: DistinctCells) -> NumberReading | None:
    """Numbers up to 99 before one and the same counter. A few of them, such as `一級` to `三級`, are labels."""
    found = {cell: match[1] for cell in cells.values if (match := HAN_COUNT.fullmatch(cell))}
    counters = set(found.values())
    if len(found) < FEWEST_DISTINCT or len(counters) > 1 or not cells.are_mostly(found):
        return None
    counter = counters.pop()
    rewrites = [
        Rewrite(old=f"^({HAN_NUMBER}){counter}$", new=r"\1"),
        Rewrite(old="^十", new="一十"),
        Rewrite(old="十$", new="0"),
        Rewrite(old="十", new=""),
    ]
    for place in ("^{}", "{}$"):
        rewrites += [Rewrite(old=place.format(han), new=str(digit)) for digit, han in enumerate(HAN_DIGITS, 1)]
    form = QuantityFormat(has_units=False, rewrites=tuple(rewrites))
    return number_reading(reading(form, remark=_("They are written in Chinese numerals.")))
