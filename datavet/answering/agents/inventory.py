"""Describing tables and documents to the analyst. The room goes to what the question needs."""

import math
import re
from collections.abc import Iterator, Sequence
from enum import IntEnum

from datavet.agents.quoting import page, quote
from datavet.answering.context.context_map import ColumnInfo, DocumentInfo, Member, TableInfo
from datavet.answering.context.formats.convert import DOCUMENTS
from datavet.answering.context.table_names import extension_of, stem_of
from datavet.answering.context.terms import best_first, relevance
from datavet.db.sql import quoted
from datavet.text.formatting import counted, shortened

Item = TableInfo | DocumentInfo
MOST_NOTE_CHARS = 1_200
MEMBERS_NAMED = 8
LEADING_ITEMS = 3
SHORT_PATH = 30
BRIEF_BYTES = 600
"""What an item gets at first. It is all that one gets which has nothing to do with the question, where others do."""
RELEVANT_SHARE = 0.3
"""Of the best item's score."""


class Detail(IntEnum):
    """How much the briefing says about a table or a document."""

    NAME = 0
    COLUMNS = 1
    VALUES = 2


def byte_length(text: str) -> int:
    return len(text.encode())


def sql_name(name: str) -> str:
    """Return the name, quoted if SQL needs that."""
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else quoted(name)


def _typed_name(column: ColumnInfo) -> str:
    return f"{sql_name(column.name)} {column.type}"


def _column_text(column: ColumnInfo) -> str:
    line = _typed_name(column) + (f", {column.missing} null" if column.missing else "")
    if column.complete:
        return f"{line}: only {', '.join(map(quote, column.values)) or 'nulls'}"
    if column.type != "VARCHAR":
        return f"{line}: {column.min} to {column.max}"
    return f"{line}: about {column.distinct} values, such as {', '.join(map(quote, column.values[:3]))}"


def _words_of_column(column: ColumnInfo) -> list[tuple[float, str]]:
    return [(2, column.name), *((1.5, value) for value in column.values if isinstance(value, str))]


def _words_of_name(part: TableInfo | Member) -> list[tuple[float, str]]:
    return [(3, f"{part.name} {part.file} {part.title}"), (0.5, " ".join(part.notes))]


def _words(item: Item) -> list[tuple[float, str]]:
    """Return the texts by which an item is ranked, with their weights."""
    if isinstance(item, DocumentInfo):
        return [(3, item.file), (1, item.opening), *((1.5, text) for __, text in item.headings)]
    named = [words for part in item.parts for words in _words_of_name(part)]
    return [*named, *(words for column in item.columns for words in _words_of_column(column))]


def _column_lines(table: TableInfo, with_values: bool, question: str, room: float) -> Iterator[str]:
    """Yield the columns in about `room` bytes. In a wide table, those that the question touches come first."""
    columns = table.columns
    full = [_column_text(column) if with_values else _typed_name(column) for column in columns]
    joiner = "\n  " if with_values else ", "
    if byte_length(joiner.join(full)) <= room:
        yield joiner.join(full)
        return
    order = list(dict.fromkeys([0, *best_first(question, list(map(_words_of_column, columns)))]))
    brief = [sql_name(column.name) for column in columns]
    detailed: list[int] = []
    named: list[int] = []
    left = max(room - byte_length(", ".join(brief)), room / 2)
    for at in order:
        if not detailed or byte_length(full[at]) <= left:
            detailed.append(at)
            left, room = (size - byte_length(full[at]) - 3 for size in (left, room))
    for at in order:
        if at not in detailed and (room := room - byte_length(brief[at]) - 2) >= 0:
            named.append(at)
    yield joiner.join(full[at] for at in sorted(detailed))
    unnamed = len(columns) - len(detailed) - len(named)
    if rest := [*(brief[at] for at in sorted(named)), *([f"{unnamed} more columns"] if unnamed else [])]:
        yield f"Also {', '.join(rest)}"


def _reading_text(notes: Sequence[str], most_chars: float = MOST_NOTE_CHARS) -> str:
    return f"Reading it: {quote(shortened(' '.join(notes), int(min(most_chars, MOST_NOTE_CHARS))))}"


def _members_text(table: TableInfo, question: str, most: int) -> str:
    """Return the names of a family's files, or of those that the question touches most."""
    members = table.members
    words = list(map(_words_of_name, members))
    if members[most:]:
        scores = relevance(question, words)
        least = min(scores)
        most = max(2, min(most, sum(score > least for score in scores)))
    names = [sql_name(members[at].name) for at in sorted(best_first(question, words)[:most])]
    more = f" and {len(members) - most} more" if members[most:] else ""
    return f"Column {sql_name(table.file_column)} names each row's file. Each is also a table: {', '.join(names)}{more}"


def member_text(table: TableInfo, member: Member, send_values: bool) -> str:
    """Return the description of one of a family's files."""
    opening = (
        f"{sql_name(member.name)} ({member.file}, {counted(member.rows, 'row')}) is a part of {sql_name(table.name)}."
    )
    return f"{opening} {_reading_text(member.notes)}" if member.notes and send_values else opening


def _is_named_after_its_file(table: TableInfo) -> bool:
    return bool(table.members) or stem_of(table.file) in table.name


def table_text(table: TableInfo, detail: Detail, send_values: bool, question: str = "", room: float = math.inf) -> str:
    """Return a table's description at this level of detail, in about `room` bytes."""
    # A long path is worth its room only where the name does not give the file away.
    facts = (
        [table.file]
        if detail == Detail.VALUES or len(table.file) <= SHORT_PATH or not _is_named_after_its_file(table)
        else []
    )
    facts += [*([f"{len(table.members)} like files"] if table.members else []), counted(table.rows, "row")]
    if send_values and table.title and not table.name.endswith(table.title):
        facts.append(quote(shortened(table.title, 100)))
    opening = f"{sql_name(table.name)} ({', '.join(facts)})"
    members = [_members_text(table, question, MEMBERS_NAMED)] if table.members else []
    if detail == Detail.NAME:
        return "\n  ".join([opening, *members])
    if detail == Detail.COLUMNS or not send_values:
        return "\n  ".join([f"{opening}: {'. '.join(_column_lines(table, False, question, room))}", *members])
    remarks = [_reading_text(table.notes, max(room / 3, 200))] if table.notes else []
    if len(table.members) <= MEMBERS_NAMED:
        own = (member for member in table.members if member.notes)
        remarks += [f"{sql_name(one.name)}: {_reading_text(one.notes, max(room / 16, 150))}" for one in own]
    columns = _column_lines(table, True, question, max(room - sum(map(byte_length, remarks)), room / 2))
    return "\n  ".join([opening, *members, *columns, *remarks])


def document_text(
    document: DocumentInfo, detail: Detail, send_values: bool, question: str = "", room: float = math.inf
) -> str:
    """Return a document's description at this level of detail. Of many headings, it has those that matter most."""
    opening = " ".join([f"{document.file} ({document.chars:,} characters)", *document.notes])
    # A file of another kind may be a key or a program's settings, which the question does not need.
    if detail == Detail.NAME or not send_values or extension_of(document.file) not in DOCUMENTS:
        return opening
    most = int(min(30, room / 100)) if detail == Detail.VALUES else 5
    order = best_first(question, [[(1, text)] for __, text in document.headings])
    shown = [document.headings[at] for at in sorted(order[:most])]
    outline = "; ".join(f"{quote(text)} at {at}" for at, text in shown)
    start = [f"It starts: {quote(document.opening[: int(min(room / 3, 600))])}"] if detail == Detail.VALUES else []
    return "\n  ".join([opening, *([f"Headings: {outline}"] if outline else []), *start])


def _key(item: Item) -> tuple[str, str]:
    return ("table", item.name) if isinstance(item, TableInfo) else ("document", item.file)


def _scored(question: str, items: Sequence[Item]) -> list[tuple[Item, float]]:
    """Return the items to list with their scores, best first. A family stands for its files, unless one stands out."""
    words = list(map(_words, items))
    scores = relevance(question, words)
    scored = [(items[at], scores[at]) for at in best_first(question, words)]
    by_name = {_key(item): score for item, score in scored}
    hidden = set()
    for family in (item for item in items if isinstance(item, TableInfo)):
        tables = [("table", member.name) for member in family.members if not member.is_view]
        # The first document stays, as a sample of them all.
        documents = [("document", file) for file in family.files[1:] if len(family.members) > MEMBERS_NAMED]
        for keys in (tables, [key for key in documents if key in by_name]):
            least = min((by_name[key] for key in keys), default=0)
            hidden |= {key for key in keys if by_name[key] == least}
    return [(item, score) for item, score in scored if _key(item) not in hidden]


def ranks(question: str, items: Sequence[Item]) -> dict[str, int]:
    """Return each listed table's place among the items, from 0 for the one that the question needs most."""
    return {item.name: at for at, (item, __) in enumerate(_scored(question, items)) if isinstance(item, TableInfo)}


def inventory(question: str, items: Sequence[Item], room: int, send_values: bool) -> str:
    """Return the list of tables and documents in about `room` bytes.

    All get their names, then a brief description, and then the relevant ones share what is left.
    """
    scored = _scored(question, items)

    def text(at: int, detail: Detail, most: float) -> str:
        item = scored[at][0]
        if isinstance(item, TableInfo):
            return f"Table {table_text(item, detail, send_values, question, most)}"
        return f"Document {document_text(item, detail, send_values, question, most)}"

    everything = range(len(scored))
    relevant = [at for at in everything if scored[at][1] >= RELEVANT_SHARE * scored[0][1]]
    texts = [text(at, Detail.NAME, 0) for at in everything]
    left = room - sum(byte_length(piece) + 1 for piece in texts)
    if left < 0:
        left = room // 2
    rounds = (
        (Detail.VALUES, relevant[:LEADING_ITEMS], room // 5),
        (Detail.COLUMNS, everything, BRIEF_BYTES),
        (Detail.VALUES, relevant, room // 5),
        (Detail.VALUES, everything, BRIEF_BYTES),
        (Detail.VALUES, relevant, room),
    )
    for detail, places, most in rounds:
        for at in places if left > 0 else ():
            fuller = text(at, detail, min(most, left + byte_length(texts[at]) - 200) if most == room else most)
            if 0 < (more := byte_length(fuller) - byte_length(texts[at])) <= left:
                texts[at], left = fuller, left - more
    is_brief = any(texts[at] != text(at, Detail.VALUES, math.inf) for at in reversed(everything))
    hint = "\nSome are shown briefly: `describe` gives their details." if is_brief else ""
    return page(texts, len(texts), room, "Use list_context or search_docs.") + hint
