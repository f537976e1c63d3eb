"""Tables that the analyst makes and adds to the catalog."""

from pathlib import Path

from pydantic import TypeAdapter, ValidationError

from datavet.agents.tools.base import tool
from datavet.agents.tools.builtin import rows_text
from datavet.agents.tools.workspace import observed
from datavet.answering.agents.tool_context import AnalystToolContext
from datavet.db.database import database
from datavet.db.export import write_parquet
from datavet.db.names import LINE, match_name, tidy
from datavet.db.read_only import Rows
from datavet.db.sql import quoted
from datavet.errors import Refusal
from datavet.tables.options import ReadOptions
from datavet.tables.profile import profile_cells, typed_query
from datavet.tables.readers.relation import cells_from_relation
from datavet.text.formatting import counted

MAX_CELLS = 5_000_000


def variable_rows(context: AnalystToolContext, variable: str) -> Rows:
    """Return a variable of the sandbox as a table."""
    if "execute_python" not in context.workspace.agent.tools:
        raise Refusal("Code is off, so there are no variables. Use SQL.")
    outcome = context.workspace.sandbox.call("table_of", name=variable, most_cells=MAX_CELLS)
    observed(outcome)
    try:
        return TypeAdapter(Rows).validate_python(outcome.value)
    except ValidationError:
        raise Refusal(f"{variable} could not be read as a table.") from None


def check_new_name(context: AnalystToolContext, name: str) -> str:
    """Return the tidied name for a new table, or refuse one that is empty or is an input's."""
    if not tidy(name) or match_name(name, [taken for table in context.context_map.tables for taken in table.names]):
        raise Refusal(f"The name {name!r} is empty, or is that of an input. Choose another.")
    return tidy(name)


def add_table(context: AnalystToolContext, name: str, table: Rows) -> str:
    """Return a summary of the table, after adding it to the catalog.

    Types are inferred as for a file, so that "12" from a regular expression joins with 12.
    """
    import pandas as pd

    if not table.rows or not table.columns:
        raise Refusal("The table is empty.")
    cells = [
        [None if cell is None else str(cell).removesuffix(".0" if isinstance(cell, float) else "") for cell in row]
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

    workspace = context.workspace
    workspace.add_table(name, write)
    summary = workspace.query(f"SELECT column_name, column_type, null_percentage FROM (SUMMARIZE {quoted(name)})", 200)
    columns = ", ".join(f"{column} {kind} ({nulls}% null)" for column, kind, nulls in summary.rows)
    first = rows_text(workspace.query(f"FROM {quoted(name)}", 3))
    return f"The table {quoted(name)} has {counted(len(cells), 'row')}: {columns}.\n{first}"


@tool("changes", reveals_values=True, runs_code=True)
def save_table(context: AnalystToolContext, name: str, variable: str) -> str:
    """Add a DataFrame from execute_python to the tables, so that SQL can join it."""
    return add_table(context, check_new_name(context, name), variable_rows(context, variable))
