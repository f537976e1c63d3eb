"""Recognising words and dates that stand for a missing value, such as `unknown` and 1900-01-01."""

import re

from datavet.db.column_view import ColumnView
from datavet.db.names import word_set
from datavet.db.sql import literals
from datavet.records import Scalar
from datavet.text.translation import _
from datavet.values.claims import Claim, from_values
from datavet.values.dates import grammar as dates
from datavet.values.missing.words import (
    MARKS,
    MOST_COUNTS_BESIDE_NONE,
    NOT_A_VALUE,
    ONLY_AMONG_VALUES,
    SPREADSHEET_ERRORS,
    UNKNOWN_WORDS,
    ZERO_WORDS,
)
from datavet.values.numbers import units
from datavet.values.numbers.grammar import CURRENCY
from datavet.values.numbers.quantities import FREE
from datavet.values.vocabulary import suggests

NEVER_A_LABEL = SPREADSHEET_ERRORS | {"?", "??", "???"}
ZERO_DATES = frozenset({"0000-00-00", "00/00/0000"})
CODES_AMONG_WORDS = frozenset({"-1", "-9", "-99", "-999", "999", "9999"})
QUANTITY = re.compile(rf"[-+(<>~]? ?{CURRENCY}? ?-?([0-9][0-9.,]*(?: [0-9]{{3}})*(?:[eE][-+]?[0-9]+)?) ?(\D{{0,12}})")
FEWEST_MEASUREMENTS = 10
"""With fewer distinct values, unknown text after the numbers makes labels: `1st`, `2 doors`."""
SHARE_OF_VALUES = 0.85
"""A column holds numbers or dates if this share of its other cells do."""
PLACEHOLDER_DAYS = word_set(
    "0001-01-01 1753-01-01 1899-12-30 1899-12-31 1900-01-01 1970-01-01 2099-12-31 2999-12-31 9999-12-31"
)
YEARS_APART = 8


def missing_words(view: ColumnView, is_personal: bool) -> list[Claim[Scalar]]:
    """The words and marks of a text column that mean "no value", in lower case.

    Among numbers or dates they have no other reading. Among labels, `unknown` may be an answer.
    """
    counts = view.counts.values
    words = UNKNOWN_WORDS | NOT_A_VALUE | ONLY_AMONG_VALUES | ZERO_DATES
    words |= {cell for cell in counts if not cell.strip("_")}
    words |= {cell.lower() for cell in counts if cell[:1] in "([" and cell[1:-1].lower() in words}
    others = {cell: n for cell, n in counts.items() if cell.lower() not in words}
    numbers = {cell: match for cell in others if (match := QUANTITY.fullmatch(cell))}
    if len(numbers) < FEWEST_MEASUREMENTS:
        numbers = {
            cell: match for cell, match in numbers.items() if not match[2] or units.is_known(units.canonical(match[2]))
        }
    values = sum(n for cell, n in others.items() if cell in numbers or dates.DATE.match(cell))
    among_values = bool(others) and values >= SHARE_OF_VALUES * sum(others.values())
    digits = {match[1] for match in numbers.values()}
    is_a_short_count = "1" in digits and "0" not in digits and len(digits) <= MOST_COUNTS_BESIDE_NONE
    may_be_zero = ZERO_WORDS if is_a_short_count else frozenset()
    if among_values:
        bare_units = {match[2].strip().lower() for match in numbers.values()}
        words |= {each for each in bare_units if len(each) > 1 and units.is_known(each)}
    else:
        words = frozenset(_words_among_labels(view, is_personal))
    if view.counts.complete:
        found = sorted(words.intersection(cell.lower() for cell in counts))
    else:
        lowered = f"SELECT DISTINCT lower({view.column}) AS word FROM {view.frame.rows(view.column)}"
        found = view.frame.db.values(f"FROM ({lowered}) WHERE word IN ({literals(sorted(words))}) ORDER BY 1")
    claims: list[Claim[Scalar]] = [
        from_values(word, proven=True)
        if (among_values and word not in may_be_zero) or word in NEVER_A_LABEL
        else from_values(word, _("It may also be a real answer."), proven=False)
        for word in found
    ]
    return claims + _lone_phrase(others, len(numbers))


def _lone_phrase(counts: dict[str, int], numbers: int) -> list[Claim[Scalar]]:
    """The one phrase among many distinct numbers, in whatever language. It may be a value, as `Unlimited` is.

    Numbers that are padded with zeros are codes, among which a word is one more code.
    """
    phrases = [cell for cell in counts if not re.search(r"\d", cell)]
    is_lone = len(phrases) == 1 and numbers >= max(FEWEST_MEASUREMENTS, SHARE_OF_VALUES * (len(counts) - 1))
    is_lone &= not any(re.match("0[0-9]", cell) for cell in counts)
    if not is_lone or re.fullmatch(FREE, phrases[0].lower()) or counts[phrases[0]] > sum(counts.values()) / 2:
        return []
    return [from_values(phrases[0].lower(), _("It is the only text among numbers, but may be a value."), proven=False)]


def _words_among_labels(view: ColumnView, is_personal: bool) -> set[str]:
    """The words for "no value", less those that the column's other labels give a meaning."""
    counts = view.counts
    words = set(UNKNOWN_WORDS | MARKS | SPREADSHEET_ERRORS) | {cell for cell in counts.values if not cell.strip("_")}
    if suggests(view.name, "status"):
        words.remove("error")
    if sum(bool(re.fullmatch("[A-Z]{3}", cell)) for cell in counts.values) > 10:
        words -= {"xna", "unk", "tba", "tbd"}
    if any("know" in cell.lower() for cell in counts.first(20)):
        words.add("refused")
    if not is_personal and not all(len(cell) <= 3 for cell in counts.first(20)):
        words |= {word.lower() for word in ("Na", "Nan") if counts.values.get(word, 0) >= 3}
    if "+" in counts.values:
        words -= {"-", "--"}
    if sum(bool(re.match(r"\D{0,4}[0-9]", cell)) for cell in counts.values) <= 1 < counts.distinct:
        words |= CODES_AMONG_WORDS
    return words


def placeholder_dates(view: ColumnView) -> list[Claim[Scalar]]:
    """The default dates of systems that lie far from a column's other dates."""
    column = view.column
    is_code = f"{column}::TIMESTAMP IN ({literals(sorted(PLACEHOLDER_DAYS))})"
    [(first, last, codes)] = view.frame.summary(
        f"""SELECT min(year({column})) FILTER (NOT {is_code}), max(year({column})) FILTER (NOT {is_code}),
            list(DISTINCT {column}::DATE::VARCHAR) FILTER ({is_code}) FROM {view.frame.rows(column)}"""
    )
    if not first:
        return []
    evidence = _("That is a system's default date, far from the others ({first} to {last}).", first=first, last=last)
    far = [code for code in codes or () if not first - YEARS_APART <= int(code[:4]) <= last + YEARS_APART]
    return [from_values(code, evidence, proven=False) for code in sorted(far)]
