"""Finding words in documents, in cells, and in the titles and headers of tables."""

import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from datavet.answering.context.context_map import TableInfo
from datavet.answering.context.documents import PASSAGE_CHARS, passages
from datavet.answering.context.terms import HAN, folded, han_pairs
from datavet.db.sql import literal, quoted

CELLS_OF_A_TABLE = 20
MOST_TERMS = 40


class Hit(NamedTuple):
    place: str
    text: str


def _patterns(query: str) -> list[str]:
    """Return a pattern for each word, in a syntax that Python and DuckDB share. A number must stand whole."""
    phrase = folded(query)
    terms = sorted({*han_pairs(phrase), *re.findall(rf"[^\W_{HAN}]+", phrase)})[:MOST_TERMS]
    return [f"(?:^|[^0-9]){term}(?:[^0-9]|$)" if term.isdigit() else term for term in terms]


def in_document(file: str, text: str) -> Iterator[Hit]:
    return (Hit(f"{file} at {start}", passage.strip()) for start, passage in passages(text))


def in_titles(table: TableInfo) -> Iterator[Hit]:
    """Yield what is written around a table's cells: its sheet's name, its titles and remarks, and its headers."""
    for part in (part for part in table.parts if isinstance(part, TableInfo) or part.is_view):
        about = " ".join(filter(None, [part.name, part.title, *part.notes]))
        yield from (Hit(f"About table {quoted(part.name)}", text.strip()) for __, text in passages(about))
    yield from (Hit(f"A header of table {quoted(table.name)}", column.name) for column in table.columns)


def cells_query(table: TableInfo, query: str) -> str | None:
    """Return the SQL for the distinct cells that have most of the words, each with its column and its row count."""
    patterns = _patterns(query)
    has_digits = any(map(str.isdigit, query))
    columns = [column.name for column in table.columns if has_digits or column.type == "VARCHAR"]
    if not (columns and patterns):
        return None
    names, cells = ", ".join(map(literal, columns)), ", ".join(f"{quoted(name)}::VARCHAR" for name in columns)
    stacked = f"SELECT unnest([{names}]) AS header, unnest([{cells}]) AS cell FROM {quoted(table.name)}"
    matches = " + ".join(f"regexp_matches(plain, {literal(pattern)})::INT" for pattern in patterns)
    return f"""SELECT header, cell, n FROM (
        SELECT *, strip_accents(lower(cell)) AS plain FROM (SELECT *, count(*) AS n FROM ({stacked}) GROUP BY ALL))
        WHERE {matches} > 0 ORDER BY {matches} DESC, length(cell), header, cell"""


def in_cell(table: TableInfo, column: str, cell: str, rows: int) -> Iterator[Hit]:
    place = f"In {quoted(table.name)}.{quoted(column)}, {rows} of {table.rows} rows"
    parts = [cell] if len(cell) <= PASSAGE_CHARS else (part for __, part in passages(cell))
    return (Hit(place, part) for part in parts)


def ranked(candidates: Iterable[Hit], query: str) -> list[Hit]:
    """Return those that match: first those with the whole phrase, then by how rare their matching words are.

    If any holds all the words, only such are returned.
    """
    phrase, patterns = folded(query), list(map(re.compile, _patterns(query)))
    whole = re.compile(re.escape(phrase) + ("(?![0-9])" if phrase[-1:].isdigit() else ""))
    found = []
    for hit in candidates:
        plain = folded(hit.text)
        if matched := [pattern for pattern in patterns if pattern.search(plain)]:
            found.append((hit, matched, whole.search(plain)))
    frequency = Counter(term for one in found for term in one[1])
    total = len(found)
    found.sort(key=lambda one: (not one[2], -sum(math.log(1 + total / frequency[term]) for term in one[1])))
    complete = [one for one in found if len(one[1]) == len(patterns)]
    return [one[0] for one in complete or found]
