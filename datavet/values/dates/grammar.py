"""Dates and times as people write them, and the SQL that reads them."""

import re

from datavet.db.names import words_in
from datavet.db.sql import is_for_people, let, literal, lookup, matches
from datavet.values.conventions import DateOrder
from datavet.values.vocabulary import suggests

MONTH_NAMES = (
    "january jan janeiro enero ene janvier janv januar",
    "february feb fevereiro fev febrero février févr februar",
    "march mar março marzo mars märz mär",
    "april apr abril abr avril avr",
    "may maio mai mayo",
    "june jun junho junio juin juni",
    "july jul julho julio juillet juil juli",
    "august aug agosto ago août",
    "september sep sept setembro set septiembre septembre",
    "october oct outubro out octubre octobre oktober okt",
    "november nov novembro noviembre novembre",
    "december dec dezembro dez diciembre dic décembre déc dezember",
)
MONTHS = {name: str(number) for number, names in enumerate(MONTH_NAMES, 1) for name in names.split()}
DAY_NUMBER = r"[1-7][0-9]{4}(?:[.,][0-9]+)?"
"""A spreadsheet's count of days since 1899, for the years 1927 to 2118."""
MINGUO = "([01]?[0-9]{2})(0[1-9]|1[0-2])(0[1-9]|[12][0-9]|3[01])"
MINGUO_START = 1911
"""The year before the first of Taiwan's calendar."""

ISO_DATE = r"[0-9]{4}-[0-9]{2}-[0-9]{2}"
ISO_TIME = r"[0-9]{2}:[0-9]{2}(?::[0-9]{2}(?:\.[0-9]+)?)?"
ISO_LOCAL = rf"{ISO_DATE}(?:[T ]{ISO_TIME})?"
ISO_WITH_OFFSET = rf"{ISO_DATE}[T ]{ISO_TIME}[-+][0-9]{{2}}:[0-9]{{2}}"
ISO = rf"{ISO_LOCAL}(?:Z|[-+][0-9]{{2}}(?::?[0-9]{{2}})?)?"

_WEEKDAY = r"(?:(?:mon|tue|wed|thu|fri|sat|sun)[a-z]*\.?,? +)?"
_WORD = "[a-zçéûä]{3,10}"
_BETWEEN = r"(?:st|nd|rd|th|º)?(?: de | of |[-/.年月]|\.?,? +|,)"
_CLOCK = r"([0-9]{1,2})[:.h]([0-9]{2})(?:[:.]([0-9]{2}(?:\.[0-9]+)?))?[ \x{202f}]?(?:([ap])\.?m\.?)?"
_ZONE = r" ?(?:z|utc|gmt)? ?(?:([-+])([0-9]{2}):?([0-9]{2})?)?"
_DAY = rf"{_WEEKDAY}([0-9]{{1,4}}|{_WORD}){_BETWEEN}([0-9]{{1,2}}|{_WORD}){_BETWEEN}'?([0-9]{{1,4}})日?"
DATE_PATTERN = rf"^{_DAY}(?:(?:t|,? +(?:at )?){_CLOCK}{_ZONE})?$"
TIME_PATTERN = rf"^{_CLOCK}$"
_CLOCK_PARTS = ["hour", "minute", "second", "half"]
_DATE_PARTS = ["a", "b", "c", *_CLOCK_PARTS, "sign", "zone_hours", "zone_minutes"]

_NO_FRACTION = "(?![0-9]+ +[0-9]+/[0-9]+$)"
"""`67 3/4` is a number."""
DATE = re.compile(_NO_FRACTION + DATE_PATTERN.replace(r"\x{202f}", "\u202f"), re.IGNORECASE)
TIME = re.compile(TIME_PATTERN.replace(r"\x{202f}", "\u202f"), re.IGNORECASE)


def parts_sql(text: str) -> str:
    """Return SQL for a struct of the date's parts `a`, `b` and `c` as written, and its time. Absent parts are ''."""
    return f"regexp_extract(lower({text}), {literal(DATE_PATTERN)}, {_DATE_PARTS})"


def _clock_sql(parts: str) -> str:
    hour = f"try_cast({parts}.hour AS INTEGER)"
    on_24 = f"CASE WHEN {parts}.half = '' THEN {hour} WHEN {hour} <= 12 THEN {hour} % 12"
    on_24 += f" + if({parts}.half = 'p', 12, 0) END"
    return f"({on_24}) || ':' || {parts}.minute || ':' || coalesce(nullif({parts}.second, ''), '00')"


def timestamp_from_parts(parts: str, order: DateOrder | None, first_year: int) -> str:
    """Return SQL for the timestamp in a `parts_sql` struct.

    `order` matters only where neither a month's name nor a four-digit year settles it.
    """
    a, b, c = (f"{parts}.{name}" for name in "abc")
    by_order = {"dmy": f"[{c}, {b}, {a}]", "mdy": f"[{c}, {a}, {b}]", "ymd": f"[{a}, {b}, {c}]"}
    first, second = (f"try_cast({part} AS INTEGER)" for part in (a, b))
    unless_ambiguous = f"CASE WHEN {first} > 12 OR {first} = {second} THEN {by_order['dmy']}"
    unless_ambiguous += f" WHEN {second} > 12 THEN {by_order['mdy']} END"
    in_order = f"""CASE
        WHEN {a} >= 'a' THEN {by_order["mdy"]}
        WHEN length({a}) = 4 THEN {by_order["ymd"]}
        WHEN {b} >= 'a' THEN {by_order["ymd" if order == "ymd" else "dmy"]}
        ELSE {by_order[order] if order else unless_ambiguous} END"""
    two_digits = f"{first_year} + (try_cast(ymd_parts[1] AS INTEGER) - {first_year % 100} + 100) % 100"
    year = f"CASE length(ymd_parts[1]) WHEN 4 THEN ymd_parts[1] WHEN 2 THEN ({two_digits})::VARCHAR END"
    month = f"coalesce({lookup('ymd_parts[2]', MONTHS, 'VARCHAR')}, ymd_parts[2])"
    day = let("ymd_parts", in_order, f"{year} || '-' || {month} || '-' || ymd_parts[3]")
    clock = f"if({parts}.hour = '', '', ' ' || {_clock_sql(parts)})"
    return f"(try_cast({day} || {clock} AS TIMESTAMP) - to_minutes({_offset_from_parts(parts)}))"


def _offset_from_parts(parts: str) -> str:
    hours, minutes = (f"coalesce(try_cast({parts}.zone_{unit} AS INTEGER), 0)" for unit in ("hours", "minutes"))
    return f"if({parts}.sign = '-', -1, 1) * ({hours} * 60 + {minutes})"


def _iso_offset(text: str) -> str:
    minutes = f"try_cast({text}[-5:-4] AS INTEGER) * 60 + try_cast({text}[-2:] AS INTEGER)"
    return f"if({text}[-6] = '-', -1, 1) * ({minutes})"


def offset_sql(text: str) -> str:
    """Return SQL for the minutes by which the time in `text` is ahead of UTC, or null if it names no zone."""
    in_utc = f"CASE WHEN parts.hour <> '' AND {matches(f'lower({text})', '.*(?:z|utc|gmt)')} THEN 0 END"
    written = let("parts", parts_sql(text), f"if(parts.sign = '', {in_utc}, {_offset_from_parts('parts')})")
    return f"CASE WHEN {matches(text, ISO_WITH_OFFSET)} THEN {_iso_offset(text)} ELSE {written} END"


def timestamp_sql(text: str, order: DateOrder | None, first_year: int) -> str:
    """Return SQL for the timestamp in `text`, in UTC if it names a zone, or null."""
    written = let("parts", parts_sql(text), timestamp_from_parts("parts", order, first_year))
    cases = f"WHEN {matches(text, ISO_LOCAL)} THEN try_cast({text} AS TIMESTAMP)"
    if not is_for_people():
        in_utc = f"try_cast({text}[:-7] AS TIMESTAMP) - to_minutes({_iso_offset(text)})"
        cases += f" WHEN {matches(text, ISO_WITH_OFFSET)} THEN {in_utc}"
    return f"CASE {cases} ELSE {written} END"


def day_number_sql(text: str, swapped: bool = False) -> str:
    """Return SQL for the timestamp that a spreadsheet's day number stands for, or null."""
    days = f"try_cast(replace({text}, ',', '.') AS DOUBLE)"
    moment = f"try(TIMESTAMP '1899-12-30' + to_seconds(round({days} * 86400)))"
    return f"try_strptime(strftime({moment}, '%Y %d %m %H:%M:%S'), '%Y %m %d %H:%M:%S')" if swapped else moment


def minguo_sql(text: str) -> str:
    number = f"try_cast({text} AS INTEGER) + {MINGUO_START * 10_000}"
    return f"CASE WHEN {matches(text, MINGUO)} THEN try_strptime(({number})::VARCHAR, '%Y%m%d') END"


def time_from_parts(parts: str) -> str:
    return f"try_cast({_clock_sql(parts)} AS TIME)"


def time_sql(text: str) -> str:
    parts = f"regexp_extract(lower({text}), {literal(TIME_PATTERN)}, {_CLOCK_PARTS})"
    return let("parts", parts, time_from_parts("parts"))


def are_day_numbers(name: str, lowest: float, highest: float) -> bool:
    """Whether the name and range suggest a spreadsheet's count of days since 1899, for the years 1954 to 2064."""
    is_a_total = words_in(name)[-2:] == ["to", "date"]
    return suggests(name, "date") and not is_a_total and lowest > 20_000 and highest < 60_000
