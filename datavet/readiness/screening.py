"""A quick look at a table that has no target, for jobs that take it unrepaired."""

from pathlib import Path

from datavet.readiness.rules.cells import Examination
from datavet.tables.db.database import database
from datavet.tables.db.frame import PART, frame_of
from datavet.tables.db.sql import parquet_source
from datavet.tables.formats import NUMERIC
from datavet.tables.names import LINE

MOST_ROWS = 20_000


def columns_with_false_numbers(parquet: Path) -> list[str]:
    """Numbers among which are codes for "missing", and numbers stored as text."""
    with database() as db:
        hidden = f"row_number() OVER () AS {LINE}, 'train' AS {PART}"
        db.run(f"CREATE TABLE looked_at AS SELECT {hidden}, * FROM {parquet_source(parquet)} LIMIT {MOST_ROWS}")
        frame = frame_of(db, "looked_at")
        examination = Examination(frame)
        examination.repair_cells(list(frame.columns))
    found = {(each.column, each.kind) for each in examination.findings if each.steps}
    return [
        name
        for name, column in frame.columns.items()
        if (name, "disguised_missing" if column.type in NUMERIC else "numeric_as_text") in found
    ]
