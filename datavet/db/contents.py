"""Names that follow from values, so that equal work on equal values is recognised and done once."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

from datavet.db.database import Database
from datavet.db.export import COPIED
from datavet.db.names import LINE
from datavet.db.sql import file_literal, parquet_source


def digest(*parts: str) -> str:
    return hashlib.sha256("\0".join(parts).encode(errors="surrogatepass")).hexdigest()


@dataclass(frozen=True)
class Contents:
    """What a frame's source holds. Each visible column is named after its values, so only the hidden ones are here."""

    source: str
    hidden: Mapping[str, str]
    """A digest of each hidden column. That of `LINE` says which rows there are."""
    folder: Path | None = None
    """For a long table, where the results of its queries are kept for later runs."""

    def key(self, sql: str) -> str:
        """A hash that is equal for the same query on the same values, whatever the other columns hold."""
        read = (values for name, values in self.hidden.items() if name == LINE or name in sql)
        return digest(sql.replace(self.source, "source"), *read)


def column_digests(db: Database, path: Path) -> dict[str, str]:
    """A hash of each column's name, type and stored bytes. A file of the store never changes.

    A column that was copied from another file keeps the hash that it had there, and so what was learned about it.
    """
    noted = db.values(f"SELECT decode(value) FROM parquet_kv_metadata({file_literal(path)}) WHERE key = '{COPIED}'")
    types = {name: kind for name, kind, *_ in db.rows(f"DESCRIBE FROM {parquet_source(path)}")}
    digests = [hashlib.sha256(f"{name}\0{kind}".encode()) for name, kind in types.items()]
    with path.open("rb") as file:
        for column, start, size in db.rows(
            f"""SELECT column_id, coalesce(dictionary_page_offset, data_page_offset), total_compressed_size
            FROM parquet_metadata({file_literal(path)}) ORDER BY row_group_id, column_id"""
        ):
            file.seek(start)
            digests[column].update(file.read(size))
    own = {name: hashed.hexdigest() for name, hashed in zip(types, digests, strict=True)}
    return own | (json.loads(noted[0]) if noted else {})
