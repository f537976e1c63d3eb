"""Turning prose into a table: a model reads each chunk, and code checks its quotes and merges its records."""

import hashlib
import re
from collections.abc import Iterable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from datavet.agents.agent import Agent
from datavet.agents.quoting import quote
from datavet.agents.runner import Job, Supervision, run_agent
from datavet.agents.tools.base import tool
from datavet.agents.tools.workspace import Workspace
from datavet.answering.agents.new_tables import add_table, check_new_name
from datavet.answering.agents.tool_context import Desk
from datavet.answering.context import documents
from datavet.errors import Refusal
from datavet.records import Record, Scalar
from datavet.settings import private_folder
from datavet.storage.files import read_json, write_json
from datavet.tables.db.read_only import Rows
from datavet.text.formatting import counted, listed

NAME = "extractor_agent"
CHUNK_CHARS = 6_000
MOST_CHUNKS = 400
AT_ONCE = 4
SPANS = "source_spans"


class Statement(Record):
    quote: str
    values: dict[str, Scalar]


class Located(Record):
    start: int
    end: int
    values: dict[str, Scalar]


class Reading(Record):
    statements: tuple[Located, ...] = ()
    rejected: int = 0


@dataclass
class Chunk:
    start: int
    text: str
    columns: Sequence[str]
    key: Sequence[str]
    sent_back: bool = False


def _span(text: str, passage: str) -> tuple[int, int] | None:
    """Line breaks and spaces may differ."""
    found = re.search(r"\s*".join(map(re.escape, "".join(passage.split()))), text) if passage.strip() else None
    return found.span() if found else None


@tool("finishes")
def record_statements(context: Chunk, statements: Sequence[Statement]) -> Reading:
    """Finish with what this passage says. The list may be empty."""
    located, faults = [], []
    for number, each in enumerate(statements, 1):
        if unknown := [name for name in each.values if name not in context.columns]:
            faults.append(f"{number} has the unknown column {unknown[0]!r}")
        elif any(each.values.get(name) is None for name in context.key):
            faults.append(f"{number} lacks {listed(context.key)}")
        elif not (span := _span(context.text, each.quote)):
            faults.append(f"{number} has a quote that is not in the passage")
        else:
            located.append(Located(start=context.start + span[0], end=context.start + span[1], values=each.values))
    if faults and not context.sent_back:
        context.sent_back = True
        raise Refusal(f"Statement {'; '.join(faults[:10])}. Send all statements again, with these mended.")
    return Reading(statements=tuple(located), rejected=len(faults))


TOOLS = (record_statements,)


def merged(statements: Iterable[Located], columns: Sequence[str], key: Sequence[str]) -> tuple[Rows, int]:
    """One row for each key, in which a later value replaces an earlier one, and how many were replaced."""
    records: dict[object, dict[str, Scalar]] = {}
    corrections = 0
    for number, each in enumerate(sorted(statements, key=lambda each: each.start)):
        identity = tuple(str(each.values[name]).strip().casefold() for name in key) if key else number
        record = records.setdefault(identity, {name: each.values[name] for name in key})
        given = {name: value for name, value in each.values.items() if value is not None and name not in key}
        corrections += sum(name in record and str(record[name]) != str(value) for name, value in given.items())
        record |= {**given, SPANS: " ".join(filter(None, [str(record.get(SPANS, "")), f"{each.start}-{each.end}"]))}
    names = [*columns, SPANS]
    return Rows(names, [[record.get(name) for name in names] for record in records.values()]), corrections


def _no_tables(_: Path) -> Path:
    raise Refusal("This agent has no tables.")


def _read_chunk(desk: Desk, agent: Agent, chunk: Chunk, message: str) -> Reading | None:
    """None if the model gave no valid reading. A finished one is kept, so that a retry does not pay for it again."""
    from datavet.agents.loop import NoAnswer

    scope, work = desk.supervision.attempt_scope, f"{desk.extractor.model_dump_json()}{chunk.start}{message}"
    kept = private_folder("steps") / f"{hashlib.sha256((scope + work).encode()).hexdigest()}.json"
    if kept.exists():
        return Reading.model_validate(read_json(kept))
    with Workspace(agent, _no_tables, deadline=desk.workspace.deadline) as workspace:
        try:
            job = Job(TOOLS, chunk, workspace, lambda _: message, str(chunk.start))
            reading: Reading = run_agent(job, Supervision(desk.supervision.meter, attempt_scope=scope)).result
        except NoAnswer:
            return None
    write_json(kept, reading.model_dump(mode="json"))
    return reading


@tool("changes", reveals_values=True)
def extract_table(
    context: Desk,
    path: str,
    name: str,
    columns: dict[str, str],
    key: Sequence[str] = (),
    start: int = 0,
    end: int | None = None,
) -> str:
    """Have a model read a document, or the part between two offsets, into a new table. `columns` maps names to
    meanings. Statements with the same `key` columns become one row, and later ones correct earlier ones. It costs
    a call for every 6,000 characters, so use code where the wording is regular."""
    name, file = check_new_name(context, name), context.file(path)
    if (text := context.document(file)) is None:
        raise Refusal(f"{file} is not a document.")
    if not columns or not set(key) <= set(columns) or SPANS in columns:
        raise Refusal(f"Give columns, not named {SPANS}, and take the key from among them.")
    agent, outline, start = context.extractor, documents.headings(text), max(0, start)
    size = min(CHUNK_CHARS, agent.model.config.context_tokens // 4)
    chunks = [Chunk(start + at, piece, list(columns), key) for at, piece in documents.pieces(text[start:end], size)]
    if len(chunks) > MOST_CHUNKS:
        raise Refusal(f"That is {len(chunks)} chunks, and {MOST_CHUNKS} are allowed. Narrow it with start and end.")

    def read(chunk: Chunk) -> Reading | None:
        heading = next((each for at, each in reversed(outline) if at <= chunk.start), "")
        before = text[max(0, chunk.start - 400) : chunk.start]
        parts = {"Columns": columns, "Key": key, "Heading": heading, "Just before": before, "Passage": chunk.text}
        return _read_chunk(context, agent, chunk, "\n".join(f"{label}: {quote(each)}" for label, each in parts.items()))

    with ThreadPoolExecutor(AT_ONCE) as pool:
        readings = list(pool.map(read, chunks))
    table, corrections = merged((each for one in readings if one for each in one.statements), list(columns), key)
    failed = [
        f"{each.start}-{each.start + len(each.text)}" for each, one in zip(chunks, readings, strict=True) if not one
    ]
    rejected = sum(each.rejected for each in readings if each)
    account = (
        f"Read {counted(len(chunks), 'chunk')}, applied {counted(corrections, 'later correction')}, and rejected "
        f"{counted(rejected, 'statement')} without a valid quote or key."
    ) + (f" No reading of the offsets {listed(failed, 10)} succeeded, so rows may be missing." if failed else "")
    if not table.rows:
        raise Refusal(f"{account} No record was found.")
    return f"{account}\n{add_table(context, name, table)}"
