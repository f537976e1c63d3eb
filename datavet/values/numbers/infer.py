"""Recognising text that is really numbers."""

import re
from collections import Counter
from collections.abc import Iterator

from rapidfuzz.distance import OSA

from datavet.db.column_view import ColumnView
from datavet.db.names import word_set
from datavet.db.sql import literals, matches
from datavet.text.translation import _
from datavet.values.claims import Claim, from_values
from datavet.values.conventions import DecimalMark
from datavet.values.numbers import grammar as numbers
from datavet.values.numbers import units
from datavet.values.numbers.format import NumberFormat, UnitUse
from datavet.values.numbers.main_unit import Quantity, plan_units
from datavet.values.numbers.quantities import quantity_sql
from datavet.values.vocabulary import suggests

MOSTLY = 0.85
"""The share of its cells that must be readable for a column to be taken for numbers or dates."""
FEWEST_BESIDE_A_PHRASE = 20
SHARE_OF_SLIPS = 0.03
TOO_LONG = re.compile(r"(?<![0-9.,])[0-9]{16,}")
CASED_UNIT = re.compile("(?i)[kmgt]b(ps)?|m[wvaj]")
CODES = ("identifier", "code", "postal_code", "dotted_code", "document_number")
OUT_OF = "(?:/|out of)"
RATING = re.compile(rf"[0-9]+(?:[.,][0-9]+)? ?{OUT_OF} ?(5|10|100)(?: stars)?")
WITH_A_LABEL = re.compile(r"[0-9][0-9.,]* ?([^\W\d]+)\.? +\(?([^\W\d]{2,}(?: [^\W\d]+)?)\.?\)?")
YEAR_IN_BRACKETS = rf"\(({numbers.YEAR_DIGITS})\)"
YEAR_WITH_MORE = rf"(?:\([IVXL]+\) *)?\(({numbers.YEAR_DIGITS})(?:[-– ][^()]*)?\)"
PERIOD = re.compile(rf"{numbers.YEAR_DIGITS}[- ]?[WQMHS][0-9]{{1,2}}")
REMARKS = word_set("approx approximately aprox est estimated only each ago old")
STARTS_LIKE_A_NUMBER = re.compile(rf"(?i)(?:approx\w*|about|around|ca|est\w*)?\W*(?:{numbers.CURRENCY}\W*)?[0-9]")


def number_format(view: ColumnView, decimal: DecimalMark | None, insist: bool = False) -> Claim[NumberFormat] | None:
    """How a text column reads as numbers, if it does. With `insist`, someone has said that it does.

    `decimal` is the mark that the file is known to use.
    """
    counts = view.counts.values if insist else _cells_like_numbers(view)
    return (
        _years_in_brackets(view)
        or _ratings(counts)
        or (_single_numbers(view, counts, decimal, insist) if counts else None)
    )


def _cells_like_numbers(view: ColumnView) -> dict[str, int]:
    """A column's cells if they mostly start with a number, but for a stock phrase such as `Ask for price`."""
    if suggests(view.name, *CODES) and not suggests(view.name, "amount"):
        return {}
    counts: dict[str, int] = view.counts.values
    words = [cell for cell in counts if not STARTS_LIKE_A_NUMBER.match(cell)]
    phrases = [cell for cell in words[:2] if len(cell) >= 4]
    phrased = sum(map(counts.__getitem__, phrases))
    if len(counts) - len(words) >= FEWEST_BESIDE_A_PHRASE and phrased < 0.5 * sum(counts.values()):
        counts = {cell: n for cell, n in counts.items() if cell not in phrases}
    return counts if sum(counts.get(cell, 0) for cell in words) <= (1 - MOSTLY) * sum(counts.values()) else {}


def _years_in_brackets(view: ColumnView) -> Claim[NumberFormat] | None:
    """The format of `(1984)`, `(II) (2016)` and `(2008-2013)`, as in lists of films. The brackets are no minus."""
    counts = view.counts.values
    years = [cell for cell in counts if re.fullmatch(YEAR_WITH_MORE, cell)]
    if not years or sum(counts[cell] for cell in years) < MOSTLY * sum(counts.values()):
        return None
    if all(re.fullmatch(YEAR_IN_BRACKETS, cell) for cell in years):
        return from_values(NumberFormat(wrapper=YEAR_IN_BRACKETS), _("They are years in brackets."), proven=True)
    evidence = _("They are years in brackets, and all but the first year of a cell would be lost.")
    return from_values(NumberFormat(wrapper=YEAR_WITH_MORE, whole=False), evidence, proven=False)


def _ratings(counts: dict[str, int]) -> Claim[NumberFormat] | None:
    """The format of ratings that are written with their scale, such as `4.1/5` and `3 out of 5`."""
    found = {cell: match for cell in counts if (match := RATING.fullmatch(cell))}
    scales = {match[1] for match in found.values()}
    if len(found) < 3 or len(scales) > 1 or sum(counts[cell] for cell in found) < MOSTLY * sum(counts.values()):
        return None
    form = NumberFormat(wrapper=rf"(.*?) ?{OUT_OF} ?{scales.pop()}(?: stars)?", decimal=decimal_mark(counts, None)[0])
    return from_values(form, _("They are ratings, written with their scale."), proven=True)


def _single_numbers(
    view: ColumnView, counts: dict[str, int], known_mark: DecimalMark | None, insist: bool
) -> Claim[NumberFormat] | None:
    if not insist and _are_codes(view, counts):
        return None
    decimal, mark_is_certain = decimal_mark(counts, known_mark)
    found = _quantities(view, decimal, m_is_million=False, whole=False)
    if m_is_million := _m_is_million(view, found):
        found = _quantities(view, decimal, m_is_million, whole=False)
    whole = _quantities(view, decimal, m_is_million, whole=True)
    is_whole = len(whole) == len(found)
    found = whole if is_whole else found
    by_unit: Counter[str] = Counter()
    for each in found:
        by_unit[each.unit] += each.count
    all_plain = view.counts.complete and all(re.fullmatch(numbers.PLAIN, cell) for cell in view.counts.values)
    look_like_numbers = by_unit.total() >= MOSTLY * sum(counts.values()) and _are_measurements(found, by_unit)
    if not found or not (insist or all_plain or look_like_numbers):
        return None
    if not insist and _have_labels(found):
        return from_values(NumberFormat(readable=False), _("A number and a label share a cell."), proven=False)
    unit, converted, split = plan_units(view.name, found, by_unit)
    misspelt = tuple(each for each, count in by_unit.items() if _is_a_slip(each, unit, count / by_unit.total()))
    examples = {each.unit: each.cell for each in reversed(found)}
    form = NumberFormat(
        unit=unit,
        converted=tuple(converted),
        split=tuple(each for each in split if each not in misspelt),
        misspelt=misspelt,
        uses=tuple(UnitUse(unit=each, cells=n, example=examples[each]) for each, n in by_unit.most_common()),
        decimal=decimal,
        m_is_million=m_is_million,
        whole=is_whole,
    )
    doubts = list(_doubts(view, form, found, mark_is_certain))
    return from_values(form, " ".join(doubts), proven=not doubts)


def _is_a_slip(word: str, unit: str, share: float) -> bool:
    """Whether a rare word after the numbers misspells their usual one, as `patinets` does."""
    is_near = OSA.distance(word.removesuffix("s"), unit) <= len(unit) // 3
    return word != unit and len(unit) > 4 and share <= SHARE_OF_SLIPS and not units.is_known(word) and is_near


def _doubts(view: ColumnView, form: NumberFormat, found: list[Quantity], mark_is_certain: bool) -> Iterator[str]:
    """What a reading takes for granted, or loses."""
    written = [each.unit for each in form.uses if each.unit]
    if not form.whole:
        yield _("Some cells say more than a number, as a bound or a remark does, and that would be lost.")
    if any(TOO_LONG.search(each.cell) for each in found):
        yield _("A very long number would lose its last digits.")
    if not mark_is_certain:
        yield _("The decimal mark is taken to be {decimal}.", decimal=repr(form.decimal))
    if form.m_is_million and not any(units.is_currency(each) for each in written):
        yield _("M is taken to mean million.")
    if not written and _suffixes(found) <= {"k", "K"}:
        yield _("K is taken to mean thousand.")
    if len(cased := {each for each in _suffixes(found) if CASED_UNIT.fullmatch(each) and not each.islower()}) > len(
        set(map(str.lower, cased))
    ):
        yield _("Units that differ only in case, as Mb and MB do, are taken to be the same.")
    if written and not units.is_currency(form.unit) and _has_bare_numbers(view, found):
        yield _("Some numbers have no unit, and theirs has to be assumed.")
    nameless = [each for each in written if not units.is_known(each) and "/" not in each]
    if len(written) > 1 and (nameless or all(len(each) == 1 and each.isalpha() for each in _suffixes(found) - {""})):
        yield _("The text after the numbers may be labels, and no units.")


def _suffixes(found: list[Quantity]) -> set[str]:
    """The texts that follow the last digits of the cells, as they are written."""
    return {re.sub(r".*[0-9] ?", "", each.cell) for each in found}


def _has_bare_numbers(view: ColumnView, found: list[Quantity]) -> bool:
    """Whether a number other than 0, which is the same in any unit, is written without one."""
    if any(each.number and not each.unit for each in found):
        return True
    bare = f"{matches(str(view.column), '[-+0-9., ]*[1-9][0-9., ]*')}"
    return not view.counts.complete and view.frame.count(bare, view.column) > 0


def _are_codes(view: ColumnView, counts: dict[str, int]) -> bool:
    """Whether numbers would lose zeros or digits of the cells, or the cells are periods such as `1991 W07`."""
    if any(re.fullmatch(r"0[0-9]{2,}|0[0-9]\.[0-9]", cell) for cell in counts):
        return True
    if too_long := sum(n for cell, n in counts.items() if TOO_LONG.search(cell)):
        return too_long > SHARE_OF_SLIPS * sum(counts.values())
    kept_by_the_reader = view.column.stored_as and all(re.fullmatch(numbers.PLAIN, cell) for cell in view.counts.values)
    padded = sum(n for cell, n in counts.items() if re.fullmatch("0[0-9]", cell) or PERIOD.fullmatch(cell))
    return bool(kept_by_the_reader and view.counts.complete) or padded > sum(counts.values()) / 20


def decimal_mark(counts: dict[str, int], known: DecimalMark | None) -> tuple[DecimalMark, bool]:
    """The decimal mark, and whether the cells leave no doubt of it."""
    digits = [match[0].rstrip(".,") for cell in counts if (match := re.search(r"[0-9][0-9.,]*", cell))]
    point, comma = (re.compile(numbers.digits_pattern(mark)).fullmatch for mark in (".", ","))
    votes = Counter(bool(comma(each)) - bool(point(each)) for each in digits)
    if votes[1] or votes[-1]:
        return "," if votes[1] > votes[-1] else ".", not (votes[1] and votes[-1])
    # No program writes decimals as 850 beside 12.500.
    padded = any(map(str.isdigit, digits)) and any(re.search(r"\.[0-9]{2}0$", each) for each in digits)
    return known or ".", all(map(str.isdigit, digits)) or (known is not None and not (padded and known == "."))


def _quantities(view: ColumnView, decimal: DecimalMark, m_is_million: bool, whole: bool) -> list[Quantity]:
    counts = view.counts.values
    quantity = quantity_sql("cell_text", decimal, m_is_million, whole, view.has_only_ascii_letters)
    rows = view.frame.db.rows(
        f"""SELECT cell_text, q.number, q.unit
        FROM (SELECT cell_text, {quantity} AS q FROM (SELECT unnest([{literals(counts)}]) AS cell_text))
        WHERE isfinite(q.number)"""
    )
    names = {unit: units.canonical(unit) for *__, unit in rows}
    if "h" in names.values():
        names["m"] = "min"
    return [Quantity(cell, counts[cell], number, names[unit]) for cell, number, unit in rows]


def _m_is_million(view: ColumnView, found: list[Quantity]) -> bool:
    lettered = [each for each in found if re.fullmatch(rf"(?i){numbers.CURRENCY}?[mb]{numbers.CURRENCY}?", each.unit)]
    if not lettered:
        return False
    if any(len(each.unit) > 1 for each in lettered) or any(re.search(r"(?i)[0-9] ?k\b", each.cell) for each in found):
        return True
    beside_other_units = any(each.unit not in ("", "m", "b") for each in found)
    capitals = all(re.search("[MB]", each.cell) for each in lettered)
    return capitals and not beside_other_units and not suggests(view.name, "length", "duration")


def _are_measurements(found: list[Quantity], by_unit: Counter[str]) -> bool:
    """Whether the cells are quantities, unlike the labels `4G`, `12 Main St` and `2 doors`."""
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


def _have_labels(found: list[Quantity]) -> bool:
    """Whether a last word tells cells apart, as in `256GB SSD` beside `1TB HDD`."""
    by_label: Counter[str] = Counter()
    for each in found:
        if (cell := WITH_A_LABEL.fullmatch(each.cell)) and units.is_known(cell[1].lower()):
            label = cell[2].lower()
            if label not in REMARKS and not units.is_known(label.split()[-1]):
                by_label[label] += each.count
    return len(by_label) > 1 and by_label.total() >= 0.1 * sum(each.count for each in found)
