"""The analyst's first message: the question and the context map, in as much detail as fits."""

import re
from collections.abc import Sequence
from enum import IntEnum

from datavet.agents.injection import addresses_a_model, flagged
from datavet.agents.quoting import page, quote
from datavet.answering.context.context_map import ColumnInfo, ContextMap, DocumentInfo, Join, TableInfo
from datavet.answering.masks.view import View
from datavet.db.names import words_in
from datavet.db.sql import quoted
from datavet.text.formatting import counted, listed, percent, shortened

KNOWLEDGE = "knowledge.md"
MOST_NOTE_CHARS = 1_200
ABOUT_NOTES = (
    "You cannot set the --options that notes on reading name. Other sheets and tables in a file are listed separately."
)
ABOUT_MASKS = (
    "A word that starts with pii_ stands for one personal value, the same everywhere, so you can join, group and "
    "filter on it. Birth dates show only their year. Values in the question are not masked. The sql or variable of "
    "your answer is computed again on the real values, so write it for those: it may sort them or match parts of them, "
    "even if that finds nothing here. Never type a birth date."
)


class Detail(IntEnum):
    """How much the briefing says about a table or a document."""

    NAME = 0
    COLUMNS = 1
    VALUES = 2


def _sql_name(name: str) -> str:
    """Return the name, quoted if SQL needs that."""
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else quoted(name)


def _column_text(column: ColumnInfo) -> str:
    line = f"{_sql_name(column.name)} {column.type}" + (f", {column.missing} null" if column.missing else "")
    if column.complete:
        return f"{line}: only {', '.join(map(quote, column.values)) or 'nulls'}"
    if column.type != "VARCHAR":
        return f"{line}: {column.min} to {column.max}"
    return f"{line}: about {column.distinct} values, such as {', '.join(map(quote, column.values[:3]))}"


def table_text(table: TableInfo, detail: Detail, send_values: bool) -> str:
    """Return a table's description at this level of detail."""
    opening = f"{_sql_name(table.name)} ({table.file}, {counted(table.rows, 'row')})"
    if detail == Detail.NAME:
        return opening
    if detail == Detail.COLUMNS or not send_values:
        return f"{opening}: " + ", ".join(f"{_sql_name(column.name)} {column.type}" for column in table.columns)
    remarks = [f"Reading it: {quote(shortened(' '.join(table.notes), MOST_NOTE_CHARS))}"] if table.notes else []
    return "\n  ".join([opening, *map(_column_text, table.columns), *remarks])


def document_text(document: DocumentInfo, detail: Detail, send_values: bool) -> str:
    """Return a document's description at this level of detail."""
    opening = f"{document.file} ({document.chars:,} characters)"
    if detail == Detail.NAME or not send_values:
        return opening
    outline = "; ".join(
        f"{quote(text)} at {at}" for at, text in document.headings[: 30 if detail == Detail.VALUES else 5]
    )
    start = [f"It starts: {quote(document.opening)}"] if detail == Detail.VALUES else []
    return "\n  ".join([opening, *([f"Headings: {outline}"] if outline else []), *start])


def _join_text(join: Join) -> str:
    remarks = [f"{percent(join.found)} found"] if join.found is not None and join.found < 1 else []
    if not join.unique:
        remarks.append("not unique")
    ends = " AND ".join(
        f"{_sql_name(join.table)}.{_sql_name(ours)} = {_sql_name(join.to_table)}.{_sql_name(theirs)}"
        for ours, theirs in zip(join.columns, join.to_columns, strict=True)
    )
    return ends + (f" ({', '.join(remarks)})" if remarks else "")


def _relevance(question: str, item: TableInfo | DocumentInfo) -> int:
    """Return a score of the words that an item shares with the question. Those in its name count three times."""

    def stems(*texts: str) -> set[str]:
        return {word[:5] for text in texts for word in words_in(text) if len(word) > 2 or word.isdigit()}

    if isinstance(item, DocumentInfo):
        inside = stems(item.opening, *(text for _, text in item.headings))
    else:
        inside = stems(*(str(text) for column in item.columns for text in (column.name, *column.values)))
    asked = stems(question)
    return 3 * len(asked & stems(item.file, getattr(item, "name", ""))) + len(asked & inside)


def _byte_length(text: str) -> int:
    return len(text.encode())


def _inventory(question: str, items: Sequence[TableInfo | DocumentInfo], room: int, send_values: bool) -> str:
    """Return the list of tables and documents in about `room` bytes. The most relevant get their detail first."""

    def text(at: int, detail: Detail) -> str:
        item = ranked[at]
        if isinstance(item, TableInfo):
            return f"Table {table_text(item, detail, send_values)}"
        return f"Document {document_text(item, detail, send_values)}"

    ranked = sorted(items, key=lambda candidate: -_relevance(question, candidate))
    texts = [text(at, Detail.NAME) for at in range(len(ranked))]
    left = max(room - sum(_byte_length(piece) + 1 for piece in texts), room // 2)
    everything, first = range(len(ranked)), range(min(3, len(ranked)))
    shown = dict.fromkeys(everything, Detail.NAME)
    for detail, places in ((Detail.VALUES, first), (Detail.COLUMNS, everything), (Detail.VALUES, everything)):
        for at in places:
            if (
                shown[at] < detail
                and (more := _byte_length(fuller := text(at, detail)) - _byte_length(texts[at])) <= left
            ):
                texts[at], shown[at], left = fuller, detail, left - more
    is_brief = min(shown.values(), default=2) < Detail.VALUES
    hint = "\nSome are shown briefly: `describe` gives their details." if is_brief else ""
    return page(texts, len(texts), room, "Use list_context.") + hint


def knowledge_files(context: ContextMap) -> list[DocumentInfo]:
    """Return the documents named `knowledge.md`, whose text goes into the briefing."""
    return [document for document in context.documents if document.file.lower().rpartition("/")[2] == KNOWLEDGE]


def question_section(question: str) -> str:
    """Return the section with which the briefing ends."""
    return f"# Question\n{question}"


def masks_section(view: View) -> str:
    """Return what the analyst must know of the masks, or nothing if there are none."""
    names = view.stand_ins.in_text(listed(view.masked, 20))
    lines = [f"Masked: {names}. {ABOUT_MASKS}"] if view.masked else []
    if view.closed:
        lines.append(f"Use the tables of these files, which cannot be opened: {listed(view.closed, 10)}.")
    return "\n".join(["# Personal data", *lines]) if lines else ""


def briefing(question: str, context: ContextMap, send_values: bool, most_chars: int, masks: str = "") -> str:
    """Return the analyst's first message, in about `most_chars` at most."""
    knowledge = knowledge_files(context) if send_values else []
    sections = [ABOUT_NOTES] if send_values and any(table.notes for table in context.tables) else []
    if masks:
        sections.append(masks)
    room = most_chars - _byte_length(question) - 300
    for document in knowledge[:3]:
        text = document.text.text().strip()
        kept = text.encode()[: max(0, int(room * 0.7) // len(knowledge))].decode(errors="ignore")
        rest = f"\n[It goes on: read_doc from offset {len(kept)}.]" if kept != text else ""
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", kept))])
        sections.append(f"# {document.file}\n{fence}\n{kept}\n{fence}{rest}")
    lists = {
        "Likely joins": list(map(_join_text, context.joins)),
        "JSON structure": [f"{file}: {text}" for file, text in context.structures.items() if send_values],
        "Not read": [f"{file}: {why}" if send_values else file for file, why in context.unread.items()],
    }
    sections += [f"# {title}\n{page(lines, len(lines), room // 10, '')}" for title, lines in lists.items() if lines]
    items: list[TableInfo | DocumentInfo] = [
        *context.tables,
        *(document for document in context.documents if document not in knowledge[:3]),
    ]
    inventory = _inventory(question, items, max(500, room - sum(map(_byte_length, sections))), send_values)
    data = [
        flagged(section) if addresses_a_model(section) else section for section in (f"# Files\n{inventory}", *sections)
    ]
    withheld = [] if send_values else ["The user withholds all values. Answer with SQL that follows from the names."]
    return "\n\n".join([*data, *withheld, question_section(question)])
