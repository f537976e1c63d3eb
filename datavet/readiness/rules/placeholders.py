"""Words and dates that stand for a missing value, such as `unknown` and 1900-01-01."""

import re
from collections.abc import Iterator

from datavet.readiness.findings import Finding, by_share
from datavet.readiness.rules.subject import Subject
from datavet.readiness.steps import CodesToNull
from datavet.tables.db.column_stats import tally
from datavet.tables.db.sql import literals
from datavet.tables.formats import CALENDAR
from datavet.tables.names import word_set
from datavet.tables.parsing.missing import MARKS, NOT_A_VALUE, SPREADSHEET_ERRORS, UNKNOWN_WORDS
from datavet.text.translation import _

PLACEHOLDER_DAYS = word_set(
    """0001-01-01 1753-01-01 1899-12-30 1899-12-31 1900-01-01 1970-01-01 2099-12-31 2999-12-31 9999-12-31"""
)
ERROR_LOGS = ("level", "status", "severity", "result", "type", "outcome")


def words_for_missing(subject: Subject) -> Iterator[Finding]:
    if not subject.is_text:
        return
    counts = subject.counts
    words = set(UNKNOWN_WORDS | MARKS | SPREADSHEET_ERRORS)
    if subject.hints_at(ERROR_LOGS):
        words.remove("error")
    if sum(bool(re.fullmatch("[A-Z]{3}", cell)) for cell in counts.values) > 10:
        words -= {"xna", "unk", "tba", "tbd"}
    if any("know" in cell.lower() for cell in counts.first(20)):
        words.add("refused")
    words |= {cell for cell in counts.values if not cell.strip("_")}
    if not subject.personal and not all(len(cell) <= 3 for cell in counts.first(20)):
        words |= {word.lower() for word in ("Na", "Nan") if counts.values.get(word, 0) >= 3}
    if "+" in counts.values:
        words -= {"-", "--"}
    with_digits = sum(n for cell, n in counts.values.items() if re.match(r"\D{0,4}[0-9]", cell))
    if with_digits > 0.6 * sum(counts.values.values()) and counts.distinct > 10:
        words |= NOT_A_VALUE | {"0000-00-00", "00/00/0000"}
    elif (
        with_digits < 0.5 * counts.present
        and sum(not cell.lstrip("-").isdigit() for cell in counts.values) >= counts.distinct - 1
    ):
        words |= {"-1", "-9", "-99", "-999", "999", "9999"}
    if counts.complete and words.isdisjoint(cell.lower() for cell in counts.values):
        return
    found = subject.frame.db.rows(
        f"""SELECT {subject.column}, count(*) FROM {subject.frame.rows(subject.column)}
        WHERE lower({subject.column}) IN ({literals(sorted(words))}) GROUP BY 1 ORDER BY 2 DESC, 1"""
    )
    if count := sum(n for __, n in found):
        codes = tuple(dict.fromkeys(cell.lower() for cell, __ in found))
        yield subject.finding(
            "disguised_missing",
            by_share(count, counts.rows),
            _("A word or mark that means 'no value' passes for a value in {cells}.", cells=subject.cells(count)),
            [cell for cell, __ in found[:4]],
            count=count,
            steps=[CodesToNull(column=subject.name, codes=codes)],
        )


def placeholder_dates(subject: Subject) -> Iterator[Finding]:
    if subject.column.type not in CALENDAR:
        return
    column, rows = subject.column, subject.frame.rows(subject.column)
    is_code = f"{column}::TIMESTAMP IN ({literals(sorted(PLACEHOLDER_DAYS))})"
    first, last, codes = subject.frame.db.row(
        f"""SELECT min(year({column})) FILTER (NOT {is_code}), max(year({column})) FILTER (NOT {is_code}),
            list(DISTINCT {column}::DATE::VARCHAR) FILTER ({is_code}) FROM {rows}"""
    )
    if first and (far := sorted(code for code in codes or () if not first - 8 <= int(code[:4]) <= last + 8)):
        count, examples = tally(subject.frame, column, f"{column}::TIMESTAMP IN ({literals(far)})")
        evidence = _(
            "A system's default date, far from the others ({first} to {last}), is in {cells}.",
            first=first,
            last=last,
            cells=subject.cells(count),
        )
        step = CodesToNull(column=subject.name, codes=tuple(far))
        yield subject.finding("disguised_missing", "medium", evidence, examples, count=count, steps=[step])
