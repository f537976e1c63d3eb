"""Column names: making them usable, and finding the one that a person meant."""

import re
import unicodedata
from collections.abc import Collection, Sequence

from datavet.db.sql import WHITESPACE
from datavet.errors import Refusal, suggestion
from datavet.text.translation import _

LINE = "__line"
"""The hidden column that holds a row's line or record number in its file."""
RESERVED = (LINE, "__part", "__unit", "__fold", "__copy", "__gaps")


def tidy(name: str) -> str:
    """Return the name on one line, trimmed, and in Unicode's composed form."""
    one_line = re.sub(r"\s*[\x00-\x1f\x7f]\s*", " ", name.replace("\u00a0", " "))
    return unicodedata.normalize("NFC", one_line.strip(WHITESPACE))


def unused(name: str, taken: Collection[str], joiner: str = ".") -> str:
    """Return `name`, numbered if it is reserved or among the lower-case names `taken`. DuckDB ignores case."""
    candidate, number = name, 0
    while candidate.lower() in taken or candidate.lower() in RESERVED:
        number += 1
        candidate = f"{name}{joiner}{number}"
    return candidate


def distinct_names(header: Sequence[str]) -> list[str]:
    """Return a distinct name for each header. As in pandas, blanks become `Unnamed: 3` and repeats `name.1`."""
    wanted = [tidy(cell) or f"Unnamed: {index}" for index, cell in enumerate(header)]
    taken, seen, names = {name.lower() for name in wanted}, set(RESERVED), []
    for name in wanted:
        names.append(unused(name, taken) if name.lower() in seen else name)
        seen.add(name.lower())
        taken.add(names[-1].lower())
    return names


def match_name(name: str, columns: Collection[str]) -> str | None:
    """Return the column with this name, or else one that differs only in case or outer spaces, or None."""
    if name in columns:
        return name
    wanted = tidy(name).casefold()
    return next((column for column in columns if column.casefold() == wanted), None)


def find_column(name: str, columns: Collection[str]) -> str:
    """Return the column that `match_name` finds. Raises `Refusal`, with a suggestion, if there is none."""
    if (found := match_name(name, columns)) is None:
        raise Refusal(_("There is no column {name}. {hint}", name=repr(name), hint=suggestion(name, columns)))
    return found


def words_in(name: str) -> list[str]:
    """Return a name's words in lower case: `customerID`, `Customer Id` and `customer_id` give `customer`, `id`."""
    plain = "".join(c for c in unicodedata.normalize("NFKD", name) if not unicodedata.combining(c))
    spaced = re.sub(r"(?<=[a-z])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z]{2})", " ", plain)
    return re.findall(r"[^\W\d_]+|\d+", spaced.lower())


def word_set(words: str) -> frozenset[str]:
    return frozenset(words.split())
