"""Recognising numbers that have a unit, a magnitude or a frame around them: `12 kg`, `$1.5M`, `4.1/5`."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from rapidfuzz.distance import OSA

from datavet.db.column_view import ColumnView
from datavet.db.names import word_set
from datavet.db.sql import matches, texts
from datavet.text.translation import _
from datavet.values.cells import DistinctCells
from datavet.values.claims import reading
from datavet.values.conventions import Conventions
from datavet.values.numbers import units
from datavet.values.numbers.counted import counts_in_words
from datavet.values.numbers.format import NumberReading, QuantityFormat, UnitUse, number_reading
from datavet.values.numbers.grammar import CURRENCY, STARTS_LIKE_A_NUMBER, YEAR_DIGITS
from datavet.values.numbers.infer import CODES, SHARE_OF_SLIPS
from datavet.values.numbers.main_unit import Quantity, plan_units
from datavet.values.numbers.marks import decimal_mark, first_numbers
from datavet.values.numbers.notation import notation_of
from datavet.values.numbers.quantities import FREE
from datavet.values.rewrites import Rewrite
from datavet.values.vocabulary import suggests

FEW_LABELS = 12
TOO_LONG = re.compile(r"(?<![0-9.,])[0-9]{16,}")
CASED_UNIT = re.compile("(?i)[kmgt]b(ps)?|m[wvaj]")
OUT_OF = "(?:/|out of)"
RATING = re.compile(rf"[0-9]+(?:[.,][0-9]+)? ?{OUT_OF} ?(5|10|100)(?: stars)?")
WITH_A_LABEL = re.compile(r"[0-9][0-9.,]* ?([^\W\d]+)\.? +\(?([^\W\d]{2,}(?: [^\W\d]+)?)\.?\)?")
YEAR_IN_BRACKETS = rf"\(({YEAR_DIGITS})\)"
YEAR_WITH_MORE = rf"(?:\([IVXL]+\) *)?\(({YEAR_DIGITS})(?:[-– ][^()]*)?\)"
PERIOD = re.compile(rf"{YEAR_DIGITS}[- ]?[WQMHS][0-9]{{1,2}}")
REMARKS = word_set("approx approximately aprox est estimated only each ago old")
HAS_MYRIADS = re.compile(f"[0-9] ?(?:{'|'.join(units.MYRIADS)})")


def infer_quantities(view: ColumnView, conventions: Conventions, insist: bool = False) -> NumberReading | None:
    """Return how a text column reads as quantities, if it does. With `insist`, someone has said that it does."""
    cells = DistinctCells(view.name, view.counts.values)
    if written_out := _years_in_brackets(cells) or counts_in_words(cells):
        return written_out
    numbered = [cell for cell in cells.values if STARTS_LIKE_A_NUMBER.match(cell) or re.fullmatch(FREE, cell.lower())]
    is_a_code = suggests(view.name, *CODES) and not suggests(view.name, "amount")
    if not numbered or not (insist or (cells.are_mostly(numbered) and not is_a_code)):
        return None
    return _ratings(cells, conventions) or _with_units(view, cells, conventions, insist)


def _years_in_brackets(cells: DistinctCells) -> NumberReading | None:
    """The format of `(1984)`, `(II) (2016)` and `(2008-2013)`, as in lists of films. The brackets are no minus."""
    years = [cell for cell in cells.values if re.fullmatch(YEAR_WITH_MORE, cell)]
    if not cells.are_mostly(years):
        return None
    is_whole = all(re.fullmatch(YEAR_IN_BRACKETS, cell) for cell in years)
    rewrites = [Rewrite(old=f"^{YEAR_IN_BRACKETS}$", new=r"\1")]
    if is_whole:
        form = QuantityFormat(has_units=False, rewrites=tuple(rewrites))
        return number_reading(reading(form, remark=_("They are years in brackets.")))
    form = QuantityFormat(
        has_units=False,
        rewrites=(*rewrites, Rewrite(old=f"^{YEAR_WITH_MORE}$", new=r"\1", assumes="the first year counts")),
    )
    doubt = _("They are years in brackets, and all but the first year of a cell would be lost.")
    return number_reading(reading(form, [doubt]))


def _ratings(cells: DistinctCells, conventions: Conventions) -> NumberReading | None:
    """The format of ratings that are written with their scale, such as `4.1/5` and `3 out of 5`."""
    found = {cell: match for cell in cells.values if (match := RATING.fullmatch(cell))}
    scales = {match[1] for match in found.values()}
    if len(found) < 3 or len(scales) > 1 or not cells.are_mostly(found):
        return None
    mark = decimal_mark(first_numbers(found), conventions)
    scale = Rewrite(old=f" ?{OUT_OF} ?{scales.pop()}(?: stars)?$", new="")
    form = QuantityFormat(has_units=False, decimal=mark.value, rewrites=(scale,))
    return number_reading(reading(form, [mark.evidence], _("They are ratings, written with their scale.")))


def _with_units(view: ColumnView, cells: DistinctCells, conventions: Conventions, insist: bool) -> NumberReading | None:
    if not insist and _are_codes(cells):
        return None
    mark = decimal_mark(first_numbers(cells.values), conventions, next(iter(cells.values)))
    rewrites, doubts = notation_of(cells)
    form = QuantityFormat(
        decimal=mark.value,
        rewrites=rewrites,
        whole=False,
        cr_is_crore=_names_crore(cells),
        has_myriads=any(map(HAS_MYRIADS.search, cells.values)),
    )
    found = _quantities(view, cells, form)
    if _m_is_million(view, found):
        form = form.model_copy(update={"m_is_million": True})
        found = _quantities(view, cells, form)
    whole = _quantities(view, cells, form.model_copy(update={"whole": True}))
    # A word that opens a remark, as `or` does in `90 or so`, is no unit.
    named = {"", *(quantity.unit for quantity in whole)}
    remarks = {quantity.unit for quantity in found if quantity.unit not in named and not _is_a_unit(quantity.unit)}
    is_whole = len(whole) == len(found)
    found = [quantity for quantity in found if quantity.unit not in remarks]
    found = whole if is_whole else found
    by_unit: Counter[str] = Counter()
    for quantity in found:
        by_unit[quantity.unit] += quantity.count
    look_like_numbers = cells.are_mostly([quantity.cell for quantity in found]) and _are_measurements(found, by_unit)
    if not found or not (insist or look_like_numbers):
        return None
    if not insist and _have_labels(found):
        return number_reading(reading(form, [_("A number and a label share a cell.")], readable=False))
    unit, converted, split = plan_units(view.name, found, by_unit)
    misspelt = [word for word, count in by_unit.items() if _is_a_slip(word, unit, count / by_unit.total())]
    form = form.model_copy(
        update={
            "unit": unit,
            "split": tuple(word for word in split if word not in misspelt),
            "factors": dict.fromkeys([*misspelt, *sorted(remarks)], 1.0),
            "whole": is_whole,
        }
    )
    examples = {quantity.unit: quantity.cell for quantity in reversed(found)}
    return number_reading(
        reading(form, [*doubts, mark.evidence, *_doubts(view, form, found)]),
        uses=tuple(UnitUse(unit=word, cells=count, example=examples[word]) for word, count in by_unit.most_common()),
        converted=tuple(converted),
    )


def _is_a_unit(word: str) -> bool:
    return units.is_known(word) or units.is_currency(word) or "/" in word


def _names_crore(cells: DistinctCells) -> bool:
    """Whether `Cr` may be crore: in a column that names it, or lakh, and no currency but the rupee."""
    text = " ".join(cells.values)
    currencies = {units.canonical(found) for found in re.findall(CURRENCY, text)}
    return currencies <= {"₹"} and bool(re.search(r"(?i)[0-9] ?(?:cr|crore|lakh|lac)", text))


def _is_a_slip(word: str, unit: str, share: float) -> bool:
    """Whether a rare word after the numbers misspells their usual one, as `patinets` does."""
    is_near = OSA.distance(word.removesuffix("s"), unit) <= len(unit) // 3
    return word != unit and len(unit) > 4 and share <= SHARE_OF_SLIPS and not units.is_known(word) and is_near


def _doubts(view: ColumnView, form: QuantityFormat, found: list[Quantity]) -> Iterator[str]:
    """What a reading takes for granted, or loses."""
    written, suffixes = {quantity.unit for quantity in found} - {""}, _suffixes(found)
    if not form.whole:
        yield _("Some cells say more than a number, as a bound or a remark does, and that would be lost.")
    if any(TOO_LONG.search(quantity.cell) for quantity in found):
        yield _("A very long number would lose its last digits.")
    if form.m_is_million and not any(map(units.is_currency, written)):
        yield _("M is taken to mean million.")
    if not written and suffixes <= {"k", "K", ""} and suffixes != {""} and not _thousands_go_on(found):
        yield _("K is taken to mean thousand.")
    if {suffix.lower().rstrip(".") for suffix in suffixes} - {""} == {"cr"}:
        yield _("Cr is taken to mean crore, and may mark a credit.")
    if "mil" in map(str.lower, suffixes) and form.decimal == "." and form.unit != "r$":
        yield _("Mil is taken to mean thousand, and may mean million.")
    cased = {suffix for suffix in suffixes if CASED_UNIT.fullmatch(suffix) and not suffix.islower()}
    if len(cased) > len(set(map(str.lower, cased))):
        yield _("Units that differ only in case, as Mb and MB do, are taken to be the same.")
    if written and not units.is_currency(form.unit or "") and _has_bare_numbers(view, found):
        yield _("Some numbers have no unit, and theirs has to be assumed.")
    nameless = [word for word in written if not units.is_known(word) and "/" not in word]
    if len(written) > 1 and (nameless or all(len(suffix) == 1 and suffix.isalpha() for suffix in suffixes - {""})):
        yield _("The text after the numbers may be labels, and no units.")


def _thousands_go_on(found: list[Quantity]) -> bool:
    """Whether the cells with a K start about where the bare numbers end, as `1.1K` does after `771`."""
    bare = [quantity.number for quantity in found if quantity.cell[-1] not in "kK"]
    thousands = [quantity.number for quantity in found if quantity.cell[-1] in "kK"]
    return bool(bare and thousands) and min(thousands) <= 10 * max(bare)


def _suffixes(found: list[Quantity]) -> set[str]:
    """The texts that follow the last digits of the cells, as they are written."""
    return {re.sub(r".*[0-9] ?", "", quantity.cell) for quantity in found}


def _has_bare_numbers(view: ColumnView, found: list[Quantity]) -> bool:
    """Whether a number other than 0, which is the same in any unit, is written without one."""
    if any(quantity.number and not quantity.unit for quantity in found):
        return True
    bare = f"{matches(str(view.column), '[-+0-9., ]*[1-9][0-9., ]*')}"
    return not view.counts.complete and view.frame.count(bare, view.column) > 0


def _are_codes(cells: DistinctCells) -> bool:
    """Whether numbers would lose zeros or digits of the cells, or the cells are periods such as `1991 W07`."""
    counts = cells.values
    if any(re.fullmatch(r"0[0-9]{2,}|0[0-9]\.[0-9]", cell) for cell in counts):
        return True
    if too_long := sum(n for cell, n in counts.items() if TOO_LONG.search(cell)):
        return too_long > SHARE_OF_SLIPS * sum(counts.values())
    padded = sum(n for cell, n in counts.items() if re.fullmatch("0[0-9]", cell) or PERIOD.fullmatch(cell))
    return padded > sum(counts.values()) / 20 or _end_in_a_letter(cells)


def _end_in_a_letter(cells: DistinctCells) -> bool:
    """Whether the cells are labels such as `1K` and `2LDK`, or `12` and `12a`: short whole numbers, some with letters.

    A unit is spelled out, as in `8GB`, or is one letter on every cell, as in `500g`.
    """
    found = [
        match
        for cell in cells.values
        if (match := re.fullmatch(r"[0-9]{1,4}(?:[- /]?([A-Za-z\u00c0-\u052f])|([A-Za-z]{0,4}))", cell))
    ]
    endings = Counter((match[1] or match[2]).lower() for match in found)
    letters = [ending for ending in endings if ending]
    if not letters or not cells.are_mostly([match.string for match in found]):
        return False
    are_units = units.is_known(letters[0]) and all(ending in units.conversions(letters[0]) for ending in letters)
    if are_units or any(len(ending) > 1 and units.is_known(ending) for ending in letters):
        return False
    if all(ending in units.magnitudes(True, True) for ending in letters):
        return len(found) <= FEW_LABELS
    return len(found) <= FEW_LABELS or sum(endings[ending] for ending in letters if len(ending) == 1) >= 3


def _quantities(view: ColumnView, cells: DistinctCells, form: QuantityFormat) -> list[Quantity]:
    counts = cells.values
    quantity = form.quantity_sql("cell_text", form.words(), view.has_only_ascii_letters)
    rows = view.frame.db.evaluated(
        f"""SELECT cell_text, q.number, q.unit
        FROM (SELECT cell_text, {quantity} AS q FROM (SELECT unnest({texts(counts)}) AS cell_text))
        WHERE isfinite(q.number)"""
    )
    names = {unit: units.canonical(unit) for *__, unit in rows}
    if "h" in names.values():
        names["m"] = "min"
    return [Quantity(cell, counts[cell], number, names[unit]) for cell, number, unit in rows]


def _m_is_million(view: ColumnView, found: list[Quantity]) -> bool:
    lettered = [
        quantity for quantity in found if re.fullmatch(rf"(?i){CURRENCY}?[mb]{CURRENCY}?|{CURRENCY}mm", quantity.unit)
    ]
    if not lettered:
        return False
    if any(len(quantity.unit) > 1 for quantity in lettered) or any(
        re.search(r"(?i)[0-9] ?k\b", quantity.cell) for quantity in found
    ):
        return True
    beside_other_units = any(quantity.unit not in ("", "m", "b") for quantity in found)
    capitals = all(re.search("[MB]", quantity.cell) for quantity in lettered)
    return capitals and not beside_other_units and not suggests(view.name, "length", "duration")


def _are_measurements(found: list[Quantity], by_unit: Counter[str]) -> bool:
    """Whether the cells are quantities, unlike the labels `4G`, `12 Main St` and `2 doors`."""
    unknown = {unit: n for unit, n in by_unit.most_common() if unit and not units.is_known(unit)}
    usual = sum(n for unit, n in list(unknown.items())[:2] if _is_a_word(unit))
    if sum(unknown.values()) - usual > 0.03 * by_unit.total():
        return False
    wordy = sum(quantity.count for quantity in found if len(re.findall(r"[^\W\d]{2,}", quantity.cell)) > 3)
    lettered = sum(quantity.count for quantity in found if re.fullmatch("[0-9]+[A-Z]", quantity.cell) and quantity.unit)
    distinct = len({quantity.number for quantity in found})
    few = distinct < (8 if lettered > by_unit.total() / 2 else 5 if usual or not any(by_unit) else 2)
    if lettered and not any(units.is_known(unit) and by_unit[unit] > 0.1 * by_unit.total() for unit in by_unit if unit):
        return False
    return wordy < 0.1 * by_unit.total() and not few and not (lettered and len(unknown) > 1)


def _is_a_word(text: str) -> bool:
    """One letter is none, but one character of East Asia is, as `円` is."""
    return len(text) > 1 or unicodedata.east_asian_width(text) == "W"


def _have_labels(found: list[Quantity]) -> bool:
    """Whether a last word tells cells apart, as in `256GB SSD` beside `1TB HDD`."""
    by_label: Counter[str] = Counter()
    for quantity in found:
        if (cell := WITH_A_LABEL.fullmatch(quantity.cell)) and units.is_known(cell[1].lower()):
            label = cell[2].lower()
            if label not in REMARKS and not units.is_known(label.split()[-1]):
                by_label[label] += quantity.count
    return len(by_label) > 1 and by_label.total() >= 0.1 * sum(quantity.count for quantity in found)
