"""The tables in Markdown."""

from itertools import accumulate

from markdown_it import MarkdownIt
from markdown_it.tree import SyntaxTreeNode

from datavet.answering.context.formats.converted import InnerTable


def markdown_tables(text: str) -> list[InnerTable]:
    if "|" not in text:
        return []
    offsets = [0, *accumulate(len(line) + 1 for line in text.split("\n"))]
    tables = []
    for node in SyntaxTreeNode(MarkdownIt("commonmark").enable("table").parse(text)).walk():
        if node.type == "table" and node.map and node.children[1:]:
            rows = [list(map(_text, row.children)) for part in node.children for row in part.children]
            first, end = node.map
            # Markdown must call its first row the header, even where that only groups the names below it.
            header_line = 1 if all(rows[0]) and len(set(rows[0])) == len(rows[0]) else None
            tables.append(InnerTable(rows, header_line=header_line, start=offsets[first], end=offsets[end] - 1))
    return tables


def _text(cell: SyntaxTreeNode) -> str:
    """Return a cell's words without their marks, so that `**12**` is a number."""
    leaves = (node for node in cell.walk() if node.type in ("text", "code_inline", "html_inline"))
    return " ".join("".join(" " if node.type == "html_inline" else node.content for node in leaves).split())
