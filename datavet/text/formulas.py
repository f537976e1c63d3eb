"""The one rule for text in a CSV file that people open: a cell that a spreadsheet could run gets an apostrophe."""

import re

from datavet.text.formatting import counted
from datavet.text.translation import _

_CALL = r"(?:[A-Za-z][A-Za-z0-9._]*|[^\x00-\x7f])\s*\("
_CELL = r"[-+－＋].*\b[A-Za-z]{1,3}\$?[0-9]+\b|[@＠].*\b[A-Z]{1,3}\$?[0-9]+\b"
"""After `@`, small letters are a user's name, as in `@ann99`."""
_REFERENCE = r"\b[Rr][0-9]*[Cc][0-9]+\b|[A-Za-z]:\$?[A-Za-z]{1,3}\b|[!|]\S|\["
_ARITHMETIC = r"[0-9)] *[+*^&] *[0-9(]"
FORMULA = rf"(?s)^\s*(?:[=＝]+[^=＝]|{_CELL}|[-+@－＋＠].*(?:{_CALL}|{_REFERENCE}|{_ARITHMETIC}))"
"""It means the same to Python and to RE2. `=1+1`, `-A1` and `@SUM(1)` match, and `@ann`, `-ve` and `+44 20` do not."""


def is_a_formula(cell: object) -> bool:
    return isinstance(cell, str) and bool(re.match(FORMULA, cell, re.ASCII))


def escaped(cell: object) -> object:
    return f"'{cell}" if is_a_formula(cell) else cell


def escape_notes(file: str, cells: int) -> list[str]:
    """Return the note that so many cells of a file were escaped, if any were."""
    if not cells:
        return []
    return [
        _(
            "In {file}, an apostrophe was put before {cells} that a spreadsheet would run as a formula.",
            file=file,
            cells=counted(cells, "cell"),
        )
    ]
