"""Turning the typed columns of a SQL table into the same text cells as a file gives."""

from __future__ import annotations

import re
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from datavet.db.database import Database
from datavet.db.names import LINE, distinct_names, tidy
from datavet.db.sql import literal, quoted
from datavet.tables.cells import Cells
from datavet.tables.layout.grid import nul_in_records, remove_nul
from datavet.tables.limits import check_columns, long_cell, too_deep
from datavet.text.translation import _

if TYPE_CHECKING:
    import pyarrow as pa

OPAQUE = ("blob", "uuid", "bit", "geometry")
"""The types whose text may look like a number or a date, and never is one."""
PER_SECOND = {"s": 1, "ms": 1e3, "us": 1e6, "ns": 1e9}
FIXED_OFFSET = re.compile(r"([-+])([0-9]{2}):?([0-9]{2})")


class Leaf(NamedTuple):
    """A column that holds no others."""

    name: str
    sql: str
    """For its cells as text."""
    is_typed: bool
    is_verbatim: bool = False


def cells_from_relation(db: Database, source: str, names: list[str] | None = None) -> Cells:
    """Return the rows of the SQL table `source` as text cells. `names` replace its column names."""
    columns = columns_of(db, source)
    leaves = [
        leaf
        for (column, kind), name in zip(columns.items(), names or columns, strict=True)
        for leaf in leaves_of(db, name, quoted(column), kind)
    ]
    return cells_from_leaves(db, source, leaves)


def columns_of(db: Database, source: str) -> dict[str, Any]:
    """Return DuckDB's type for each column of the SQL table `source`."""
    relation = db.connection.sql(f"SELECT * FROM {source}")
    return dict(zip(relation.columns, relation.types, strict=True))


def cells_from_leaves(db: Database, source: str, leaves: Sequence[Leaf]) -> Cells:
    """Return these columns of the SQL table `source` as text cells."""
    check_columns(len(leaves), db.settings)
    names = distinct_names([leaf.name for leaf in leaves])
    texts = {at: leaf.sql for at, leaf in enumerate(leaves) if not leaf.is_typed}
    # Checked before loading, since a small file can repeat a huge cell in every row.
    lengths = (
        db.row(f"SELECT {', '.join(f'max(length({sql}))' for sql in texts.values())} FROM {source}") if texts else ()
    )
    for at, length in zip(texts, lengths, strict=True):
        if (length or 0) > db.settings.max_cell_chars:
            raise long_cell(_("of {name}", name=repr(names[at])), db.settings)
    columns = ", ".join(f"{leaf.sql} AS c{at}" for at, leaf in enumerate(leaves))
    db.run(f"CREATE OR REPLACE TABLE grid AS SELECT {columns} FROM {source}")
    with_nul = remove_nul(db, [f"c{at}" for at in texts], "rowid + 1")
    db.run(f"CREATE OR REPLACE VIEW cells AS SELECT rowid + 1 AS {LINE}, * FROM grid")
    return Cells(
        names=tuple(names),
        headers=tuple(tidy(leaf.name) for leaf in leaves),
        rows=db.value("SELECT count(*) FROM grid"),
        notes=tuple(nul_in_records(with_nul)),
        native=tuple(name for name, leaf in zip(names, leaves, strict=True) if leaf.is_typed),
        verbatim=tuple(name for name, leaf in zip(names, leaves, strict=True) if leaf.is_verbatim),
        has_nulls=True,
    )


def leaves_of(
    db: Database, name: str, sql: str, kind: Any, declared: pa.DataType | None = None, depth: int = 1
) -> Iterator[Leaf]:
    """Yield the column, or under dotted names the fields of a struct.

    `declared` is its type in Arrow, which knows what DuckDB's `kind` does not: a time's zone and a duration's unit.
    """
    if depth > db.settings.max_nesting:
        raise too_deep(db.settings)
    declared = getattr(declared, "value_type", declared)
    if kind.id == "struct":
        fields = {field.name: field.type for field in getattr(declared, "fields", ())}
        for child, child_kind in kind.children:
            inner = f"{sql}[{literal(child)}]"
            yield from leaves_of(db, f"{name}.{child}", inner, child_kind, fields.get(child), depth + 1)
    elif kind.id in ("list", "array", "map"):
        yield Leaf(name, f"to_json({sql})::VARCHAR", is_typed=False, is_verbatim=True)
    elif kind.id in OPAQUE:
        yield Leaf(name, f"{sql}::VARCHAR", is_typed=False, is_verbatim=True)
    elif kind.id in ("timestamp with time zone", "timestamptz_ns"):
        yield Leaf(name, _with_offset(f"{sql}::TIMESTAMPTZ", getattr(declared, "tz", None) or "UTC"), is_typed=True)
    elif declared is not None and str(declared).startswith("duration"):
        seconds = f"epoch({sql})" if kind.id == "interval" else f"({sql} / {PER_SECOND[declared.unit]})"
        yield Leaf(name, f"{seconds}::VARCHAR", is_typed=True)
    elif kind.id == "decimal":
        yield Leaf(name, without_spare_zeros(f"{sql}::VARCHAR"), is_typed=True)
    else:
        yield Leaf(name, f"{sql}::VARCHAR", is_typed=kind.id not in ("varchar", "enum"))


def without_spare_zeros(decimal: str) -> str:
    """Return SQL for a decimal's text without the zeros that only fill its scale, which are no digits of its own."""
    return rf"regexp_replace({decimal}, '(\.[0-9]+?)0+$', '\1')"


def _with_offset(instant: str, zone: str) -> str:
    """Return SQL for an instant as the local time in `zone`, with its offset."""
    utc = f"{instant}::TIMESTAMP"
    if zone.upper() in ("UTC", "ETC/UTC", "+00:00"):
        text = f"{utc}::VARCHAR || 'Z'"
    else:
        if fixed := FIXED_OFFSET.fullmatch(zone):
            minutes = f"({fixed[1]}{int(fixed[2]) * 60 + int(fixed[3])})"
        else:
            minutes = f"(date_diff('second', {utc}, timezone({literal(zone)}, {instant})) // 60)"
        offset = f"printf('%s%02d:%02d', if({minutes} < 0, '-', '+'), abs({minutes}) // 60, abs({minutes}) % 60)"
        text = f"({utc} + to_minutes({minutes}))::VARCHAR || {offset}"
    return f"CASE WHEN isfinite({instant}) THEN {text} ELSE {instant}::VARCHAR END"
