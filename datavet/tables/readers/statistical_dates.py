"""The dates of Stata, SPSS and SAS that pyreadstat leaves as numbers, such as months and quarters."""

import re
from collections.abc import Callable
from datetime import date, datetime, timedelta
from functools import partial

ORIGIN = datetime(1960, 1, 1)
SPSS_ORIGIN = datetime(1582, 10, 14)
SAS_DAYS = re.compile(
    r"(?:MONYY|(?:YYMM|MMYY|YYQR?|YYMMDD|DDMMYY|MMDDYY)[BCDNPS]?|YYMON|YEAR|QTRR?|MONTH|MONNAME|DAY|DOWNAME|WEEKDAY"
    r"|(?:YY)?WEEK[UVW]|WORDDAT[EX]|JULIAN|JULDAY|NLDATE[A-Z]*|EURDF(?:DD|DE|MY|WDX|WKX))[0-9.]*"
)
"""Whichever part of a date these formats show, the value is a count of days."""
SAS_SECONDS = re.compile(r"(?:DT(?:MONYY|YEAR|YYQC|WKDATX)|NLDATM[A-Z]*|[BE]8601D[NXZ])[0-9.]*")
SPSS_SECONDS = re.compile(r"(?:MOYR|QYR|WKYR)[0-9.]*")


def _months(count: float, length: int) -> date:
    years, month = divmod(int(count // 1) * length, 12)
    return date(ORIGIN.year + years, month + 1, 1)


def _stata_week(count: float) -> date:
    """Stata's year has 52 weeks, of which the first starts on 1 January."""
    years, week = divmod(int(count // 1), 52)
    return date(ORIGIN.year + years, 1, 1) + timedelta(weeks=week)


def _days(count: float) -> date:
    return ORIGIN.date() + timedelta(days=count // 1)


STATA: dict[str, Callable[[float], date]] = {
    "c": lambda count: ORIGIN + timedelta(milliseconds=count),
    "d": _days,
    "w": _stata_week,
    "m": partial(_months, length=1),
    "q": partial(_months, length=3),
    "h": partial(_months, length=6),
}


def date_reader(maker: str, display_format: str) -> Callable[[float], date] | None:
    """Return the function that gives the date for a number with this format. A period is read as its first day."""
    if maker == "Stata":
        found = re.match(r"%-?(?:t([cCdwmqh])|(d))", display_format)
        return STATA[(found[1] or found[2]).lower()] if found else None
    name = display_format.upper()
    if maker == "SPSS":
        return (lambda count: SPSS_ORIGIN.date() + timedelta(seconds=count)) if SPSS_SECONDS.fullmatch(name) else None
    if SAS_SECONDS.fullmatch(name):
        return lambda count: ORIGIN + timedelta(seconds=count)
    return _days if SAS_DAYS.fullmatch(name) else None
