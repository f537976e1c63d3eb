"""Text columns that are really numbers."""

import re
from collections import Counter
from collections.abc import Iterator

from datavet.readiness.findings import Finding
from datavet.readiness.rules.subject import Subject
from datavet.readiness.rules.text_units import Quantity, mixed_units, plan_units
from datavet.readiness.steps import ParseNumbers, ReplaceText
from datavet.tables.db.column_stats import tally
from datavet.tables.db.sql import literals
from datavet.tables.names import word_set
from datavet.tables.options import DecimalMark
from datavet.tables.parsing import numbers, units
from datavet.tables.parsing.quantities import OPEN_END, quantity_sql
from datavet.text.formatting import numeral
from datavet.text.translation import _

MOSTLY = 0.85
CODE_WORDS = word_set(
    """id code zip zipcode postal postcode cep ticket sku serial ref reference invoice version seat room apartment
    model icd diag diagnosis address"""
)
MEASURES = word_set("""price size fare cost area rate amount fee""")
PAIR = re.compile(r"\D{0,3}[0-9]+(?:[.,][0-9]+)* ?[kKmM]? ?(/|-|–|to) ?\D{0,3}?([0-9][0-9.,]*)\D*")
LIKE_A_DATE_OR_CODE = re.compile(r"(?<![0-9.,])(?:0[0-9]|(?:19|20)[0-9]{2}\b|[0-9]{3,}-[0-9]{4}$)|^[A-Za-z]")
WITH_A_LABEL = re.compile(r"[0-9][0-9.,]* ?([^\W\d]+)\.? +\(?([^\W\d]{2,}(?: [^\W\d]+)?)\.?\)?")
BOUND = re.compile(rf"(?i)^[<>≤≥]|[0-9] ?\+|{OPEN_END}")
YEAR_IN_BRACKETS = rf"(?:\([IVXL]+\) *)?\(({numbers.YEAR_DIGITS})(?:[-– ][^()]*)?\)"
PERIOD = re.compile(rf"{numbers.YEAR_DIGITS}[- ]?[WQMHS][0-9]{{1,2}}")
REMARKS = word_set("approx approximately aprox est estimated only each ago old")
LENGTH_WORDS = word_set("""height length width depth distance altitude elevation altura duration""")
STARTS_LIKE_A_NUMBER = re.compile(rf"(?i)(?:approx\w*|about|around|ca|est\w*)?\W*(?:{numbers.CURRENCY}\W*)?[0-9]")


def _cells_like_numbers(subject: Subject) -> dict[str, int]:
    """A column's cells if they mostly start with a number, but for a stock phrase such as `Ask for price`."""
    if not subject.is_text or subject.personal or (subject.hints_at(CODE_WORDS) and not subject.hints_at(MEASURES)):
        return {}
    counts: dict[str, int] = subject.counts.values
    words = [cell for cell in counts if not STARTS_LIKE_A_NUMBER.match(cell)]
    phrases = [cell for cell in words[:2] if len(cell) >= 4]
    if len(counts) - len(words) >= 20 and sum(map(counts.__getitem__, phrases)) < 0.5 * sum(counts.values()):
        counts = {cell: n for cell, n in counts.items() if cell not in phrases}
    return counts if sum(counts.get(cell, 0) for cell in words) <= (1 - MOSTLY) * sum(counts.values()) else {}


def years_in_brackets(subject: Subject) -> Iterator[Finding]:
    """`(1984)`, `(II) (2016)` and `(2008-2013)`, as in lists of films. The brackets are no minus."""
    counts = subject.counts.values if subject.is_text else {}
    years = [cell for cell in counts if re.fullmatch(YEAR_IN_BRACKETS, cell)]
    if years and (count := sum(counts[cell] for cell in years)) >= MOSTLY * sum(counts.values()):
        steps = [
            ReplaceText(column=subject.name, old=f"^{YEAR_IN_BRACKETS}$", new=r"\1", regex=True),
            ParseNumbers(column=subject.name, unit=""),
        ]
        evidence = _("A year stands in brackets in {cells}. Of a span, the first is kept.", cells=subject.cells(count))
        yield subject.finding("numeric_as_text", "medium", evidence, years[:3], count=count, steps=steps)


def pairs_of_numbers(subject: Subject) -> Iterator[Finding]:
    """Ratings such as `4.1/5` are read. Ranges and readings such as `125/89` are put to the user."""
    counts = _cells_like_numbers(subject)
    pairs = {cell: found for cell in counts if (found := PAIR.fullmatch(cell))}
    count = sum(counts[cell] for cell in pairs)
    if len(pairs) < 5 or count < MOSTLY * sum(counts.values()):
        return
    name, examples, seconds = subject.name, list(pairs)[:3], {found[2] for found in pairs.values()}
    if seconds <= {"5", "10", "100"} and len(seconds) == 1 and all(found[1] == "/" for found in pairs.values()):
        steps = [
            ReplaceText(column=name, old=rf" ?/ ?{seconds.pop()}$", regex=True),
            ParseNumbers(column=name, unit="", decimal=_decimal_mark(counts)),
        ]
        evidence = _(
            "Ratings are written with their scale in {cells}, so they cannot be computed with.",
            cells=subject.cells(count),
        )
        yield subject.finding("numeric_as_text", "medium", evidence, examples, count=count, steps=steps)
    elif len(pairs) >= 20 and not any(map(LIKE_A_DATE_OR_CODE.search, pairs)):
        evidence = _("Two numbers share one cell, as a range or a reading, in {cells}.", cells=subject.cells(count))
        advice = _("Kept as labels. Split them into two columns at the source.")
        yield subject.finding("numeric_as_text", "medium", evidence, examples, count=count, advice=advice)


def numbers_in_text(subject: Subject) -> Iterator[Finding]:
    counts = _cells_like_numbers(subject)
    if not (seen := sum(counts.values())):
        return
    phrases = sum(subject.counts.values.values()) - seen
    if any(re.fullmatch(r"0[0-9]{2,}|0[0-9]\.[0-9]|[0-9]{16,}", cell) for cell in counts):
        return
    if sum(n for cell, n in counts.items() if re.fullmatch("0[0-9]", cell) or PERIOD.fullmatch(cell)) > seen / 20:
        return
    decimal = _decimal_mark(counts)
    found = _quantities(subject, decimal, m_is_million=False)
    if m_is_million := _m_is_million(subject, found):
        found = _quantities(subject, decimal, m_is_million=True)
    by_unit: Counter[str] = Counter()
    for each in found:
        by_unit[each.unit] += each.count
    if by_unit.total() < MOSTLY * seen or not _are_measurements(found, by_unit):
        return
    if labelled := _with_labels(found):
        count = sum(each.count for each in labelled)
        evidence = _("A number and a label share one cell in {cells}.", cells=subject.cells(count))
        advice = _("Kept as labels. Split them into two columns at the source.")
        examples = [each.cell for each in labelled[:3]]
        yield subject.finding("numeric_as_text", "medium", evidence, examples, count=count, advice=advice)
        return
    unit, converted, split = plan_units(subject.name, found, by_unit)
    step = ParseNumbers(column=subject.name, unit=unit, split=split, decimal=decimal, m_is_million=m_is_million)
    after = step.apply(subject.frame)
    made = [column for column in after.columns.values() if subject.column in column.inputs]
    unreadable = " AND ".join([f"{subject.column} IS NOT NULL", *(f"{column} IS NULL" for column in made)])
    lost, lost_examples = tally(subject.frame, subject.column, unreadable, *made)
    if lost - phrases > (1 - MOSTLY) * subject.counts.present:
        return
    plain = f"regexp_full_match({subject.column}, '{numbers.PLAIN}')"
    dressed, in_text = tally(subject.frame, subject.column, f"NOT {plain}")
    evidence = _(
        "There are units, symbols or other text in {cells}, so it cannot be computed with.",
        cells=subject.cells(dressed),
    )
    if lost:
        evidence += " " + _("No number can be read in {lost} of them.", lost=numeral(lost))
    if unit == "%" and by_unit[""]:
        evidence += " " + _(
            "Values with and without % are of the same size, so the sign is dropped and nothing is divided."
        )
    if bounds := [each.cell for each in found if BOUND.search(each.cell)]:
        evidence += " " + _("A bound such as {example} is read as the number itself.", example=repr(bounds[0]))
    shown = dict.fromkeys([*in_text[:3], *lost_examples[:2]])
    yield subject.finding("numeric_as_text", "medium", evidence, shown, count=dressed, steps=[step])
    if converted or split:
        yield mixed_units(subject, found, by_unit, step, converted)


def _decimal_mark(counts: dict[str, int]) -> DecimalMark:
    digits = [match[0].rstrip(".,") for cell in counts if (match := re.search(r"[0-9][0-9.,]*", cell))]
    point, comma = (re.compile(numbers.digits_pattern(mark)).fullmatch for mark in (".", ","))
    return "," if sum(bool(comma(each)) - bool(point(each)) for each in digits) > 0 else "."


def _quantities(subject: Subject, decimal: DecimalMark, m_is_million: bool) -> list[Quantity]:
    counts = subject.counts.values
    rows = subject.frame.db.rows(
        f"""SELECT cell_text, q.number, q.unit
        FROM (SELECT cell_text, {quantity_sql("cell_text", decimal, m_is_million)} AS q
              FROM (SELECT unnest([{literals(counts)}]) AS cell_text))
        WHERE q.number IS NOT NULL"""
    )
    names = {unit: units.canonical(unit) for *__, unit in rows}
    if "h" in names.values():
        names["m"] = "min"
    return [Quantity(cell, counts[cell], number, names[unit]) for cell, number, unit in rows]


def _m_is_million(subject: Subject, found: list[Quantity]) -> bool:
    lettered = [each for each in found if re.fullmatch(rf"(?i){numbers.CURRENCY}?[mb]{numbers.CURRENCY}?", each.unit)]
    if not lettered:
        return False
    if any(len(each.unit) > 1 for each in lettered) or any(re.search(r"(?i)[0-9] ?k\b", each.cell) for each in found):
        return True
    beside_other_units = any(each.unit not in ("", "m", "b") for each in found)
    capitals = all(re.search("[MB]", each.cell) for each in lettered)
    return capitals and not beside_other_units and not subject.hints_at(LENGTH_WORDS)


def _are_measurements(found: list[Quantity], by_unit: Counter[str]) -> bool:
    """Labels such as `4G`, `12 Main St` or `2 doors` start with a number too."""
    unknown = {unit: n for unit, n in by_unit.most_common() if unit and not units.is_known(unit)}
    usual = sum(n for unit, n in list(unknown.items())[:2] if len(unit) > 1)
    if sum(unknown.values()) - usual > 0.03 * by_unit.total():
        return False
    wordy = sum(each.count for each in found if len(re.findall(r"[^\W\d]{2,}", each.cell)) > 3)
    lettered = sum(each.count for each in found if re.fullmatch("[0-9]+[A-Z]", each.cell) and each.unit)
    distinct = len({each.number for each in found})
    few = distinct < (8 if lettered > by_unit.total() / 2 else 5 if usual or not any(by_unit) else 2)
    if lettered and not any(units.is_known(unit) and by_unit[unit] > 0.1 * by_unit.total() for unit in by_unit if unit):
        return False
    return wordy < 0.1 * by_unit.total() and not few and not (lettered and len(unknown) > 1)


def _with_labels(found: list[Quantity]) -> list[Quantity]:
    """Cells such as `256GB SSD` beside `1TB HDD`, where the number alone would lose what the last word tells apart."""
    by_label: dict[str, list[Quantity]] = {}
    for each in found:
        if (cell := WITH_A_LABEL.fullmatch(each.cell)) and units.is_known(cell[1].lower()):
            label = cell[2].lower()
            if label not in REMARKS and not units.is_known(label.split()[-1]):
                by_label.setdefault(label, []).append(each)
    labelled = [each for cells in by_label.values() for each in cells]
    is_usual = sum(each.count for each in labelled) >= 0.1 * sum(each.count for each in found)
    return labelled if is_usual and len(by_label) > 1 else []
