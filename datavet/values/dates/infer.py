"""Recognising dates and times of day, in text or in numbers."""

import re
from collections import Counter
from datetime import date, timedelta
from typing import NamedTuple

from datavet.text.formatting import examples
from datavet.text.translation import _
from datavet.values.cells import DistinctCells
from datavet.values.claims import reading
from datavet.values.conventions import Conventions
from datavet.values.dates.century import first_year
from datavet.values.dates.format import DateFormat, DateReading
from datavet.values.dates.grammar import DATE, DAY_NUMBER, MINGUO, MINGUO_START, MONTHS, TIME, are_day_numbers
from datavet.values.dates.order import ORDERS, Day, date_order, may_be_versions
from datavet.values.dates.spellings import ZONE_NAME, respellings
from datavet.values.numbers import units
from datavet.values.numbers.grammar import DOTTED_MONTH, PLAIN, YEAR_DIGITS
from datavet.values.rewrites import Rewrite, rewritten
from datavet.values.vocabulary import suggests

MONTH = re.compile(
    rf"(?P<name>{'|'.join(MONTHS)})\.?[-/ ](?:{YEAR_DIGITS}|(?P<short>[0-9]{{2}}))"
    rf"|(?:0?[1-9]|1[0-2])[-/]{YEAR_DIGITS}|{YEAR_DIGITS}[-/](?:0?[1-9]|1[0-2])"
)
MAY_BE_A_DATE = re.compile(rf"(?i)\d\D+\d|^(?:{'|'.join(MONTHS)})\W").search
"""It has two numbers, or a month's name and one."""
COMPACT = re.compile("((?:19|20)[0-9]{2}|[0-9]{1,2})(0[1-9]|1[0-2])([0-3][0-9])")
COMPACT_AND_CLOCK = re.compile("(?:[0-9]{6}|[0-9]{8})[ T][0-2][0-9]:[0-5][0-9](?::[0-5][0-9])?")
SHORT_COMPACT = (
    Rewrite(old="^([0-9]{5})$", new=r"0\1"),
    Rewrite(old="^([0-9]{2})([0-9]{2})([0-9]{2})$", new=r"\1-\2-\3"),
)
CODES = ("identifier", "code", "dotted_code")
FEWEST_COMPACT_DATES = 20
"""So many numbers over several months, and each a date, are no counter."""
FEWEST_SWAPPED = 5
FEW_MAJOR_VERSIONS = 5
LAST_DAY_NUMBER = 80_000
EARLIEST_YEAR = 1500


class Moment(NamedTuple):
    day: Day
    has_time: bool
    offset: str | None
    """The digits of its zone's offset. They are empty for UTC, and None if it names no zone."""


def infer_dates(cells: DistinctCells, conventions: Conventions, insist: bool = False) -> DateReading | None:
    """Return how the cells read as dates or times, if they do. With `insist`, someone has said that they do."""
    if not cells.values:
        return None
    if minguo := _minguo(cells):
        return minguo
    if len(cells.values) > 2 and all(re.fullmatch(DOTTED_MONTH, cell) for cell in cells.values):
        return reading(DateFormat(pattern="month"), [_("They may also be decimals.")])
    if all(re.fullmatch(f"[0-9]+|{PLAIN}", cell) for cell in cells.values):
        return _compact(cells, conventions, insist) or _day_numbers(cells, insist)
    if timed := _compact_with_a_clock(cells, conventions, insist):
        return timed
    has_a_unit = all(units.is_known(cell.rpartition(" ")[2]) for cell in cells.values)
    if not insist and (has_a_unit or not any(map(MAY_BE_A_DATE, cells.values))):
        return None
    clock = _times_of_day(cells)
    if clock and suggests(cells.name, "clock"):
        return clock
    dates = _months(cells, conventions, insist) or _written(cells, conventions, insist)
    return dates or (None if suggests(cells.name, *CODES, "release") else clock)


def _times_of_day(cells: DistinctCells) -> DateReading | None:
    """`18.30` is no time: that needs a colon, am or pm, or three parts."""

    def is_a_time(cell: str) -> bool:
        found = TIME.match(cell)
        if not found or re.fullmatch("[0-9]+[.][0-9]+", cell):
            return False
        hour, minute, second = int(found[1]), int(found[2]), float(found[3] or 0)
        return minute < 60 and second < 60 and (hour <= 12 if found[4] else (hour, minute, second) <= (24, 0, 0))

    is_elapsed = suggests(cells.name, "elapsed") and not cells.native
    if is_elapsed or not all(map(is_a_time, cells.values)):
        return None
    if may_be_versions(list(cells.values)) and not suggests(cells.name, "clock"):
        return None
    return reading(DateFormat(pattern="clock"))


def _compact(cells: DistinctCells, conventions: Conventions, insist: bool) -> DateReading | None:
    """The format of `20240315` and `240315`."""
    if not all(map(COMPACT.fullmatch, cells.values)):
        return None
    found = [COMPACT.fullmatch(cell) for cell in cells.values]
    days = [Day(match[1].zfill(2), match[2], match[3]) for match in found if match]
    if len({len(day.first) for day in days}) > 1 or not all(day.read("ymd") for day in days):
        return None
    doubts = [_("As numbers, they may also be keys to another table.")]
    are_many = len(days) >= FEWEST_COMPACT_DATES and len({day[:2] for day in days}) > 2
    if len(days[0].first) == 4:
        claim = reading(DateFormat(pattern="%Y%m%d"), doubts)
    else:
        # With no day above 12, they may be years with their months, as 201203 is.
        if max(day.third for day in days) <= "12" and not insist:
            return None
        century = first_year([int(day.first) for day in days], cells.name, conventions.given_first_year)
        form = DateFormat(order="ymd", first_year=century.value, rewrites=SHORT_COMPACT)
        claim = reading(form, doubts, f"{_('They are read as YYMMDD.')} {century.evidence}".strip())
    if are_many:
        return claim
    return claim.model_copy(update={"source": "name"}) if insist or suggests(cells.name, "date", "day") else None


def _compact_with_a_clock(cells: DistinctCells, conventions: Conventions, insist: bool) -> DateReading | None:
    """The format of `240315 08:30:00`."""
    if not all(map(COMPACT_AND_CLOCK.fullmatch, cells.values)):
        return None
    days = DistinctCells(cells.name, Counter(re.split("[ T]", cell)[0] for cell in cells.values))
    if not (claim := _compact(days, conventions, insist=True)):
        return None
    spaced = Rewrite(old="^([0-9]{2}|[0-9]{4})([0-9]{2})([0-9]{2})[ T]", new=r"\1-\2-\3 ")
    form = DateFormat(order="ymd", first_year=claim.value.first_year, rewrites=(spaced,), with_time=True)
    return reading(form, [_("The digits before the time are read as year, month and day.")])


def _minguo(cells: DistinctCells) -> DateReading | None:
    """The format of `1081215`, which is 2019-12-15 in Taiwan. Under a Latin header it may as well be IBM's 2008."""
    if not re.search(r"[\u4e00-\u9fff]", cells.name):
        return None
    found = {cell: match for cell in cells.values if (match := re.fullmatch(MINGUO, cell))}
    years = {int(match[1]) + MINGUO_START for match in found.values()}
    are_many = len(found) >= FEWEST_COMPACT_DATES and len({match[2] for match in found.values()}) > 2
    if not are_many or len(found) < 0.98 * len(cells.values) or not any(len(cell) == 7 for cell in found):
        return None
    if max(years) > date.today().year + 30:
        return None
    return reading(DateFormat(pattern="minguo"), [_("Their years are taken to count from 1912, as in Taiwan.")])


def _day_numbers(cells: DistinctCells, insist: bool) -> DateReading | None:
    numbers = list(map(float, cells.values))
    low, high = min(numbers), max(numbers)
    if not (are_day_numbers(cells.name, low, high) or (insist and low > 0 and high < LAST_DAY_NUMBER)):
        return None
    form = DateFormat(pattern="serial", with_time=any(number % 1 for number in numbers))
    return reading(form, [_("They may be a spreadsheet's day numbers.")]).model_copy(update={"source": "name"})


def _months(cells: DistinctCells, conventions: Conventions, insist: bool) -> DateReading | None:
    """The format of months of a year, such as `Feb-2011` and `2011年2月`."""
    rewrites = respellings(list(cells.values)[:50])[0]
    found = {cell: match for cell in cells.values if (match := MONTH.fullmatch(rewritten(cell, rewrites).lower()))}
    if not (insist or rewrites or suggests(cells.name, "date", "day", "month")):
        found = {cell: match for cell, match in found.items() if match["name"]}
    if len(found) < 3 or not cells.are_mostly(found):
        return None
    short = {int(match["short"]) for match in found.values() if match["short"]}
    century = first_year(short, cells.name, conventions.given_first_year)
    form = DateFormat(pattern="month", first_year=century.value, rewrites=rewrites)
    if short and min(short) > 0 and max(short) <= 31:
        # `Feb-11` is how spreadsheets write a month, and a run of years stops short of a month's end.
        is_a_run = len(short) == max(short) - min(short) + 1 and max(short) < 28
        if insist or (is_a_run and len(found) > 24 and all("-" in cell for cell in found)):
            return reading(form, [_("The number after the month is taken for a year, and may be a day.")])
        return None
    years = {year[0] for cell in found if (year := re.search(YEAR_DIGITS, cell))}
    if len(years) == len(found) and not rewrites and not any(match["name"] for match in found.values()):
        return reading(form, [_("With one value for each year, they may also be seasons, such as 2010-11.")])
    return reading(form, [century.evidence]) if century.certainty == "guess" else reading(form, remark=century.evidence)


def moment_in(text: str) -> Moment | None:
    """Return the parts of a date that exists in some order."""
    if not (found := DATE.match(text)):
        return None
    day = Day(found[1].lower(), found[2].lower(), found[3], "." in text[:3])
    if not any(map(day.read, ORDERS)):
        return None
    if not found[4]:
        return Moment(day, has_time=False, offset=None)
    in_utc = text.lower().endswith(("z", "utc", "gmt"))
    offset = (found[9] + (found[10] or "")).strip("0") if found[8] else "" if in_utc else None
    is_midnight = not float(found[6] or 0) and int(found[5] or 0) == 0
    is_midnight &= int(found[4] or 0) % 12 == 0 and found[7].lower() == "a" if found[7] else int(found[4] or 0) == 0
    return Moment(day, not is_midnight or bool(found[8]), offset)


def _written(cells: DistinctCells, conventions: Conventions, insist: bool) -> DateReading | None:
    rewrites, doubtful_zones = respellings(cells.values)
    texts = {cell: rewritten(cell, rewrites) for cell in cells.values}
    found = {cell: moment for cell, text in texts.items() if (moment := moment_in(text))}
    numbered = list(filter(re.compile(DAY_NUMBER).fullmatch, cells.values))
    if not found or not (insist or (cells.are_mostly([*found, *numbered]) and len(found) >= min(3, len(numbered)))):
        return _in_unknown_zones(cells, texts)
    days = list({moment.day for moment in found.values()})
    if any("年" in text and len(found[cell].day.first) == 2 for cell, text in texts.items() if cell in found):
        conventions = conventions.model_copy(update={"given_order": "ymd"})
    order = date_order(days, conventions)
    doubts = [] if insist else _may_be_codes(cells, list(found), days, order.value == "mdy")
    if doubts is None:
        return None
    years = [day.parts(order.value or "dmy")[0] for day in days]
    far = [year for year in years if len(year) == 4 and not EARLIEST_YEAR <= int(year) <= date.today().year + 100]
    if len(far) > len(years) / 2 and not insist:
        doubts.append(_("With years such as {year}, they may be codes or of another calendar.", year=min(far)))
    century = first_year({int(year) for year in years if len(year) == 2}, cells.name, conventions.given_first_year)
    offsets = {moment.offset for moment in found.values() if moment.has_time}
    form = DateFormat(
        order=order.value,
        with_time=any(moment.has_time for moment in found.values()),
        first_year=century.value,
        zone="local" if any(offsets) else "utc" if "" in offsets else None,
        rewrites=rewrites,
    )
    if doubtful_zones:
        doubts.append(_("Several zones are called {names}.", names=examples(doubtful_zones)))
    is_usual = not doubts and (order.usual or order.certainty == "proven")
    if None in offsets and any(offsets):
        doubts.append(_("Some times name no zone, and are taken to be in UTC."))
    doubts += [claim.evidence for claim in (order, century) if claim.certainty == "guess"]
    remark = " ".join(claim.evidence for claim in (order, century) if claim.certainty == "proven").strip()
    claim = reading(
        form,
        doubts,
        remark,
        usual=is_usual,
        shows_convention=order.shows_convention and is_usual,
        **order.model_dump(include={"readable", "option", "follows_others"}),
    )
    return _with_day_numbers(claim, days, numbered) if numbered else claim


def _may_be_codes(cells: DistinctCells, written: list[str], days: list[Day], month_first: bool) -> list[str] | None:
    """The doubt that these are dates at all, or None if they are versions or codes."""
    are_short = any(re.fullmatch("[0-9]{1,2}([.-][0-9]{1,2}){2}", cell) for cell in written)
    if are_short and suggests(cells.name, *CODES) and not suggests(cells.name, "moment"):
        return None
    if may_be_versions(written) and not suggests(cells.name, "date", "day"):
        if len({day.first for day in days}) <= FEW_MAJOR_VERSIONS:
            return None
        if len({day.first for day in days}) <= 12:
            return [_("They may also be versions or codes.")]
    return [_("They may also be versions or codes.")] if month_first and are_short and days[0].dotted else []


def _in_unknown_zones(cells: DistinctCells, texts: dict[str, str]) -> DateReading | None:
    """The claim for times whose zone has a name that says no offset, such as `ET`."""
    zones = {cell: found[1] for cell, text in texts.items() if (found := ZONE_NAME.search(text))}
    dated = [cell for cell, text in texts.items() if moment_in(text.removesuffix(zones.get(cell, "")).strip())]
    if not zones or not cells.are_mostly(dated):
        return None
    doubt = _("The offset of the zone {names} is not known.", names=examples(sorted(set(zones.values()))))
    return reading(DateFormat(), [doubt], readable=False)


def _with_day_numbers(claim: DateReading, written: list[Day], cells: list[str]) -> DateReading:
    """The claim, for dates of which a spreadsheet saved some as day numbers. Those near the others are proven."""
    numbers = [float(cell.replace(",", ".")) for cell in cells]
    days = [date(1899, 12, 30) + timedelta(days=int(number)) for number in numbers]
    first = claim.value.first_year
    years = [int(day.parts(claim.value.order or "dmy")[0]) for day in written]
    years = [year if year > 99 else first + (year - first) % 100 for year in years]
    # A spreadsheet that expects the other order converts just the dates that it can misread.
    are_left_over = all(not (day.read("dmy") and day.read("mdy")) for day in written)
    are_swapped = are_left_over and len(days) >= FEWEST_SWAPPED and all(day.day <= 12 for day in days)
    doubts = []
    if are_swapped:
        doubts.append(_("It seems to have taken their day for the month, and that is undone."))
    if not all(min(years) - 1 <= day.year <= max(years) + 1 for day in days):
        doubts.append(_("Some of those lie far from the written dates."))
    changes = {
        "day_numbers": "swapped" if are_swapped else "as_saved",
        "with_time": claim.value.with_time or any(number % 1 for number in numbers),
    }
    return claim.model_copy(
        update={
            "value": claim.value.model_copy(update=changes),
            "certainty": "guess" if doubts else claim.certainty,
            "evidence": " ".join([claim.evidence, _("Some are a spreadsheet's day numbers."), *doubts]).strip(),
        }
    )
