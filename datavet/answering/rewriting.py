"""Changing the text throughout an answer, as when stand-ins and real values change places."""

import re
from collections.abc import Callable
from typing import Protocol

from datavet.answering.answer import Answer, Citation, Extraction, Step, Table
from datavet.answering.script import script_of

Escape = Callable[[str], str]


class Rewrite(Protocol):
    def __call__(self, text: str, escape: Escape = str) -> str:
        """Return the new text. `escape` gives a value as that text would spell it."""


def in_sql(value: str) -> str:
    return value.replace("'", "''")


def in_python(value: str) -> str:
    return re.sub(r"""['"\\{}\r\n]""", lambda found: f"\\x{ord(found[0]):02x}", value)


def rewritten_table(table: Table, rewrite: Rewrite) -> Table:
    rows = [[rewrite(cell) if isinstance(cell, str) else cell for cell in row] for row in table.rows]
    return Table.model_construct(columns=tuple(map(rewrite, table.columns)), rows=rows, types=table.types)


def rewritten_citation(citation: Citation, rewrite: Rewrite) -> Citation:
    position = citation.position
    texts = {"passage": rewrite(position.passage), "heading": position.heading and rewrite(position.heading)}
    return citation.model_copy(update={"value": rewrite(citation.value), "position": position.model_copy(update=texts)})


def _step(step: Step, rewrite: Rewrite) -> Step:
    arguments = {
        name: rewrite(value, in_python if name == "code" else str) if isinstance(value, str) else value
        for name, value in step.arguments.items()
    }
    return step.model_copy(update={"arguments": arguments})


def _extraction(extraction: Extraction, rewrite: Rewrite) -> Extraction:
    citations = tuple(rewritten_citation(citation, rewrite) for citation in extraction.citations)
    return extraction.model_copy(update={"table": rewritten_table(extraction.table, rewrite), "citations": citations})


def with_code_rewritten(answer: Answer, rewrite: Rewrite) -> Answer:
    """Return the answer with other text in its query, its steps and its extracted tables."""
    steps = tuple(_step(step, rewrite) for step in answer.method.steps)
    extractions = tuple(_extraction(extraction, rewrite) for extraction in answer.method.extractions)
    code = rewrite(answer.code, in_sql) if answer.source == "sql" else script_of(steps)
    return answer.with_method(steps=steps, extractions=extractions).model_copy(update={"code": code})
