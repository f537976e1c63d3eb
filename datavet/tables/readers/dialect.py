"""Telling a delimited file's separator and quoting from its first lines."""

import io
import re
from collections import Counter
from itertools import islice

from datavet.tables.readers.csv_rows import Syntax
from datavet.tables.readers.one_column import are_columns_of_words
from datavet.values.numbers.grammar import NUMBER

SEPARATORS = ("\t", ";", ",", "|")
RARE_SEPARATORS = ("^", "~", "\x1f", "\x01", ":", " ")
DECLARATION = re.compile(r'"?sep=(.)"?[,;\t]*\r?(?:\n|\r)', re.IGNORECASE)
QUOTED_NAMES = re.compile(r'"[^"\r\n]*"(?: "[^"\s][^"\r\n]*")+[\r\n]')
"""A header as R's `write.table` saves it. Commas in the quoted text below it are then no separators."""


def syntax_of(sample: str, given: str | None, recorded: str | None) -> Syntax:
    """Return the separator and quoting of a file that starts with `sample`.

    `given` is the user's separator. `recorded` is an earlier file's, which wins a tie.
    """
    declared = DECLARATION.match(sample)
    separator = given or (declared[1] if declared and declared[1] != '"' else _separator(sample, recorded))
    mark = re.escape(separator)
    single = len(re.findall(rf"(?:^|{mark})'[^'\n]*'(?={mark}|\r?$)", sample, re.MULTILINE))
    quote = "'" if single > max(sample.count('"'), sample.count("\n") / 2) and separator != "'" else '"'
    spaced = len(re.findall(rf'{mark} +"[^"\n]*"(?={mark}|\r?$)', sample, re.MULTILINE))
    return Syntax(separator, quote, space_before_quotes=spaced > sample.count('"') / 8)


def _rows(sample: str, separator: str) -> list[list[str]]:
    rows = Syntax(separator, space_before_quotes=True).reader(io.StringIO(sample, newline=""))
    return [row for row in islice(rows, 500) if any(cell.strip() for cell in row)]


def _separator(sample: str, recorded: str | None) -> str:
    """Return the separator that fits best or, for a table of one column, a character that splits nothing."""
    if QUOTED_NAMES.match(sample):
        header, *body = _rows(sample, " ")
        if sum(len(row) - len(header) in (0, 1) for row in body) > len(body) / 2:
            return " "
    candidates = dict.fromkeys([recorded or "\t", *SEPARATORS])
    scores = {candidate: _score(sample, candidate) for candidate in candidates if candidate in sample}
    best = max(scores, key=scores.__getitem__, default=None)
    if best and scores[best] > 0:
        # Commas that stand in every row but the header are decimal marks.
        is_spaced = len(_rows(sample, best)[0]) == 1 and _splits_into_a_table(_rows(sample, " "))
        return " " if is_spaced and best == "," else best
    for separator in RARE_SEPARATORS:
        if separator in sample and _splits_into_a_table(_rows(sample, separator)):
            return separator
    return " " if " " in sample and are_columns_of_words(_rows(sample, " ")[:-1]) else absent_separator(sample)


def absent_separator(sample: str) -> str:
    """Return a separator that leaves each line whole."""
    return next(mark for mark in (*SEPARATORS, "\x1f", "\x1e") if mark not in sample or mark == "\x1e")


def _score(sample: str, separator: str) -> float:
    """Return how well a separator fits, or 0 if it does not.

    It fits when rows have one width, a row of names has it too, and the cells hold no other separator.
    """
    rows = _rows(sample, separator)
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0
    width, count = max(widths.items(), key=lambda item: (item[1], item[0]))
    table = [row for row in rows if len(row) == width]
    share = count / len(rows)
    named = any(cell.strip() and not NUMBER.fullmatch(cell.strip()) for cell in table[0])
    if len(rows[0]) == 1 and separator == "," and not named and width == 2:
        return 0
    if len(rows[0]) == 1 and share < 0.5 and (not named or count < 2 or (table != rows[-count:] and count < 4)):
        return 0
    cells = [cell.strip() for row in table[:50] for cell in row]
    others = [other for other in SEPARATORS if other != separator]
    impure = sum(
        cell.endswith('"') or (any(other in cell for other in others) and not NUMBER.fullmatch(cell)) for cell in cells
    )
    return share * (1.5 - impure / len(cells)) * (1 if len(rows[0]) > 1 else 0.8) * (1 + min(width, 20) / 100)


def _splits_into_a_table(rows: list[list[str]]) -> bool:
    """Whether the rows form a table with a column of numbers. The header may be one cell short, as R writes it."""
    if len(rows) < 3 or len(rows[0]) < 2 or len(rows[1]) - len(rows[0]) not in (0, 1):
        return False
    header, *body = rows[:-1]
    if any(len(row) != len(body[0]) for row in body) or any(map(NUMBER.fullmatch, header)):
        return False
    if len(header) < len(body[0]) and len({row[0] for row in body}) < len(body):
        return False
    return any(
        all(map(NUMBER.fullmatch, column)) for column in zip(*(row[-len(header) :] for row in body), strict=True)
    )
