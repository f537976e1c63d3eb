"""The analyst's first message: the question and the context map, in as much detail as fits."""

import re
from collections.abc import Sequence
from enum import IntEnum

from datavet.agents.injection import addresses_a_model, flagged
from datavet.agents.quoting import page, quote
from datavet.answering.context.context_map import ColumnInfo, ContextMap, DocumentInfo, Join, TableInfo
from datavet.tables.db.sql import quoted
from datavet.tables.names import words_in
from datavet.text.formatting import counted, percent, shortened

KNOWLEDGE = "knowledge.md"
ADVICE_ON_OPTIONS = r" (?:If [^.]*, set|Read it with|For .*, set) --.*"
ROUTINE_NOTES = (
    "Trimmed|Cells are sep|Read the records|Another table starts|.*empty row|.*decimal mark|.*neither a header"
)


class Detail(IntEnum):
    NAME = 0
    COLUMNS = 1
    VALUES = 2


def _name(name: str) -> str:
    """As SQL needs it."""
    return name if re.fullmatch(r"[A-Za-z_][A-Za-z0-9_]*", name) else quoted(name)


def _column_text(column: ColumnInfo) -> str:
    line = f"{_name(column.name)} {column.type}" + (f", {column.missing} null" if column.missing else "")
    if column.complete:
        return f"{line}: only {', '.join(map(quote, column.values)) or 'nulls'}"
    if column.type != "VARCHAR":
        return f"{line}: {column.min} to {column.max}"
    return f"{line}: about {column.distinct} values, such as {', '.join(map(quote, column.values[:3]))}"


def table_text(table: TableInfo, detail: Detail, send_values: bool) -> str:
    opening = f"{_name(table.name)} ({table.file}, {counted(table.rows, 'row')})"
    if detail == Detail.NAME:
        return opening
    if detail == Detail.COLUMNS or not send_values:
        return f"{opening}: " + ", ".join(f"{_name(each.name)} {each.type}" for each in table.columns)
    worth_saying = [re.sub(ADVICE_ON_OPTIONS, "", each) for each in table.notes if not re.match(ROUTINE_NOTES, each)]
    remarks = [f"Reading it: {quote(shortened(' '.join(worth_saying), 700))}"] if worth_saying else []
    return "\n  ".join([opening, *map(_column_text, table.columns), *remarks])


def document_text(document: DocumentInfo, detail: Detail, send_values: bool) -> str:
    opening = f"{document.file} ({document.chars:,} characters)"
    if detail == Detail.NAME or not send_values:
        return opening
    outline = "; ".join(
        f"{quote(text)} at {at}" for at, text in document.headings[: 30 if detail == Detail.VALUES else 5]
    )
    start = [f"It starts: {quote(document.opening)}"] if detail == Detail.VALUES else []
    return "\n  ".join([opening, *([f"Headings: {outline}"] if outline else []), *start])


def _join_text(join: Join) -> str:
    remarks = [f"{percent(join.found)} found"] * (join.found < 1) + ["not unique"] * (not join.unique)
    ends = f"{_name(join.table)}.{_name(join.column)} = {_name(join.to_table)}.{_name(join.to_column)}"
    return ends + (f" ({', '.join(remarks)})" if remarks else "")


def _relevance(question: str, item: TableInfo | DocumentInfo) -> int:
    """Words that the question shares with the name count thrice those that it shares with the content."""

    def stems(*texts: str) -> set[str]:
        return {word[:5] for text in texts for word in words_in(text) if len(word) > 2 or word.isdigit()}

    if isinstance(item, DocumentInfo):
        inside = stems(item.opening, *(text for _, text in item.headings))
    else:
        inside = stems(*(str(text) for each in item.columns for text in (each.name, *each.values)))
    asked = stems(question)
    return 3 * len(asked & stems(item.file, getattr(item, "name", ""))) + len(asked & inside)


def _size(text: str) -> int:
    return len(text.encode())


def _inventory(question: str, items: Sequence[TableInfo | DocumentInfo], room: int, send_values: bool) -> str:
    """The few most relevant get full detail first. The rest share what room is left."""

    def text(at: int, detail: Detail) -> str:
        item = ranked[at]
        if isinstance(item, TableInfo):
            return f"Table {table_text(item, detail, send_values)}"
        return f"Document {document_text(item, detail, send_values)}"

    ranked = sorted(items, key=lambda each: -_relevance(question, each))
    texts = [text(at, Detail.NAME) for at in range(len(ranked))]
    left = max(room - sum(_size(each) + 1 for each in texts), room // 2)
    everything, first = range(len(ranked)), range(min(3, len(ranked)))
    shown = dict.fromkeys(everything, Detail.NAME)
    for detail, places in ((Detail.VALUES, first), (Detail.COLUMNS, everything), (Detail.VALUES, everything)):
        for at in places:
            if shown[at] < detail and (more := _size(fuller := text(at, detail)) - _size(texts[at])) <= left:
                texts[at], shown[at], left = fuller, detail, left - more
    hint = "\nSome are shown briefly: `describe` gives their details." * (
        min(shown.values(), default=2) < Detail.VALUES
    )
    return page(texts, len(texts), room, "Use list_context.") + hint


def guides_in(context: ContextMap) -> list[DocumentInfo]:
    return [each for each in context.documents if each.file.lower().rpartition("/")[2] == KNOWLEDGE]


def briefing(question: str, context: ContextMap, send_values: bool, most_chars: int) -> str:
    guides = guides_in(context) if send_values else []
    sections = []
    room = most_chars - _size(question) - 300
    for guide in guides[:3]:
        text = guide.text.text().strip()
        kept = text.encode()[: max(0, int(room * 0.7) // len(guides))].decode(errors="ignore")
        rest = f"\n[It goes on: read_doc from offset {len(kept)}.]" if kept != text else ""
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", kept))])
        sections.append(f"# {guide.file}\n{fence}\n{kept}\n{fence}{rest}")
    lists = {
        "Likely joins": list(map(_join_text, context.joins)),
        "JSON structure": [f"{file}: {text}" for file, text in context.structures.items() if send_values],
        "Not read": [f"{file}: {why}" if send_values else file for file, why in context.unread.items()],
    }
    sections += [f"# {title}\n{page(lines, len(lines), room // 10, '')}" for title, lines in lists.items() if lines]
    items: list[TableInfo | DocumentInfo] = [
        *context.tables,
        *(each for each in context.documents if each not in guides[:3]),
    ]
    inventory = _inventory(question, items, max(500, room - sum(map(_size, sections))), send_values)
    data = [flagged(each) if addresses_a_model(each) else each for each in (f"# Files\n{inventory}", *sections)]
    withheld = [] if send_values else ["The user withholds all values. Answer with SQL that follows from the names."]
    return "\n\n".join([*data, *withheld, f"# Question\n{question}"])
