"""Identify a table by its parsed values, and give its rows an order that those values alone decide.

Ledgers and sealed halves rest on both, so neither may ever change.
"""

import hashlib
import json
from typing import NamedTuple

import numpy as np

from datavet.db.database import database
from datavet.db.names import LINE
from datavet.db.sql import parquet_source, quoted
from datavet.research.sealing import SEED
from datavet.research.statistics.design import Array
from datavet.storage.blobs import Blob
from datavet.tables.stored import store_query

POSITION = "position_in_file"
"""The column that stands for the time, in a series that has no column for it."""


class Identity(NamedTuple):
    key: str
    order: Array
    """The rows' positions in the file, in the order that their values give them."""


def _as_text(name: str, sql_type: str) -> str:
    """Return SQL for a value's text, which is the same in every kind of file: 7 and 7.0 give the same."""
    if sql_type.startswith(("DATE", "TIMESTAMP")):
        return f"epoch_us({quoted(name)})::VARCHAR"
    if sql_type.endswith("INT") or sql_type.startswith(("INTEGER", "DOUBLE", "FLOAT", "DECIMAL")):
        return f"printf('%.15g', {quoted(name)}::DOUBLE + 0)"
    return f"regexp_replace({quoted(name)}::VARCHAR, '\\r\\n?', chr(10), 'g')"


def identify(file: Blob) -> Identity:
    """Return the identity of a typed table. The order of its rows and of its columns plays no part."""
    source = parquet_source(file.path)
    with database() as db:
        types = dict(sorted(row[:2] for row in db.rows(f"DESCRIBE FROM {source}") if row[0] != LINE))
        values = ", ".join(_as_text(name, sql_type) for name, sql_type in types.items())
        db.run(f"CREATE TABLE hashes AS SELECT {LINE}, md5(to_json([{values}])) AS content FROM {source}")
        total = db.value("SELECT sum(md5_number_lower(content)::HUGEINT) FROM hashes")
        key = hashlib.sha256(json.dumps([list(types), total]).encode()).hexdigest()
        # Equal rows draw their lots apart, or a table of a few labels would be split by those labels.
        lots = f"""SELECT row_number() OVER (ORDER BY {LINE}) - 1 AS position, content,
            row_number() OVER (PARTITION BY content ORDER BY {LINE}) AS copy FROM hashes"""
        ranked = db.connection.execute(
            f"SELECT position FROM ({lots}) ORDER BY if(copy = 1, content, md5(concat(content, copy, '{key}')))"
        ).fetchnumpy()["position"]
    # A random split seals the upper half of this permutation, and so the rows with the higher lots. An edit or a
    # further row therefore leaves nearly all other rows on their side.
    return Identity(key, np.asarray(ranked)[np.random.RandomState(SEED).permutation(len(ranked))])


def reordered(file: Blob, order: Array, with_position: bool = False) -> Blob:
    """Return the table with its rows in this order and, if asked, with the column `POSITION` that counts them."""
    with database() as db:
        db.connection.register("places", {"__row": order, "__place": np.arange(1, len(order) + 1)})
        numbered = f"SELECT *, row_number() OVER (ORDER BY {LINE}) - 1 AS __row FROM {parquet_source(file.path)}"
        position = f", __place AS {POSITION}" if with_position else ""
        return store_query(
            db,
            f"SELECT __place AS {LINE}, t.* EXCLUDE ({LINE}, __row){position} "
            f"FROM ({numbered}) t JOIN places USING (__row) ORDER BY __place",
        )
