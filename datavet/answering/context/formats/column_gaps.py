"""The gaps between the columns of a PDF's table, which its text gives as single spaces."""

import sys
from typing import Any

import pypdfium2

OF_HEIGHT, OF_A_LETTER = 0.5, 1.3
"""A wide gap is more than both. A space is a quarter of a line's height or, in a typewriter's font, one letter."""


def with_gaps(page: Any, text: str) -> str:
    """Return the text of one of pdfium's text pages, with two spaces wherever words stand far apart."""
    codes = (pypdfium2.raw.FPDFText_GetUnicode(page, at) for at in range(page.count_chars()))
    characters = [chr(min(code, sys.maxunicode)) for code in codes]
    plain = "".join(characters).split("\r\n")
    for at in (at for at in range(1, len(characters) - 1) if characters[at] == " "):
        (left, bottom, end, top), (start, __, right, __) = (page.get_charbox(at + step, loose=True) for step in (-1, 1))
        if start - end > max(OF_HEIGHT * (top - bottom), OF_A_LETTER * min(end - left, right - start)) > 0:
            characters[at] = "  "
    # The characters include those beyond the page's edge, which the text leaves out.
    spaced = dict(zip(plain, "".join(characters).split("\r\n"), strict=True))
    return "\r\n".join(spaced.get(line, line) for line in text.split("\r\n"))
