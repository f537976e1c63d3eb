"""Turning prose into a table: a model reads each chunk, and code checks its quotes and merges its records."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from datavet.agents.agent import Agent
from datavet.agents.quoting import quote
from datavet.agents.runner import Job, run_agent
from datavet.agents.tools.base import tool
from datavet.agents.tools.workspace import Workspace
from datavet.answering.agents.new_tables import add_table, check_new_name
from datavet.answering.agents.quotes import find_quote, has_its_sign, occurs_in
from datavet.answering.agents.tool_context import AnalystToolContext
from datavet.answering.context import documents
from datavet.db.read_only import Rows
from datavet.errors import Refusal
from datavet.records import Record, Scalar
from datavet.storage.files import read_json, write_json
from datavet.system.threads import in_threads
from datavet.text.formatting import counted, listed

NAME = "extractor_agent"
CHUNK_CHARS = 6_000
MAX_CHUNKS = 400
PARALLEL_CHUNKS = 4
SPANS_COLUMN = "source_spans"


class Statement(Record):
    quote: str
    values: dict[str, Scalar]
    negated_by: str = ""


class LocatedStatement(Record):
    """A statement whose quote was found, with its offsets in the document."""

    start: int
    end: int
    values: dict[str, Scalar]


class ChunkResult(Record):
    statements: tuple[LocatedStatement, ...] = ()
    rejected: int = 0


@dataclass
class Chunk:
    """One piece of a document. It is the context of the extractor's tool."""

    start: int
    text: str
    columns: Sequence[str]
    key: Sequence[str]
    heading: str = ""
    before: str = ""
    sent_back: bool = False


def _not_quoted(chunk: Chunk, statement: Statement, start: int, end: int) -> list[Scalar]:
    """Return the values that the quote lacks. A key may stand in the heading above, or have been cut off the chunk."""
    heading = next((text for at, text in reversed(documents.headings(chunk.text[:end])) if at <= start), chunk.heading)

    def is_named_above(key: Scalar) -> bool:
        return occurs_in(key, heading) or (occurs_in(key, chunk.before) and not occurs_in(key, chunk.text))

    lacking = {name: value for name, value in statement.values.items() if not occurs_in(value, chunk.text[start:end])}
    return [value for name, value in lacking.items() if name not in chunk.key or not is_named_above(value)]


def _wrongly_signed(chunk: Chunk, statement: Statement, start: int, end: int) -> list[Scalar]:
    words = statement.negated_by
    is_negated = any(map(str.isalpha, words)) and any(
        occurs_in(words, text) for text in (chunk.text[start:end], chunk.heading)
    )
    return [value for value in statement.values.values() if not has_its_sign(value, chunk.text, start, end, is_negated)]


@tool("finishes")
def record_statements(context: Chunk, statements: Sequence[Statement]) -> ChunkResult:
    """Finish with what this passage says. The list may be empty. If words make a number negative, as in "fell by 5",
    copy them from the quote to `negated_by`."""
    located, faults = [], []
    for number, statement in enumerate(statements, 1):
        if unknown := [name for name in statement.values if name not in context.columns]:
            faults.append(f"{number} has the unknown column {unknown[0]!r}")
        elif any(statement.values.get(name) is None for name in context.key):
            faults.append(f"{number} lacks {listed(context.key)}")
        elif not (span := find_quote(context.text, statement.quote)):
            faults.append(f"{number} has a quote that is not in the passage")
        elif made_up := _not_quoted(context, statement, *span):
            faults.append(f"{number} gives {listed(map(quote, made_up))}, which is not in its quote")
        elif missigned := _wrongly_signed(context, statement, *span):
            faults.append(f"{number} gives {listed(map(quote, missigned))}, whose sign its quote does not show")
        else:
            located.append(
                LocatedStatement(start=context.start + span[0], end=context.start + span[1], values=statement.values)
            )
    if faults and not context.sent_back:
        context.sent_back = True
        raise Refusal(f"Statement {'; '.join(faults[:10])}. Send all statements again, with these mended.")
    return ChunkResult(statements=tuple(located), rejected=len(faults))


TOOLS = (record_statements,)


def merge_statements(
    statements: Iterable[LocatedStatement], columns: Sequence[str], key: Sequence[str]
) -> tuple[Rows, int]:
    """Return one row for each key, and the number of values that a later statement replaced."""
    records: dict[object, dict[str, Scalar]] = {}
    corrections = 0
    for number, statement in enumerate(sorted(statements, key=lambda located: located.start)):
        identity = tuple(str(statement.values[name]).strip().casefold() for name in key) if key else number
        record = records.setdefault(identity, {name: statement.values[name] for name in key})
        given = {name: value for name, value in statement.values.items() if value is not None and name not in key}
        corrections += sum(name in record and str(record[name]) != str(value) for name, value in given.items())
        record |= {
            **given,
            SPANS_COLUMN: " ".join(
                filter(None, [str(record.get(SPANS_COLUMN, "")), f"{statement.start}-{statement.end}"])
            ),
        }
    names = [*columns, SPANS_COLUMN]
    return Rows(names, [[record.get(name) for name in names] for record in records.values()]), corrections


def _chunk_chars(agent: Agent, deadline: float) -> int:
    from datavet.agents.llm.client import Client

    return min(CHUNK_CHARS, Client(agent.model, deadline).model.config.context_tokens // 4)


def _no_tables(_: Path) -> Path:
    raise Refusal("This agent has no tables.")


def _extract_chunk(context: AnalystToolContext, agent: Agent, chunk: Chunk, message: str) -> ChunkResult | None:
    """Return a chunk's statements, or None if the model gave no valid answer.

    The result is saved, so that a retry does not pay for it again.
    """
    from datavet.agents.loop import NoAnswer

    saved = context.supervision.step_file(f"{context.extractor.model_dump_json()}{chunk.start}{message}")
    if saved.exists():
        return ChunkResult.model_validate(read_json(saved))
    with Workspace(agent, _no_tables, deadline=context.workspace.deadline) as workspace:
        try:
            job = Job(TOOLS, chunk, workspace, lambda _: message, str(chunk.start))
            result: ChunkResult = run_agent(job, context.supervision.nested()).result
        except NoAnswer:
            return None
    write_json(saved, result.model_dump(mode="json"))
    return result


@tool("changes", reveals_values=True)
def extract_table(
    context: AnalystToolContext,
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
    name, file = check_new_name(context, name), context.resolve_file(path)
    if (text := context.document_text(file)) is None:
        raise Refusal(f"{file} is not a document.")
    if not columns or not set(key) <= set(columns) or SPANS_COLUMN in columns:
        raise Refusal(f"Give columns, not named {SPANS_COLUMN}, and take the key from among them.")
    agent, outline, start = context.extractor, documents.headings(text), max(0, start)
    size = _chunk_chars(agent, context.workspace.deadline)
    chunks = [Chunk(start + at, piece, list(columns), key) for at, piece in documents.split_text(text[start:end], size)]
    if len(chunks) > MAX_CHUNKS:
        raise Refusal(f"That is {len(chunks)} chunks, and {MAX_CHUNKS} are allowed. Narrow it with start and end.")

    def read(chunk: Chunk) -> ChunkResult | None:
        chunk.heading = heading = next((wording for at, wording in reversed(outline) if at <= chunk.start), "")
        chunk.before = before = text[max(0, chunk.start - 400) : chunk.start]
        parts = {"Columns": columns, "Key": key, "Heading": heading, "Just before": before, "Passage": chunk.text}
        return _extract_chunk(
            context, agent, chunk, "\n".join(f"{label}: {quote(wording)}" for label, wording in parts.items())
        )

    results = in_threads(*(partial(read, chunk) for chunk in chunks), most=PARALLEL_CHUNKS)
    table, corrections = merge_statements(
        (statement for one in results if one for statement in one.statements), list(columns), key
    )
    failed = [
        f"{piece.start}-{piece.start + len(piece.text)}" for piece, one in zip(chunks, results, strict=True) if not one
    ]
    rejected = sum(result.rejected for result in results if result)
    summary = (
        f"Read {counted(len(chunks), 'chunk')}, applied {counted(corrections, 'later correction')}, and rejected "
        f"{counted(rejected, 'statement')} whose quote, values or signs were not found."
    ) + (f" No reading of the offsets {listed(failed, 10)} succeeded, so rows may be missing." if failed else "")
    if not table.rows:
        raise Refusal(f"{summary} No record was found.")
    return f"{summary}\n{add_table(context, name, table)}"
