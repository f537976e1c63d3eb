"""Tables that the analyst makes, and that join the catalog."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from datavet.agents.tools.base import tool
from datavet.agents.tools.builtin import rows_text
from datavet.agents.tools.workspace import observed
from datavet.answering.agents.tool_context import Desk
from datavet.errors import Refusal
from datavet.tables.db.database import database
from datavet.tables.db.export import write_parquet
from datavet.tables.db.read_only import Rows
from datavet.tables.db.sql import quoted
from datavet.tables.names import LINE, match_name, tidy
from datavet.tables.options import ReadOptions
from datavet.tables.profile import profile_cells, typed_query
from datavet.tables.readers.parquet import cells_from_relation
from datavet.text.formatting import counted

MOST_CELLS = 5_000_000


def variable_rows(desk: Desk, variable: str) -> Rows:
    if "execute_python" not in desk.workspace.agent.tools:
        raise Refusal("Code is off, so there are no variables. Use SQL.")
    outcome = desk.workspace.sandbox.call("table_of", name=variable, most_cells=MOST_CELLS)
    observed(outcome)
    try:
        return TypeAdapter(Rows).validate_python(outcome.value)
    except ValidationError:
        raise Refusal(f"{variable} could not be read as a table.") from None


def check_new_name(desk: Desk, name: str) -> str:
    if not tidy(name) or match_name(name, [each.name for each in desk.map.tables]):
        raise Refusal(f"The name {name!r} is empty, or is that of an input. Choose another.")
    return tidy(name)


def add_table(desk: Desk, name: str, table: Rows) -> str:
    """Types are inferred as for a file, so that "12" from a regular expression joins with 12."""
    import pandas as pd

    if not table.rows or not table.columns:
        raise Refusal("The table is empty.")
    cells = [
        [None if cell is None else str(cell).removesuffix(".0" * isinstance(cell, float)) for cell in row]
        for row in table.rows
    ]

    def write(path: Path) -> None:
        with database() as db:
            db.connection.register("made", pd.DataFrame(cells, dtype=object).add_prefix("c"))
            read = cells_from_relation(db, "(SELECT COLUMNS(*)::VARCHAR FROM made)", table.columns)
            typed = typed_query(
                db, read, profile_cells(db, read.model_copy(update={"native": read.names}), ReadOptions())
            )
            write_parquet(db, f"SELECT * EXCLUDE ({LINE}) FROM ({typed})", path)

    workspace = desk.workspace
    workspace.add_table(name, write)
    summary = workspace.query(f"SELECT column_name, column_type, null_percentage FROM (SUMMARIZE {quoted(name)})", 200)
    columns = ", ".join(f"{column} {kind} ({nulls}% null)" for column, kind, nulls in summary.rows)
    first = rows_text(workspace.query(f"FROM {quoted(name)}", 3))
    return f"The table {quoted(name)} has {counted(len(cells), 'row')}: {columns}.\n{first}"


@tool("changes", reveals_values=True, runs_code=True)
def save_table(context: Desk, name: str, variable: str) -> str:
    """Add a DataFrame from execute_python to the tables, so that SQL can join it."""
    return add_table(context, check_new_name(context, name), variable_rows(context, variable))
