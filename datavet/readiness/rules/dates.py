"""Dates that the reader left as text or numbers."""

import re
from collections.abc import Iterator

from datavet.readiness.findings import Finding
from datavet.readiness.rules.numbers import MOSTLY
from datavet.readiness.rules.subject import Subject
from datavet.readiness.steps import ParseDates
from datavet.tables.db.column_stats import tally
from datavet.tables.options import DateOrder
from datavet.tables.parsing import dates
from datavet.tables.parsing.numbers import YEAR_DIGITS
from datavet.text.formatting import counted
from datavet.text.translation import _

MONTH = re.compile(
    rf"(?P<name>{'|'.join(dates.MONTHS)})\.?[-/ ](?:{YEAR_DIGITS}|(?P<short>[0-9]{{2}}))"
    rf"|(?:0?[1-9]|1[0-2])[-/]{YEAR_DIGITS}|{YEAR_DIGITS}[-/](?:0[1-9]|1[0-2])"
)


def dates_in_text(subject: Subject, given_order: DateOrder | None = None) -> Iterator[Finding]:
    """The reader takes columns in which every cell is a date. These have stray cells, or no separators."""
    counts = {str(value): n for value, n in subject.counts.values.items()}
    seen = sum(counts.values())
    compact = subject.column.type == "integer" and subject.hints_at(("date", "dt", "day", "data", "dob"))
    if compact and seen and all(re.fullmatch("(19|20)[0-9]{2}(0[1-9]|1[0-2])[0-3][0-9]", cell) for cell in counts):
        step = ParseDates(column=subject.name, pattern="%Y%m%d")
    elif compact and seen and dates.are_day_numbers(subject.name, min(map(int, counts)), max(map(int, counts))):
        step = ParseDates(column=subject.name, pattern="serial")
    elif subject.is_text and (short_years := _years_of_months(subject, counts)) is not None:
        step = ParseDates(column=subject.name, pattern="month", first_year=dates.century_start(short_years))
    elif subject.is_text and seen:
        written = [match for cell in counts if (match := dates.DATE.match(cell)) and len(match[1] + match[3]) > 2]
        if sum(counts[match.string] for match in written) < MOSTLY * seen:
            return
        order, doubt = _date_order(written)
        if doubt and given_order:
            order = given_order
        elif doubt:
            evidence = _(
                "{values} are dates, but {doubt}.", values=counted(subject.counts.present, "value"), doubt=doubt
            )
            advice = _("Kept as text. Say which comes first with --date-order, or export the dates as YYYY-MM-DD.")
            if not subject.hints_at(("version", "code", "section")):
                yield subject.finding(
                    "date_as_text",
                    "high",
                    evidence,
                    subject.counts.examples(),
                    count=subject.counts.present,
                    advice=advice,
                )
            return
        years = {int(match[3]) for match in written if len(match[3]) == 2 and len(match[1]) != 4}
        timed = any(match[4] for match in written)
        step = ParseDates(column=subject.name, order=order, with_time=timed, first_year=dates.century_start(years))
    else:
        return
    parsed = step.apply(subject.frame).columns[subject.name]
    lost, examples = tally(subject.frame, subject.column, f"{subject.column} IS NOT NULL AND {parsed} IS NULL", parsed)
    if lost <= (1 - MOSTLY) * subject.counts.present:
        count = subject.counts.present - lost
        evidence = _("Dates were not read as such in {cells}.", cells=subject.cells(count))
        evidence += " " + _("No date can be read in {cells}.", cells=counted(lost, "other cell")) if lost else ""
        shown = [*subject.counts.examples(2), *examples[:3]]
        yield subject.finding("date_as_text", "medium", evidence, shown, count=count, steps=[step])


def _years_of_months(subject: Subject, counts: dict[str, int]) -> set[int] | None:
    """None unless the cells are months of a year, as `Feb-2011`. Otherwise, the years that have two digits."""
    found = {cell: match for cell in counts if (match := MONTH.fullmatch(cell.lower()))}
    if not subject.hints_at(("date", "month", "data", "mes")):
        found = {cell: match for cell, match in found.items() if match["name"]}
    if len(found) < 3 or sum(counts[cell] for cell in found) < MOSTLY * sum(counts.values()):
        return None
    short = {int(match["short"]) for match in found.values() if match["short"]}
    if not short or min(short) == 0 or max(short) > 31:
        return short
    # `Feb-11` may be a day. It is how spreadsheets write a month, and a run of years stops short of a month's end.
    is_a_run = len(short) == max(short) - min(short) + 1 and max(short) < 28
    return short if is_a_run and len(found) > 24 and all("-" in cell for cell in found) else None


def _date_order(written: list[re.Match[str]]) -> tuple[DateOrder | None, str | None]:
    pairs = [(int(m[1]), int(m[2])) for m in written if m[1].isdigit() and m[2].isdigit() and len(m[1]) < 3]
    day_first = sum(first > 12 >= second for first, second in pairs)
    month_first = sum(second > 12 >= first for first, second in pairs)
    doubtful = sum(first != second and min(first, second) >= 1 and max(first, second) <= 12 for first, second in pairs)
    if not doubtful or (day_first == month_first and doubtful < 0.05 * len(written)):
        return None, None
    if min(day_first, month_first) > max(day_first, month_first) / 20:
        return None, _("some have the day first and others the month, so the rest could be either")
    if day_first == month_first:
        return None, _("they could have the day or the month first")
    return "dmy" if day_first > month_first else "mdy", None
