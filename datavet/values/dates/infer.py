"""Recognising dates that the reader left as text or numbers."""

import re
from datetime import date, timedelta

from datavet.db.column_view import ColumnView
from datavet.text.translation import _
from datavet.values.claims import Claim, from_name, from_values
from datavet.values.conventions import DateOrder
from datavet.values.dates import grammar as dates
from datavet.values.dates.format import DateFormat
from datavet.values.numbers.grammar import YEAR_DIGITS
from datavet.values.numbers.infer import MOSTLY
from datavet.values.vocabulary import suggests

MONTH = re.compile(
    rf"(?P<name>{'|'.join(dates.MONTHS)})\.?[-/ ](?:{YEAR_DIGITS}|(?P<short>[0-9]{{2}}))"
    rf"|(?:0?[1-9]|1[0-2])[-/]{YEAR_DIGITS}|{YEAR_DIGITS}[-/](?:0[1-9]|1[0-2])"
)
COMPACT = re.compile("(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]")
FEWEST_COMPACT_DATES = 20
"""So many numbers over several months, and each a date, are no counter."""
FEWEST_SWAPPED = 5
LAST_DAY_NUMBER = 80_000


def date_format(view: ColumnView, given_order: DateOrder | None, insist: bool = False) -> Claim[DateFormat] | None:
    """How a column of text or numbers reads as dates, if it does. With `insist`, someone has said that it does.

    The reader takes columns in which every cell is a date. These have stray cells, or no separators.
    """
    if view.is_numeric:
        return _numbered_days(view, insist)
    return _months(view, insist) or _written_dates(view, given_order, insist)


def _numbered_days(view: ColumnView, insist: bool) -> Claim[DateFormat] | None:
    values = view.counts.values
    if all(COMPACT.fullmatch(str(each)) for each in values):
        form, doubt = DateFormat(pattern="%Y%m%d"), _("As numbers, they may also be keys to another table.")
        if len(values) >= FEWEST_COMPACT_DATES and len({each // 100 for each in values}) > 2:
            return from_values(form, doubt, proven=False)
        return from_name(form, doubt) if insist or suggests(view.name, "date", "day") else None
    low, high = min(values), max(values)
    if dates.are_day_numbers(view.name, low, high) or (insist and low > 0 and high < LAST_DAY_NUMBER):
        form = DateFormat(pattern="serial", with_time=any(each % 1 for each in values))
        return from_name(form, _("They may be a spreadsheet's day numbers."))
    return None


def _months(view: ColumnView, insist: bool) -> Claim[DateFormat] | None:
    """The format of months of a year, such as `Feb-2011`."""
    counts = view.counts.values
    found = {cell: match for cell in counts if (match := MONTH.fullmatch(cell.lower()))}
    if not (insist or suggests(view.name, "date", "day", "month")):
        found = {cell: match for cell, match in found.items() if match["name"]}
    if len(found) < 3 or sum(counts[cell] for cell in found) < MOSTLY * sum(counts.values()):
        return None
    short = {int(match["short"]) for match in found.values() if match["short"]}
    form = DateFormat(pattern="month", first_year=dates.century_start(short))
    if not short or min(short) == 0 or max(short) > 31:
        years = [re.search(YEAR_DIGITS, cell) for cell in found]
        may_be_seasons = not any(each["name"] for each in found.values()) and len(
            {each and each[0] for each in years}
        ) == len(found)
        doubt = _("With one value for each year, they may also be seasons, such as 2010-11.")
        return from_values(form, doubt * may_be_seasons, proven=not may_be_seasons)
    # `Feb-11` is how spreadsheets write a month, and a run of years stops short of a month's end.
    is_a_run = len(short) == max(short) - min(short) + 1 and max(short) < 28
    if insist or (is_a_run and len(found) > 24 and all("-" in cell for cell in found)):
        return from_values(form, _("The number after the month is taken for a year, and may be a day."), proven=False)
    return None


def _written_dates(view: ColumnView, given_order: DateOrder | None, insist: bool) -> Claim[DateFormat] | None:
    counts = view.counts.values
    written = [match for cell in counts if (match := dates.DATE.match(cell)) and len(match[1] + match[3]) > 2]
    numbered = [cell for cell in counts if re.fullmatch(dates.DAY_NUMBER, cell)]
    dated = sum(counts[cell] for cell in [*numbered, *(match.string for match in written)])
    if not written or (not insist and (dated < MOSTLY * sum(counts.values()) or len(written) < min(3, len(numbered)))):
        return None
    order, doubt = _date_order(written)
    may_be_codes = suggests(view.name, "code", "dotted_code") and not suggests(view.name, "moment") and not insist
    if doubt and not given_order:
        return None if may_be_codes else from_values(DateFormat(readable=False), doubt, proven=False)
    years = {int(match[3]) for match in written if len(match[3]) == 2 and len(match[1]) != 4}
    form = DateFormat(
        order=given_order if doubt else order,
        with_time=any(match[4] for match in written),
        first_year=dates.century_start(years),
    )
    # The reader found no convention for a column of nothing but `1.13.20`, which may as well be versions.
    dotted = all(re.fullmatch(r"[0-9]{1,2}(\.[0-9]{1,2}){2}", match.string) for match in written) and order == "mdy"
    claim = from_values(form, proven=not may_be_codes and not dotted)
    return _with_day_numbers(claim, written, numbered) if numbered else claim


def _with_day_numbers(claim: Claim[DateFormat], written: list[re.Match[str]], cells: list[str]) -> Claim[DateFormat]:
    """The claim, for dates of which a spreadsheet saved some as day numbers. Those near the others are proven."""
    numbers = [float(each.replace(",", ".")) for each in cells]
    days = [date(1899, 12, 30) + timedelta(days=int(each)) for each in numbers]
    first_year = claim.value.first_year
    years = [int(each[1] if len(each[1]) == 4 else each[3]) for each in written]
    years = [year if year > 99 else first_year + (year - first_year) % 100 for year in years]
    are_near = all(min(years) - 1 <= each.year <= max(years) + 1 for each in days)
    # A spreadsheet that expects the other order converts just the dates that it can misread.
    are_left_over = all(
        each[1].isdigit() and each[2].isdigit() and 12 < max(int(each[1]), int(each[2])) <= 31 for each in written
    )
    are_swapped = are_left_over and len(days) >= FEWEST_SWAPPED and all(each.day <= 12 for each in days)
    changes = {
        "day_numbers": "swapped" if are_swapped else "as_saved",
        "with_time": claim.value.with_time or any(each % 1 for each in numbers),
    }
    sentences = [_("Some are a spreadsheet's day numbers.")]
    sentences += [_("It seems to have taken their day for the month, and that is undone.")] * are_swapped
    sentences += [_("Some of those lie far from the written dates.")] * (not are_near)
    is_proven = claim.certainty == "proven" and are_near and not are_swapped
    return from_values(claim.value.model_copy(update=changes), " ".join(sentences), proven=is_proven)


def _date_order(written: list[re.Match[str]]) -> tuple[DateOrder | None, str | None]:
    """The order of day and month where it matters, or why it cannot be told."""
    pairs = [(int(m[1]), int(m[2])) for m in written if m[1].isdigit() and m[2].isdigit() and len(m[1]) < 3]
    day_first = sum(first > 12 >= second for first, second in pairs)
    month_first = sum(second > 12 >= first for first, second in pairs)
    doubtful = sum(first != second and min(first, second) >= 1 and max(first, second) <= 12 for first, second in pairs)
    if not doubtful or (day_first == month_first and doubtful < 0.05 * len(written)):
        return None, None
    if min(day_first, month_first) > max(day_first, month_first) / 20:
        return None, _("Some have the day first and others the month, so the rest could be either.")
    if day_first == month_first:
        return None, _("They could have the day or the month first.")
    return "dmy" if day_first > month_first else "mdy", None
