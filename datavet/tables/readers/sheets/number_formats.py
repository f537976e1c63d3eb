"""The number formats that change what a cell means: percentages, codes with leading zeros, and durations.

Any other format only rounds or decorates, and the cell keeps its stored number.
"""

import math
import operator
import re
from datetime import timedelta
from decimal import Decimal
from functools import lru_cache
from typing import Literal, NamedTuple

BUILT_IN = {9: "0%", 10: "0.00%", 18: "h:mm", 19: "h:mm:ss", 20: "h:mm", 21: "h:mm:ss", 45: "mm:ss", 47: "mm:ss.0"}
"""By number, those of Excel's own formats that matter here. A workbook does not spell them out."""
TOKEN = re.compile(r'"[^"]*"|\[[^\]]*\]|[\\_*].|.', re.DOTALL)
CONDITION = re.compile(r"\[(<=|>=|<>|<|>|=)(-?[0-9]+(?:\.[0-9]+)?)\]")
COMPARISONS = {
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
    "=": operator.eq,
    "<>": operator.ne,
}
MOST_DAYS = 366
"""A larger number that is shown as a time of day is a date with its time."""


class Section(NamedTuple):
    """One of the parts of a format, between its semicolons."""

    kind: Literal["percent", "padded", "clock"] | None
    tokens: tuple[str, ...]
    condition: tuple[str, float] | None


def changes_meaning(code: str) -> bool:
    return any(section.kind for section in _sections(code))


def as_shown(number: float, code: str) -> str | None:
    """Return the cell's text under the format `code`, with every digit, or None if its stored value says it all."""
    section = next((section for section in _sections(code) if _applies(section, number)), None)
    if section is None or not math.isfinite(number):
        return None
    if section.kind == "percent":
        return f"{Decimal(repr(number)).scaleb(2).normalize():f}%"
    if section.kind == "padded":
        return _padded(number, section.tokens)
    if section.kind == "clock" and not 0 <= number < 1 and abs(number) < MOST_DAYS:
        return duration_text(timedelta(days=number))
    return None


def duration_text(duration: timedelta) -> str:
    """Return hours, minutes and seconds, such as `-36:30:01.5`. A sheet keeps time to the millisecond."""
    total = round(duration / timedelta(milliseconds=1))
    seconds, milliseconds = divmod(abs(total), 1000)
    fraction = f".{milliseconds:03}".rstrip("0").rstrip(".")
    return f"{'-' if total < 0 else ''}{seconds // 3600:02}:{seconds // 60 % 60:02}:{seconds % 60:02}{fraction}"


@lru_cache(maxsize=1024)
def _sections(code: str) -> list[Section]:
    parts: list[list[str]] = [[]]
    for token in TOKEN.findall(code):
        if token == ";":
            parts.append([])
        else:
            parts[-1].append(token)
    return [_section(tokens) for tokens in parts]


def _section(tokens: list[str]) -> Section:
    found = next(filter(None, map(CONDITION.fullmatch, tokens)), None)
    condition = (found[1], float(found[2])) if found else None
    # Colours, locales and spacing print nothing.
    printed = tuple(token for token in tokens if token[0] not in "[_*")
    symbols = "".join(token for token in printed if len(token) == 1).lower()
    if "%" in symbols:
        return Section("percent", printed, condition)
    if re.search("[hs]", symbols) and not re.search("[dyeg]|mmm", symbols):
        return Section("clock", printed, condition)
    is_padded = re.fullmatch(r"#*0{2,}|#*0{3,}\.0+", re.sub("[-/() +]", "", symbols))
    return Section("padded" if is_padded else None, printed, condition)


def _applies(section: Section, number: float) -> bool:
    return section.condition is None or COMPARISONS[section.condition[0]](number, section.condition[1])


def _padded(number: float, tokens: tuple[str, ...]) -> str | None:
    """Return the digits in the format's places, or None if the format would round the number or add a sign."""
    decimals = tokens[tokens.index(".") :].count("0") if "." in tokens else 0
    fixed = f"{number:.{decimals}f}"
    if number < 0 or float(fixed) != number:
        return None
    places = tokens.count("0")
    digits = fixed.replace(".", "").zfill(places)
    first = len(digits) - places + 1
    filling = iter([digits[:first], *digits[first:]])
    return "".join(next(filling) if token == "0" else _literal(token) for token in tokens if token != "#").strip()


def _literal(token: str) -> str:
    return token[1:] if token[0] == "\\" else token.strip('"')
