"""Moving rows into a workspace's catalog, and out of its sandbox."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from datavet.agents.tools.workspace import Workspace, observed
from datavet.answering.answer import Table
from datavet.db.database import Database, database
from datavet.db.export import write_parquet
from datavet.db.names import LINE, distinct_names
from datavet.db.read_only import Rows
from datavet.db.sql import quoted
from datavet.errors import Refusal
from datavet.records import Scalar
from datavet.tables.options import ReadOptions
from datavet.tables.profile import profile_cells, typed_query
from datavet.tables.readers.relation import cells_from_relation

MAX_CELLS = 5_000_000
LONG_INTEGER = "DECIMAL(38,0)"
KEPT_TYPES = re.compile(r"BOOLEAN|VARCHAR|DATE|TIME|TIMESTAMP|TIMESTAMP WITH TIME ZONE|DECIMAL\([0-9]+,[0-9]+\)")
TYPES_OF_TEXT = {
    "DATE": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}"),
    "TIMESTAMP": re.compile(r"[0-9]{4}-[0-9]{2}-[0-9]{2}[ T][0-9]{2}:[0-9]{2}:[0-9]{2}(\.[0-9]+)?"),
}
TYPES_OF_KINDS = {"i": "BIGINT", "u": "BIGINT", "f": "DOUBLE", "b": "BOOLEAN", "M": "TIMESTAMP"}


@dataclass(frozen=True)
class Variable(Rows):
    kinds: tuple[str, ...] = ()
    """NumPy's letter for each column's type."""


def variable_rows(workspace: Workspace, variable: str) -> Variable:
    """Return a variable of the sandbox as a table."""
    if "execute_python" not in workspace.agent.tools:
        raise Refusal("Code is off, so there are no variables. Use SQL.")
    outcome = workspace.sandbox.call("table_of", name=variable, most_cells=MAX_CELLS)
    observed(outcome)
    try:
        return TypeAdapter(Variable).validate_python(outcome.value)
    except ValidationError:
        raise Refusal(f"{variable} could not be read as a table.") from None


def _register(db: Database, cells: list[list[str | None]], width: int) -> str:
    """Return a relation of these cells as text, in the columns `c0`, `c1` and so on."""
    import pandas as pd

    db.connection.register("made", pd.DataFrame(cells, columns=range(width), dtype=object).add_prefix("c"))
    return "(SELECT COLUMNS(*)::VARCHAR FROM made)"


def add_inferred(workspace: Workspace, name: str, columns: Sequence[str], rows: Sequence[Sequence[Scalar]]) -> None:
    """Add a table whose types are inferred as for a file, so that "12" from a regular expression joins with 12."""
    if not rows or not columns:
        raise Refusal("The table is empty.")
    cells = [
        [None if cell is None else str(cell).removesuffix(".0" if isinstance(cell, float) else "") for cell in row]
        for row in rows
    ]

    def write(path: Path) -> None:
        with database() as db:
            read = cells_from_relation(db, _register(db, cells, len(columns)), list(columns))
            typed = typed_query(
                db, read, profile_cells(db, read.model_copy(update={"native": read.names}), ReadOptions())
            )
            write_parquet(db, f"SELECT * EXCLUDE ({LINE}) FROM ({typed})", path)

    workspace.add_table(name, write)


def add_variable(workspace: Workspace, name: str, variable: str) -> None:
    """Add a variable of the sandbox as a table. If it has no rows to infer types from, it keeps its own."""
    found = variable_rows(workspace, variable)
    if found.rows or not found.columns:
        add_inferred(workspace, name, found.columns, found.rows)
    else:
        types = tuple(TYPES_OF_KINDS.get(kind, "VARCHAR") for kind in found.kinds)
        add_result(workspace, name, Table(columns=tuple(found.columns), types=types))


def column_types(table: Table) -> list[str]:
    """Return a type for each column of a result: the one that its query gave, or else one that holds its cells."""
    stated = table.types or ("",) * len(table.columns)
    return [_type_of([row[at] for row in table.rows if row[at] is not None], kind) for at, kind in enumerate(stated)]


def _type_of(cells: list[Scalar], stated: str) -> str:
    if KEPT_TYPES.fullmatch(stated):
        return stated
    if stated in ("DOUBLE", "FLOAT"):
        return "DOUBLE"
    kinds = set(map(type, cells))
    if kinds == {int} and not all(abs(int(cell or 0)) < 2**63 for cell in cells):
        return LONG_INTEGER
    if kinds == {int} or (not kinds and stated.endswith(("INT", "INTEGER"))):
        return "BIGINT"
    if kinds in ({float}, {int, float}):
        return "DOUBLE"
    if kinds == {bool}:
        return "BOOLEAN"
    fitting = (kind for kind, form in TYPES_OF_TEXT.items() if all(form.fullmatch(str(cell)) for cell in cells))
    return next(fitting, "VARCHAR") if cells else "VARCHAR"


def typed_result(db: Database, table: Table) -> str:
    """Return a query for a result's rows in their types. A column stays text if any of its cells would be lost."""
    cells = [[None if cell is None else str(cell) for cell in row] for row in table.rows]
    relation, kinds = _register(db, cells, len(table.columns)), column_types(table)
    counts = ", ".join(f"count(c{at}) = count(TRY_CAST(c{at} AS {kind}))" for at, kind in enumerate(kinds))
    fits = db.row(f"SELECT {counts} FROM {relation}")
    selected = (
        f"c{at}::{kinds[at] if fits[at] else 'VARCHAR'} AS {quoted(name)}"
        for at, name in enumerate(distinct_names(table.columns))
    )
    return f"SELECT {', '.join(selected)} FROM {relation}"


def add_result(workspace: Workspace, name: str, table: Table) -> None:
    """Add an answer's rows as a table, in the types that they had."""

    def write(path: Path) -> None:
        with database() as db:
            write_parquet(db, typed_result(db, table), path)

    workspace.add_table(name, write)
