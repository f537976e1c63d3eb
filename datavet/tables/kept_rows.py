"""Putting rows that the reader left out back into a stored table, and leaving further ones out."""

from collections.abc import Iterable

from datavet.db.database import database
from datavet.db.names import LINE
from datavet.db.sql import among_lines
from datavet.tables.layout.grid import Row, load_rows
from datavet.tables.layout.summary_rows import SummaryRows, rows_left_out
from datavet.tables.stored import TextTable, store_query


def with_summary_rows(text: TextTable, groups: Iterable[SummaryRows]) -> TextTable:
    """Return the table without the rows of the `groups` that are left out, and with all others, in file order."""
    cells = text.cells.with_summary_rows(groups)
    before, after = rows_left_out(text.cells.summary_rows), rows_left_out(cells.summary_rows)
    if before.keys() == after.keys():
        return text.model_copy(update={"cells": cells})
    with database() as db:
        text.open(db)
        query = f"FROM cells WHERE NOT {among_lines(LINE, after)}"
        if restored := [Row(line, row) for line, row in before.items() if line not in after]:
            load_rows(db, restored, len(cells.names))
            query += " UNION ALL FROM grid"
        return text.model_copy(update={"file": store_query(db, f"FROM ({query}) ORDER BY {LINE}"), "cells": cells})
