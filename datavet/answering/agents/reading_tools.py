"""The analyst's tools for looking at files. Six keep the names and arguments of the DataAgent-Bench kit."""

import re
from typing import Annotated

from pydantic import Field

from datavet.agents.quoting import page, quote
from datavet.agents.tools.base import tool
from datavet.agents.tools.builtin import rows_text
from datavet.answering.agents.inventory import Detail, document_text, member_text, table_text
from datavet.answering.agents.repairs_section import repair_lines
from datavet.answering.agents.tool_context import AnalystToolContext
from datavet.answering.context import search
from datavet.answering.context.context_map import Member, TableInfo
from datavet.answering.context.repairs.records import RAW
from datavet.db.database import database
from datavet.db.names import match_name
from datavet.db.sql import quoted
from datavet.errors import InputError, Refusal, suggestion
from datavet.tables.readers import sqlite
from datavet.tables.readers.encoding import as_utf8
from datavet.text.formatting import counted, listed

Count = Annotated[int, Field(ge=1)]
Offset = Annotated[int, Field(ge=0)]
MAX_ROWS = 1_000
MAX_CHARS = 40_000
PAGE_CHARS = 8_000
MAX_HITS = 12
MAX_SEARCHED_CELLS = 30_000_000


def _tables_of_files(context: AnalystToolContext) -> list[TableInfo | Member]:
    """Return the tables that have the rows of one file each."""
    tables = context.context_map.tables
    views = (member for table in tables for member in table.members if member.is_view)
    return [*(table for table in tables if not table.members), *views]


def _rows_in_the_file(table: TableInfo | Member) -> int:
    return table.raw.rows if isinstance(table, TableInfo) and table.raw else table.rows


@tool()
def list_context(context: AnalystToolContext, max_depth: Count = 4, start: Offset = 0) -> str:
    """All files, with their tables."""
    tables: dict[str, list[str]] = {}
    for table in _tables_of_files(context):
        tables.setdefault(table.file, []).append(table.name)
    lines = [
        "/".join([*file.split("/")[:max_depth], "…"])
        if file.count("/") >= max_depth
        else f"{file} ({path.stat().st_size:,} bytes) {', '.join(tables.get(file, ()))}".strip()
        for file, path in context.sources.paths.items()
    ]
    lines = list(dict.fromkeys(lines))[start:]
    return page(lines, len(lines), PAGE_CHARS, "Add {shown} to start.")


@tool()
def describe(context: AnalystToolContext, names: list[str]) -> str:
    """The columns and values of tables, or the outlines of documents."""
    send_values = context.workspace.agent.send_values
    tables, texts = (
        {table.name: table for table in context.context_map.tables},
        {document.file: document for document in context.context_map.documents},
    )
    parts = []
    for name in names:
        found = [table for table in tables.values() if table.file == name or table.name == match_name(name, tables)]
        for table in tables.values():
            for member in table.members:
                if member.is_view and (member.file == name or match_name(name, [member.name])):
                    parts.append(member_text(table, member, send_values))
                    found.append(table)
        if not found and name not in texts:
            raise Refusal(f"There is no table or document {name!r}. {suggestion(name, [*tables, *texts])}")
        parts += [table_text(table, Detail.VALUES, send_values) for table in found]
        parts += [line for table in found for line in repair_lines(table, send_values)]
        parts += [document_text(texts[name], Detail.VALUES, send_values)] if name in texts else []
    return "\n".join(dict.fromkeys(parts))


@tool(reveals_values=True)
def read_csv(context: AnalystToolContext, path: str, max_rows: Count = 20) -> str:
    """The first rows of a file's tables."""
    file = context.resolve_file(path)
    if not (tables := [table for table in _tables_of_files(context) if table.file == file]):
        raise Refusal(f"{file} holds no table. {context.context_map.unread.get(file, '')} Try read_doc.")
    return "\n\n".join(
        f"Table {quoted(table.name)}, {counted(_rows_in_the_file(table), 'row')}. "
        + rows_text(context.workspace.query(f"FROM {RAW}.{quoted(table.name)}", min(max_rows, MAX_ROWS)))
        for table in tables[:10]
    )


def _read_text(context: AnalystToolContext, file: str, offset: int, chars: int) -> str:
    """Return up to `chars` characters of a document or any other text file, from an offset."""
    if (text := context.document_text(file)) is not None:
        return text[offset : offset + chars]
    path = context.resolve_path(file)
    try:
        with database() as db, as_utf8(db, path, None, None).path.open(encoding="utf-8-sig") as opened:
            while offset and (skipped := len(opened.read(min(offset, 1 << 20)))):
                offset -= skipped
            return opened.read(chars)
    except (InputError, IsADirectoryError):
        raise Refusal(f"{file} is not text. {context.context_map.unread.get(file, 'Query its tables.')}") from None


@tool(reveals_values=True)
def read_doc(context: AnalystToolContext, path: str, max_chars: Count = 4_000, offset: Offset = 0) -> str:
    """The text of a document, or of any text file as it was saved, from a character offset."""
    chars = min(max_chars, MAX_CHARS, context.workspace.observation_chars - 100)
    text = _read_text(context, context.resolve_file(path), offset, chars + 1)
    more = f"\n[It goes on at offset {offset + chars}.]" if len(text) > chars else ""
    return (text[:chars] or "There is no text at that offset.") + more


@tool(reveals_values=True)
def read_json(context: AnalystToolContext, path: str, max_chars: Count = 4_000) -> str:
    """The start of a JSON file."""
    return str(read_doc.function(context, path, max_chars))


@tool(reveals_values=True)
def search_docs(context: AnalystToolContext, query: str, path: str | None = None, start: Offset = 0) -> str:
    """Find words in documents, cells, headers and sheets' titles, best first. `path` is one file or table."""
    tables, files = list(context.context_map.tables), [document.file for document in context.context_map.documents]
    if path:
        tables += [table.of_member(member) for table in tables for member in table.members if member.is_view]
    if path and (named := [table for table in tables if match_name(path, [table.name])]):
        tables, files = named, []
    elif path:
        file = context.resolve_file(path)
        tables = [table for table in tables if table.file == file]
        files = [file] if file in files or not tables else []
    hits: list[search.Hit] = []
    for file in files:
        hits += search.in_document(file, context.document_text(file) or _read_text(context, file, 0, 100 * MAX_CHARS))
    # The cells of a document's tables are in its text, unless they are masked.
    cells, unsearched = _in_cells(
        context, [table for table in tables if table.file not in files or context.view.masked], query
    )
    found = search.ranked([*(hit for table in tables for hit in search.in_titles(table)), *cells, *hits], query)
    lines = [f"{hit.place}: {quote(hit.text)}" for hit in found[start : start + MAX_HITS]]
    left_out = f"\n[Too large to search: {listed(unsearched, 10)}. Use `query` there.]" if unsearched else ""
    return page(lines, len(found[start:]), PAGE_CHARS, "Add {shown} to start.") + left_out


def _in_cells(context: AnalystToolContext, tables: list[TableInfo], query: str) -> tuple[list[search.Hit], list[str]]:
    """Return each table's best cells, and the tables that were too large to search. The smallest come first."""
    hits: list[search.Hit] = []
    unsearched, cells_left = [], MAX_SEARCHED_CELLS
    for table in sorted(tables, key=lambda table: table.rows * len(table.columns)):
        cells_left -= 0 if table.in_place else table.rows * len(table.columns)
        if table.in_place or (cells_left < 0 and tables[1:]):
            unsearched.append(table.name)
        elif sql := search.cells_query(table, query):
            for column, cell, rows in context.workspace.query(sql, search.CELLS_OF_A_TABLE).rows:
                hits += search.in_cell(table, str(column), str(cell), int(rows or 0))
    return hits, unsearched


@tool()
def inspect_sqlite_schema(context: AnalystToolContext, path: str) -> str:
    """A SQLite file's CREATE statements."""
    with sqlite.opened(context.sources.paths[context.resolve_file(path)]) as connection:
        statements = "\n".join(sqlite.schema(connection, "'table', 'view'").values()) or "It has no tables."
    is_closed = context.resolve_file(path) in context.view.closed
    return context.view.stand_ins.in_text(re.sub("'(?:[^']|'')*'", "'…'", statements)) if is_closed else statements


@tool(reveals_values=True)
def execute_context_sql(context: AnalystToolContext, path: str, sql: str, limit: Count = 200) -> str:
    """Run a read-only query in SQLite's dialect, on one SQLite file. Prefer `query`."""
    file, limit = context.view.files.get(context.resolve_file(path)), min(limit, MAX_ROWS)
    if not file or not sqlite.is_sqlite(file):
        return rows_text(context.raw_query(sql, limit))
    return rows_text(sqlite.query(file, sql, limit, context.workspace.query_seconds))


TOOLS = (
    *(list_context, describe, read_csv, read_json, read_doc, search_docs),
    *(inspect_sqlite_schema, execute_context_sql),
)
