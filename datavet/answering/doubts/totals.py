"""Rows of totals or statistics that an answer counts as data."""

from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path

from datavet.agents.tools.workspace import Workspace
from datavet.answering.context.context_map import ContextMap
from datavet.answering.script import mentions
from datavet.db.database import database
from datavet.db.export import write_parquet
from datavet.db.sql import literal, literals, quoted
from datavet.text.formatting import listed
from datavet.text.translation import _

Labels = Mapping[str, Sequence[str]]
"""By column, the cells that mark such rows."""


def is_data_sql(labels: Labels) -> str:
    tests = (f"coalesce({quoted(name)}::VARCHAR, '') IN ({literals(cells)})" for name, cells in labels.items())
    return f"NOT ({' OR '.join(tests)})"


def counted_totals(table: str, labels: Labels) -> str:
    return _(
        "The result counts rows of {table} that seem to be totals or statistics. Their {columns} "
        "tells them from the data.",
        table=table,
        columns=listed(labels),
    )


def names_a_label(code: str, labels: Iterable[str]) -> bool:
    """Return whether the code has one of them as a string, and so has taken such rows into account."""
    return any(label and written in code for label in labels for written in (literal(label), f'"{label}"'))


def tables_with_totals(code: str, context: ContextMap) -> Iterator[tuple[str, Labels]]:
    """Yield each table that the code names and that may have such rows, unless it names one of those too."""
    for table in (table for table in context.tables if table.reading.summary_labels):
        labels = table.reading.summary_labels
        if not names_a_label(code, (label for cells in labels.values() for label in cells)):
            yield from ((name, labels) for name in table.names if mentions(code, name))


def leave_totals_out(workspace: Workspace, catalog: Path, table: str, labels: Labels) -> None:
    """Put a copy of the table without such rows in its place."""
    with database() as db:
        db.run(f"ATTACH {literal(str(catalog))} AS with_totals (READ_ONLY)")
        try:
            data = f"FROM with_totals.main.{quoted(table)} WHERE {is_data_sql(labels)}"
            workspace.add_table(table, partial(write_parquet, db, data))
        finally:
            db.run("DETACH with_totals")


def files_with_totals(script: str, context: ContextMap) -> Iterator[str]:
    """Yield a doubt for each file that Python opens itself, and whose rows of totals it does not name."""
    for table in context.tables:
        for file, labels in table.reading.totals_in_files.items():
            is_opened = "." in file and mentions(script, file.rpartition("/")[2])
            if is_opened and not names_a_label(script, labels):
                yield _(
                    "The code opens {file}, which has rows of totals or statistics among its data. Leave them out, "
                    "or read the table {table}.",
                    file=file,
                    table=table.name,
                )
