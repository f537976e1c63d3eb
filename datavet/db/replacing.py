"""Replacing cells by look-up, for any number of values."""

import uuid
from collections.abc import Mapping

from datavet.db.database import Database
from datavet.db.sql import quoted


def text_table(db: Database, **columns: list[str]) -> str:
    """Return the name of a new view with these columns of text."""
    import pyarrow as pa

    name = f"texts_{uuid.uuid4().hex}"
    db.connection.register(name, pa.table({key: pa.array(cells, pa.large_string()) for key, cells in columns.items()}))
    return name


def with_cells_replaced(db: Database, source: str, replacements: Mapping[str, Mapping[str, str]]) -> str:
    """Return a query for the source's rows, in order. A column with replacements becomes text, and gets them."""
    cells, joins = [], []
    for column, pairs in replacements.items():
        if pairs:
            table, cell = text_table(db, old=list(pairs), new=list(pairs.values())), f"given.{quoted(column)}::VARCHAR"
            cells.append(f"coalesce({table}.new, {cell}) AS {quoted(column)}")
            joins.append(f"LEFT JOIN {table} ON {table}.old = {cell}")
    if not cells:
        return f"SELECT * FROM {source}"
    place = f"place_{uuid.uuid4().hex}"
    return f"""SELECT given.* EXCLUDE ({place}) REPLACE ({", ".join(cells)})
        FROM (SELECT *, row_number() OVER () AS {place} FROM {source}) AS given {" ".join(joins)} ORDER BY {place}"""
