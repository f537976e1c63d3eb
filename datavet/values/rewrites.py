"""Rewriting a cell into a spelling that a grammar reads, the same way in Python and in SQL."""

import re
from collections.abc import Collection, Iterable

from datavet.db.sql import literal, translated
from datavet.records import Record

FULL_WIDTH, NARROW = "０１２３４５６７８９．，－％", "0123456789.,-%"


class Rewrite(Record):
    """The first match of `old` becomes `new`. The pattern means the same to Python and to RE2."""

    old: str
    new: str
    assumes: str = ""
    """What it takes for granted, if it changes more than the spelling. Its cells are then listed among the changes."""


def narrowed(text: str) -> str:
    """Return the text with full-width digits and marks as ASCII."""
    return text if text.isascii() else text.translate(str.maketrans(FULL_WIDTH, NARROW))


def narrowed_sql(text: str) -> str:
    return translated(text, FULL_WIDTH, NARROW)


def rewritten(cell: str, rewrites: Collection[Rewrite]) -> str:
    cell = narrowed(cell) if rewrites else cell
    for rewrite in rewrites:
        cell = re.sub(rewrite.old, rewrite.new, cell, count=1)
    return cell


def rewritten_sql(text: str, rewrites: Collection[Rewrite]) -> str:
    text = narrowed_sql(text) if rewrites else text
    for rewrite in rewrites:
        text = f"regexp_replace({text}, {literal(rewrite.old)}, {literal(rewrite.new)})"
    return text


def those_that_apply(rewrites: Iterable[Rewrite], cells: Iterable[str]) -> tuple[Rewrite, ...]:
    """Return the rewrites that change some of these cells, when they run in this order."""
    texts, found = [narrowed(cell) for cell in cells], []
    for rewrite in rewrites:
        if any(map(re.compile(rewrite.old).search, texts)):
            found.append(rewrite)
            texts = [rewritten(text, [rewrite]) for text in texts]
    return tuple(found)
