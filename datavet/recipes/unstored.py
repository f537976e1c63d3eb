"""A frame without rows, over which steps give SQL that suits any table."""

import unicodedata
from collections.abc import Callable, Iterable
from dataclasses import dataclass

from datavet.db.frame import Column, Frame, computed, lineage
from datavet.db.types import ColumnType


def only_ascii_letters(texts: Iterable[str | None]) -> bool:
    """Whether no character beyond ASCII may be a letter. One that this Python does not know may be."""
    signs = {sign for text in texts if text and not text.isascii() for sign in text if not sign.isascii()}
    return not any(sign.isalpha() or unicodedata.category(sign) == "Cn" for sign in signs)


@dataclass(frozen=True)
class UnstoredFrame(Frame):
    """It computes nothing ahead."""

    ascii_columns: frozenset[str] = frozenset()
    """The file's columns that are known to have only ASCII letters in all the rows that the SQL will read."""

    def has_only_ascii_letters(self, text: Column) -> bool:
        """Whether it comes from such columns, by SQL that writes no other letter."""
        columns = lineage([text])
        origins = {column.origin for column in columns} - {""}
        return bool(origins) and origins <= self.ascii_columns and only_ascii_letters(column.sql for column in columns)

    def parsed(self, text: Column, parse: Callable[[str], str], kind: ColumnType) -> Column:
        return computed(parse(str(text)), kind, text)
