"""Writing a copy of the catalog, with its raw tables and its stand-ins for the tables on a server."""

from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from datavet.answering.context.context_map import TableInfo
from datavet.answering.context.repairs.raw_schema import create_schemas, create_views
from datavet.answering.masks.tables import TableMask
from datavet.db.database import Database
from datavet.db.sql import literal


def write_copy(
    db: Database,
    path: Path,
    name: str,
    tables: Sequence[TableInfo],
    masks: Mapping[str, TableMask],
    query_for: Callable[[TableInfo, TableMask], str],
) -> Path:
    """Return the path, having attached the copy as `name`. An updated file would keep the old values."""
    db.run(f"ATTACH {literal(str(path))} AS {name}")
    create_schemas(db, name)
    for table in tables:
        mask = masks[table.name]
        db.run(f"CREATE TABLE {name}.{table.source} AS {query_for(table, mask)}")
        if table.raw and mask.raw:
            db.run(f"CREATE TABLE {name}.{table.raw.source} AS {query_for(table.raw, mask.raw)}")
    create_views(db, name, tables)
    db.run(f"CHECKPOINT {name}")
    return path
