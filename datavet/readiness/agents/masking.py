"""The table that a readiness agent's SQL and code get: training rows, with personal data masked."""

from collections.abc import Collection, Mapping
from pathlib import Path

from datavet.agents.agent import Agent
from datavet.agents.tools.workspace import Workspace
from datavet.db.frame import Frame
from datavet.db.read_only import write_catalog
from datavet.db.sql import quoted
from datavet.meaning.personal import masked_sql
from datavet.readiness.related.records import Related

TABLE = "data"


def with_related_masks(masked: set[str | None], related: Related) -> set[str | None]:
    """Return the masked columns of all tables. Both sides of a link hold the same values, so they share a mask."""
    personal = masked | {f"{name}.{column}" for name, table in related.tables.items() for column in table.masked}
    pairs = [
        {
            name if table == related.base else f"{table}.{name}"
            for table, name in ((link.child, ours), (link.parent, theirs))
        }
        for link in related.schema_.links
        for ours, theirs in zip(link.child_columns, link.parent_columns, strict=True)
    ]
    while reached := {name for pair in pairs if pair & personal for name in pair} - personal:
        personal |= reached
    return personal


def masked_workspace(
    agent: Agent, training: Frame, personal: Collection[str | None], related: Mapping[str, Frame] | None = None
) -> Workspace:
    """`personal` names a related table's column as `table.column`."""

    def query(frame: Frame, prefix: str) -> str:
        columns = ", ".join(
            f"{masked_sql(quoted(name))} AS {quoted(name)}" if prefix + column.origin in personal else quoted(name)
            for name, column in frame.columns.items()
        )
        return f"SELECT {columns} FROM ({frame.query()})"

    def catalog_file(scratch: Path) -> Path:
        others = {name: query(frame, f"{name}.") for name, frame in (related or {}).items() if name.lower() != TABLE}
        path = scratch / "masked.duckdb"
        write_catalog(training.db, path, {TABLE: query(training, ""), **others})
        return path

    return Workspace(agent, catalog_file)
