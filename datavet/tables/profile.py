"""A table's profile: each column's type and range, and what reading did to its cells."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from typing import Any

from datavet.db import lookup
from datavet.db.database import Database
from datavet.db.names import LINE
from datavet.db.sql import quoted
from datavet.db.types import SQL_TYPES
from datavet.records import Record
from datavet.system.progress import advance
from datavet.tables.cells import Cells
from datavet.tables.column_reader import read_block
from datavet.tables.columns import ColumnProfile
from datavet.tables.options import ReadOptions
from datavet.tables.policy import NO_OFFERS, Policy
from datavet.tables.recorded import read_as_recorded
from datavet.tables.spellings import Block, in_blocks
from datavet.text.fields import Text
from datavet.text.formatting import counted, examples, listed
from datavet.text.translation import N_, _
from datavet.values.conventions import Conventions
from datavet.values.dates.grammar import are_day_numbers
from datavet.values.formats import ColumnFormat

BlockReader = Callable[[Block, Conventions], list[ColumnProfile]]
NO_CONVENTIONS = Conventions()
MOST_ROWS_FOR_THREE_BLOCKS = 2_000_000
"""A third block keeps two cores busier, but each holds a column's distinct cells in memory."""


class Profile(Record):
    """A table's row count, its columns' profiles, and the notes on reading it."""

    rows: int
    columns: tuple[ColumnProfile, ...]
    notes: tuple[Text, ...]
    conventions: Conventions = Conventions()

    def summary(self) -> dict[str, Any]:
        """Return the content of `datavet profile --json`."""
        keys = ("name", "type", "missing", "distinct", "min", "max")
        columns = [
            {key: getattr(column, key) for key in keys} | ({"label": column.label} if column.label else {})
            for column in self.columns
        ]
        return {"rows": self.rows, "columns": columns, "notes": list(self.notes)}


def profile_cells(
    db: Database,
    cells: Cells,
    options: ReadOptions,
    policy: Policy = NO_OFFERS,
    known: Iterable[ColumnProfile] = (),
    earlier: Conventions = NO_CONVENTIONS,
) -> Profile:
    """Return the profile of the view `cells`. `known` profiles, made without the user's word, stand where they can.

    The conventions that an `earlier` file proved hold where no column of this one proves any.
    """
    standing = [column for column in known if not policy.may_change(column)]
    return _profile(db, cells, options, cells.names, partial(read_block, policy=policy), standing, earlier)


def profile_as_recorded(
    db: Database, cells: Cells, options: ReadOptions, recorded: Mapping[str, ColumnFormat | None]
) -> Profile:
    """Return the profile of the `recorded` columns, each in its format. One that has none is read afresh."""
    formats = {name: form for name, form in recorded.items() if form}
    afresh = _profile(
        db, cells, options, [name for name in recorded if name not in formats], partial(read_block, policy=NO_OFFERS)
    )
    read = partial(read_as_recorded, recorded=formats)
    known = [column.model_copy(update={"follows_others": False}) for column in afresh.columns]
    return _profile(db, cells, options, [name for name in cells.names if name in recorded], read, known)


def _profile(
    db: Database,
    cells: Cells,
    options: ReadOptions,
    names: Sequence[str],
    read: BlockReader,
    known: Iterable[ColumnProfile] = (),
    earlier: Conventions = NO_CONVENTIONS,
) -> Profile:
    """Columns whose cells leave a convention open are read again, once the others have shown theirs."""
    db.suit_to(cells.rows)
    conventions = Conventions(
        given_decimal=options.decimal, given_order=options.date_order, separator=cells.dialect.separator
    )
    found = {column.name: column for column in known if not column.follows_others}
    found |= _scan(db, cells, [name for name in names if name not in found], read, conventions)
    marks = {column.shows_decimal for column in found.values()} - {None} or {earlier.decimal}
    orders = {column.shows_order for column in found.values()} - {None} or {earlier.date_order}
    shown = {
        "decimal": marks.pop() if len(marks) == 1 else None,
        "date_order": orders.pop() if len(orders) == 1 else None,
    }
    if any(shown.values()):
        conventions = conventions.model_copy(update=shown)
        found |= _scan(db, cells, [name for name in names if found[name].follows_others], read, conventions)
    labels = dict(zip(cells.names, cells.descriptions, strict=False))
    columns = tuple(_in_its_file(found[name], labels.get(name, ""), conventions) for name in names)
    notes = _column_notes(columns)
    if renamed := [name for name, header in zip(cells.names, cells.headers, strict=False) if name != header]:
        notes.insert(0, _("Blank or repeated headers were named {examples}.", examples=examples(renamed, 10)))
    return Profile(rows=cells.rows, columns=columns, notes=(*cells.notes, *notes), conventions=conventions)


def _scan(
    db: Database, cells: Cells, names: Sequence[str], read: BlockReader, conventions: Conventions
) -> dict[str, ColumnProfile]:
    found: dict[str, ColumnProfile] = {}

    def scan(some: Sequence[str]) -> None:
        found.update({column.name: column for column in read(Block(db, cells, some), conventions)})
        advance(len(found), len(names))

    at_once = 3 if cells.rows <= MOST_ROWS_FOR_THREE_BLOCKS else 2
    db.side_by_side([partial(scan, some) for some in in_blocks(names, cells.rows)], at_once)
    return found


def _in_its_file(column: ColumnProfile, label: str, conventions: Conventions) -> ColumnProfile:
    """The profile with its label. Plain integers get the file's decimal mark, in which a later file has fractions."""
    form, mark = column.format, conventions.given_decimal or conventions.decimal
    if column.plain and form.type == "integer" and form.numbers and mark:
        form = form.model_copy(update={"numbers": form.numbers.model_copy(update={"decimal": mark})})
    return column.model_copy(update={"label": label, "format": form})


def typed_query(db: Database, cells: Cells, profile: Profile) -> str:
    """Return a query for the view `cells` with its real names and types."""
    values = [
        f"{_value_sql(db, cells.column(column.name), column, profile.rows)} AS {quoted(column.name)}"
        for column in profile.columns
    ]
    return f"SELECT {', '.join([LINE, *values])} FROM cells"


def _value_sql(db: Database, raw: str, column: ColumnProfile, rows: int) -> str:
    is_trimmed = not (column.padded.cells or column.disguised.cells)
    if column.type == "text" and is_trimmed and not column.missing:
        # With the bare column, DuckDB would write a Parquet field that cannot hold nulls.
        return f"nullif({raw}, '')"
    parse = partial(column.sql, is_trimmed=is_trimmed)
    is_costly = column.type not in ("text", "boolean") and not column.plain
    if is_costly and rows >= lookup.FROM_ROWS:
        return lookup.per_spelling(db.rows, "cells", raw, parse, SQL_TYPES[column.type])
    return parse(raw)


def _column_notes(columns: tuple[ColumnProfile, ...]) -> list[str]:
    """Return the notes on columns. Columns with the same remark share one note."""
    by_remark: dict[str, list[str]] = {}
    for column in columns:
        if column.remark:
            by_remark.setdefault(column.remark, []).append(repr(column.name))
    notes = [
        _(
            N_("Column {names}: {remark}") if len(names) == 1 else N_("Columns {names}: {remark}"),
            names=listed(names, 50),
            remark=remark,
        )
        for remark, names in by_remark.items()
    ]
    as_proven = [column for column in columns if not column.undone]
    notes += [
        _(
            "Column {name}: read {cells} of {examples} as missing.",
            name=repr(column.name),
            cells=counted(column.disguised.cells, "cell"),
            examples=examples(column.disguised.examples),
        )
        for column in as_proven
        if column.disguised.cells
    ]
    notes += [
        _("Column {name} may hold a spreadsheet's day numbers, which stand for dates.", name=repr(column.name))
        for column in columns
        if isinstance(column.min, int | float)
        and isinstance(column.max, int | float)
        and are_day_numbers(column.name, column.min, column.max)
    ]
    if padded := [column for column in columns if column.padded.cells and column.format.trims]:
        total = counted(sum(column.padded.cells for column in padded), "cell")
        names = listed(repr(column.name) for column in padded)
        notes.append(_("Trimmed outer spaces from {total} in {names}.", total=total, names=names))
    return notes
