"""Checking an extracted value against the words that are quoted for it."""

import re
from itertools import takewhile

from datavet.agents.grounding.known_figures import DIGITS, Figures, readings, written_number
from datavet.answering.context.terms import HAN, folded
from datavet.records import Scalar
from datavet.values.dates.grammar import MONTHS
from datavet.values.numbers.grammar import CURRENCY

ISO_DATE = re.compile(r"([0-9]{4})-([0-9]{2})(?:-([0-9]{2}))?(?:[T ](?P<time>[0-9:]+))?")
MINUS = "[-−–－]"
AMOUNT_OPENING = rf"(?:{CURRENCY} ?)?\.?"
SIGNED = re.compile(rf"(?<![^\W{HAN}])(?<![-−–%)])(?P<sign>{MINUS}|\+){AMOUNT_OPENING}$")
"""What stands before a figure with a sign. The dash in `10-20` or `A-5` is none."""
JOINING = re.compile(rf"(?:[0-9] ?[^\w\s,;:|(=]|\w\.|\+/){MINUS}{AMOUNT_OPENING}$")
"""A dash that may as well join the figure to what stands before it, as in `10°-20°`, `Jan.-2020` or `+/-5`."""


def find_quote(text: str, passage: str) -> tuple[int, int] | None:
    """Return the start and the end of a passage in the text, or None. White space may differ.

    The passage may not start or end inside a number, as `pays 7` does in `pays 70`.
    """
    pattern = r"\s*".join(map(re.escape, "".join(passage.split())))
    edge = r"(?!(?<=[0-9])[.,]?[0-9]|(?<=[0-9][.,])[0-9])"
    found = re.search(edge + pattern + edge, text) if pattern else None
    return found.span() if found else None


def occurs_in(value: Scalar, text: str) -> bool:
    """Return whether the text gives the value. A number or a date may be spelled another way.

    True and false are a reading of the words, and so are taken on trust.
    """
    if value is None or isinstance(value, bool):
        return True
    number = abs(value) if isinstance(value, int | float) else written_number(value)
    if number is not None:
        return number in Figures(readings(text))
    words, plain = folded(str(value)), folded(text)
    edge = rf"(?!(?<=[^\W_{HAN}])[^\W_{HAN}])"
    date = ISO_DATE.fullmatch(str(value))
    return bool(re.search(edge + re.escape(words) + edge, plain) or (date and _has_date(text, date)))


def has_its_sign(value: Scalar, text: str, start: int, end: int, is_negated: bool) -> bool:
    """Return whether a number has the sign that the text gives it between two offsets. Other values have.

    `is_negated` says that words make a figure negative, as in `fell by 5`. A quote cannot leave a minus out.
    """
    if value is None or isinstance(value, bool):
        return True
    if not (size := abs(value) if isinstance(value, int | float) else written_number(value)):
        return True
    is_negative = value < 0 if isinstance(value, int | float) else "-" in re.split("[0-9]", value)[0]
    figures = [found for found in DIGITS.finditer(text, start, end) if _gives(found, size)]
    if not figures:
        # It is in words.
        return not is_negative or is_negated
    marks = {_sign_at(text, *found.span()) for found in figures}
    return bool(marks & ({"-", "?", *([""] if is_negated else [])} if is_negative else {"+", "?", ""}))


def _gives(figure: re.Match[str], size: float) -> bool:
    """Whether these digits, with any word such as `million` after them, stand for the size."""
    after = re.match(r"[^0-9\n]{0,12}", figure.string[figure.end() : figure.end() + 12])
    return size in Figures(readings(figure[0] + (after[0] if after else "")))


def _sign_at(text: str, start: int, end: int) -> str:
    """Return a figure's `-` or `+`, nothing if it has none, or `?` for what may be a minus, as in `(5)` or `a - 5`."""
    before, after = text[max(0, start - 8) : start], text[end : end + 6]
    if (mark := _sign_in_a_list(text, start, end)) is not None:
        return mark
    if signed := SIGNED.search(before):
        return "+" if signed["sign"] == "+" else "?" if JOINING.search(before) else "-"
    is_bracketed = re.search(rf"\({AMOUNT_OPENING}$", before) and re.match(r"[^0-9()]*\)", after)
    is_dashed = re.search(rf"(?:{MINUS}|[▲△]) ?{AMOUNT_OPENING}$", before) and not re.search(rf"\w{MINUS}$", before)
    return "?" if is_bracketed or is_dashed or re.match(rf"{MINUS}(?!\w)", after) else ""


def _sign_in_a_list(text: str, start: int, end: int) -> str | None:
    """Return what `_sign_at` does for a figure whose dash opens an item of a list, and None for any other.

    The other items tell: beside `-pears` the dash of `-5 apples` is a bullet, and beside `-3 C` it is a minus.
    """
    opening = text.rfind("\n", 0, start) + 1
    if not (own := re.fullmatch(rf"(?P<dash>[ \t]*[-–－]) ?{AMOUNT_OPENING}", text[opening:start])):
        return None
    below = text[end:].split("\n")[1:]
    items = [
        line.removeprefix(own["dash"])
        for lines in (reversed(text[:opening].split("\n")), below)
        for line in takewhile(lambda line: line.startswith(own["dash"]), filter(str.strip, lines))
        if any(map(str.isalnum, line))
    ]
    is_spaced = own[0].removeprefix(own["dash"]).startswith(" ")
    if any(item.lstrip()[0].isalpha() and not re.match(rf"{CURRENCY} ?[0-9]", item.lstrip()) for item in items):
        return "" if is_spaced or any(item[0].isalpha() for item in items) else "?"
    return None


def _has_date(text: str, date: re.Match[str]) -> bool:
    year, month, day = (int(part) if part else None for part in date.groups()[:3])
    numbers = {*map(int, re.findall("[0-9]+", text)), *readings(text), None}
    months = {int(MONTHS[word]) for word in re.findall(r"\w+", text.lower()) if word in MONTHS}
    hour, *rest = map(int, filter(None, (date["time"] or "0").split(":")))
    has_time = (not hour or {hour, hour - 12} & numbers) and {*rest} <= {0, *numbers}
    return bool({year, (year or 0) % 100} & numbers and month in numbers | months and day in numbers and has_time)
