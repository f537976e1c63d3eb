"""The values in an answer's code that the model took from the data, and that other data may not give."""

import re

from datavet.agents.references import query_rows
from datavet.agents.transcript import Call, Transcript
from datavet.answering.context.context_map import ContextMap
from datavet.answering.literals import NUMBER, compared_numbers, is_round, strings_in
from datavet.answering.script import PYTHON, mentions
from datavet.records import Scalar

DATE = re.compile(r"([0-9]{4})-[0-9]{2}.*")


def copied_values(code: str, question: str, transcript: Transcript, context: ContextMap) -> tuple[str, ...]:
    """Return the strings and compared numbers that the question lacks, and a result or a column's maximum gave."""
    calls = [call for turn in transcript.turns for call in turn.calls if call.ok]
    tables = [table for table in context.tables if any(mentions(code, name) for name in table.names)]
    columns = [column for table in tables for column in table.columns]
    names = {name.casefold() for table in tables for name in (*table.names, *table.files)}
    names |= {column.name.casefold() for column in columns}
    names |= {name.casefold() for call in calls if (found := query_rows(call)) for name in found.columns}
    latest = [column.max for column in columns if column.type != "VARCHAR" and mentions(code, column.name)]
    values = dict.fromkeys([*(text.strip("%") for text in strings_in(code)), *compared_numbers(code)])
    return tuple(
        value
        for value in values
        if any(map(str.isalnum, value)) and value.casefold() not in names and not _is_asked(value, question)
        if (not is_round(value) and any(_is_cell(value, cell) for cell in latest))
        or any(_gave(call, value) for call in calls)
    )


def _is_asked(value: str, question: str) -> bool:
    date = DATE.fullmatch(value)
    return mentions(question, date[1] if date else value)


def _is_cell(value: str, cell: Scalar) -> bool:
    """Whether the value is the cell, or the cell as it may be copied: rounded, or without its time of day."""
    if isinstance(cell, float) and re.fullmatch(NUMBER, value):
        decimals = len(value.partition(".")[2])
        return float(value) == (round(cell, decimals) if decimals else cell)
    return str(cell).startswith(value) if DATE.fullmatch(value) else str(cell).casefold() == value.casefold()


def _gave(call: Call, value: str) -> bool:
    """Whether the call showed the value, and did not merely echo it or list a column's spellings."""
    code = str(call.arguments.get("sql") or call.arguments.get("code") or "")
    if call.name == PYTHON:
        is_printed = bool(re.search(rf"(?<![\w.]){re.escape(value)}(?!\w)", call.observation or ""))
        return is_printed and not is_round(value) and not mentions(code, value)
    if not (found := query_rows(call)) or (mentions(code, value) and not is_round(value)):
        return False
    is_a_list = len(found.columns) == 1 and mentions(code, "distinct") and not mentions(code, "desc")
    if len(found.rows) > 1 and (is_round(value) or is_a_list):
        return False
    return any(_is_cell(value, cell) for row in found.rows for cell in row if cell is not None)
