"""Reading Parquet files and data frames into the same text cells as other formats."""

import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import duckdb

from datavet.db.database import Database
from datavet.db.names import LINE, distinct_names, tidy
from datavet.db.sql import file_literal, literal, parquet_source, quoted
from datavet.errors import InputError
from datavet.tables.cells import Cells
from datavet.tables.layout.grid import nul_in_records, remove_nul
from datavet.tables.limits import check_columns, check_size, long_cell, too_deep
from datavet.text.translation import _

ZONED = "timestamp with time zone"


class Leaf(NamedTuple):
    """A column that holds no others."""

    name: str
    sql: str
    """For its cells as text."""
    is_typed: bool


def read_parquet(db: Database, path: Path, most_rows: int | None) -> Cells:
    """Return the table in a Parquet file, or its first `most_rows` rows."""
    try:
        size = db.value(f"SELECT sum(total_uncompressed_size) FROM parquet_metadata({file_literal(path)})")
        check_size(size or 0, "the unpacked file", "max_unpacked_mb", db.settings)
        source = parquet_source(path)
        cells = cells_from_relation(db, source if most_rows is None else f"(FROM {source} LIMIT {most_rows})")
        return cells.model_copy(update={"notes": (*cells.notes, *_period_notes(db, path))})
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, UnicodeDecodeError) as error:
        raise InputError(_("It is a damaged Parquet file: {reason}", reason=str(error).splitlines()[0])) from None


def _period_notes(db: Database, path: Path) -> Iterator[str]:
    """Yield a note for each column that pandas saved as periods, which Parquet holds as plain integers."""
    described = db.values(f"SELECT value FROM parquet_kv_metadata({file_literal(path)}) WHERE key = 'pandas'")
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        for column in json.loads(described[0])["columns"]:
            if column["numpy_type"].startswith("period"):
                yield (
                    _(
                        "Column {name} is a pandas {type}, read as a count of periods since 1970. "
                        "Save it as dates to keep them.",
                        name=repr(column["name"]),
                        type=column["numpy_type"],
                    )
                )


def cells_from_relation(db: Database, source: str, names: list[str] | None = None) -> Cells:
    """Return the rows of the SQL table `source` as text cells. `names` replace its column names."""
    relation = db.connection.sql(f"SELECT * FROM {source}")
    leaves = [
        leaf
        for name, given, kind in zip(relation.columns, names or relation.columns, relation.types, strict=True)
        for leaf in _leaves(db, "index" if given.startswith("__index_level_") else given, quoted(name), kind, 1)
        if not (given.startswith("__index_level_") and kind.id == "bigint")
    ]
    return cells_from_leaves(db, source, leaves)


def cells_from_leaves(db: Database, source: str, leaves: Sequence[Leaf]) -> Cells:
    """Return these columns of the SQL table `source` as text cells."""
    check_columns(len(leaves), db.settings)
    names = distinct_names([each.name for each in leaves])
    texts = {at: each.sql for at, each in enumerate(leaves) if not each.is_typed}
    # Checked before loading, since a small file can repeat a huge cell in every row.
    lengths = (
        db.row(f"SELECT {', '.join(f'max(length({sql}))' for sql in texts.values())} FROM {source}") if texts else ()
    )
    for at, length in zip(texts, lengths, strict=True):
        if (length or 0) > db.settings.max_cell_chars:
            raise long_cell(f"of {names[at]!r}", db.settings)
    columns = ", ".join(f"{each.sql} AS c{at}" for at, each in enumerate(leaves))
    db.run(f"CREATE OR REPLACE TABLE grid AS SELECT {columns} FROM {source}")
    with_nul = remove_nul(db, [f"c{at}" for at in texts], "rowid + 1")
    db.run(f"CREATE OR REPLACE VIEW cells AS SELECT rowid + 1 AS {LINE}, * FROM grid")
    return Cells(
        names=tuple(names),
        headers=tuple(tidy(each.name) for each in leaves),
        rows=db.value("SELECT count(*) FROM grid"),
        notes=tuple(nul_in_records(with_nul)),
        native=tuple(name for name, each in zip(names, leaves, strict=True) if each.is_typed),
    )


def _leaves(db: Database, name: str, sql: str, kind: Any, depth: int) -> Iterator[Leaf]:
    """Yield the column, or under dotted names the fields of a struct."""
    if depth > db.settings.max_nesting:
        raise too_deep(db.settings)
    if kind.id == "struct":
        for child, child_kind in kind.children:
            yield from _leaves(db, f"{name}.{child}", f"{sql}[{literal(child)}]", child_kind, depth + 1)
    elif kind.id in ("list", "array", "map"):
        yield Leaf(name, f"to_json({sql})::VARCHAR", False)
    elif kind.id == ZONED:
        yield Leaf(name, f"{sql}::TIMESTAMP::VARCHAR || 'Z'", True)
    else:
        yield Leaf(name, f"{sql}::VARCHAR", kind.id not in ("varchar", "enum", "blob"))
