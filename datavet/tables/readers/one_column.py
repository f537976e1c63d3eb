"""Telling one column whose cells hold spaces, commas or colons from the columns that such a mark would part."""

import re
from collections import Counter
from collections.abc import Sequence
from itertools import pairwise

from datavet.errors import InputError
from datavet.tables.layout.cell_kinds import NO_VALUE, heads_a_table, is_value
from datavet.tables.layout.grid import Row
from datavet.tables.layout.remarks import REMARK
from datavet.tables.readers.aligned import is_figure
from datavet.tables.readers.empty_columns import JOINED_WORDS
from datavet.text.formatting import shown
from datavet.text.translation import _
from datavet.values.dates.grammar import DATE, MONTHS, TIME
from datavet.values.numbers import units
from datavet.values.numbers.grammar import NUMBER, SYMBOL, YEAR_DIGITS
from datavet.values.vocabulary import suggests

INSIDE_CELLS = (" ", ",", ":")
"""The separators that a program may leave unquoted in a table's only column."""
WITH_A_MONTH = re.compile(rf"(?:[0-9]{{1,2}}\S* )?(?P<month>[^\W\d]+)\.? (?:[0-9]{{1,2}}\S* )?{YEAR_DIGITS}")
QUOTED_ROW = re.compile(r'(?<=\n)"(?:[^"]|"")*+"(?=\r?$)', re.MULTILINE)
"""A row that is one quoted cell, perhaps of several lines. Its spaces part nothing."""
SAMPLE_LINES = 200
MOST_TITLES = 10
FEWEST_EVEN_ROWS = 8
MOST_GROUPS = 4
"""Of the digits of a card or a telephone."""
MOST = 0.8
QUANTITIES = ("amount", "often_zero", "never_negative", "signed")
"""The concepts whose words head a column of numbers."""


def is_one_column(sample: str, separator: str, is_csv: bool) -> bool:
    """Return whether a text that `separator` would split is one column.

    Raises `InputError` if it reads as well either way. Spaces are doubted only in a file that is named as CSV.
    """
    sample = QUOTED_ROW.sub("", sample[:50_000]) if separator == " " else sample[:50_000]
    lines = [line.strip() for line in sample.splitlines()[:SAMPLE_LINES]]
    if separator not in INSIDE_CELLS or (separator == "," and "," in lines[0]):
        return False
    filled = [line for line in lines if line.strip('"').lower() not in NO_VALUE]
    if len(filled) < 2 or '"' in filled[0] + filled[1]:
        return False
    if _has_one_value_a_line(filled, separator):
        return True
    if separator == "," and _commas_may_be_prose(lines):
        raise _ambiguity(lines[1], "comma")
    if separator != " " or not is_csv or not (rows := _rows_of_words(filled)) or _are_columns(rows[0], rows[1:]):
        return False
    if _is_one_name(rows[0]):
        return True
    if len(rows) == len(filled) and _are_too_even_for_phrases(rows):
        return False
    raise _ambiguity(" ".join(rows[1]), "space")


def are_columns_of_words(rows: Sequence[Sequence[str]]) -> bool:
    """Return whether rows of words, with no numbers to show it, are too long and too even to be single cells."""
    is_even = len(rows) > FEWEST_EVEN_ROWS and len({*map(len, rows)}) == 1 and len({*rows[0]}) == len(rows[0]) > 1
    return is_even and (
        (len(rows[0]) > 3 and not _is_one_name(rows[0])) or bool(JOINED_WORDS.search(" ".join(rows[0])))
    )


def _ambiguity(line: str, separator: str) -> InputError:
    return InputError(
        _(
            "A line such as {line} may be one cell or several. Set --separator {separator} to split the lines, or "
            "--separator tab to read them as one column.",
            line=shown(line),
            separator=separator,
        )
    )


def _has_one_value_a_line(lines: Sequence[str], separator: str) -> bool:
    """Whether the lines below a header are values of one kind, such as weights. `12 m` and `9 f` are not."""
    first = next((at for at, line in enumerate(lines[:MOST_TITLES]) if _kind(line)), 0)
    if not first or ("," if separator == "," else "  ") in lines[first - 1]:
        return False
    body = lines[first:]
    [(kind, count)] = Counter(map(_kind, body)).most_common(1)
    is_telling = kind != "number" or _are_grouped_thousands(lines[first - 1], body)
    may_be_labels = all(re.search(r" [^\W\d]$", line) for line in body)
    return bool(kind) and is_telling and count >= (1 if may_be_labels else MOST) * len(body)


def _are_grouped_thousands(header: str, lines: Sequence[str]) -> bool:
    """`1 200` may be two numbers, and `12 045` a number and a code. `12 000` and `12 045,5` are neither."""
    if not any(re.search(" 0[0-9]", line) for line in lines):
        return False
    is_even = len({len(line.split()) for line in (header, *lines)}) == 1
    return not is_even or _names_an_amount(header) or any(re.search(" 000| 0[0-9]{2}[.,]", line) for line in lines)


def _names_an_amount(name: str) -> bool:
    return suggests(name, *QUANTITIES) and not suggests(name, "identifier", "code", "numbering")


def _kind(line: str) -> str:
    """Return what a whole line is: a moment, a number, or the dimension or the symbol of an amount. Or nothing."""
    dated = WITH_A_MONTH.fullmatch(line)
    if (dated and dated["month"].lower() in MONTHS) or (":" in line and (TIME.match(line) or DATE.match(line))):
        return "moment"
    if "  " in line:
        return ""
    if NUMBER.fullmatch(line):
        return symbol[0] if (symbol := re.search(SYMBOL, line)) else "number"
    amount = re.fullmatch(r"(.*?[0-9]) ([^0-9]+[23]?)", line)
    is_an_amount = amount and NUMBER.fullmatch(amount[1]) and " " not in amount[1]
    return units.dimension(units.canonical(amount[2])) if amount and is_an_amount else ""


def _commas_may_be_prose(lines: Sequence[str]) -> bool:
    """Whether the first line may head cells such as `Lee, Ann`, and need not be a title above a table."""
    if len(lines) < 3 or not all(lines[:3]) or "," not in lines[1] or any(re.search(r",\S|,$", line) for line in lines):
        return False
    is_headed = lines[1].islower() and not any(map(str.islower, lines[2:]))
    if is_headed or REMARK.match(lines[0]):
        return False
    second, third = (Row(at, lines[at].split(",")) for at in (1, 2))
    return not heads_a_table(second, third) and sum(map(is_value, second.texts)) < 2


def _rows_of_words(lines: Sequence[str]) -> list[list[str]]:
    """Return the words of a header and of the lines of one length below it, or nothing if spaces pad them."""
    rows = [line.split() for line in lines]
    [(width, __)] = Counter(map(len, rows[1:])).most_common(1)
    first = next((at for at, row in enumerate(rows) if len(row) == width and any(map(is_figure, row))), 0)
    if not first or any("  " in line for line in lines[first - 1 :]):
        return []
    return [rows[first - 1], *(row for row in rows[first:] if len(row) == width)]


def _are_columns(header: Sequence[str], rows: Sequence[Sequence[str]]) -> bool:
    """Whether the words are more than a phrase around one number, as `12 Elm St`, `10 to 20` and `555 0142` are."""
    columns = list(zip(*rows, strict=True))
    values = [at for at, cells in enumerate(columns) if sum(map(is_figure, cells)) >= MOST * len(cells)]
    if len(header) == len(columns) and (len(header) > MOST_GROUPS or JOINED_WORDS.search(" ".join(header))):
        return True
    if len(rows) > 2 and all(a.isdecimal() and b == str(int(a[-18:]) + 1) for a, b in pairwise(columns[0])):
        return len(set(columns[1])) > 1 or len(values) > 1 or len(columns) > 2
    if len(values) > 1:
        is_a_code = all(len({*map(len, cells)}) == 1 and cells[0].isdigit() and cells[0][2:] for cells in columns)
        is_a_range = len(columns) == 3 and values == [0, 2] and len(set(columns[1])) == 1
        return not (is_a_code or is_a_range or all(NUMBER.fullmatch(" ".join(row)) for row in rows))
    if len(header) == len(columns) == 2 and values and not _is_one_name(header):
        return _are_a_label_and_its_number(header, columns, values[0])
    is_whole = all(cell.isdigit() for at in values for cell in columns[at] if is_figure(cell))
    return len(header) > 3 or (len(header) == 3 and (values == [1] or not is_whole))


def _are_a_label_and_its_number(header: Sequence[str], columns: Sequence[Sequence[str]], at: int) -> bool:
    """Whether each of two words heads its own column, as in `name score`, and not a phrase such as `EU 42`."""
    numbers, labels = columns[at], set(columns[1 - at])
    if len(labels) < 2 or any(units.is_known(label.lower()) or units.is_currency(label) for label in labels):
        return False
    name_their_rows = len(labels) == len(numbers) and not all(map(str.isupper, labels))
    if at and (suggests(header[0], "name") or (_names_an_amount(header[1]) and name_their_rows)):
        return True
    are_measured = len(numbers) >= FEWEST_EVEN_ROWS and any(number.startswith("-") for number in numbers)
    return are_measured or sum("_" in label for label in labels) > 1


def _are_too_even_for_phrases(rows: Sequence[Sequence[str]]) -> bool:
    """Whether many lines have as many words as their header, over two, and differ in each, as no phrases do."""
    if len(rows) <= FEWEST_EVEN_ROWS or not len(rows[0]) == len(rows[1]) > 2:
        return False
    columns = list(zip(*rows[1:], strict=True))
    return all(len(set(cells)) > 1 for cells in columns) and not all(is_figure(cells[0]) for cells in columns)


def _is_one_name(words: Sequence[str]) -> bool:
    """Whether the words are written as one name is, as in `Street address` or `size (EU)`."""
    return words[-1].startswith(("(", "[")) or (words[0].istitle() and all(map(str.islower, words[1:])))
