"""Checking an extracted value against the words that are quoted for it."""

import re

from datavet.agents.grounding.known_figures import Figures, readings, written_number
from datavet.answering.context.terms import HAN, folded
from datavet.records import Scalar
from datavet.values.dates.grammar import MONTHS

ISO_DATE = re.compile(r"([0-9]{4})-([0-9]{2})(?:-([0-9]{2}))?(?:[T ](?P<time>[0-9:]+))?")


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


def _has_date(text: str, date: re.Match[str]) -> bool:
    year, month, day = (int(part) if part else None for part in date.groups()[:3])
    numbers = {*map(int, re.findall("[0-9]+", text)), *readings(text), None}
    months = {int(MONTHS[word]) for word in re.findall(r"\w+", text.lower()) if word in MONTHS}
    hour, *rest = map(int, filter(None, (date["time"] or "0").split(":")))
    has_time = (not hour or {hour, hour - 12} & numbers) and {*rest} <= {0, *numbers}
    return bool({year, (year or 0) % 100} & numbers and month in numbers | months and day in numbers and has_time)
