"""A catalog table's columns, ranges and sample values, and a document's outline."""

from collections import Counter

from datavet.agents.injection import INSTRUCTION, addresses_a_model
from datavet.answering.context.context_map import ColumnInfo, DocumentInfo, TableInfo
from datavet.answering.context.documents import headings
from datavet.db.database import Database
from datavet.db.read_only import plain
from datavet.db.sql import contains, quoted
from datavet.records import Scalar
from datavet.storage.blobs import store_text
from datavet.text.formatting import shortened

FEW_VALUES = 12
MAX_HEADINGS = 200
SAMPLE_ROWS = 500
SEARCHED_CELLS = 100_000


def _shortened_value(value: object) -> Scalar:
    cell = plain(value)
    return shortened(cell, 60) if isinstance(cell, str) else cell


def describe_table(db: Database, name: str, file: str, notes: tuple[str, ...], schema: str = "main") -> TableInfo:
    """Return a table's row count, and each column's type, range and commonest values."""
    table = f"catalog.{schema}.{quoted(name)}"
    rows, columns = db.value(f"SELECT count(*) FROM {table}"), []
    for column, kind, *_ in db.rows(f"DESCRIBE {table}"):
        cell = quoted(column)
        present, distinct, lowest, highest = db.row(
            f"SELECT count({cell}), approx_count_distinct({cell}), min({cell}), max({cell}) FROM {table}"
        )
        filled = f"SELECT {cell} FROM {table} WHERE {cell} IS NOT NULL"
        if few := distinct <= 2 * FEW_VALUES:
            values = db.values(f"{filled} GROUP BY 1 ORDER BY count(*) DESC, 1")
        else:
            values = [value for value, _ in Counter(db.values(f"{filled} LIMIT {SAMPLE_ROWS}")).most_common(3)]
        columns.append(
            ColumnInfo(
                name=column,
                type=kind,
                missing=rows - present,
                distinct=len(values) if few else min(distinct, present),
                min=_shortened_value(lowest),
                max=_shortened_value(highest),
                values=tuple(map(_shortened_value, values[:FEW_VALUES])),
                complete=few and len(values) <= FEW_VALUES,
            )
        )
    return TableInfo(name=name, file=file, rows=rows, columns=tuple(columns), notes=notes)


def describe_document(file: str, text: str, notes: tuple[str, ...] = ()) -> DocumentInfo:
    """Return a document's outline and opening, after storing its text."""
    outline = tuple(headings(text)[:MAX_HEADINGS])
    return DocumentInfo(
        file=file, text=store_text(".txt", text), chars=len(text), headings=outline, opening=text[:600], notes=notes
    )


def has_prompt_injection(db: Database, table: TableInfo) -> bool:
    """Return whether the headers or the first rows hold an instruction to a model.

    Later rows are checked when a tool returns them.
    """
    texts = [quoted(column.name) for column in table.columns if column.type == "VARCHAR"]
    in_a_header = any(addresses_a_model(column.name) for column in table.columns)
    if in_a_header or not texts:
        return in_a_header
    cells = f"SELECT unnest([{', '.join(texts)}]) AS cell FROM catalog.{quoted(table.name)} LIMIT {SEARCHED_CELLS}"
    return bool(db.rows(f"SELECT 1 FROM ({cells}) WHERE strlen(cell) > 5 AND {contains('cell', INSTRUCTION)} LIMIT 1"))
