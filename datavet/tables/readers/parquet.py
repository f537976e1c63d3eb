"""Reading a Parquet file, or a folder of them, with what pandas and Arrow saved about its columns."""

from __future__ import annotations

import base64
import json
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING, Any

import duckdb

from datavet.db.database import Database
from datavet.db.sql import file_literal, literal, quoted
from datavet.errors import InputError
from datavet.tables.cells import Cells, Dialect
from datavet.tables.limits import check_size
from datavet.tables.readers.parquet_folders import partition_of, parts_of
from datavet.tables.readers.relation import Leaf, cells_from_leaves, columns_of, leaves_of, without_spare_zeros
from datavet.text.translation import _

if TYPE_CHECKING:
    import pyarrow as pa

UNNAMED_INDEX = "__index_level_"
FILE, ROW = "__datavet_file", "__datavet_row"
PERIODS = {
    "period[Y-DEC]": "to_years({})",
    "period[Q-DEC]": "to_months(3 * {})",
    "period[M]": "to_months({})",
    "period[D]": "to_days({})",
}
"""By the type of a pandas period, which is stored as a count since 1970, the SQL for the time since then."""
SPARSEST_FILTER = 20
WIDEST_DECIMAL = 38
"""DuckDB reads a decimal of more digits as a float."""


@dataclass
class _Saved:
    """What a file's writer saved beside Parquet's own types."""

    types: dict[str, pa.DataType] = field(default_factory=dict)
    periods: dict[str, str] = field(default_factory=dict)
    ranges: dict[str, tuple[int, int]] = field(default_factory=dict)
    """The start and step of an index that pandas did not store, since its values are evenly spaced."""
    wide_decimals: list[str] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)


def read_parquet(db: Database, path: Path, recorded: Dialect, most_rows: int | None) -> Cells:
    """Return the table in a Parquet file or folder, or its first `most_rows` rows."""
    parts = parts_of(path) if path.is_dir() else [path]
    files = f"[{', '.join(map(file_literal, parts))}]"
    check_size(sum(part.stat().st_size for part in parts), _("the file"), "max_file_mb", db.settings)
    try:
        size = db.value(f"SELECT sum(total_uncompressed_size) FROM parquet_metadata({files})")
        check_size(size or 0, _("the unpacked file"), "max_unpacked_mb", db.settings)
        _check_same_columns(db, parts)
        saved = _saved_in(db, parts[0])
        table = f"read_parquet({files}, hive_partitioning = false, union_by_name = {len(parts) > 1})"
        columns = columns_of(db, table)
        notes = [*saved.notes, *_period_notes(saved)]
        if index := _row_numbers(db, table, columns, saved):
            del columns[index]
            notes.append(_("Left out the unnamed index of row numbers that pandas saved. Name it to keep it."))
        leaves = list(_stored_leaves(db, columns, saved, recorded))
        if path.is_dir():
            leaves += _partition_leaves([partition_of(part, path) for part in parts], columns)
        else:
            leaves += _range_leaves(saved, columns)
        source = f"(SELECT *, file_index AS {FILE}, file_row_number AS {ROW} FROM {table})"
        if saved.wide_decimals:
            source = _with_exact_decimals(db, source, parts, saved.wide_decimals)
        cells = cells_from_leaves(db, source if most_rows is None else f"(FROM {source} LIMIT {most_rows})", leaves)
        return cells.model_copy(update={"notes": (*cells.notes, *notes)})
    except duckdb.OutOfMemoryException:
        raise
    except (duckdb.Error, UnicodeDecodeError) as error:
        raise InputError(_("It is a damaged Parquet file: {reason}", reason=str(error).splitlines()[0])) from None


def _check_same_columns(db: Database, parts: Sequence[Path]) -> None:
    def names(part: Path) -> set[str]:
        return set(columns_of(db, f"read_parquet({file_literal(part)}, hive_partitioning = false)"))

    first = names(parts[0])
    if other := next((part for part in parts[1:] if names(part) != first), None):
        raise InputError(
            _(
                "Its files are not one table: {first} and {other} have different columns. Name one file.",
                first=parts[0].name,
                other=other.name,
            )
        )


def _saved_in(db: Database, part: Path) -> _Saved:
    saved = _Saved()
    metadata = dict(db.rows(f"SELECT key, value FROM parquet_kv_metadata({file_literal(part)})"))
    if schema := metadata.get(b"ARROW:schema"):
        import pyarrow as pa

        try:
            fields = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(schema)))
            saved.types = {column.name: column.type for column in fields}
            saved.wide_decimals = [
                name for name, kind in saved.types.items() if getattr(kind, "precision", 0) > WIDEST_DECIMAL
            ]
        except (pa.ArrowException, OSError, ValueError) as error:
            saved.notes.append(_("Only Parquet's own types are read, and not its writer's: {error}.", error=error))
    with suppress(ValueError, LookupError, TypeError, AttributeError):
        described = json.loads(metadata[b"pandas"])
        kinds = {column["field_name"]: column["numpy_type"] for column in described["columns"]}
        saved.periods = {name: kind for name, kind in kinds.items() if kind.startswith("period")}
        for index in described["index_columns"]:
            if not isinstance(index, dict):
                continue
            values = range(index["start"], index["stop"], index["step"])
            lowest, highest = sorted((values[0], values[-1]))
            if index["name"] is not None or not _count_rows(lowest, highest, len(values)):
                saved.ranges["index" if index["name"] is None else str(index["name"])] = values.start, values.step
    return saved


def _stored_leaves(db: Database, columns: dict[str, Any], saved: _Saved, recorded: Dialect) -> Iterator[Leaf]:
    for column, kind in columns.items():
        name, sql = "index" if column.startswith(UNNAMED_INDEX) else column, quoted(column)
        if column in saved.wide_decimals:
            yield Leaf(name, without_spare_zeros(sql), is_typed=True)
        elif recorded.raw_numbers:
            yield from leaves_of(db, name, sql, kind)
        elif since_1970 := PERIODS.get(saved.periods.get(column, "")):
            start = f"DATE '1970-01-01' + {since_1970.format(f'{sql}::INTEGER')}"
            yield Leaf(name, f"({start})::DATE::VARCHAR", is_typed=True)
        else:
            yield from leaves_of(db, name, sql, kind, saved.types.get(column))


def _row_numbers(db: Database, table: str, columns: dict[str, Any], saved: _Saved) -> str | None:
    """Return the column that is a frame's only index, if it has no name and counts rows, as a filter leaves it."""
    column = f"{UNNAMED_INDEX}0__"
    if column not in columns or f"{UNNAMED_INDEX}1__" in columns or column in saved.periods:
        return None
    if columns[column].id != "bigint" or str(saved.types.get(column, "int64")) != "int64":
        return None
    ends = db.row(f"SELECT coalesce(min({column}), 0), coalesce(max({column}), 0), count(*) FROM {table}")
    return column if _count_rows(*ends) else None


def _count_rows(lowest: int, highest: int, rows: int) -> bool:
    """Whether an index with these ends numbers rows. One that starts late, or is sparse, holds keys."""
    return 0 <= lowest <= rows and highest <= SPARSEST_FILTER * rows


def _period_notes(saved: _Saved) -> Iterator[str]:
    for name, kind in saved.periods.items():
        if kind not in PERIODS:
            yield _(
                "Column {name} is a pandas {type}, read as a count of periods since 1970. "
                "Save it as dates to keep them.",
                name=repr(name),
                type=kind,
            )


def _partition_leaves(partitions: Sequence[dict[str, str | None]], columns: dict[str, Any]) -> Iterator[Leaf]:
    for name in dict.fromkeys(name for partition in partitions for name in partition if name not in columns):
        values = ", ".join(literal(partition.get(name)) for partition in partitions)
        yield Leaf(name, f"([{values}]::VARCHAR[])[{FILE}::BIGINT + 1]", is_typed=False)


def _range_leaves(saved: _Saved, columns: dict[str, Any]) -> Iterator[Leaf]:
    for name, (start, step) in saved.ranges.items():
        if name not in columns:
            yield Leaf(name, f"({start} + {step} * {ROW})::VARCHAR", is_typed=True)


def _with_exact_decimals(db: Database, source: str, parts: Sequence[Path], names: Sequence[str]) -> str:
    """Return the SQL table `source` with these columns as the text that Arrow gives them."""
    import pyarrow as pa
    import pyarrow.parquet as pq

    decimals = pa.concat_tables(pq.ParquetFile(part).read(columns=list(names)) for part in parts)
    texts = [[None if value is None else f"{value:f}" for value in column.to_pylist()] for column in decimals.columns]
    db.connection.register("decimals", pa.table([pa.array(text, pa.string()) for text in texts], decimals.column_names))
    return f"(FROM (SELECT * EXCLUDE ({', '.join(map(quoted, names))}) FROM {source}) POSITIONAL JOIN decimals)"
