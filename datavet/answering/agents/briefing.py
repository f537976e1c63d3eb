"""The analyst's first message: the question and the context map, in as much detail as fits."""

import re

from datavet.agents.injection import addresses_a_model, flagged
from datavet.agents.quoting import page
from datavet.answering.agents.inventory import Item, byte_length, inventory, ranks, sql_name
from datavet.answering.agents.repairs_section import repairs_section
from datavet.answering.context.context_map import ContextMap, DocumentInfo, Join
from datavet.answering.masks.view import View
from datavet.text.formatting import listed, percent

KNOWLEDGE = "knowledge.md"
MOST_MAP_BYTES = 12_000
"""For all but the question and the knowledge files. More would bury what the question needs. A lone table gets half."""
ABOUT_NOTES = (
    "You cannot set the --options that notes on reading name. Other sheets and tables in a file are listed separately."
)
ABOUT_MASKS = (
    "A word that starts with pii_ stands for one personal value, the same everywhere, so you can join, group and "
    "filter on it. Birth dates show only their year. Values in the question are not masked. The sql or variable of "
    "your answer is computed again on the real values, so write it for those: it may sort them or match parts of them, "
    "even if that finds nothing here. Never type a birth date."
)


def _join_text(join: Join) -> str:
    remarks = [f"{percent(join.found)} found"] if join.found is not None and join.found < 1 else []
    if not join.unique:
        remarks.append("not unique")
    ends = " AND ".join(
        f"{sql_name(join.table)}.{sql_name(ours)} = {sql_name(join.to_table)}.{sql_name(theirs)}"
        for ours, theirs in zip(join.columns, join.to_columns, strict=True)
    )
    return ends + (f" ({', '.join(remarks)})" if remarks else "")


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
    room = most_chars - byte_length(question) - 300
    share, knowledge_bytes = max(0, int(room * 0.7) // max(len(knowledge), 1)), 0
    for document in knowledge[:3]:
        text = document.text.text().strip()
        kept = text.encode()[:share].decode(errors="ignore")
        rest = f"\n[It goes on: read_doc from offset {len(kept)}.]" if kept != text else ""
        fence = "`" * max([3, *(len(run) + 1 for run in re.findall("`+", kept))])
        sections.append(f"# {document.file}\n{fence}\n{kept}\n{fence}{rest}")
        room -= byte_length(sections[-1])
        knowledge_bytes += byte_length(sections[-1])
    items: list[Item] = [
        *context.tables,
        *(document for document in context.documents if document not in knowledge[:3]),
    ]
    rank = ranks(question, items)
    is_one_table = len(rank) == 1 and len(context.documents) == len(knowledge)
    room = min(room, MOST_MAP_BYTES // 2 if is_one_table else MOST_MAP_BYTES)
    joins = sorted(
        context.joins, key=lambda join: sum(rank.get(end, len(items)) for end in (join.table, join.to_table))
    )
    lists = {
        "Likely joins": list(map(_join_text, joins)),
        "JSON structure": [f"{file}: {text}" for file, text in context.structures.items() if send_values],
        "Not read": [f"{file}: {why}" if send_values else file for file, why in context.unread.items()],
    }
    sections += [f"# {title}\n{page(lines, len(lines), room // 10, '')}" for title, lines in lists.items() if lines]
    sections += repairs_section(question, context.tables, send_values, room // 8)
    files = inventory(question, items, max(500, room + knowledge_bytes - sum(map(byte_length, sections))), send_values)
    data = [flagged(section) if addresses_a_model(section) else section for section in (f"# Files\n{files}", *sections)]
    withheld = [] if send_values else ["The user withholds all values. Answer with SQL that follows from the names."]
    return "\n\n".join([*data, *withheld, question_section(question)])
