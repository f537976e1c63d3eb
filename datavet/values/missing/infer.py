"""Recognising words and dates that stand for a missing value, such as `unknown` and 1900-01-01."""

import re
from collections.abc import Iterable

from datavet.db.column_view import ColumnView
from datavet.db.names import word_set
from datavet.db.sql import literals
from datavet.records import Scalar
from datavet.text.translation import _
from datavet.values.cells import FEWEST_DISTINCT, MOSTLY, DistinctCells
from datavet.values.claims import Claim, from_values
from datavet.values.dates import grammar as dates
from datavet.values.missing.marks import mark_among_values, null_words_as_labels
from datavet.values.missing.words import (
    ALSO_NAMES,
    MARKS,
    NOT_A_VALUE,
    NULL_WORDS,
    ONLY_AMONG_VALUES,
    SPREADSHEET_ERRORS,
    UNKNOWN_WORDS,
)
from datavet.values.numbers import units
from datavet.values.numbers.grammar import CURRENCY
from datavet.values.numbers.quantities import FREE
from datavet.values.vocabulary import suggests

NEVER_A_LABEL = SPREADSHEET_ERRORS | {"?", "??", "???"}
ZERO_DATES = frozenset({"0000-00-00", "00/00/0000"})
CODES_AMONG_WORDS = frozenset({"-1", "-9", "-99", "-999", "999", "9999"})
QUANTITY = re.compile(rf"[-+(<>~]? ?{CURRENCY}? ?-?([0-9][0-9.,]*(?: [0-9]{{3}})*(?:[eE][-+]?[0-9]+)?) ?(\D{{0,12}})")
MOST_PHRASES = 5
FEWEST_REPEATS = 3
TWO_NUMBERS = re.compile(r"[0-9](?:[^0-9.,]|[.,][^0-9])[^0-9]*[0-9]")
RANGE = re.compile(r"[0-9.,]+ ?(?:[-–~+]|to) ?[0-9.,]+[^0-9]*")
PLACEHOLDER_DAYS = word_set(
    "0001-01-01 1753-01-01 1899-12-30 1899-12-31 1900-01-01 1970-01-01 2099-12-31 2999-12-31 9999-12-31"
)
YEARS_APART = 8


def missing_words(view: ColumnView, is_personal: bool, holds_values: bool = False) -> list[Claim[Scalar]]:
    """The words and marks of a text column that mean "no value", in lower case.

    Among numbers or dates they have no other reading. Among labels, `unknown` may be an answer.
    `holds_values` says that the column has been claimed for numbers or dates.
    """
    counts = view.counts.values
    words = UNKNOWN_WORDS | NULL_WORDS | NOT_A_VALUE | ONLY_AMONG_VALUES | ZERO_DATES
    words |= {cell for cell in counts if not cell.strip("_")}
    words |= {cell.lower() for cell in counts if cell[:1] in "([" and cell[1:-1].lower() in words}
    others = DistinctCells(view.name, {cell: rows for cell, rows in counts.items() if cell.lower() not in words})
    numbers = {cell: match for cell in others.counts if (match := QUANTITY.fullmatch(cell))}
    unknown = {match[2] for match in numbers.values() if match[2] and not units.is_known(units.canonical(match[2]))}
    if len(numbers) < FEWEST_DISTINCT or len(unknown) > MOST_PHRASES:
        # Unknown text makes labels of a few numbers (`2 doors`), and of any number if it varies (`19-Dec`).
        numbers = {cell: match for cell, match in numbers.items() if match[2] not in unknown}
    values = [cell for cell in others.counts if cell in numbers or dates.DATE.match(cell)]
    among_values = holds_values or (bool(values) and others.are_mostly(values))
    if among_values:
        bare_units = {match[2].strip().lower() for match in numbers.values()}
        words |= {unit for unit in bare_units if len(unit) > 1 and units.is_known(unit)}
    else:
        words = frozenset(_words_among_labels(view, is_personal))
    spellings: Iterable[str] = (cell for cell in counts if cell.lower() in words)
    if not view.counts.complete:
        distinct = f"SELECT DISTINCT {view.column} AS word FROM {view.frame.rows(view.column)}"
        spellings = view.frame.db.values(f"FROM ({distinct}) WHERE lower(word) IN ({literals(sorted(words))})")
    claims: dict[str, Claim[Scalar]] = {}
    for cell in sorted(spellings):
        word = cell.lower()
        if among_values:
            claims[word] = Claim(**mark_among_values(cell, values).model_dump(include=set(Claim.model_fields)))
        else:
            is_proven = word in NEVER_A_LABEL
            claims[word] = from_values(word, "" if is_proven else _("It may also be a real answer."), proven=is_proven)
    unlisted = _phrases(others, len(numbers)) if among_values else _lone_code(others)
    return [claims[word] for word in sorted(claims)] + unlisted


def _lone_code(cells: DistinctCells) -> list[Claim[Scalar]]:
    """The one bare number that recurs among many cells of several parts, as `-1` does among `$40K-$60K`."""
    bare = [cell for cell in cells.counts if re.fullmatch("-?[0-9]+", cell)]
    if len(bare) != 1 or cells.counts[code := bare[0]] < FEWEST_REPEATS:
        return []
    compounds = [cell for cell in cells.counts if TWO_NUMBERS.search(cell)]
    if len(compounds) < max(FEWEST_DISTINCT, MOSTLY * len(cells.counts)):
        return []
    # Beside `1-5` and `6-10`, 0 is one more band.
    has_peers = sum(bool(RANGE.fullmatch(cell)) for cell in compounds) > len(compounds) / 2
    if has_peers and not re.fullmatch("-[0-9]+|9{3,}", code):
        return []
    return [from_values(code, _("It is the only bare number among cells that have several parts."), proven=False)]


def _phrases(cells: DistinctCells, numbers: int) -> list[Claim[Scalar]]:
    """The few phrases among many distinct numbers, in whatever language. One may be a value, as `Unlimited` is.

    Numbers that are padded with zeros are codes, among which a word is one more code.
    """
    phrases = {cell.lower() for cell in cells.counts if not re.search(r"\d", cell)}
    are_codes = any(re.match("0[0-9]", cell) for cell in cells.counts)
    if len(phrases) > MOST_PHRASES or numbers < FEWEST_DISTINCT or are_codes:
        return []
    evidence = _("It is text among numbers, but may be a value.")
    return [from_values(phrase, evidence, proven=False) for phrase in sorted(phrases) if not re.fullmatch(FREE, phrase)]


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
        words |= {word.lower() for word in ALSO_NAMES if counts.values.get(word, 0) >= 3}
    # A source with real nulls keeps such words as it was read.
    labels = null_words_as_labels([cell for cell in counts.first(50) if cell.lower() not in NULL_WORDS])
    words |= {cell.lower() for cell in counts.values if cell.lower() in NULL_WORDS and cell not in labels}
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
