"""The table that a readiness agent's SQL and code get: training rows, with personal data masked."""

from collections.abc import Collection
from pathlib import Path

from datavet.agents.agent import Agent
from datavet.agents.tools.workspace import Workspace
from datavet.db.frame import Frame
from datavet.db.read_only import write_catalog
from datavet.db.sql import quoted
from datavet.meaning.personal import masked_sql

TABLE = "data"


def masked_workspace(agent: Agent, training: Frame, personal: Collection[str | None]) -> Workspace:
    def catalog_file(scratch: Path) -> Path:
        columns = ", ".join(
            f"{masked_sql(quoted(name))} AS {quoted(name)}" if column.origin in personal else quoted(name)
            for name, column in training.columns.items()
        )
        path = scratch / "masked.duckdb"
        write_catalog(training.db, path, {TABLE: f"SELECT {columns} FROM ({training.query()})"})
        return path

    return Workspace(agent, catalog_file)
