"""Tables that the analyst makes and adds to the catalog."""

from datavet.agents.tools.base import tool
from datavet.agents.tools.builtin import rows_text
from datavet.answering.agents.tool_context import AnalystToolContext
from datavet.answering.tables import add_inferred, variable_rows
from datavet.db.names import match_name, tidy
from datavet.db.read_only import Rows
from datavet.db.sql import quoted
from datavet.errors import Refusal
from datavet.text.formatting import counted


def check_new_name(context: AnalystToolContext, name: str) -> str:
    """Return the tidied name for a new table, or refuse one that is empty or is an input's."""
    inputs = (taken for table in context.context_map.tables for taken in table.names)
    if not tidy(name) or match_name(name, [*inputs, *context.earlier_results]):
        raise Refusal(f"The name {name!r} is empty, or is that of an input. Choose another.")
    return tidy(name)


def add_table(context: AnalystToolContext, name: str, table: Rows) -> str:
    """Return a summary of the table, after adding it to the catalog."""
    workspace = context.workspace
    add_inferred(workspace, name, table.columns, table.rows)
    summary = workspace.query(f"SELECT column_name, column_type, null_percentage FROM (SUMMARIZE {quoted(name)})", 200)
    columns = ", ".join(f"{column} {kind} ({nulls}% null)" for column, kind, nulls in summary.rows)
    first = rows_text(workspace.query(f"FROM {quoted(name)}", 3))
    return f"The table {quoted(name)} has {counted(len(table.rows), 'row')}: {columns}.\n{first}"


@tool("changes", reveals_values=True, runs_code=True)
def save_table(context: AnalystToolContext, name: str, variable: str) -> str:
    """Add a DataFrame from execute_python to the tables, so that SQL can join it."""
    return add_table(context, check_new_name(context, name), variable_rows(context.workspace, variable))
